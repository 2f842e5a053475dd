// The panel for the chosen gene: its verdict, its plot, its statistics and its values.

/** Without a unit, the one with the smallest p-value is chosen. `choose` takes another. */
function showDetail(result, pair, choose) {
  const panel = byId("detail");
  panel.hidden = !pair;
  if (panel.hidden) return;
  const { gene } = pair;
  const entries = result.entries(gene, pair.region);
  const chosen = entries[pair.unit] ?? nearest(entries);
  for (const entry of entries) entry.chosen = entry === chosen;
  const verdict = chosen
    ? unitVerdict(result, gene, entries, chosen.unit)
    : geneVerdict(result, gene, entries);
  const plot = html("div", { id: "plot" });
  const isPlotted = Boolean(entries[0].cells);
  const title = `${geneName(gene)} ${geneId(gene) && `(${geneId(gene)})`}`.trim();
  const save = () =>
    download(
      `${geneName(gene)}.svg`,
      "image/svg+xml",
      titled(plot.firstChild, title, `${result.name}: ${verdict}`),
    );
  panel.replaceChildren(
    html("div", { class: "heading" }, heading(gene), isPlotted && button("Save plot", save)),
    html("p", { id: "verdict" }, verdict, otherProbes(gene)),
  );
  const statistics = facts(result, chosen?.row ?? result.rowsOf(gene).get(undefined)?.[0], chosen);
  if (!isPlotted) {
    const advice =
      "This gene's plot and values were left out to keep the file small. The results file has them.";
    panel.append(html("p", { class: "notice" }, advice), statistics);
    return;
  }

  const medians = setLevels(entries);
  if (Number.isFinite(chosen?.log2fc) && Number.isFinite(chosen.level))
    chosen.expected = expectedOf(result, chosen, medians);
  const spread = result.columns.spread?.[chosen?.row];
  if (chosen?.expected && spread > 0 && result.regions.length === 1) {
    chosen.usual = [-1.96, 1.96].map((reach) =>
      Math.max(chosen.expected[0] + reach * spread, result.source.floor ?? -Infinity),
    );
  }
  panel.append(
    plot,
    html("p", { class: "legend" }, plotNote(result, chosen)),
    statistics,
    ...valuesTable(result, entries, choose),
  );
  const description = `${geneName(gene)}. ${verdict}`;
  keepDrawn(plot, (width) =>
    result.regions.length > 1
      ? profileChart(width, entries, result.regions, description)
      : rankedChart(width, entries, description),
  );
  hintAtScrolling(byId("values"));
  const line = byId("values").querySelector("tr.chosen");
  if (line) byId("values").scrollTop = line.offsetTop - byId("values").clientHeight / 2;
}

/** Whether the page has the method's own expectation for each of an entry's regions. */
const isPredicted = ({ cells }) => cells.length === 1 || cells.some(({ log2fc }) => log2fc !== undefined);

/** In each region, the level from which the change is measured: as predicted, or else shaped as the medians. */
function expectedOf(result, entry, medians) {
  const expected = ({ log2, log2fc = NaN }, region) =>
    medians.length > 1 && isPredicted(entry)
      ? mean(log2) - log2fc
      : medians[region] + entry.level - entry.log2fc;
  return entry.cells.map(expected).map((level) => Math.max(level, result.source.floor ?? -Infinity));
}

function heading(gene) {
  const id = geneId(gene) && `${DATA.genes.noun === "probe" ? "probe " : ""}${geneId(gene)}`;
  return html(
    "h3",
    {},
    geneName(gene),
    " ",
    html("small", {}, [id, renaming(gene)].filter(Boolean).join(", ")),
  );
}

function otherProbes(gene) {
  if (!sharesSymbol(gene)) return "";
  const count = DATA.genes.symbols.filter((symbol) => symbol === geneName(gene)).length;
  return ` This is one of ${counted(count, DATA.genes.noun)} with this symbol; each is tested on its own.`;
}

function plotNote(result, chosen) {
  const state = result.source.byDepth ? "divided by each sample's depth" : "as measured";
  const lines = result.regions.length > 1 ? `One line a subject, ${state}. ` : `Values ${state}. `;
  const expected = chosen?.expected
    ? "The change is the distance from the expected value, which holds the method's corrections. A hit can therefore lie among the others."
    : "";
  const sketched =
    chosen?.expected && !isPredicted(chosen)
      ? " The dashed line is the regions' medians, moved to give that change on average."
      : "";
  const limits = result.source.undetected
    ? "What was not detected is drawn at its sample's detection limit. "
    : "";
  return lines + limits + expected + sketched;
}

/** All the statistics of a row, or the few that are kept for every unit. */
function facts(result, row, entry) {
  const fact = (name, text) => html("div", {}, html("dt", {}, result.term(name).label), html("dd", {}, text));
  if (row !== undefined)
    return html(
      "dl",
      {},
      shownStatistics(result)
        .filter((name) => result.value(name, row) !== "")
        .map((name) => fact(name, result.text(name, row))),
    );
  const known = ["log2fc", "pvalue", "qvalue"].filter((name) => Number.isFinite(entry?.[name]));
  return html(
    "dl",
    {},
    known.map((name) => fact(name, number(entry[name], 2))),
  );
}
