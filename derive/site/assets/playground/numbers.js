// Small arithmetic on numbers and pairs, and numbers as text.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const mix = (low, high, share) => low + (high - low) * share;
export const shares = (count) => Array.from({ length: count + 1 }, (_, k) => k / count);
export const along = (point, direction, t) => point.map((value, k) => value + t * direction[k]);
export const roundedTo = (value, unit) => Number((Math.round(value / unit) * unit).toPrecision(15));
export const powerBelow = (value) => Number(`1e${Math.floor(Math.log10(value))}`);
export const rounded = (value, digits) => Number(value.toPrecision(digits));

// Limits that hold all the finite values, with a margin.
export function extent(values, margin = 0) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 0];
  const room = high - low > 1e-12 * Math.abs(high) ? margin * (high - low) : Math.abs(high) / 2 || 1;
  return [low - room, high + room];
}

export function written(value, digits = 4) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "undefined" : value < 0 ? "−∞" : "∞";
  const near = rounded(value, digits) || 0;
  const size = Math.abs(near);
  const plain = size === 0 || (size >= 1e-3 && size < 1e7);
  let text = plain ? String(near) : near.toExponential();
  if (plain && size >= 1e4) text = near.toLocaleString("en", { maximumFractionDigits: 6 });
  return text.replace("e+", "e").replaceAll("-", "−");
}

export function tickText(value) {
  const size = Math.abs(value);
  if (size < 1e4 || size >= 1e9) return written(value, 10);
  return size < 1e6 ? `${written(value / 1e3, 10)}k` : `${written(value / 1e6, 10)}M`;
}

// At most seven round numbers between two limits.
export function ticks([low, high], least = 0) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / 6.5));
  const step = Math.max(least, unit * [1, 2, 5, 10].find((k) => (high - low) / (k * unit) <= 6.5));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

// A printed bound is rounded down, so that every α below it does converge.
export function roundedDown(value) {
  const unit = 10 ** (Math.floor(Math.log10(value)) - 3);
  return Math.floor((value / unit) * (1 + 1e-9)) * unit;
}

// For a slider: at most a hundred even and round stops, after six that are smaller by ratios.
export function evenStops(most) {
  const power = Math.floor(Math.log10(most / 100));
  const round = [-2, -1, 0, 1].flatMap((up) => [1, 2, 5].map((lead) => Number(`${lead}e${power + up}`)));
  const k = round.findIndex((step) => most / step <= 100);
  const even = Array.from({ length: Math.ceil(most / round[k]) }, (_, n) => rounded((n + 1) * round[k], 6));
  return [...round.slice(k - 6, k), ...even];
}

// Where a value lies among the stops, counted from 0. It may lie between two.
export function placeAmong(stops, value) {
  const k = clamp(
    stops.findLastIndex((stop) => stop <= value),
    0,
    stops.length - 2,
  );
  return k + clamp((value - stops[k]) / (stops[k + 1] - stops[k]), 0, 1);
}
