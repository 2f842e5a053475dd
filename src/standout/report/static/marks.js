// How calls, near misses, left-out samples and expected values are marked, and the legend that says so.

const MOST_LABELS = 12;

/** The `label`, `glyph`, `colour` and `shape` of an entry that is marked. */
function lookOf({ called, nearMiss, others, up }) {
  const [direction, colour] = up ? ["higher", COLOURS.up] : ["lower", COLOURS.down];
  if (called)
    return {
      label: `called ${direction}`,
      glyph: up ? "▲" : "▼",
      colour,
      shape: triangle(up, colour, colour),
    };
  if (others.length)
    return { label: `called only by ${series(others)}`, glyph: "◆", colour: COLOURS.other, shape: diamond };
  if (nearMiss)
    return {
      label: `near miss (p < ${NEAR_MISS})`,
      glyph: up ? "△" : "▽",
      colour,
      shape: triangle(up, colour, "#fff"),
    };
  return undefined;
}

const triangle = (up, stroke, fill) => (x, y, size) => {
  const tip = up ? -size : size;
  const d = `M${x} ${y + tip}L${x - size} ${y - tip * 0.8}h${2 * size}z`;
  return svg("path", { d, fill, stroke, class: fill === stroke ? "call" : "near-miss" });
};

const diamond = (x, y, size) =>
  svg("path", {
    d: `M${x - size} ${y}l${size} ${-size}l${size} ${size}l${-size} ${size}z`,
    fill: COLOURS.other,
    class: "other-call",
  });

const cross = (x, y, size = 4) =>
  svg("path", {
    d: `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`,
    stroke: COLOURS.ink,
    "stroke-width": 1.5,
    class: "left-out",
  });

const ring = (x, y, size = 4.5) =>
  svg("circle", {
    cx: x,
    cy: y,
    r: size,
    fill: "#fff",
    stroke: COLOURS.ink,
    "stroke-width": 1.6,
    class: "expected",
  });

const band = (from, to, y) =>
  svg("rect", { x: from, y: y - 5, width: to - from, height: 10, rx: 2, fill: "#c5ccd2" });

const weight = (entry) => (entry.chosen ? 3 : entry.called ? 2 : lookOf(entry) ? 1 : 0);

const colourOf = (entry) => lookOf(entry)?.colour ?? (entry.chosen ? COLOURS.ink : COLOURS.plain);

function marker(entry, x, y, dot) {
  const shape = lookOf(entry)?.shape;
  if (shape) return shape(x, y, entry.chosen ? 5 : 3.6);
  return svg("circle", { cx: x, cy: y, r: entry.chosen ? 4 : dot, fill: colourOf(entry) });
}

const nameOf = (entry, name, x, y, anchor) =>
  caption(name, x, y, anchor, {
    fill: weight(entry) ? colourOf(entry) : COLOURS.muted,
    "font-weight": entry.chosen ? 700 : undefined,
  });

/** The most important of the marked entries, each with a height near `wanted` that no other label takes. */
function placedLabels(entries, wanted, top, bottom) {
  const labels = mostMarked(entries)
    .map((entry) => ({ entry, y: wanted(entry) }))
    .sort((a, b) => a.y - b.y);
  labels.reduce((floor, label) => (label.y = Math.max(label.y, floor)) + LINE, top);
  labels.reduceRight((ceiling, label) => (label.y = Math.min(label.y, ceiling)) - LINE, bottom);
  return labels;
}

const mostMarked = (entries) =>
  entries
    .filter(weight)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, MOST_LABELS);

/** The `keys` to the marks that these entries use, set in rows from `top` down, and where they `end`. */
function legend(entries, width, top) {
  const shapes = new Map(
    entries
      .map(lookOf)
      .filter(Boolean)
      .map(({ label, shape }) => [label, shape])
      .sort(([a], [b]) => a.localeCompare(b)),
  );
  shapes.set("no call", (x, y) => svg("circle", { cx: x, cy: y, r: 2.6, fill: COLOURS.plain }));
  const chosen = entries.find(({ expected }) => expected);
  if (chosen) shapes.set(`expected for ${shortened([chosen.label], 24)}`, ring);
  if (chosen?.usual) shapes.set("its usual range (95%)", (x, y) => band(x - 5, x + 5, y));
  if (entries.some(({ cells }) => cells.some(({ leftOut }) => leftOut.length)))
    shapes.set("sample left out", cross);
  let [x, y] = [6, top + 10];
  const keys = [...shapes].map(([label, shape]) => {
    const length = 22 + label.length * CHARACTER * 0.92;
    if (x > 6 && x + length > width) [x, y] = [6, y + LINE + 3];
    x += length;
    return [shape(x - length, y, 4), caption(label, x - length + 9, y, "start")];
  });
  return { keys: svg("g", { class: "keys" }, keys), end: y + 10 };
}
