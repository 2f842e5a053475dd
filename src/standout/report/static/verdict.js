// What became of a gene, in words. "Tested" is said only where there is a p-value.

const NOT_HELD = "This page is too small to hold";

/** Why a unit was not tested at a gene that the method did test; empty if it was, or if that is not known. */
function whyUnitUntested(result, { unit, label, cells, pvalue, called }, entries) {
  if (result.untestedUnits.has(label)) return result.untestedUnits.get(label);
  if (!cells || called || pvalue >= 0) return "";
  if (cells.every(({ samples }) => samples.every(({ undetected }) => undetected)))
    return "it was not detected there";
  const nRegions = cells.filter(({ log2 }) => log2.length).length;
  if (!nRegions && cells.some(({ leftOut }) => leftOut.length))
    return "its only values are in samples that were left out";
  if (!nRegions) return "it has no measured value there";
  if (nRegions < result.fewestRegions)
    return `it has values in ${counted(nRegions, "region")}, and ${result.name} needs ${result.fewestRegions}`;
  const sexes = new Set(
    entries.filter((entry) => entry.pvalue >= 0).map((entry) => result.sexes?.[entry.unit]),
  );
  const [only] = sexes;
  if (only && sexes.size === 1 && only !== result.sexes[unit])
    return `this gene is judged only in ${only} subjects`;
  return Number.isNaN(pvalue)
    ? "the other values in its regions are too few, or too nearly equal, to judge it by"
    : "";
}

const onlyCandidates = (result, qvalue) =>
  result.limited && !(qvalue >= 0) ? " Only candidate genes could be called." : "";

/** What the test of single regions says of a subject that this result does not call. */
function inSingleRegions(result, gene, label) {
  const key = DATA.results.find(({ bySample }) => bySample)?.key;
  if (!key || key === result.key) return "";
  const single = Result.of(key);
  const rows = single.rowsOf(gene).get(single.units.indexOf(label)) ?? [];
  const changes = rows.map(
    (row) => `${changeInWords(single.columns.log2fc[row])} in ${single.regionOf(row)}`,
  );
  return rows.length ? ` Taken one region at a time, it is ${series(changes)}.` : "";
}

/** One subject or tissue at a gene. */
function unitVerdict(result, gene, entries, unit) {
  const entry = entries[unit];
  const { label, log2fc, pvalue, qvalue, up, row, others } = entry;
  if (entry.called) {
    const agreeing = row === undefined ? others : result.agreeing(row);
    const alone = result.peers.length && row !== undefined ? " No other method calls it." : "";
    const support = agreeing.length ? ` Also called by ${series(agreeing)}.` : alone;
    const where = result.regionOf(row)
      ? `${label}, ${result.regionOf(row)}: ${result.value("kind", row)}`
      : label;
    return `${capitalised(changeInWords(log2fc, up))} in ${where}.${support}`;
  }
  const elsewhere =
    (others.length ? ` Called by ${series(others)}.` : "") + inSingleRegions(result, gene, label);
  if (result.whyNotTested(gene))
    return `Left out by ${result.name}. ${result.whyNotTested(gene)}${elsewhere}`;
  const cause = whyUnitUntested(result, entry, entries);
  if (cause) return `Not tested in ${label}: ${cause}.${elsewhere}`;
  if (pvalue >= 0) {
    const change = Number.isFinite(log2fc) ? `${changeInWords(log2fc)}, ` : "";
    const evidence = `${change}p = ${chance(pvalue)}`;
    return `Tested in ${label}, and not called: ${evidence}.${onlyCandidates(result, qvalue)}${elsewhere}`;
  }
  if (result.length < result.total && !entry.cells) return `${NOT_HELD} its result in ${label}.`;
  const nTested = result.nTested?.[gene];
  if (nTested === result.units.length) return `Tested in ${label}, and not called.${onlyCandidates(result)}`;
  const doubt = entry.cells ? "" : ` ${NOT_HELD} whether it could be tested there.`;
  return `No call in ${label}.${doubt}${elsewhere}`;
}

/** How much of a subject or tissue was tested; empty if the method does not say. */
function unitCoverage(result, unit) {
  const label = result.units[unit];
  if (result.untestedUnits.has(label))
    return `${label} was not tested at all: ${result.untestedUnits.get(label)}.`;
  if (!result.nTestedOfUnit) return "";
  return `${label} was tested at ${whole(result.nTestedOfUnit[unit])} of ${counted(DATA.genes.total, DATA.genes.noun)}.`;
}

/** A gene as a whole. */
function geneVerdict(result, gene, entries) {
  if (result.whyNotTested(gene)) return `Left out by ${result.name}. ${result.whyNotTested(gene)}`;
  if (result.kind === "ranking") {
    const row = result.rowsOf(gene).get(undefined)?.[0];
    return row === undefined
      ? `Below the ${whole(result.length)} that this page lists.`
      : `Number ${whole(row + 1)} of ${whole(result.total)} in the ranking.`;
  }
  const nCalls = entries.filter(({ called }) => called).length;
  if (nCalls) return `Called in ${counted(nCalls, result.unit)}, outside the rows shown.`;
  if (result.length < result.total && !entries[0].cells) return "Not among the rows that fit in this page.";
  if (!result.nTested) return "No call.";
  const scope = `${whole(result.nTested[gene])} of ${counted(entries.length, result.unit)}`;
  const best = nearest(entries);
  const smallest = best ? ` The smallest p-value is ${chance(best.pvalue)}, in ${best.label}.` : "";
  return `Tested in ${scope}, with no call.${smallest}${onlyCandidates(result, best?.qvalue)}`;
}

/** The entry with the smallest p-value, if any has one. */
const nearest = (entries) =>
  entries.reduce((best, entry) => (entry.pvalue < (best?.pvalue ?? Infinity) ? entry : best), undefined);
