// The cost as a sheet that can be seen through, and turned.
import { handle } from "./handle.js";
import { principal } from "./linear.js";
import { along, extent, mix, shares } from "./numbers.js";
import { outline, Plot, SIZE } from "./plot.js";
import { drawTrail } from "./trail.js";

const PIXELS_PER_RADIAN = 80;

// Rings around the minimum up to a level rim, if the cost does rise to one on all sides.
function bowl({ objective, minimum, minima, floor }, top) {
  const axes = minima.length === 1 && principal(objective.hessian(minimum));
  if (!(axes && axes[1].value > 0)) return null;
  const [u, v] = axes.map(({ value, vector }) =>
    vector.map((part) => part * Math.sqrt((2 * (top - floor)) / value)),
  );
  const spokes = shares(48).map((share) => {
    const direction = along(
      along([0, 0], u, Math.cos(2 * Math.PI * share)),
      v,
      Math.sin(2 * Math.PI * share),
    );
    let [near, far] = [0, 8];
    for (let round = 0; round < 14; round++) {
      const middle = (near + far) / 2;
      [near, far] = objective.cost(along(minimum, direction, middle)) < top ? [middle, far] : [near, middle];
    }
    return far < 8 && along([0, 0], direction, near);
  });
  return spokes.every(Boolean)
    ? shares(10).map((t) => spokes.map((spoke) => along(minimum, spoke, t)))
    : null;
}

function sheet(state, rise) {
  const {
    objective,
    window: [low, high],
  } = state;
  const rings = bowl(state, state.floor + 1.15 * rise);
  const points =
    rings ?? shares(24).map((v) => shares(24).map((u) => [mix(low[0], high[0], u), mix(low[1], high[1], v)]));
  const ceiling = state.settings.quadratic ? Infinity : state.costs[0] + 2 * rise;
  const grid = points.map((row) => row.map((point) => [...point, Math.min(objective.cost(point), ceiling)]));
  return {
    objective,
    rise,
    grid,
    round: Boolean(rings),
    box: [0, 1, 2].map((k) => extent(grid.flat().map((point) => point[k]))),
  };
}

export function surfaceView(view, state, redraw) {
  const plot = new Plot(view);
  const place = handle(plot, "dd-turner", ([x]) => {
    state.turn = x / PIXELS_PER_RADIAN;
    redraw();
  });
  let mesh = {};

  return () => {
    const rise = Math.max(state.frame.rise, state.costs[0] - state.floor || 0);
    if (mesh.objective !== state.objective || mesh.rise !== rise) mesh = sheet(state, rise);
    const { grid, box, round } = mesh;
    const [cos, sin] = [Math.cos(state.turn), Math.sin(state.turn)];
    // From a box whose floor runs from −1 to 1 and whose height is 1.
    const seen = ([u, v, h]) => [
      SIZE[0] / 2 + 98 * (u * cos - v * sin),
      182 - 40 * (u * sin + v * cos) - 126 * h,
    ];
    const pixel = (point) =>
      seen(point.map((value, k) => mix(k < 2 ? -1 : 0, 1, (value - box[k][0]) / (box[k][1] - box[k][0]))));

    plot.clear(`The cost as ${round ? "a bowl" : "a surface"} over ${state.settings.names.join(" and ")}.`);
    plot.path(
      outline(
        [
          [-1, -1, 0],
          [1, -1, 0],
          [1, 1, 0],
          [-1, 1, 0],
          [-1, -1, 0],
        ].map(seen),
      ),
      "dd-floor",
    );
    const lines = (rows, every) =>
      rows
        .filter((_, k) => k % every === 0)
        .map(outline)
        .join("");
    if (round)
      plot.path(
        lines(
          grid.map((ring) => ring.map(([a, b]) => pixel([a, b, box[2][0]]))),
          2,
        ),
        "dd-wire",
      );
    const rows = grid.map((row) => row.map(pixel));
    const faces = ["", ""];
    rows.slice(1).forEach((row, j) => {
      for (let i = 1; i < row.length; i++) {
        const quad = [rows[j][i - 1], rows[j][i], row[i], row[i - 1]];
        const [p, q] = [along(quad[2], quad[0], -1), along(quad[3], quad[1], -1)];
        const facing = p[0] * q[1] - p[1] * q[0];
        if (facing) faces[Number(facing > 0)] += outline(quad);
      }
    });
    for (const face of faces) plot.path(face, "dd-face");
    plot.path(lines(rows, round ? 1 : 2), "dd-ring");
    plot.path(
      lines(
        rows[0].map((_, i) => rows.map((row) => row[i])),
        round ? 3 : 2,
      ),
      "dd-wire",
    );

    const isOnSheet = (point) =>
      point.every((value, k) => mix(...box[k], -0.1) <= value && value <= mix(...box[k], 1.1));
    const points = state.visible.map((theta, k) => [...theta, state.costs[k]]);
    const pixels = points.map((point) => (isOnSheet(point) ? pixel(point) : [NaN, NaN]));
    drawTrail(plot, pixels, state.steps);
    if (state.steps) plot.dots(pixels.slice(0, 1), "dd-origin");
    const minima = state.minima.map(({ theta, cost }) => [...theta, cost]);
    for (const point of minima.filter(isOnSheet)) plot.star(pixel(point));
    // Each parameter is named on the nearer of its two edges.
    const edges = [
      [0, -1.3 * Math.sign(cos || 1), 0],
      [-1.3 * Math.sign(sin || 1), 0, 0],
    ];
    edges.forEach((edge, k) => plot.text(along(seen(edge), [0, 1], 7), state.settings.names[k]));
    plot.text([SIZE[0] - 8, SIZE[1] - 6], "drag to turn", "dd-hint", "end");
    place([state.turn * PIXELS_PER_RADIAN, 0], "The surface turns");
  };
}
