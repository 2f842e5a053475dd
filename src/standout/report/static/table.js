// The table of hits and its form. Only one page of rows is ever in the document, so its length costs little.

const PAGE = 20;
const NOTHING_CHOSEN = { gene: "", for: "", region: "" };

/** The other sections' lists follow the subject that is chosen under Hits, and say so. */
function narrowSections(label) {
  for (const line of document.querySelectorAll("[data-subject]"))
    line.hidden = Boolean(label) && line.dataset.subject !== label;
  for (const note of document.querySelectorAll(".narrowed")) {
    const count = note.closest("section").querySelectorAll("[data-subject]:not([hidden])").length;
    note.hidden = !label;
    note.textContent = `${label}, who is chosen under Hits, has ${whole(count)} of those listed.`;
  }
}

class HitsTable {
  constructor() {
    this.form = byId("filters");
    this.body = byId("table").tBodies[0];
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.addEventListener("input", ({ target }) => {
      const value = target.type === "checkbox" && !target.checked ? "" : target.value;
      this.change({ [target.name]: value });
    });
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    byId("download").addEventListener("click", () => downloadHits(this.view));
    this.body.addEventListener("click", (event) => this.click(event));
    this.body.addEventListener("keydown", (event) => this.press(event));
  }

  /** Show what an address asks for. */
  open(address) {
    this.view?.close();
    this.view = new View(address);
    this.draw();
  }

  change(settings) {
    this.view.set({ ...settings, ...NOTHING_CHOSEN });
    this.draw();
  }

  draw() {
    const { view } = this;
    view.select();
    this.drawForm();
    this.drawHeadings();
    const withoutRow = view.withoutRow;
    this.drawAnswers(withoutRow);
    narrowSections(view.filters.find(({ name, applied }) => name === "in" && applied)?.value);
    byId("glossary").replaceChildren(...glossary(view.result, view.columns));

    const { result, settings } = view;
    const isChosen = (pair) =>
      DATA.genes.ids[pair.gene] === settings.gene &&
      result.units[pair.unit] === (settings.for || undefined) &&
      (!settings.region || pair.region === settings.region);
    const place = settings.gene ? view.rows.findIndex((_, place) => isChosen(this.pairAt(place))) : 0;
    const asked = place < 0 && {
      gene: DATA.genes.ids.indexOf(settings.gene),
      unit:
        settings.for && result.units.includes(settings.for) ? result.units.indexOf(settings.for) : undefined,
    };
    this.drawPage(Math.max(place, 0));
    if (asked && asked.gene >= 0) this.inspect(asked);
    else this.inspect(this.pairAt(this.place) ?? withoutRow[0]);
  }

  drawForm() {
    const { result, settings, filters, setAside } = this.view;
    const controls = this.form.elements;
    const offer = (control, all, labels) =>
      control.replaceChildren(new Option(all, ""), ...labels.map((label) => new Option(label, label)));
    if (result !== this.offered) {
      offer(controls.in, "All", result.units);
      offer(controls.kind, "All", result.kinds);
      this.offered = result;
    }
    byId("unit-label").textContent = capitalised(result.unit);
    controls.method.value = result.key;
    if (controls.search.value !== (settings.search ?? "")) controls.search.value = settings.search ?? "";
    controls.search.placeholder = `Any gene or ${result.unit}, or a list`;
    for (const [name, { applies }] of Object.entries(FILTERS)) {
      const value = filters.find((filter) => filter.name === name && filter.applied)?.value ?? "";
      controls[name].disabled = !applies(result);
      controls[name][controls[name].type === "checkbox" ? "checked" : "value"] = value;
    }
    for (const note of document.querySelectorAll("[data-method]"))
      note.hidden = note.dataset.method !== result.key;
    byId("set-aside").hidden = !setAside.length;
    byId("set-aside").textContent =
      `Set aside, as ${result.name} has nothing to apply it to: ${series(setAside)}.`;
  }

