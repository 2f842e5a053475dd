// Reading the search box. Only whole names match, so that one gene is never taken for another.
//
// Commas and semicolons part alternatives. Within one, genes are looked for in the subjects or tissues named.

const MOST_WORDS = 12;
const MOST_ANSWERS = 300;
const MOST_SUGGESTIONS = 6;

/** "Bone_Marrow" and "bone marrow" are one name. */
const plain = (name) =>
  name
    .toLowerCase()
    .replace(/[\s_.,;-]+/g, " ")
    .trim();

const withoutVersion = (id) => id.replace(/^(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+$/i, "$1");

/** From each plain name to the numbers of the things that have it. */
function nameIndex(...lists) {
  const index = new Map();
  for (const names of lists) {
    names.forEach((name, item) => {
      // A probe of several genes has "A /// B".
      for (const part of new Set([name, ...name.split("///")])) {
        const key = plain(withoutVersion(part));
        if (key && !index.has(key)) index.set(key, []);
        index.get(key)?.push(item);
      }
    });
  }
  return index;
}

let builtGeneIndex;
const geneIndex = () =>
  (builtGeneIndex ??= nameIndex(DATA.genes.ids, DATA.genes.symbols, DATA.genes.current));

/** The items with this name, in which * stands for anything. */
function named(index, text) {
  const key = plain(withoutVersion(text));
  if (!key.includes("*")) return [...new Set(index.get(key))];
  const [first, ...parts] = key.split("*");
  const last = parts.pop();
  const fits = (name) => {
    let from = name.startsWith(first) ? first.length : Infinity;
    for (const part of parts)
      from = name.includes(part, from) ? name.indexOf(part, from) + part.length : Infinity;
    return from <= name.length - last.length && name.endsWith(last);
  };
  return [...new Set([...index].flatMap(([name, items]) => (fits(name) ? items : [])))];
}

class Search {
  /**
   * Each of `clauses` has `genes` and `units`, which are null where it names none, and `asked`, the genes
   * that it names in full. `unknown` holds the words that name nothing.
   */
  constructor(text, units = []) {
    this.text = text;
    this.units = units;
    this.unitIndex = nameIndex(units);
    this.clauses = [];
    this.unknown = [];
    // A name may hold a comma or a semicolon itself.
    const parts = (own, mark) => (!own.includes("*") && this.#term(own) ? [own] : own.split(mark));
    for (const clause of parts(text, ";").flatMap((part) => parts(part, ","))) {
      this.#read(clause.split(/\s+/).filter(Boolean));
    }
  }

  matches(gene, unit) {
    const fits = ({ genes, units }) => (genes?.has(gene) ?? true) && (units?.has(unit) ?? true);
    return !this.clauses.length || this.clauses.some(fits);
  }

  /** The names that contain a word, those that begin with it first. */
  resembling(word) {
    const names = (text) => [
      ...named(this.unitIndex, text).map((unit) => this.units[unit]),
      ...named(geneIndex(), text).map(
        (gene) =>
          [geneName(gene), DATA.genes.current[gene]].find((name) => plain(name).includes(plain(word))) ??
          DATA.genes.ids[gene],
      ),
    ];
    return [...new Set([...names(`${word}*`), ...names(`*${word}*`)])];
  }

  #term(text) {
    if (!text.trim()) return null;
    const [genes, units] = [named(geneIndex(), text), named(this.unitIndex, text)];
    return genes.length || units.length ? { genes, units, isPattern: text.includes("*") } : null;
  }

  /** Take the longest run of words that is a name, again and again. */
  #read(words) {
    const terms = [];
    for (let start = 0, length; start < words.length; start += length || 1) {
      const run = () => words.slice(start, start + length).join(" ");
      length = Math.min(MOST_WORDS, words.length - start);
      while (length && !((length === 1 || !run().includes("*")) && this.#term(run()))) length--;
      if (length) terms.push(this.#term(run()));
      else this.unknown.push(words[start]);
      // An unknown word counts as a gene, lest "C3 AN01410" show all of that subject's genes.
      if (!length) terms.push({ genes: [], units: [] });
    }
    const either = terms.filter(({ genes, units }) => genes.length && units.length);
    const rest = terms.filter((term) => !either.includes(term));
    const ofUnits = rest.filter(({ units }) => units.length);
    const ofGenes = rest.filter(({ units }) => !units.length);
    if (terms.length) this.#add([...ofGenes, ...either], ofUnits);
    // CA1 is both a gene and a part of the brain. Only beside a tissue alone is it surely the gene.
    if (either.length && (ofGenes.length || !ofUnits.length)) this.#add(ofGenes, [...ofUnits, ...either]);
  }

  #add(ofGenes, ofUnits) {
    const all = (terms, part) => (terms.length ? new Set(terms.flatMap((term) => term[part])) : null);
    const asked = ofGenes.flatMap(({ genes, isPattern }) => (isPattern ? [] : genes));
    this.clauses.push({ genes: all(ofGenes, "genes"), units: all(ofUnits, "units"), asked });
  }
}

/** An item that says that a word names nothing, and offers like names. `retype` puts one in its place. */
function unknownWord(search, word, retype) {
  const names = word.includes("*") || search.unknown.length > MOST_SUGGESTIONS ? [] : search.resembling(word);
  const offer = (label, text) => [button(label, () => retype(word, text), { class: "link" }), " "];
  return html(
    "li",
    {},
    html("strong", {}, word),
    DATA.genes.complete
      ? " is not in the data, at least under this name."
      : " is not among the names that fit in this page. The results file has them all.",
    names.length > 0 && " Other names contain it: ",
    names.slice(0, MOST_SUGGESTIONS).map((name) => offer(name, name)),
    names.length > 1 && offer(`all ${whole(names.length)}`, `*${word}*`),
  );
}

/**
 * List the search's unknown words, and an answer for each item. `retype` gets the text with an offered name in
 * place of a word. `answer` gives an item's `gene`, its `verdict`, and perhaps a function to `show` it. `notes`
 * stand first.
 */
function showAnswers(search, retype, items, answer, notes = []) {
  const replace = (word, name) =>
    retype(search.text.replace(/[^\s,;]+/g, (own) => (own === word ? name : own)));
  const line = ({ gene, verdict, show }) => {
    const name = html("strong", {}, geneName(gene));
    return html(
      "li",
      {},
      show ? button(name, show, { class: "link" }) : name,
      " ",
      html("small", {}, [geneId(gene), renaming(gene)].filter(Boolean).join(", ")),
      " ",
      verdict,
    );
  };
  const lines = [
    ...search.unknown.slice(0, MOST_ANSWERS).map((word) => unknownWord(search, word, replace)),
    ...items.slice(0, MOST_ANSWERS).map(answer).map(line),
  ];
  const rest = search.unknown.length + items.length - lines.length;
  if (rest) lines.push(html("li", {}, `And ${whole(rest)} more: search for fewer at a time.`));
  byId("answers").replaceChildren(...notes.map((note) => html("li", {}, note)), ...lines);
}
