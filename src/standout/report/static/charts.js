// A gene's plots. They draw the entries of `Result.entries`; the `chosen` one may have `expected` values,
// and a `usual` range around them.

const LONGEST_REGION = 30;
const MOST_REGION_ROWS = 3;
const MOST_NAMED_ROWS = 60;

const longest = (labels) => labels.reduce((length, label) => Math.max(length, label.length), 0) * CHARACTER;

/** From each of these entries to its name, cut to about `most` letters. */
function shortNames(entries, most) {
  const names = shortened(
    entries.map(({ label }) => label),
    most,
  );
  return new Map(entries.map((entry, place) => [entry, names[place]]));
}

/** The pairs of region and value that are known. */
const pointsOf = (values) =>
  values.map((value, region) => [region, value]).filter(([, value]) => Number.isFinite(value));

const group = (entry, attributes, ...parts) =>
  svg("g", { "data-label": entry.label, ...attributes }, svg("title", {}, entry.label), parts);

/** A call of one region marks that region alone. */
const inRegion = (entry, region) =>
  entry.calledRegions?.includes(region) === false ? { ...entry, called: false } : entry;

/** One trace a subject, across the regions. */
function profileChart(width, entries, regions, description) {
  const traces = entries
    .map((entry) => ({
      ...entry,
      points: pointsOf(entry.cells.map(({ log2 }) => mean(log2))),
      leftOut: pointsOf(entry.cells.map(({ leftOut }) => mean(leftOut))),
    }))
    .filter(({ points, leftOut }) => points.length || leftOut.length)
    .sort((a, b) => weight(a) - weight(b));
  const chosen = traces.find((trace) => trace.expected);
  const expected = chosen
    ? pointsOf(chosen.expected).filter(([region]) => chosen.cells[region].log2.length)
    : [];
  const names = shortNames(mostMarked(traces), width < 420 ? 10 : 16);
  const [left, top, bottom] = [44, 8, 236];
  const right = width - 22 - longest([...names.values()]) * 1.1;
  const gap = (right - left) / regions.length;
  const x = (region) => +(left + (region + 0.5) * gap).toFixed(1);
  const drawn = [...traces.flatMap(({ points, leftOut }) => [...points, ...leftOut]), ...expected];
  const y = linearScale(extent(drawn.map(([, value]) => value)), bottom, top);
  const placed = (points) => points.map(([region, value]) => [x(region), y(value)]);

  const faintness = Math.max(0.15, Math.min(0.8, 4 / Math.sqrt(traces.length)));
  const lines = traces.map((trace) => {
    const points = placed(trace.points);
    const dotted = weight(trace) || points.length === 1 || traces.length * regions.length <= 400;
    return group(
      trace,
      {},
      svg(
        "g",
        { opacity: weight(trace) ? 1 : faintness },
        svg("polyline", {
          points: points.join(" "),
          fill: "none",
          stroke: colourOf(trace),
          "stroke-width": trace.chosen ? 2.6 : 1,
        }),
        dotted &&
          points.map((point, place) => marker(inRegion(trace, trace.points[place][0]), ...point, 1.8)),
      ),
      placed(trace.leftOut).map((point) => cross(...point)),
    );
  });
  const expectation = chosen && [
    svg("polyline", {
      points: placed(expected).join(" "),
      fill: "none",
      stroke: COLOURS.ink,
      "stroke-dasharray": "5 3",
    }),
    placed(expected).map((point) => ring(...point, regions.length > 8 ? 3 : 4.5)),
  ];
  const end = (trace) => placed([trace.points.at(-1) ?? trace.leftOut.at(-1)])[0];
  const labels = placedLabels(traces, (trace) => end(trace)[1], top, bottom).map(({ entry, y: height }) => [
    rule(...end(entry), right + 12, height, colourOf(entry), { "stroke-dasharray": "1 3" }),
    nameOf(entry, names.get(entry), right + 16, height, "start"),
  ]);
  const axis = regionAxis(regions, x, gap, bottom);
  const { keys, end: height } = legend(traces, width, axis.end);
  const title = "log2 expression";
  return canvas(
    width,
    height,
    description,
    yAxis(y, left, right, (top + bottom) / 2, title),
    axis.names,
    labels,
    lines,
    expectation,
    keys,
  );
}

