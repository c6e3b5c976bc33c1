// The values of α and of a rule's other number at which it converges, and how fast.
import { handle } from "./handle.js";
import { gridOver } from "./levels.js";
import { bisected } from "./minima.js";
import { clamp, mix, placeAmong, powerBelow, rounded, roundedTo, written } from "./numbers.js";
import { AREA, Plot } from "./plot.js";
import { limitOf, rate } from "./rates.js";

// The map's second coordinate is a place among the slider's stops.
function survey(plot, state, k) {
  const { rule, values } = state;
  const { stops } = state.settings.sliders[k];
  const curvatures = [state.curvatures[0], state.curvatures.at(-1)];
  const between = (place) => {
    const below = clamp(Math.floor(place), 0, stops.length - 2);
    return mix(stops[below], stops[below + 1], clamp(place - below, 0, 1));
  };
  const rateAt = ([alpha, place]) => rate(rule, curvatures, alpha, values.with(k, between(place)));
  const limits = [stops[0], stops.at(-1)].map((stop) => limitOf(rule, curvatures, values.with(k, stop)));
  plot.limits = [
    [0, 1.08 * Math.max(state.firstAlpha, ...limits.filter(Boolean))],
    [0, stops.length - 1],
  ];
  const { points, below } = gridOver(plot, 60);
  const heights = points.map((row) =>
    row.map(([alpha, place]) => rateAt([Math.max(alpha, 1e-6 * plot.limits[0][1]), place])),
  );
  const fastest = bisected(
    ([place, alpha]) => rateAt([alpha, place]),
    [
      [0, 0],
      [stops.length - 1, plot.limits[0][1]],
    ],
  ).reverse();
  // Each level takes twice the steps of the next.
  const levels = [0, 1 / 16, 1 / 8, 1 / 4, 1 / 2].map((share) => Math.max(rateAt(fastest), 0.01) ** share);
  return { limits: plot.limits, paths: levels.map((level) => below(heights, level)), fastest, between };
}

export function stabilityView(view, state, redraw) {
  const plot = new Plot(view);
  const sliding = () => state.settings.sliders.findIndex((slider) => state.rules[slider.rule] === state.rule);
  const choose = (alpha, value) => {
    state.slide(sliding(), value);
    state.setAlpha(alpha);
    redraw();
  };
  let map = {};
  const place = handle(plot, "dd-start dd-settings", (pixel) => {
    const [alpha, where] = plot.point(pixel);
    const unit = powerBelow(map.limits[0][1] / 70);
    choose(
      Math.max(roundedTo(alpha, unit), unit),
      state.settings.sliders[sliding()].stops[Math.round(where)],
    );
  });
  const fastest = plot.action("Fastest", () =>
    choose(rounded(map.fastest[0], 4), rounded(map.between(map.fastest[1]), 4)),
  );
  fastest.style.inset = "auto 4% 19% auto";

  return () => {
    const k = sliding();
    const { name, stops } = state.settings.sliders[k];
    plot.stage.hidden = !state.curvatures.length;
    if (plot.stage.hidden) return;
    if (map.objective !== state.objective || map.k !== k)
      map = { objective: state.objective, k, ...survey(plot, state, k) };
    const now = rate(state.rule, state.curvatures, state.alpha, state.values);
    plot.title.textContent = `Each step multiplies the distance by ${written(now, 3)}`;
    const marked = stops
      .map((_, n) => n)
      .filter((n) => n % Math.round(stops.length / 5) === 0 && n < stops.length - 2);
    plot.axes(
      `Descent converges where the map of α and ${name} is shaded, and faster where it is darker.`,
      { name: "α", limits: map.limits[0] },
      { name, limits: map.limits[1], ticks: marked, text: (n) => written(stops[n]) },
    );
    for (const d of map.paths) plot.path(d, "dd-stable");
    plot.star(plot.pixel(map.fastest));
    plot.text([AREA.right - 6, AREA.bottom - 44], "diverges", "dd-label dd-path", "end");
    const here = plot.pixel([Math.min(state.alpha, map.limits[0][1]), placeAmong(stops, state.values[k])]);
    place(here, `α = ${written(state.alpha)}, ${name} = ${written(state.values[k])}`);
  };
}
