// The cost on some data, from the printed formulas, and the search for its minimum.
import { along, eigen, mix } from "./numbers.js";

export function objectiveOf(formulas, x, y, m) {
  const total = (order) => (theta) => {
    const sums = [0, 0, 0];
    for (let i = 0; i < x.length; i++) {
      const terms = formulas.loss[order](theta[0], theta[1], x[i], y[i]);
      for (let k = 0; k <= order; k++) sums[k] += terms[k];
    }
    return formulas.penalty[order](theta[0], theta[1], m).map((term, k) => sums[k] / x.length + term);
  };
  const [value, gradient, hessian] = [0, 1, 2].map(total);
  return { cost: (theta) => value(theta)[0], gradient, hessian };
}

// The Hessian's axes once each parameter is in its natural unit, so that raw data loses no accuracy.
export function principal([a, b, c]) {
  const [u, v] = [a, c].map((entry) => 1 / Math.sqrt(Math.abs(entry) || 1));
  return eigen([a * u * u, b * u * v, c * v * v]).map(({ value, vector }) => ({
    value: Math.abs(value) < 1e-12 ? 0 : value,
    vector: [vector[0] * u, vector[1] * v],
  }));
}

// Entry k of H⁻¹g, for an update rule. If H is singular, it has no part along the level direction.
export function solve(a, b, c, g0, g1, k) {
  const part = ({ value, vector }) => (value === 0 ? 0 : ((vector[0] * g0 + vector[1] * g1) / value) * vector[k]);
  const [steep, gentle] = principal([a, b, c]);
  return part(steep) + part(gentle);
}

// Damped Newton steps. Null unless they settle where the cost curves up.
export function newton(objective, theta, [low, high]) {
  for (let round = 0; round < 30; round++) {
    const [cost, slope, axes] = [
      objective.cost(theta),
      objective.gradient(theta),
      principal(objective.hessian(theta)),
    ];
    if (!Number.isFinite(cost) || !axes[0].value) return null;
    const step = axes.reduce(
      (sum, { value, vector }) =>
        along(sum, vector, value && -(vector[0] * slope[0] + vector[1] * slope[1]) / Math.abs(value)),
      [0, 0],
    );
    if (step.every((part, k) => Math.abs(part) < 1e-7 * (high[k] - low[k]))) {
      return axes[1].value >= 0 ? along(theta, step, 1) : null;
    }
    let size = 1;
    while (size > 1e-9 && !(objective.cost(along(theta, step, size)) <= cost)) size /= 2;
    theta = along(theta, step, size);
  }
  return null;
}

function narrowed(cost, low, high) {
  for (let round = 0; round < 24; round++) {
    if (cost(mix(low, high, 0.49)) <= cost(mix(low, high, 0.51))) high = mix(low, high, 0.51);
    else low = mix(low, high, 0.49);
  }
  return (low + high) / 2;
}

// For a cost with kinks, where curvature says nothing: bisection within bisection, around the window.
export function bisected(objective, [low, high]) {
  const search = (cost, k) => narrowed(cost, mix(low[k], high[k], -1), mix(low[k], high[k], 2));
  const best = (first) => [first, search((second) => objective.cost([first, second]), 1)];
  const theta = best(search((first) => objective.cost(best(first)), 0));
  return theta.every((value, k) => Math.abs((value - low[k]) / (high[k] - low[k]) - 0.5) < 1.49)
    ? theta
    : null;
}
