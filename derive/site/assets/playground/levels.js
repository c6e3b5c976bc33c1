// Contours of a grid of heights, by marching squares.
import { mix, shares } from "./numbers.js";
import { outline } from "./plot.js";

// The closed loops around all that lies below a level, in grid coordinates.
function loopsBelow(heights, level) {
  const next = new Map();
  const height = ([i, j]) => heights[j]?.[i] ?? NaN;
  for (let j = -1; j < heights.length; j++) {
    const [near, far] = [heights[j] ?? [], heights[j + 1] ?? []];
    for (let i = -1; i < heights[0].length; i++) {
      const below = [near[i] < level, near[i + 1] < level, far[i + 1] < level, far[i] < level];
      if (below[0] === below[1] && below[1] === below[2] && below[2] === below[3]) continue;
      const corners = [0, 1, 1, 0].map((right, k) => [i + right, j + (k >> 1)]);
      // Going round the cell, each side that enters the region is joined to the next that leaves it.
      const side = (k) => {
        const [a, b] = below[k % 4]
          ? [corners[k % 4], corners[(k + 1) % 4]]
          : [corners[(k + 1) % 4], corners[k % 4]];
        const share = (level - height(a)) / (height(b) - height(a)) || 0.5;
        return { key: `${a} ${b}`, point: a.map((value, n) => value + share * (b[n] - value)) };
      };
      for (let k = 0; k < 4; k++) {
        if (below[k] || !below[(k + 1) % 4]) continue;
        let exit = k + 1;
        while (below[(exit + 1) % 4]) exit++;
        next.set(side(k).key, side(exit));
      }
    }
  }
  const loops = [];
  for (let [key] of next) {
    const loop = [];
    for (let side; (side = next.get(key)); key = side.key) {
      next.delete(key);
      loop.push(side.point);
    }
    loops.push(loop);
  }
  return loops;
}

// Points that cover a plot's axes, in rows, and what gives the outline of those below a level.
export function gridOver(plot, count) {
  const at = (cell) => cell.map((index, k) => mix(...plot.limits[k], (index - 1) / (count - 2)));
  const indices = shares(count).map((_, index) => index);
  const loop = (cells) => `${outline(cells.map((cell) => plot.pixel(at(cell))))}Z`;
  return {
    points: indices.map((j) => indices.map((i) => at([i, j]))),
    below: (heights, level) => loopsBelow(heights, level).map(loop).join(""),
  };
}
