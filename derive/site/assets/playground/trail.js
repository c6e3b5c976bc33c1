// A descent as a line of beads, with the steps still to come drawn faintly.
import { sum } from "./linear.js";
import { along } from "./numbers.js";
import { outline, SIZE } from "./plot.js";

// The part of a step that lies on the plot, which may have neither of its ends.
function visiblePart(from, to) {
  const step = along(to, from, -1);
  let [first, last] = [0, 1];
  step.forEach((part, k) => {
    const edges = [0, SIZE[k]].map((edge) => (edge - from[k]) / part);
    [first, last] = [Math.max(first, Math.min(...edges)), Math.min(last, Math.max(...edges))];
  });
  // From very far off, rounding would put the crossing anywhere.
  return first < last && Math.hypot(...from) < 1e12 ? [first, last].map((t) => along(from, step, t)) : [];
}

export function drawTrail(plot, pixels, steps) {
  const parts = pixels.slice(1).map((pixel, k) => visiblePart(pixels[k], pixel));
  const lengths = parts.slice(0, steps).map(([from, to]) => (from ? Math.hypot(...along(to, from, -1)) : 0));
  const ink = sum(lengths);
  plot.path(parts.slice(steps).map(outline).join(""), "dd-coming");
  plot.path(parts.slice(0, steps).map(outline).join(""), ink > 900 ? "dd-trail dd-fine" : "dd-trail");
  plot.dots(
    pixels.filter((_, k) => k < 100 && lengths[k - 1] > 4),
    "dd-beads",
  );
  plot.dots([pixels[steps]], "dd-here");
}
