// The search for minima. Each way gives a point, or null.
import { divided, principal } from "./linear.js";
import { along, mix, shares } from "./numbers.js";

const TINY = 1e-200; // Just off the kink at 0, where the slope is that of one side.
const changed = (theta, k, value) => theta.map((old, n) => (n === k ? value : old));

// The parameter at 0 from which the cost falls most steeply, moved just off it. Null if it falls from none.
function released(objective, theta) {
  const slope = (k, side) => side * objective.gradient(changed(theta, k, side * TINY))[k];
  const moves = theta.flatMap((value, k) => (value ? [] : [-1, 1].map((side) => [slope(k, side), k, side])));
  const [steepest, k, side] = moves.sort((a, b) => a[0] - b[0])[0] ?? [0];
  return steepest < 0 ? changed(theta, k, side * TINY) : null;
}

// Damped Newton steps, which must settle where the cost curves up.
// With kinks at 0, a parameter that reaches 0 stays there, until the others have settled.
export function newton(objective, theta, [low, high], sparse) {
  let rank = 0;
  for (let round = 0; round < (sparse ? 400 : 40); round++) {
    const free = theta.map((value) => Number(!sparse || value !== 0));
    const held = (row, i) => row.map((entry, j) => (free[i] && free[j] ? entry : Number(i === j)));
    const axes = principal(objective.hessian(theta).map(held));
    const cost = objective.cost(theta);
    if (!Number.isFinite(cost) || !axes[0].value) return null;
    const slope = objective.gradient(theta).map((part, k) => part * free[k]);
    // Along a level axis, a sloping penalty leads straight to the next kink.
    const downhill = axes.map(({ value, vector }) => ({
      vector,
      value: -(Math.abs(value) || (sparse ? 1e-13 : 0)),
    }));
    const step = divided(slope, downhill);
    const curved = axes.filter((axis) => axis.value).length;
    rank = Math.max(rank, curved);
    if (step.every((part, k) => Math.abs(part) < 1e-7 * (high[k] - low[k] + Math.abs(theta[k])))) {
      theta = along(theta, step, 1);
      const next = sparse && released(objective, theta);
      // Curvature that has faded on the way means that the parameters are running off.
      if (!next) return axes.at(-1).value >= 0 && (sparse || curved === rank) ? theta : null;
      theta = next;
      continue;
    }
    const crossings = theta.map((value, k) =>
      sparse && Math.sign(value) * step[k] < 0 ? -value / step[k] : Infinity,
    );
    const moved = (size) => along(theta, step, size).map((value, k) => (crossings[k] <= size ? 0 : value));
    let size = Math.min(1, ...crossings);
    while (size > 1e-9 && !(objective.cost(moved(size)) <= cost + 1e-12 * Math.abs(cost))) size /= 2;
    theta = moved(size);
  }
  return null;
}

// Bisection within bisection, one for each parameter. It needs no curvature, and so serves at any kink.
export function bisected(cost, [low, high], chosen = []) {
  if (chosen.length === low.length) return chosen;
  const best = (value) => bisected(cost, [low, high], [...chosen, value]);
  let [left, right] = [low[chosen.length], high[chosen.length]];
  for (let round = 0; round < 24; round++) {
    const [near, far] = [mix(left, right, 0.49), mix(left, right, 0.51)];
    if (cost(best(near)) <= cost(best(far))) right = far;
    else left = near;
  }
  return best((left + right) / 2);
}

// The minimum near a point. `reach` is how far bisection may look, in windows.
export function minimumNear(objective, theta, window, { kinked, sparse }, reach = 1.5) {
  if (!objective.hessian) return null;
  if (sparse || !kinked) return newton(objective, theta, window, sparse);
  if (theta.length > 2) return null;
  const span = along(window[1], window[0], -1);
  const found = bisected(objective.cost, [along(theta, span, -reach), along(theta, span, reach)]);
  return found.every((value, k) => Math.abs(value - theta[k]) < 0.99 * reach * span[k]) ? found : null;
}

// For a cost that may have several: those near the points of a grid that are lower than their neighbours.
export function minimaAround(objective, window, settings) {
  const [low, high] = window;
  const ticks = low.map((_, k) => shares(40).map((share) => mix(low[k], high[k], mix(-0.25, 1.25, share))));
  const points = (ticks[1] ?? [0]).map((v) => ticks[0].map((u) => [u, v].slice(0, low.length)));
  const costs = points.map((row) => row.map(objective.cost));
  const around = (i, j) =>
    [-1, 0, 1].flatMap((down) => costs[i + down]?.slice(Math.max(j - 1, 0), j + 2) ?? []);
  const dips = points.flatMap((row, i) =>
    row.filter((_, j) => around(i, j).filter((other) => other <= costs[i][j]).length === 1),
  );
  dips.sort((a, b) => objective.cost(a) - objective.cost(b));
  return dips.slice(0, 12).map((dip) => minimumNear(objective, dip, window, settings, 0.06));
}
