// The data, the model through it, and the residuals between them.
import { handle } from "./handle.js";
import { clamp, extent, mix, shares, written } from "./numbers.js";
import { AREA, outline, Plot } from "./plot.js";

const MOST_HANDLES = 24;

export function fitView(view, state, redraw) {
  const plot = new Plot(view);
  const { columns, names, classes, signed, x, y } = state.settings;
  const residuals = view.dataset.view === "fit";
  // The origin is shown when it is near, so that an intercept can be seen.
  const framed = (values, margin) => {
    const [low, high] = extent(values, margin);
    return [low > 0 && low < 0.6 * high ? 0 : low, high];
  };
  const [across, up] = [framed(x, 0.1), framed(y, 0.2)];
  const stride = Math.ceil(x.length / MOST_HANDLES);
  const movable = x.map((_, i) => i).filter((i) => i % stride === 0);
  const places = movable.map((i) =>
    handle(plot, "dd-example", (pixel, arrow) => {
      const [u, v] = plot.point(pixel);
      const upper = arrow?.[1] ? arrow[1] < 0 : v > (classes[0] + classes[1]) / 2;
      state.x[i] = u;
      state.y[i] = classes.length ? classes[Number(upper)] : signed ? v : Math.max(v, 1e-3 * up[1]);
      state.edited = true;
      state.bind();
      redraw();
    }),
  );

  return () => {
    const values = names.map((name, k) => `${name} = ${written(state.theta[k])}`).join(", ");
    plot.title.textContent = values;
    const description = `${columns[1]} against ${columns[0]}, and the model with ${values}.`;
    plot.axes(description, { name: columns[0], limits: across }, { name: columns[1], limits: up });
    const predicted = (u) => [u, clamp(state.predict(u), mix(...up, -50), mix(...up, 50))];
    const pixels = state.x.map((u, i) => plot.pixel([u, state.y[i]]));
    if (residuals) {
      const gaps = state.x.map((u, i) => outline([pixels[i], plot.pixel(predicted(u))]));
      plot.path(gaps.join(""), stride > 2 ? "dd-residuals dd-faint" : "dd-residuals");
    }
    if (stride > 1) plot.dots(pixels, "dd-crowd");
    plot.line(
      shares(120).map((share) => predicted(mix(...across, share))),
      "dd-curve",
    );
    movable.forEach((i, k) =>
      places[k](pixels[i], `Example at ${written(state.x[i])}, ${written(state.y[i])}`),
    );
    const { shift, scale } = state.frame;
    const centred = shift ? `(x ${shift < 0 ? "+" : "−"} ${written(Math.abs(shift))})` : "x";
    const hint = state.scaled
      ? `the model reads ${centred} / ${written(scale)}`
      : state.edited
        ? ""
        : "drag a point";
    plot.text([AREA.left + 8, AREA.top + 10], hint, "dd-hint dd-label", "start");
  };
}
