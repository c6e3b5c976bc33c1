// Small arithmetic on numbers and pairs, and numbers as text.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const mix = (low, high, share) => low + (high - low) * share;
export const shares = (count) => Array.from({ length: count + 1 }, (_, k) => k / count);
export const along = (point, direction, t) => point.map((value, k) => value + t * direction[k]);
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

// The eigenvalues of [[a, b], [b, c]], largest first, each with its unit vector.
export function eigen([a, b, c]) {
  const gap = Math.hypot((a - c) / 2, b);
  const angle = Math.atan2(2 * b, a - c) / 2;
  return [
    { value: (a + c) / 2 + gap, vector: [Math.cos(angle), Math.sin(angle)] },
    { value: (a + c) / 2 - gap, vector: [-Math.sin(angle), Math.cos(angle)] },
  ];
}
