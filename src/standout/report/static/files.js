// Files that the reader takes away.

function download(name, type, text) {
  const address = URL.createObjectURL(new Blob([text], { type: `${type};charset=utf-8` }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** As in hits.tsv: text that a spreadsheet would run as a formula gets an apostrophe. */
function tsvCell(value) {
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(Number(value.toPrecision(7)));
  const text = /^\s*[-+=@]/.test(value) ? `'${value}` : String(value);
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** `columns` maps each heading to a function of the row. */
function downloadTable(name, columns, rows) {
  const cells = Object.values(columns);
  const lines = [Object.keys(columns), ...rows.map((row) => cells.map((cell) => cell(row)))];
  download(
    name,
    "text/tab-separated-values",
    lines.map((line) => `${line.map(tsvCell).join("\t")}\n`).join(""),
  );
}
