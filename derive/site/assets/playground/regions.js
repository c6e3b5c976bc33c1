// Examples of several classes, over the regions in which the model chooses each.
import { gridOver } from "./levels.js";
import { extent } from "./numbers.js";
import { AREA, Plot } from "./plot.js";

const SIDES = [16, 3, 4, 5, 6]; // Of each class's mark, so that colour alone need not tell them apart.
const largest = (values) => values.indexOf(Math.max(...values));

export function regionsView(view, state) {
  const plot = new Plot(view);
  const { columns, rows, regions } = state.settings;
  const [across, up] = [0, 1].map((k) => ({
    name: columns[k],
    limits: extent(
      rows.map((row) => row[k]),
      0.12,
    ),
  }));
  up.limits[1] += 0.08 * (up.limits[1] - up.limits[0]); // Room for the names of the classes.
  const classOf = ([, , ...y]) => (y.length > 1 ? largest(y) : Number(y[0] > 0));
  // One for each class. The model chooses the largest.
  const scores = (point) => {
    const found = state.formulas.model(...state.theta, ...point);
    const all = found.length > 1 ? found : [regions.threshold, ...found];
    // Probabilities saturate, and a boundary between their logs is smoother.
    return all.every((score) => score > 0) ? all.map(Math.log) : all;
  };
  // Negative where class k is chosen.
  const lag = (all, k) => Math.max(...all.filter((_, other) => other !== k)) - all[k];

  return () => {
    const right = rows.filter((row) => lag(scores(row), classOf(row)) < 0).length;
    plot.title.textContent = `${right} of ${rows.length} classified correctly`;
    plot.axes(`The regions of ${regions.names.join(", ")}. ${plot.title.textContent}.`, across, up);
    const { points, below } = gridOver(plot, 56);
    const grid = points.map((row) => row.map(scores));
    regions.names.forEach((_, k) => {
      plot.path(
        below(
          grid.map((row) => row.map((all) => lag(all, k))),
          0,
        ),
        `dd-region dd-class${k}`,
      );
    });
    regions.names.forEach((name, k) => {
      const key = [AREA.left + 12 + (k * (AREA.right - AREA.left)) / regions.names.length, AREA.top + 10];
      const members = rows.filter((row) => classOf(row) === k).map((row) => plot.pixel(row.slice(0, 2)));
      plot.marks([...members, key], SIDES[k], SIDES[k] < 5 ? 4.8 : 3.8, `dd-members dd-class${k}`);
      plot.text(
        [key[0] + 8, key[1] + 4],
        name.slice(0, 36 / regions.names.length),
        `dd-label dd-class${k}`,
        "start",
      );
    });
  };
}
