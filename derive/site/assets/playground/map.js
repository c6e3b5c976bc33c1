// The cost from above: contours, the minima, the path, and where slices are cut.
import { handle } from "./handle.js";
import { gridOver } from "./levels.js";
import { along, mix, powerBelow, roundedTo, shares, written } from "./numbers.js";
import { Plot } from "./plot.js";
import { turned } from "./slices.js";
import { nameOf } from "./status.js";
import { drawTrail } from "./trail.js";

function contourPaths(plot, { objective, rows }) {
  const { points, below } = gridOver(plot, rows.length > 60 ? 56 : 96);
  const heights = points.map((row) => row.map(objective.cost));
  const sorted = Float64Array.from(heights.flat().filter(Number.isFinite)).sort();
  return shares(8).map((share) =>
    below(heights, sorted[Math.floor(sorted.length * mix(0.1, 0.94, share) ** 1.9)]),
  );
}

function startHandle(plot, state, redraw) {
  return handle(plot, "dd-start", (pixel) => {
    // In as few digits as a pixel needs.
    const units = plot.limits.map(([low, high]) => powerBelow((high - low) / 250));
    const start = plot.point(pixel).map((value, k) => roundedTo(value, units[k]));
    if (Number.isFinite(state.objective.cost(start))) state.moveStart(start);
    redraw();
  });
}

export function mapView(view, state, redraw, shown) {
  const plot = new Plot(view);
  const { names, descends, follows, sparse } = state.settings;
  const place = follows ? null : startHandle(plot, state, redraw);
  let contours = {};

  return () => {
    const { objective, minima, start, theta, trough } = state;
    const [low, high] = state.window;
    const where = (point, digits) =>
      names.map((name, k) => `${name} = ${written(point[k], digits)}`).join(", ");
    const found = minima.map((minimum) => ` ${nameOf(state, minimum)}: ${where(minimum.theta)}.`);
    plot.axes(
      `Contour map of the cost.${found.join("")}`,
      ...names.map((name, k) => ({ name, limits: [low[k], high[k]] })),
    );
    if (contours.objective !== objective) contours = { objective, paths: contourPaths(plot, state) };
    for (const d of contours.paths) plot.path(d, "dd-level");

    const segment = (point, half, kind) =>
      plot.line(
        [-1, 1].map((t) => along(point, half, t)),
        kind,
      );
    const through = (point, direction, kind) => {
      const far = 2 / Math.max(...direction.map((part, k) => Math.abs(part) / (high[k] - low[k])));
      segment(
        point,
        direction.map((part) => far * part),
        kind,
      );
    };
    if (sparse)
      [
        [1, 0],
        [0, 1],
      ].forEach((axis) => through([0, 0], axis, "dd-guide"));
    if (shown.has("slice")) through(theta, [1 - state.axis, state.axis], "dd-cut");
    if (shown.has("turn")) segment(theta, turned(state, state.angle), "dd-cut");
    if (trough) through(state.minimum, trough, "dd-trough");

    const pixels = state.visible.map((point) => plot.pixel(point));
    if (descends) drawTrail(plot, pixels, state.steps);
    const isAbove = (point) => pixels[0][1] <= plot.pixel(point)[1] + 0.5;
    minima.forEach((minimum, k) => {
      if (!trough) plot.star(plot.pixel(minimum.theta));
      if (k < 3)
        plot.label(plot.pixel(minimum.theta), nameOf(state, minimum), "dd-minimum", isAbove(minimum.theta));
    });
    if (follows) return;
    // The start's name stands aside from the first step.
    const aside = pixels[1] ? 30 * Math.sign(pixels[0][0] - pixels[1][0]) : 0;
    const words = [descends && "start", !state.moved && "drag me"].filter(Boolean).join(": ");
    plot.label(
      pixels[0],
      words,
      "dd-path",
      !isAbove(state.minimum ?? start),
      state.moved ? aside / 3 : aside,
    );
    place(pixels[0], descends ? `Start: ${where(start, 12)}` : `Parameters: ${where(start)}`);
  };
}
