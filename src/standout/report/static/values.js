// A gene's raw values, a row for each subject or tissue.

const MOST_VALUE_CELLS = 2000;
const MOST_REPLICATES = 50;
const MOST_PRINTED_REGIONS = 6;

/** Highest first. If all do not fit, the marked and the most extreme are kept. */
function byLevel(entries, most) {
  const level = (entry) => (Number.isNaN(entry.level) ? -Number.MAX_VALUE : entry.level);
  return [...entries]
    .sort((a, b) => weight(b) - weight(a) || Math.abs(b.level || 0) - Math.abs(a.level || 0))
    .slice(0, most)
    .sort((a, b) => level(b) - level(a));
}

function valueCell({ samples }, format) {
  const text = ({ value, whyLeftOut, undetected }) => {
    if (undetected) return html("small", {}, "not detected");
    if (!whyLeftOut || Number.isNaN(value)) return format(value);
    return [html("s", {}, format(value)), html("small", {}, " left out")];
  };
  const sample = (own, place) => [place > 0 && "; ", text(own)];
  return html(
    "td",
    { class: samples.length > 2 ? "value number text" : "value number" },
    samples.length ? samples.slice(0, MOST_REPLICATES).map(sample) : "–",
    samples.length > MOST_REPLICATES && ` and ${whole(samples.length - MOST_REPLICATES)} more`,
  );
}

/** The unit's name and mark, as a button that chooses it. */
function nameCell(entry, choose) {
  const look = lookOf(entry);
  const mark =
    look &&
    html(
      "span",
      { role: "img", "aria-label": look.label, style: `color: ${look.colour}` },
      `\u00a0${look.glyph}`,
    );
  const press = () => {
    choose(entry.unit);
    byId("values").querySelector("tr.chosen button").focus({ preventScroll: true });
  };
  return html(
    "th",
    { scope: "row", class: "label" },
    button(breakable(entry.label, mark), press, { tabindex: entry.chosen ? 0 : -1 }),
  );
}

function valuesTable(result, entries, choose) {
  const shown = byLevel(entries, Math.ceil(MOST_VALUE_CELLS / result.regions.length));
  const samples = entries.flatMap(({ cells }) => cells.flatMap(({ samples }) => samples));
  const format = commonFormat(samples.map(({ value }) => value));
  const hasPvalues = "pvalue" in result.cells;
  const pvalueCell = ({ pvalue }) =>
    html("td", { class: "number" }, pvalue >= 0 ? chance(pvalue) : html("small", {}, "not tested"));
  const line = (entry) =>
    html(
      "tr",
      { class: entry.chosen ? "chosen" : undefined },
      nameCell(entry, choose),
      hasPvalues && pvalueCell(entry),
      entry.cells.map((cell) => valueCell(cell, format)),
    );
  const heads = [
    html("th", { scope: "col" }, capitalised(result.unit)),
    hasPvalues && html("th", { scope: "col", class: "number" }, "p-value"),
    (result.regions.length > 1 ? result.regions : ["Value"]).map((label) =>
      html("th", { scope: "col", class: "region number label" }, breakable(label)),
    ),
  ];
  const part =
    shown.length < entries.length
      ? `, ${whole(shown.length)} of ${counted(entries.length, result.unit)}`
      : "";
  const wide = result.regions.length > MOST_PRINTED_REGIONS ? "screen-only" : "";
  const note = html(
    "small",
    {},
    `(${result.source.scale}, highest ${result.source.byDepth ? "for their depth " : ""}first${part})`,
  );
  return [
    html("h4", { id: "values-title", class: wide }, "Raw values ", note),
    html(
      "div",
      {
        id: "values",
        class: `scroll tall ${wide}`,
        tabindex: 0,
        role: "group",
        "aria-labelledby": "values-title",
      },
      html("table", {}, html("thead", {}, html("tr", {}, heads)), html("tbody", {}, shown.map(line))),
    ),
  ];
}