  drawHeadings() {
    const { columns, sorted, descending } = this.view;
    const heads = columns.map((column, place) => {
      const sort = () => {
        const falling = column === sorted ? !descending : column.descending;
        this.change({ sort: column.name, order: falling ? "descending" : "" });
        byId("table").tHead.querySelectorAll("button")[place].focus();
      };
      const order = column === sorted ? (descending ? "descending" : "ascending") : undefined;
      return html(
        "th",
        { scope: "col", class: column.style, "aria-sort": order },
        button(column.label, sort),
      );
    });
    byId("table").tHead.replaceChildren(html("tr", {}, heads));
  }

  /** Answer for each name in the search that the table does not show. */
  drawAnswers(withoutRow) {
    const { result, search } = this.view;
    const answer = ({ gene, unit }) => {
      const entries = result.entries(gene);
      const verdict =
        unit === undefined ? geneVerdict(result, gene, entries) : unitVerdict(result, gene, entries, unit);
      const show = () => {
        this.choosePair({ gene, unit });
        this.revealDetail();
      };
      return { gene, verdict, show };
    };
    const notes = this.view.wholeUnits.map((unit) => unitCoverage(result, unit)).filter(Boolean);
    showAnswers(search, (text) => this.change({ search: text }), withoutRow, answer, notes);
  }

  /** Show the page that holds this place among the matching rows. */
  drawPage(place) {
    const { rows, columns, result } = this.view;
    const count = rows.length;
    this.place = Math.max(0, Math.min(place, count - 1));
    this.start = this.place - (this.place % PAGE);
    const page = rows.slice(this.start, this.start + PAGE);
    // Only one row is a tab stop; the arrow keys reach the others.
    const asButton = (row) => (name) =>
      html("button", { type: "button", tabindex: row === rows[this.place] ? 0 : -1 }, name);
    this.body.replaceChildren(...page.map((row) => hitLine(columns, row, asButton(row))));
    const filtered = count < result.length ? ` that match, of ${whole(result.length)}` : "";
    const nothing = result.length ? "No row matches." : `${result.name} has no hits.`;
    byId("count").textContent = count
      ? `${whole(this.start + 1)}–${whole(this.start + page.length)} of ${whole(count)}${filtered}`
      : nothing;
    byId("previous").ariaDisabled = this.start === 0;
    byId("next").ariaDisabled = this.start + PAGE >= count;
    byId("previous").hidden = byId("next").hidden = count <= PAGE;
    byId("download").hidden = byId("table").hidden = !count;
    byId("download").textContent = `Download ${counted(count, "row")}`;
  }

  pairAt(place) {
    const row = this.view.rows[place];
    const { gene, unit } = this.view.result.columns;
    return row === undefined
      ? undefined
      : { gene: gene[row], unit: unit?.[row], region: this.view.result.regionOf(row) };
  }

  /** Put a gene and unit in the panel, and mark their row if this page has it. */
  inspect(pair) {
    for (const line of this.body.rows) {
      const own = this.pairAt(this.start + line.sectionRowIndex);
      const chosen = own.gene === pair.gene && own.unit === pair.unit && own.region === pair.region;
      line.classList.toggle("chosen", chosen);
      line.querySelector("button").ariaCurrent = String(chosen);
    }
    showDetail(this.view.result, pair, (unit) => this.choosePair({ gene: pair.gene, unit }));
  }

  choosePair(pair) {
    this.view.set({
      gene: DATA.genes.ids[pair.gene],
      for: this.view.result.units[pair.unit],
      region: pair.region,
    });
    this.inspect(pair);
  }

  choose(place) {
    this.drawPage(place);
    this.choosePair(this.pairAt(this.place));
  }

  focus() {
    this.body.querySelector("[tabindex='0']")?.focus();
  }

  /** On a narrow screen the panel stands below the table. */
  revealDetail() {
    if (!byId("detail").hidden && byId("detail").offsetTop > byId("count").offsetTop)
      byId("detail").scrollIntoView();
  }

  turn(pages) {
    const start = this.start + pages * PAGE;
    if (start >= 0 && start < this.view.rows.length) this.choose(start);
  }

  click({ target }) {
    const line = target.closest("tr");
    if (!line) return;
    this.choose(this.start + line.sectionRowIndex);
    this.focus();
    this.revealDetail();
  }

  press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity }[
      event.key
    ];
    if (!step) return;
    event.preventDefault();
    this.choose(this.place + step);
    this.focus();
  }
}
