// The data, the model through it, and the residuals between them.
import { handle } from "./handle.js";
import { clamp, extent, mix, powerBelow, roundedTo, shares, written } from "./numbers.js";
import { AREA, outline, Plot } from "./plot.js";
import { scaledRow } from "./scaling.js";
import { parameterText } from "./status.js";

const MOST_HANDLES = 24;

// The origin is shown when it is near, so that an intercept can be seen.
function framed(values, margin) {
  const [low, high] = extent(values, margin);
  return [low > 0 && low < 0.6 * high ? 0 : low, high];
}

export function fitView(view, state, redraw) {
  const plot = new Plot(view);
  const { columns, names, classes, signed, rows, test } = state.settings;
  const residuals = view.dataset.view === "fit";
  const [across, up] = [0.1, 0.2].map((margin, k) =>
    framed(
      [...rows, ...test].map((row) => row[k]),
      margin,
    ),
  );
  const stride = Math.ceil(rows.length / MOST_HANDLES);
  const movable = rows.map((_, i) => i).filter((i) => i % stride === 0);
  const places = movable.map((i) =>
    handle(plot, "dd-example", (pixel, arrow) => {
      const units = [across, up].map(([low, high]) => powerBelow((high - low) / 250));
      const row = plot.point(pixel).map((value, k) => roundedTo(value, units[k]));
      if (arrow) row[arrow[0] ? 1 : 0] = state.rows[i][arrow[0] ? 1 : 0];
      const upper = arrow?.[1] ? arrow[1] < 0 : row[1] > (classes[0] + classes[1]) / 2;
      if (classes.length) row[1] = classes[Number(upper)];
      else if (!signed) row[1] = Math.max(row[1], units[1]);
      state.edit(state.rows.with(i, row));
      redraw();
    }),
  );
  const restore = plot.action("Restore the data", () => {
    plot.stage.querySelector(".dd-example").focus({ preventScroll: true }); // The button is about to go.
    state.edit(rows, false);
    redraw();
  });

  return () => {
    const values = names.map((name, k) => `${name} = ${parameterText(state, k)}`).join(", ");
    if (names.length <= 3) plot.title.textContent = values;
    const description = `${columns[1]} against ${columns[0]}, and the model with ${values}.`;
    plot.axes(description, { name: columns[0], limits: across }, { name: columns[1], limits: up });
    const { scaling } = state;
    const predicted = (x) => {
      const [y] = state.formulas.model(...state.theta, ...scaledRow([x], scaling));
      return [x, clamp(y, mix(...up, -50), mix(...up, 50))];
    };
    const pixels = state.rows.map((row) => plot.pixel(row));
    if (residuals) {
      const gaps = state.rows.map(([x], i) => outline([pixels[i], plot.pixel(predicted(x))]));
      plot.path(gaps.join(""), stride > 2 ? "dd-residuals dd-faint" : "dd-residuals");
    }
    plot.marks(
      test.map((row) => plot.pixel(row)),
      12,
      2.6,
      "dd-unseen",
    );
    if (stride > 1) plot.dots(pixels, "dd-crowd");
    plot.line(
      shares(160).map((share) => predicted(mix(...across, share))),
      "dd-curve",
    );
    movable.forEach((i, k) =>
      places[k](pixels[i], `Example at ${state.rows[i].map((v) => written(v, 7)).join(", ")}`),
    );

    restore.hidden = !state.edited;
    const hint = (y, words) => plot.text([AREA.left + 8, y], words, "dd-hint dd-label", "start");
    if (!state.edited)
      hint(AREA.top + 10, test.length ? "drag a point; hollow ones are held out" : "drag a point");
    if (state.scaled) {
      const { shift, scale } = scaling;
      const centred = shift ? `(x ${shift < 0 ? "+" : "−"} ${written(Math.abs(shift))})` : "x";
      hint(AREA.top + (state.edited ? 36 : 26), `the model reads ${centred} / ${written(scale)}`);
    }
  };
}
