// The embedded data. _packing.py writes its arrays.

const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

const DATA = JSON.parse(byId("data").textContent);

/** Items `start` to `stop` of a packed array. Only their part of the base64 text is decoded. */
function unpack({ type, bytes, low, step, missing, log10 }, start = 0, stop = Infinity) {
  const size = ARRAYS[type].BYTES_PER_ELEMENT;
  const skipped = (start * size) % 3;
  const text = atob(bytes.slice(((start * size - skipped) / 3) * 4, Math.ceil((stop * size) / 3) * 4));
  const buffer = new Uint8Array(Math.min(text.length - skipped, (stop - start) * size));
  for (let index = 0; index < buffer.length; index++) buffer[index] = text.charCodeAt(index + skipped);
  const values = new ARRAYS[type](buffer.buffer);
  if (step === undefined) return values;
  const restored = Float64Array.from(values, (level) => (level === missing ? NaN : low + step * level));
  return log10 ? restored.map((exponent) => (10 ** exponent).toPrecision(2)) : restored;
}

const geneName = (gene) => DATA.genes.symbols[gene] || DATA.genes.ids[gene];

/** Today's symbol, where the data have a former one. */
const renaming = (gene) => DATA.genes.current[gene] && `now ${DATA.genes.current[gene]}`;

/** The ID, where it says more than the name. */
const geneId = (gene) => (DATA.genes.symbols[gene] ? DATA.genes.ids[gene] : "");

const unpackAll = (columns, start, stop) =>
  Object.fromEntries(Object.entries(columns).map(([name, data]) => [name, unpack(data, start, stop)]));
