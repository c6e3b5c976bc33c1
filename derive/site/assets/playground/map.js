// The cost from above: contours, the minimum, the path, and where slices are cut.
import { handle } from "./handle.js";
import { loopsBelow } from "./levels.js";
import { along, mix, rounded, shares, written } from "./numbers.js";
import { AREA, outline, Plot } from "./plot.js";
import { turned } from "./slices.js";
import { drawTrail } from "./trail.js";

function contourPaths(plot, { objective, window: [low, high], x }) {
  const count = x.length > 60 ? 56 : 96;
  const at = (cell) => cell.map((index, k) => mix(low[k], high[k], (index - 1) / (count - 2)));
  const nodes = shares(count).map((_, index) => at([index, index]));
  const heights = nodes.map((row) => nodes.map((column) => objective.cost([column[0], row[1]])));
  const sorted = Float64Array.from(heights.flat().filter(Number.isFinite)).sort();
  return shares(8).map((share) => {
    const loops = loopsBelow(heights, sorted[Math.floor(sorted.length * mix(0.1, 0.94, share) ** 1.9)]);
    return loops.map((loop) => `${outline(loop.map((cell) => plot.pixel(at(cell))))}Z`).join("");
  });
}

export function mapView(view, state, redraw, shown) {
  const plot = new Plot(view);
  const { names, descends } = state.settings;
  const place = handle(plot, "dd-start", (pixel) => {
    const start = plot.point(pixel).map((value) => rounded(value, 5));
    if (Number.isFinite(state.objective.cost(start))) state.moveStart(start);
    redraw();
  });
  let contours = {};

  return () => {
    const {
      objective,
      minimum,
      start,
      theta,
      trough,
      window: [low, high],
    } = state;
    const where = (point) => names.map((name, k) => `${name} = ${written(point[k])}`).join(", ");
    const description = `Contour map of the cost.${minimum ? ` The minimum is at ${where(minimum)}.` : ""}`;
    plot.axes(description, ...names.map((name, k) => ({ name, limits: [low[k], high[k]] })));
    if (contours.objective !== objective) contours = { objective, paths: contourPaths(plot, state) };
    for (const d of contours.paths) plot.path(d, "dd-level");

    const through = (point, direction, kind) => {
      const far = 2 / Math.max(...direction.map((part, k) => Math.abs(part) / (high[k] - low[k])));
      plot.line(
        [-far, far].map((t) => along(point, direction, t)),
        kind,
      );
    };
    if (shown.has("slice")) through(theta, [1 - state.axis, state.axis], "dd-cut");
    if (shown.has("turn"))
      plot.line(
        [-1, 1].map((t) => along(theta, turned(state, state.angle), t)),
        "dd-cut",
      );
    if (trough) through(minimum, trough, "dd-trough");

    const pixels = state.visible.map((point) => plot.pixel(point));
    const gone = pixels.findIndex(
      ([x, y]) => Math.max(AREA.left - x, x - AREA.right, AREA.top - y, y - AREA.bottom) > 60,
    );
    // The first step that lands far off is shortened, and ends the line.
    if (gone > 0) {
      const step = along(pixels[gone], pixels[gone - 1], -1);
      pixels.splice(gone, Infinity, along(pixels[gone - 1], step, Math.min(1, 1e3 / Math.hypot(...step))));
    }
    if (descends) drawTrail(plot, pixels, state.steps);
    const bottom = minimum && plot.pixel(minimum);
    if (minimum && !trough) plot.star(bottom);
    const above = !bottom || pixels[0][1] <= bottom[1] + 0.5;
    if (minimum) plot.label(bottom, trough ? "all minima" : "minimum", "dd-minimum", above);
    // The start's name stands aside from the first step.
    const aside = pixels[1] ? 30 * Math.sign(pixels[0][0] - pixels[1][0]) : 0;
    const words = [descends && "start", !state.moved && "drag me"].filter(Boolean).join(": ");
    plot.label(pixels[0], words, "dd-path", !above, state.moved ? aside / 3 : aside);
    place(pixels[0], `${descends ? "Start" : "Parameters"}: ${where(start)}`);
  };
}
