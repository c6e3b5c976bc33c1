// Scaling the input, which changes the parameters and never the curve.
import { dot, solve, sum, transposed } from "./linear.js";
import { rounded } from "./numbers.js";

export const UNSCALED = { shift: 0, scale: 1 };

export function scalingOf(rows, centred) {
  const mean = (values) => sum(values) / values.length;
  const shift = centred ? mean(rows.map(([x]) => x)) : 0;
  return { shift, scale: Math.sqrt(mean(rows.map(([x]) => (x - shift) ** 2))) || 1 };
}

export const scaledRow = ([x, ...rest], { shift, scale }) => [(x - shift) / scale, ...rest];

// The parameters that give every example the same indices after the change, by least squares.
export function carried(features, rows, theta, before, after) {
  const table = (scaling) =>
    rows.flatMap((row) => {
      const all = features(...scaledRow(row, scaling));
      return Array.from({ length: all.length / theta.length }, () => all.splice(0, theta.length));
    });
  const indices = table(before).map((row) => dot(row, theta));
  const columns = transposed(table(after));
  const products = columns.map((u) => columns.map((v) => dot(u, v)));
  const found = solve(
    products,
    columns.map((column) => dot(column, indices)),
  );
  const least = 1e-12 * Math.max(...found.map(Math.abs)); // Less than that is rounding.
  return found.map((value) => (Math.abs(value) < least ? 0 : rounded(value, 7)));
}
