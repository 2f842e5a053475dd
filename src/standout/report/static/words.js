// Numbers and names as a reader expects them.

const whole = (count) => count.toLocaleString("en-US");

const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

const series = (words) => new Intl.ListFormat("en-GB").format(words);

/** The size of a change, whatever its direction. */
function foldOf(log2fc) {
  const ratio = 2 ** Math.abs(log2fc);
  return ratio < 9.95 ? ratio.toFixed(1) : number(Math.round(ratio.toPrecision(3)));
}

/** As in "4.4-fold lower than expected"; only the direction if the method gives no size. */
const changeInWords = (log2fc, up = log2fc > 0) =>
  `${Number.isFinite(log2fc) ? `${foldOf(log2fc)}-fold ` : ""}${up ? "higher" : "lower"} than expected`;

const chance = (value) => number(value, 2);

/** Labels cut to about `most` letters that still differ: in the middle, or else around where they part. */
function shortened(labels, most) {
  const half = Math.floor(most / 2);
  const cut = (label, from) => {
    const letters = [...label];
    if (letters.length <= most) return label;
    const start = Math.max(half, Math.min(from, letters.length - half + 1));
    const rest = letters.slice(start, start + half - 1);
    return [...letters.slice(0, half), "…", ...rest, start + rest.length < letters.length ? "…" : ""].join(
      "",
    );
  };
  const alike = (texts, place) =>
    labels.filter((_, other) => other !== place && texts[other] === texts[place]);
  const parting = (label, other) => [...label].findIndex((letter, place) => letter !== [...other][place]);
  const ends = labels.map((label) => cut(label, Infinity));
  const parted = labels.map((label, place) => {
    const twins = alike(ends, place);
    return twins.length
      ? cut(label, Math.max(...twins.map((twin) => parting(label, twin))) - 1)
      : ends[place];
  });
  return labels.map((label, place) => (alike(parted, place).length ? label : parted[place]));
}

function number(value, digits = 3) {
  if (value === undefined || Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  if (size === Infinity) return value > 0 ? "∞" : "−∞";
  if (Number.isInteger(value) || size >= 10 ** digits) return whole(Math.round(value)).replace("-", "−");
  const digitsShown = size < 0.001 ? value.toExponential(1) : value.toPrecision(digits);
  return (digitsShown.includes("e+") ? whole(Math.round(value)) : digitsShown).replaceAll("-", "−");
}

/** A function that writes any of these values with the same decimals: the fewest that they need, up to three. */
function commonFormat(values) {
  const fits = (decimals) =>
    values.every((value) => Number.isNaN(value) || Math.fround(value.toFixed(decimals)) === value);
  const decimals = [0, 1, 2].find(fits) ?? 3;
  const { format } = new Intl.NumberFormat("en-US", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  });
  return (value) =>
    Number.isNaN(value) || (value && Math.abs(value) < 0.01)
      ? number(value)
      : format(value).replace("-", "−");
}
