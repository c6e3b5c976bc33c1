// The functions that printed formulas need and Math lacks.

// exp(x²) erfc(x) for x ≥ 0: a series near 0, and Laplace's continued fraction beyond.
function erfcx(x) {
  if (x < 2) return Math.exp(x * x) * (1 - erf(x));
  let tail = x;
  for (let k = 90; k > 0; k--) tail = x + k / 2 / tail;
  return 1 / (Math.sqrt(Math.PI) * tail);
}

function erf(x) {
  if (Math.abs(x) >= 2) return Math.sign(x) * (1 - Math.exp(-x * x) * erfcx(Math.abs(x)));
  let sum = 0;
  for (let k = 1, term = x; k < 40; term *= (2 * x * x) / (2 * k++ + 1)) sum += term;
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

function logphi(u) {
  const logTail = Math.log(erfcx(Math.abs(u) / Math.SQRT2) / 2) - (u * u) / 2;
  return u < 0 ? logTail : Math.log1p(-Math.exp(logTail));
}

export const special = {
  erf,
  logphi,
  sigmoid: (u) => 1 / (1 + Math.exp(-u)),
  softplus: (u) => Math.max(u, 0) + Math.log1p(Math.exp(-Math.abs(u))),
};
