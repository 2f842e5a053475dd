// The columns of the table of hits.

const LEADING_STATISTICS = ["qvalue", "regions_supporting", "selectivity", "score"];

let sharedSymbols;

/** Whether other probes have this one's symbol, so that only its ID tells it from them. */
function sharesSymbol(gene) {
  if (!sharedSymbols) {
    const seen = new Set();
    sharedSymbols = new Set(
      DATA.genes.symbols.filter((symbol) => symbol && (seen.has(symbol) || !seen.add(symbol))),
    );
  }
  return sharedSymbols.has(DATA.genes.symbols[gene]);
}

/** The statistics worth reading: some only repeat others, and a lone region needs no count. */
const shownStatistics = (result) =>
  result.statistics
    .filter((name) => name !== "regions_observed" || !result.columns.regions_supporting)
    .filter((name) => result.regions.length > 1 || !name.startsWith("regions"));

function changeCell(log2fc, up) {
  const direction = up ? "up" : "down";
  return html(
    "span",
    { class: direction },
    Number.isFinite(log2fc) ? `${foldOf(log2fc)}× ` : `${direction} `,
    html("span", { role: "img", "aria-label": direction }, up ? "▲" : "▼"),
  );
}

/** Each has a `name`, a `label`, a `cell` for each row, and a `key` to sort by, largest first if `descending`. */
function columnsOf(result) {
  const { gene, unit, up, log2fc } = result.columns;
  const column = (name, parts) => ({ name, ...result.term(name), ...parts });
  const statistic = (name, style) =>
    column(name, {
      style: `${result.packed[name].labels ? "label" : "number"} ${style}`,
      descending: !result.packed[name].labels && !/value|rank|entropy/.test(name),
      key: (row) => result.value(name, row),
      cell: (row) => result.text(name, row),
    });
  const hidden = [
    result.kindColumn,
    "region",
    "regions",
    "group",
    "programme",
    unit && "log2fc",
    result.columns.qvalue && "pvalue",
    result.regions.length === 1 && "regions_supporting",
    ...(result.columns.observed ? ["observed", "expected"] : []),
  ];
  const statistics = [...new Set([...LEADING_STATISTICS, ...shownStatistics(result)])]
    .filter((name) => name in result.columns && !hidden.includes(name))
    .slice(0, !unit ? 4 : result.regions.length === 1 && result.columns.consequence ? 1 : 2);
  return [
    column("place", { style: "number extra muted", key: (row) => row, cell: (row) => whole(row + 1) }),
    column("gene", {
      style: "label",
      key: (row) => geneName(gene[row]).toLowerCase(),
      cell: (row) => geneName(gene[row]),
      note: (row) => sharesSymbol(gene[row]) && geneId(gene[row]),
    }),
    unit &&
      column("unit", {
        label: capitalised(result.unit),
        style: "label",
        key: (row) => result.units[unit[row]].toLowerCase(),
        cell: (row) => [
          breakable(result.units[unit[row]]),
          result.columns.group && html("small", {}, " ", result.value("group", row)),
        ],
      }),
    result.columns.region && statistic("region", ""),
    unit &&
      column("change", {
        style: "number",
        descending: true,
        key: (row) => result.fold(row),
        cell: (row) => changeCell(log2fc?.[row], up[row]),
      }),
    ...statistics.map((name, place) => statistic(name, place ? "extra" : "")),
    result.kinds.length && statistic(result.kindColumn, "extra"),
    result.columns.consequence &&
      column("consequence", {
        label: "Variant",
        style: "label extra",
        descending: true,
        key: (row) => result.value("consequence", row),
        cell: (row) => [
          result.value("consequence", row).replaceAll("_", " "),
          result.columns.zygosity && html("small", {}, " ", result.value("zygosity", row)),
        ],
      }),
    result.peers.length &&
      !result.columns.consequence &&
      column("agree", {
        style: "number extra",
        descending: true,
        key: (row) => result.agreeing(row).length,
        cell: (row) => `${result.agreeing(row).length} of ${result.peers.length}`,
      }),
  ].filter(Boolean);
}

/** One row of the table. `wrap` may put the gene's name in a button. */
function hitLine(columns, row, wrap = (name) => name) {
  const cells = columns.map(({ name, style, cell, note }) =>
    name === "gene"
      ? html(
          "th",
          { scope: "row", class: style },
          wrap(cell(row)),
          note(row) && [" ", html("small", {}, note(row))],
        )
      : html("td", { class: style }, cell(row)),
  );
  return html("tr", {}, cells);
}

/** What each column and statistic means. */
function glossary(result, columns) {
  const names = new Set([...columns.map(({ name }) => name), ...shownStatistics(result)]);
  const terms = [...names].map((name) => result.term(name)).filter(({ help }) => help);
  const kinds = result.kinds.map((kind) => result.terms[`kind_${kind}`]).filter(Boolean);
  return [...terms, ...kinds].map(({ label, help }) =>
    html("div", {}, html("dt", {}, `${label}:`), " ", html("dd", {}, help)),
  );
}
