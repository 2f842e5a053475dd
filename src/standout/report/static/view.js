// What the reader asked to see. It lives in the address, so that a link or a bookmark restores it.

const ADDRESS_DELAY = 150; // Browsers refuse an address that changes at every repeat of a held key.

/** `applies` says whether a result can be filtered so; `says` names the filter in a sentence. */
const FILTERS = {
  in: {
    applies: (result, label) => result.columns.unit && (!label || result.units.includes(label)),
    keeps: (result, label, row) => result.units[result.columns.unit[row]] === label,
    says: (label) => `only ${label}`,
  },
  direction: {
    applies: (result) => result.columns.up,
    keeps: (result, direction, row) => Boolean(result.columns.up[row]) === (direction === "up"),
    says: (direction) => `only ${direction}`,
  },
  fold: {
    applies: (result) => result.columns.unit && result.columns.log2fc,
    keeps: (result, fold, row) => result.fold(row) >= Number(fold),
    says: (fold) => `${fold}-fold or more`,
  },
  kind: {
    applies: (result, kind) => (kind ? result.kinds.includes(kind) : result.kinds.length),
    keeps: (result, kind, row) => result.value(result.kindColumn, row) === kind,
    says: (kind) => `only ${kind} hits`,
  },
  agreed: {
    applies: (result) => result.peers.length,
    keeps: (result, _, row) => result.agreeing(row).length,
    says: () => "also called by another method",
  },
};

/** `settings` are texts: method, search, each filter, sort, order, and the chosen gene, `for` whom, and region. */
class View {
  #timer;

  constructor(address) {
    this.settings = Object.fromEntries(new URLSearchParams(address.includes("=") ? address.slice(1) : ""));
  }

  set(changes) {
    Object.assign(this.settings, changes);
    const query = new URLSearchParams(Object.entries(this.settings).filter(([, value]) => value));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => history.replaceState(null, "", `#${query}`), ADDRESS_DELAY);
  }

  close() {
    clearTimeout(this.#timer);
  }

  get result() {
    return Result.of(this.settings.method);
  }

  /** The filters that are set, each with its `value` and whether it is `applied` to this result. */
  get filters() {
    return Object.entries(FILTERS)
      .map(([name, filter]) => ({ ...filter, name, value: this.settings[name] }))
      .filter(({ value }) => value)
      .map((filter) => ({ ...filter, applied: Boolean(filter.applies(this.result, filter.value)) }));
  }

  /** Sort and filter the rows. Missing values go last either way, and ties keep the method's order. */
  select() {
    const { result, settings } = this;
    const { gene, unit } = result.columns;
    this.columns = columnsOf(result);
    const asked = this.columns.find(({ name }) => name === settings.sort);
    this.sorted = asked ?? this.columns[0];
    this.descending = Boolean(asked) && settings.order === "descending";
    this.search = new Search(settings.search ?? "", result.units);
    const filters = this.filters.filter(({ applied }) => applied);
    const kept = range(result.length).filter(
      (row) =>
        this.search.matches(gene[row], unit?.[row]) &&
        filters.every(({ keeps, value }) => keeps(result, value, row)),
    );
    const keys = new Map(kept.map((row) => [row, this.sorted.key(row)]));
    const isMissing = (row) => Number.isNaN(keys.get(row));
    const compare = (a, b) => (this.descending ? -1 : 1) * ((a > b) - (a < b));
    this.rows = kept
      .filter((row) => !isMissing(row))
      .sort((a, b) => compare(keys.get(a), keys.get(b)))
      .concat(kept.filter(isMissing));
  }

  /** Each gene that the search names, with each unit that it was asked for in, where that has no row. */
  get withoutRow() {
    const { result, settings } = this;
    const filtered = this.filters.some(({ name, applied }) => name === "in" && applied);
    const shown = new Set(this.rows);
    const pairs = this.search.clauses.flatMap(({ asked, units }) => {
      const wanted = units ? [...units] : [filtered ? result.units.indexOf(settings.in) : undefined];
      return asked.flatMap((gene) => {
        const rows = new Map([...result.rowsOf(gene)].filter(([, own]) => own.some((row) => shown.has(row))));
        const isShown = (unit) => (unit === undefined ? rows.size : rows.has(unit));
        return wanted.filter((unit) => !isShown(unit)).map((unit) => ({ gene, unit }));
      });
    });
    return [...new Map(pairs.map((pair) => [`${pair.gene} ${pair.unit}`, pair])).values()];
  }

  /** The units whose every gene was asked for. */
  get wholeUnits() {
    const { result, settings, search } = this;
    const named = search.clauses.flatMap(({ genes, units }) => (genes ? [] : [...units]));
    const filtered = search.clauses.length || !result.columns.unit ? -1 : result.units.indexOf(settings.in);
    return [...new Set(filtered < 0 ? named : [filtered])];
  }

  /** The method, search, filters and order, for the head of a printed table. */
  get description() {
    const { search } = this.settings;
    const applied = this.filters.filter(({ applied }) => applied).map(({ says, value }) => says(value));
    const filters = [search?.trim() && `search for “${search.trim()}”`, ...applied].filter(Boolean);
    const order = `${this.sorted.name === "place" ? "the method's own rank" : this.sorted.label}, ${this.descending ? "descending" : "ascending"}`;
    return `Method: ${this.result.name}. Filters: ${filters.join("; ") || "none"}. Order: ${order}.`;
  }

  /** What was chosen under another method, and does not fit this one. */
  get setAside() {
    const { sort } = this.settings;
    const filters = this.filters
      .filter(({ applied }) => !applied)
      .map(({ says, value }) => `“${says(value)}”`);
    const unsorted = sort && sort !== this.sorted.name;
    return [...filters, unsorted && `the order by ${this.result.term(sort).label}`].filter(Boolean);
  }
}
