// The cost along a line through the current point, with its tangent there.
import { dot } from "./linear.js";
import { along, extent, mix, shares, written } from "./numbers.js";
import { AREA, Plot } from "./plot.js";
import { drawTrail } from "./trail.js";

// Half of the turning cut. It has the same length on the map in every direction.
export function turned({ window: [low, high] }, degrees) {
  const angle = (degrees * Math.PI) / 180;
  const radius = 0.45 * (AREA.bottom - AREA.top);
  return [
    (radius * Math.cos(angle) * (high[0] - low[0])) / (AREA.right - AREA.left),
    (radius * Math.sin(angle) * (high[1] - low[1])) / (AREA.bottom - AREA.top),
  ];
}

// At the minimum, what is left of a slope is rounding.
function slopeAlong(state, direction) {
  const isLowest = state.cost === state.floor && !state.settings.kinked;
  return isLowest ? 0 : dot(state.objective.gradient(state.theta), direction);
}

// `cut` gives the axis, the current place on it, the unit direction, and costs that must stay in view.
function drawSlice(plot, state, { across, here, direction, heights, words }) {
  const curve = shares(120)
    .map((share) => mix(...across.limits, share))
    .map((t) => [t, state.objective.cost(along(state.theta, direction, t - here))]);
  const limits = extent([state.floor, state.cost, ...(heights ?? curve.map((point) => point[1]))], 0.1);
  plot.axes(`${plot.title.textContent}. ${words}.`, across, { name: "J", limits });
  plot.line(curve, "dd-cut");
  if (direction.length === 1) {
    // The slice is the whole cost, so the path and the minima lie on it.
    drawTrail(
      plot,
      state.visible.map(([t], k) => plot.pixel([t, state.costs[k]])),
      state.steps,
    );
    for (const { theta, cost } of state.minima) plot.star(plot.pixel([theta[0], cost]));
  }
  const at = plot.pixel([here, state.cost]);
  const run = across.limits[1] - across.limits[0];
  const tangent = along(plot.pixel([here + run, state.cost + run * slopeAlong(state, direction)]), at, -1);
  const ends = [-70, 70].map((length) => along(at, tangent, length / Math.hypot(...tangent)));
  if (ends.flat().every(Number.isFinite)) plot.path(`M${ends.join("L")}`, "dd-tangent");
  plot.dots([at], "dd-here");
  plot.text([(AREA.left + AREA.right) / 2, AREA.top + 13], words, "dd-label dd-gradient");
}

export function sliceView(view, state) {
  const plot = new Plot(view);

  return () => {
    const {
      axis,
      theta,
      settings: { names },
    } = state;
    const direction = theta.map((_, k) => Number(k === axis));
    const held = theta.length === 2 ? `, holding ${names[1 - axis]} = ${written(theta[1 - axis])}` : "";
    plot.title.textContent = `J against ${names[axis]}${held}`;
    drawSlice(plot, state, {
      across: { name: names[axis], limits: state.window.map((corner) => corner[axis]) },
      here: theta[axis],
      // Far up its walls, a steep function would flatten its own valleys.
      heights:
        theta.length === 1 && state.minimum ? [state.costs[0], state.floor + 2 * state.frame.rise] : null,
      direction,
      words: `∂J/∂${names[axis]} = ${written(slopeAlong(state, direction))}`,
    });
  };
}

export function turnView(view, state) {
  const plot = new Plot(view);

  return () => {
    const half = turned(state, state.angle);
    const length = Math.hypot(...half);
    const [u, v] = half.map((part) => part / length);
    const curvature = dot(
      [u, v],
      state.objective.hessian(state.theta).map((row) => dot(row, [u, v])),
    );
    drawSlice(plot, state, {
      across: { name: "distance along the cut", limits: [-length, length] },
      here: 0,
      direction: [u, v],
      // One scale for every direction, so that steep and gentle slices look it.
      heights: shares(24).map((share) =>
        state.objective.cost(along(state.theta, turned(state, 360 * share), 1)),
      ),
      words: `slope ${written(slopeAlong(state, [u, v]), 3)}, curvature ${written(curvature, 3)}`,
    });
  };
}
