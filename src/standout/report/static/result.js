// One method's result. _payload.py writes it.

const NEAR_MISS = 0.001;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function median(values) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A row is a number: its place in the method's own order. A unit is a subject or a tissue. */
class Result {
  static #opened = new Map();

  /** The result with this key, or else the headline. */
  static of(key) {
    const packed = DATA.results.find((result) => result.key === key) ?? DATA.results[0];
    if (!Result.#opened.has(packed)) Result.#opened.set(packed, new Result(packed));
    return Result.#opened.get(packed);
  }

  constructor(packed) {
    Object.assign(this, packed);
    this.packed = packed.columns;
    this.columns = unpackAll(packed.columns);
    this.length = this.columns.gene.length;
    const { units, regions, leftOut } = DATA.designs[packed.design];
    this.units = units.labels;
    this.regions = regions?.labels ?? [""];
    this.unitOfSample = unpack(units);
    this.regionOfSample = regions ? unpack(regions) : new Uint8Array(this.unitOfSample.length);
    this.whyLeftOut = Array.from(unpack(leftOut), (cause) => leftOut.labels[cause]);
    this.source = DATA.sources[packed.source];
    this.plotted = unpack(this.source.genes);
    this.statusOfGene = unpack(packed.status);
    this.nTested = packed.nTested && unpack(packed.nTested);
    this.untestedUnits = new Map(packed.untestedUnits);
    /** The column that sorts hits into kinds, if there is one. */
    this.kindColumn = ["kind", "sharing"].find((name) => name in this.packed);
    this.kinds = this.packed[this.kindColumn]?.labels ?? [];
    /** The columns that hold the method's statistics. */
    this.statistics = Object.keys(this.columns).filter((name) => !/^(gene|unit|up|peer_\d+)$/.test(name));
  }

  term(name) {
    return this.terms[name] ?? { label: capitalised(name.replaceAll("_", " ")) };
  }

  /** A number, or the text of a categorical column. */
  value(name, row) {
    const [value, labels] = [this.columns[name][row], this.packed[name].labels];
    return labels ? (labels[value] ?? "") : value;
  }

  text(name, row) {
    const value = this.value(name, row);
    if (typeof value === "string") return value || "–";
    if (name === "regions_supporting" && this.columns.regions_observed)
      return `${value} of ${this.columns.regions_observed[row]}`;
    return /^[pq]value$/.test(name) ? chance(value) : number(value);
  }

  /** The size of the change, whatever its direction; NaN if the method gives none. */
  fold(row) {
    return 2 ** Math.abs(this.columns.log2fc?.[row]);
  }

  /** The names of the other methods that make this call. */
  agreeing(row) {
    return this.peers
      .filter((_, peer) => this.columns[`peer_${peer}`][row])
      .map((key) => Result.of(key).name);
  }

  /** The rows at this gene, by unit: one, or one for each region. A ranking's stands under `undefined`. */
  rowsOf(gene) {
    const { gene: genes, unit } = this.columns;
    const rows = new Map();
    for (let row = genes.indexOf(gene); row >= 0; row = genes.indexOf(gene, row + 1)) {
      rows.set(unit?.[row], [...(rows.get(unit?.[row]) ?? []), row]);
    }
    return rows;
  }

  /** The region of a call that was made in only one. */
  regionOf(row) {
    return this.columns.region && this.value("region", row);
  }

  /** Why the method left the whole gene out, if it did. */
  whyNotTested(gene) {
    return this.statusOfGene[gene] === this.tested ? "" : this.status.labels[this.statusOfGene[gene]];
  }

  /**
   * What the page holds of each unit at a gene: its `row`, `log2fc`, `pvalue` and `qvalue`; whether it is
   * `called`, `up`, a `nearMiss` or called by `others`; and its `cells`, unless the gene's values did not fit.
   * A method that calls single regions gives the `calledRegions`, and prefers the row of `region`.
   */
  entries(gene, region) {
    const place = this.plotted.indexOf(gene);
    const part = (length) => [place * length, (place + 1) * length];
    const stored = place < 0 ? {} : unpackAll(this.cells, ...part(this.units.length));
    const cells = place < 0 ? [] : this.#cells(...part(this.unitOfSample.length));
    const rows = this.rowsOf(gene);
    const peers = this.peers.map(Result.of).filter((peer) => peer.kind === "calls");
    const rowsOfPeers = peers.map((peer) => peer.rowsOf(gene));
    return this.units.map((label, unit) => {
      const own = rows.get(unit) ?? [];
      const row = own.find((row) => this.regionOf(row) === region) ?? own[0];
      const value = (name) => this.columns[name]?.[row] ?? stored[name]?.[unit];
      const [log2fc, pvalue, qvalue] = ["log2fc", "pvalue", "qvalue"].map(value);
      const call = Math.round(stored.calls?.[unit] ?? 0);
      const called = Boolean(call) || (row !== undefined && this.kind === "calls");
      return {
        ...{ unit, label, row, log2fc, pvalue, qvalue, called, cells: cells[unit] },
        up: row === undefined ? (call || log2fc) > 0 : Boolean(this.columns.up[row]),
        calledRegions: this.columns.region && own.map((row) => this.regions.indexOf(this.regionOf(row))),
        nearMiss: !called && pvalue < NEAR_MISS,
        others: peers.filter((_, peer) => rowsOfPeers[peer].has(unit)).map(({ name }) => name),
      };
    });
  }

  /**
   * For each unit and region: its `samples`, the `log2` values that the method used and `leftOut`, and
   * its `log2fc` if the results have the change of each sample.
   */
  #cells(start, stop) {
    const raw = unpack(this.source.raw, start, stop);
    const log2 = this.source.log2 ? unpack(this.source.log2, start, stop) : raw;
    const undetected = this.source.undetected ? unpack(this.source.undetected, start, stop) : [];
    const fit = this.source.sampleChanges.find(({ keys }) => keys.includes(this.key));
    const changes = fit ? unpack(fit.log2fc, start, stop) : [];
    const cells = this.units.map(() => this.regions.map(() => ({ samples: [], log2: [], leftOut: [] })));
    raw.forEach((value, sample) => {
      const cell = cells[this.unitOfSample[sample]][this.regionOfSample[sample]];
      const whyLeftOut = this.whyLeftOut[sample];
      cell.samples.push({ value, whyLeftOut, undetected: undetected[sample] });
      if (Number.isFinite(changes[sample])) cell.log2fc = changes[sample];
      if (!Number.isNaN(log2[sample])) cell[whyLeftOut ? "leftOut" : "log2"].push(log2[sample]);
    });
    return cells;
  }
}

/** Give each entry its `level`: its mean distance from the median of each region. Returns the medians. */
function setLevels(entries) {
  const medians = entries[0].cells.map((_, region) =>
    median(entries.map(({ cells }) => mean(cells[region].log2))),
  );
  for (const entry of entries) {
    entry.level = mean(
      entry.cells.map(({ log2 }, region) => mean(log2) - medians[region]).filter(Number.isFinite),
    );
  }
  return medians;
}