/** The regions' `names`, wrapped or else turned upright where they would touch, and the height where they `end`. */
function regionAxis(regions, x, gap, bottom) {
  const stacks = regions.map((label) => wrapped(label, gap));
  const isLevel = stacks.every((rows) => rows.length <= MOST_REGION_ROWS && longest(rows) * 0.9 < gap - 4);
  const level = (rows, region) =>
    svg(
      "g",
      {},
      rows.map((row, place) => caption(row, x(region), bottom + 12 + place * LINE, "middle")),
    );
  const labels = shortened(regions, LONGEST_REGION);
  const upright = (label, region) =>
    region % Math.ceil(11 / gap) === 0 &&
    caption(label, x(region), bottom + 8, "end", { transform: `rotate(-90 ${x(region)} ${bottom + 8})` });
  return {
    names: svg("g", { class: "regions" }, isLevel ? stacks.map(level) : labels.map(upright)),
    end: bottom + 12 + (isLevel ? Math.max(...stacks.map((rows) => rows.length)) * LINE : longest(labels)),
  };
}

/** One row a tissue or subject, highest first, with its replicates behind its mean. */
function rankedChart(width, entries, description) {
  const rows = entries
    .map((entry) => ({ ...entry, ...entry.cells[0] }))
    .filter(({ log2, leftOut }) => log2.length || leftOut.length)
    .map((row) => ({ ...row, value: mean(row.log2.length ? row.log2 : row.leftOut) }))
    .sort((a, b) => b.value - a.value)
    .map((row, place) => ({ ...row, place }));
  const named = rows.length <= MOST_NAMED_ROWS;
  const names = shortNames(named ? rows : mostMarked(rows), width < 420 ? 16 : 22);
  const step = named ? Math.max(11.5, Math.min(26, 230 / rows.length)) : 280 / rows.length;
  const [top, bottom, right] = [6, 8 + step * rows.length, width - 10];
  const left = 14 + longest([...names.values()]) * 1.1;
  const x = linearScale(
    extent(
      rows.flatMap((row) => [...row.log2, ...row.leftOut, ...(row.expected ?? []), ...(row.usual ?? [])]),
    ),
    left,
    right,
  );
  const y = (row) => +(top + (row.place + 0.5) * step).toFixed(1);

  const labels = (
    named ? rows.map((entry) => ({ entry, y: y(entry) })) : placedLabels(rows, y, top, bottom)
  ).map(({ entry, y: height }) => [
    rule(left, height, x(entry.value), y(entry), weight(entry) ? `${colourOf(entry)}55` : COLOURS.grid),
    nameOf(entry, names.get(entry), left - 6, height, "end"),
  ]);
  const marks = [...rows]
    .sort((a, b) => weight(a) - weight(b))
    .map((row) =>
      group(
        row,
        {},
        row.log2.length > 1 &&
          svg("path", {
            d: row.log2.map((value) => `M${x(value)} ${y(row) - step / 4}v${step / 2}`).join(""),
            stroke: colourOf(row),
            opacity: 0.45,
          }),
        row.log2.length > 0 && marker(row, x(row.value), y(row), named ? 3.2 : 2),
        row.leftOut.map((value) => cross(x(value), y(row))),
      ),
    );
  const expectation = rows
    .filter((row) => row.expected)
    .map((row) => [
      row.usual && band(x(row.usual[0]), x(row.usual[1]), y(row)),
      rule(x(row.expected[0]), y(row), x(row.value), y(row), COLOURS.ink, { "stroke-dasharray": "5 3" }),
      ring(x(row.expected[0]), y(row)),
    ]);
  const { keys, end } = legend(rows, width, bottom + 34);
  return canvas(
    width,
    end,
    description,
    xAxis(x, top, bottom, (left + right) / 2, "log2 expression"),
    labels,
    expectation,
    marks,
    keys,
  );
}
