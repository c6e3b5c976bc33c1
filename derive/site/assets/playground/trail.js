// A descent as a line of beads, with the steps still to come drawn faintly.
import { along } from "./numbers.js";
import { outline } from "./plot.js";

// `pixels` holds the path as far as it can be drawn.
export function drawTrail(plot, pixels, steps) {
  const taken = pixels.slice(0, steps + 1);
  const strides = taken.slice(1).map((pixel, k) => Math.hypot(...along(pixel, taken[k], -1)));
  const ink = strides.reduce((sum, stride) => sum + stride, 0);
  plot.path(outline(pixels.slice(steps)), "dd-coming");
  plot.path(outline(taken), ink > 900 ? "dd-trail dd-fine" : "dd-trail");
  plot.dots(
    taken.filter((_, k) => k < 100 && strides[k - 1] > 4),
    "dd-beads",
  );
  if (pixels[steps]) plot.dots([pixels[steps]], "dd-here");
}
