// The parts that plots share. Their looks are in attributes, not in the style sheet, so that a saved plot
// keeps them.

const COLOURS = {
  up: "#b04900",
  down: "#0067a3",
  other: "#7a4a9e",
  ink: "#1c2126",
  muted: "#5b646e",
  plain: "#98a1aa",
  grid: "#eceff1",
};
const LINE = 13;
const CHARACTER = 6.6;

function extent(values) {
  const finite = values.filter(Number.isFinite);
  return finite.length
    ? [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))]
    : [0, 1];
}

/** A function from values to pixels, with round `ticks`. */
function linearScale([least, most], from, to) {
  const margin = (most - least) * 0.05 || 0.5;
  const [low, high] = [least - margin, most + margin];
  const rough = (high - low) / Math.max(Math.abs(to - from) / 45, 3);
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(rough)))
    .find((size) => size >= rough);
  const first = Math.ceil(low / step);
  const scale = (value) => +(from + ((value - low) / (high - low)) * (to - from)).toFixed(1);
  scale.ticks = range(Math.floor(high / step) - first + 1).map(
    (index) => +((first + index) * step).toPrecision(12),
  );
  return scale;
}

const canvas = (width, height, description, ...parts) =>
  svg(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": description,
      "font-family": "sans-serif",
      "font-size": 11,
    },
    ...parts,
  );

const caption = (text, x, y, anchor, more = {}) =>
  svg("text", { x, y, dy: "0.35em", "text-anchor": anchor, fill: COLOURS.muted, ...more }, text);

const rule = (x1, y1, x2, y2, stroke = COLOURS.grid, more = {}) =>
  svg("line", { x1, y1, x2, y2, stroke, ...more });

const tickText = (tick) => String(tick).replace("-", "−");

function yAxis(y, left, right, middle, title) {
  const ticks = y.ticks.flatMap((tick) => [
    rule(left, y(tick), right, y(tick)),
    caption(tickText(tick), left - 6, y(tick), "end"),
  ]);
  return [...ticks, caption(title, 7, middle, "middle", { transform: `rotate(-90 7 ${middle})` })];
}

function xAxis(x, top, bottom, middle, title) {
  const ticks = x.ticks.flatMap((tick) => [
    rule(x(tick), top, x(tick), bottom),
    caption(tickText(tick), x(tick), bottom + 10, "middle"),
  ]);
  return [...ticks, caption(title, middle, bottom + 26, "middle")];
}

/** The rows of text into which `text` breaks at this width. */
function wrapped(text, width) {
  const rows = [""];
  for (const word of text.split(" ")) {
    if (rows.at(-1) && (rows.at(-1) + word).length * CHARACTER > width) rows.push("");
    rows[rows.length - 1] += `${word} `;
  }
  return rows.map((row) => row.trim());
}

/** A plot as a file that explains itself: on white, under a title and a sentence. */
function titled(plot, title, sentence) {
  const [width, height] = ["width", "height"].map((name) => Number(plot.getAttribute(name)));
  const rows = wrapped(sentence, width - 16);
  const top = 34 + rows.length * (LINE + 2);
  const figure = canvas(
    width + 16,
    top + height + 8,
    `${title}. ${sentence}`,
    svg("title", {}, title),
    svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    caption(title, 8, 14, "start", { fill: COLOURS.ink, "font-size": 14, "font-weight": 700 }),
    rows.map((row, place) => caption(row, 8, 32 + place * (LINE + 2), "start", { fill: COLOURS.ink })),
    svg("g", { transform: `translate(8 ${top})` }, [...plot.cloneNode(true).children]),
  );
  return new XMLSerializer().serializeToString(figure);
}

/** Draw into `holder` now, and again whenever its width changes. */
function keepDrawn(holder, draw) {
  let drawn;
  const redraw = () => {
    if (!holder.isConnected) observer.disconnect();
    else if (holder.clientWidth !== drawn) holder.replaceChildren(draw((drawn = holder.clientWidth)));
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(redraw));
  observer.observe(holder);
  redraw();
}
