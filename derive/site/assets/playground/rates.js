// How fast a linear rule converges on a quadratic cost. Along an eigenvector, its step is a small matrix.
import { identity, radius } from "./linear.js";

// The most that a step multiplies the distance to the minimum by, in the long run.
export function rate(rule, curvatures, alpha, values) {
  const matrix = (curvature) =>
    identity(1 + rule.state).map((unit) => {
      const before = unit.map((value) => [value]);
      return rule.step(alpha, 1, [curvature * unit[0]], [[curvature]], before, values).next.flat();
    });
  return Math.max(...curvatures.map((curvature) => radius(matrix(curvature))));
}

// The α at which the rate reaches 1, or NaN.
export function limitOf(rule, curvatures, values) {
  const converges = (power) => rate(rule, curvatures, 2 ** power, values) < 1 + 1e-11;
  let [low, high] = [-100, 100];
  if (!converges(low) || converges(high)) return NaN;
  for (let round = 0; round < 55; round++) {
    const middle = (low + high) / 2;
    if (converges(middle)) low = middle;
    else high = middle;
  }
  return 2 ** low;
}
