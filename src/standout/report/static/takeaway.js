// Every row that matches, as a file and on paper.

const MOST_PRINTED = 1000;

function downloadHits({ result, rows }) {
  const { gene, unit, up } = result.columns;
  const columns = {
    method: () => result.key,
    gene: (row) => DATA.genes.ids[gene[row]],
    symbol: (row) => geneName(gene[row]),
    ...(unit && {
      [result.unit]: (row) => result.units[unit[row]],
      direction: (row) => (up[row] ? "up" : "down"),
    }),
    ...(result.kind === "nearest" && { called: () => "no" }),
    ...Object.fromEntries(result.statistics.map((name) => [name, (row) => result.value(name, row)])),
    ...(result.peers.length && { also_called_by: (row) => result.agreeing(row).join(", ") }),
  };
  downloadTable(`${result.key}.tsv`, columns, rows);
}

function printedHits(view) {
  const { rows, columns } = view;
  const extent =
    rows.length > MOST_PRINTED
      ? `The first ${whole(MOST_PRINTED)} of ${whole(rows.length)} matching rows; the download has them all.`
      : `${capitalised(counted(rows.length, "matching row"))}.`;
  const heads = columns.map(({ label, style }) => html("th", { scope: "col", class: style }, label));
  return [
    html("p", {}, `${view.description} ${extent}`),
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, heads)),
      html(
        "tbody",
        {},
        rows.slice(0, MOST_PRINTED).map((row) => hitLine(columns, row)),
      ),
    ),
  ];
}
