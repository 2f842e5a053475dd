// The page on one subject: looking up any gene, and downloading them all. A gene's number is its row.

const COLUMNS = unpackAll(DATA.columns);

function value(name, gene) {
  const [code, labels] = [COLUMNS[name]?.[gene], DATA.columns[name]?.labels];
  return labels ? (labels[code] ?? "") : code;
}

function verdict(gene) {
  const own = (name) => value(name, gene);
  if (Number.isNaN(own("rank"))) return `Not tested. ${DATA.reasons[own("status")] ?? own("status")}`;
  const evidence = [
    `${changeInWords(own("log2fc"))} (observed ${number(own("observed"), 4)}, expected ${number(own("expected"), 4)})`,
    `p = ${chance(own("pvalue"))}`,
    own("qvalue") >= 0 && `q = ${chance(own("qvalue"))}`,
    `number ${whole(own("rank"))} of ${whole(DATA.nTested)}`,
  ].filter(Boolean);
  if (own("called")) return `Called: ${evidence.join(", ")}.`;
  const power =
    own("detectable_fold") > 1
      ? ` A ${foldOf(Math.log2(own("detectable_fold")))}-fold change could have been detected.`
      : "";
  return `Tested, and not called: ${evidence.join(", ")}.${own("qvalue") >= 0 ? power : " Only candidate genes could be called."}`;
}

function inSingleRegions(gene) {
  const changes = DATA.inRegions
    .filter(([own]) => own === gene)
    .map(([, region, log2fc]) => `${changeInWords(log2fc)} in ${region}`);
  return changes.length ? ` Taken one region at a time, it is ${series(changes)}, which is unconfirmed.` : "";
}

function lookUp(text) {
  const box = byId("filters").elements.search;
  if (box.value !== text) box.value = text;
  const search = new Search(text, [DATA.subject]);
  const genes = new Set(search.clauses.flatMap(({ genes }) => [...(genes ?? [])]));
  showAnswers(search, lookUp, [...genes], (gene) => ({
    gene,
    verdict: verdict(gene) + inSingleRegions(gene),
  }));
}

function downloadRanking() {
  const columns = {
    subject: () => DATA.subject,
    gene: (gene) => DATA.genes.ids[gene],
    symbol: geneName,
    ...Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, (gene) => value(name, gene)])),
  };
  downloadTable(`${DATA.subject}.tsv`, columns, range(DATA.genes.ids.length));
}

byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("input", ({ target }) => lookUp(target.value));
byId("download").addEventListener("click", downloadRanking);
for (const box of document.querySelectorAll(".scroll")) hintAtScrolling(box);
prepareForPaper();
