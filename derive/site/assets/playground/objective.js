// The cost on some rows, from the printed formulas.

// `extra` is what the penalty takes after the parameters. Without it, there is no penalty.
export function objectiveOf(formulas, rows, extra) {
  const total = (order) => (theta) => {
    const values = [...theta];
    let sums = null;
    for (const row of rows) {
      row.forEach((value, k) => (values[theta.length + k] = value));
      const terms = formulas.loss[order](...values);
      if (sums) terms.forEach((term, k) => (sums[k] += term));
      else sums = terms;
    }
    const penalty = extra && formulas.penalty[order](...theta, ...extra);
    return sums.map((value, k) => value / rows.length + (penalty ? penalty[k] : 0));
  };
  const [value, gradient, triangle] = [0, 1, 2].map(total);
  const hessian = (theta) => {
    const [entries, n] = [triangle(theta), theta.length];
    const entry = (i, j) => entries[i * n - (i * (i + 1)) / 2 + j];
    return theta.map((_, i) => theta.map((_, j) => entry(Math.min(i, j), Math.max(i, j))));
  };
  return { cost: (theta) => value(theta)[0], gradient, hessian: formulas.loss[2] && hessian };
}
