// Small vectors, and matrices as lists of rows.
import { along } from "./numbers.js";

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const dot = (u, v) => sum(u.map((value, k) => value * v[k]));
export const transposed = (rows) => rows[0].map((_, k) => rows.map((row) => row[k]));
export const identity = (n) =>
  Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => Number(i === j)));

// Of a symmetric matrix, largest first, each with its unit vector. Jacobi's rotations clear one entry at a time.
export function eigen(matrix) {
  const [rows, vectors] = [matrix.map((row) => [...row]), identity(matrix.length)];
  for (let sweep = 0, turned = true; sweep < 30 && turned; sweep++) {
    turned = false;
    for (let i = 0; i < rows.length; i++) {
      for (let j = 0; j < i; j++) {
        if (!(Math.abs(rows[i][j]) > 1e-17 * Math.sqrt(Math.abs(rows[i][i] * rows[j][j])))) continue;
        turned = true;
        const angle = Math.atan((2 * rows[i][j]) / (rows[i][i] - rows[j][j])) / 2;
        const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
        for (const table of [rows, vectors]) {
          const [u, v] = [table[i], table[j]];
          for (let k = 0; k < u.length; k++)
            [u[k], v[k]] = [cos * u[k] + sin * v[k], cos * v[k] - sin * u[k]];
        }
        for (const row of rows) [row[i], row[j]] = [cos * row[i] + sin * row[j], cos * row[j] - sin * row[i]];
        rows[i][j] = rows[j][i] = 0;
      }
    }
  }
  return vectors.map((vector, k) => ({ value: rows[k][k], vector })).sort((a, b) => b.value - a.value);
}

// The same once each parameter is in its natural unit, so that raw data loses no accuracy.
export function principal(matrix) {
  const units = matrix.map((row, k) => 1 / Math.sqrt(Math.abs(row[k]) || 1));
  return eigen(matrix.map((row, i) => row.map((entry, j) => entry * units[i] * units[j]))).map((axis) => ({
    value: Math.abs(axis.value) < 1e-13 ? 0 : axis.value, // Less than that is rounding.
    vector: axis.vector.map((part, k) => part * units[k]),
  }));
}

// Each axis's part of the vector, divided by the axis's value. A level axis gets no part.
export function divided(vector, axes) {
  const add = (total, axis) => along(total, axis.vector, axis.value && dot(axis.vector, vector) / axis.value);
  return axes.reduce(add, Array(vector.length).fill(0));
}

export const solve = (matrix, vector) => divided(vector, principal(matrix));

// The largest size of an eigenvalue, of any square matrix: the growth per factor of a very high power.
export function radius(matrix) {
  let logarithm = 0;
  for (let power = 1; power < 1e14; power *= 2) {
    const size = Math.max(...matrix.flat().map(Math.abs));
    if (!size) return size;
    logarithm += Math.log(size) / power;
    const columns = transposed(matrix);
    matrix = matrix.map((row) => columns.map((column) => dot(row, column) / size ** 2));
  }
  return Math.exp(logarithm);
}
