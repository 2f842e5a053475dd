/** Observed against expected p-values, both as -log10. The top is cut off, so that the bulk can be judged. */
function qqChart(width, points) {
  const [left, top, right, bottom] = [44, 10, width - 10, 240];
  const reach = extent(points.map(([expected]) => expected))[1];
  const ceiling = Math.min(extent(points.flat())[1], 3 * reach);
  const x = linearScale([0, reach], left, right);
  const y = linearScale([0, ceiling], bottom, top);
  const dots = points.map(([expected, observed]) =>
    svg("circle", {
      cx: x(expected),
      cy: y(Math.min(observed, ceiling)),
      r: 2,
      stroke: COLOURS.ink,
      "stroke-width": 0.6,
      fill: observed > ceiling ? "#fff" : COLOURS.ink,
    }),
  );
  return canvas(
    width,
    bottom + 34,
    "Observed against expected p-values",
    yAxis(y, left, right, (top + bottom) / 2, "observed −log10 p"),
    xAxis(x, top, bottom, (left + right) / 2, "expected −log10 p"),
    rule(x(0), y(0), x(reach), y(reach), COLOURS.plain),
    caption("chance", x(reach), y(reach) + 14, "end"),
    points.some(([, observed]) => observed > ceiling) &&
      caption("○ above the scale", left + 8, top + 8, "start"),
    dots,
  );
}
