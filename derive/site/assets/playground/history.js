// The cost at each step.
import { extent, ticks, tickText, written } from "./numbers.js";
import { Plot } from "./plot.js";
import { nameOf } from "./status.js";

export function historyView(view, state) {
  const plot = new Plot(view);

  return () => {
    const { floor, steps, horizon } = state;
    const costs = state.costs.slice(0, horizon + 1);
    const least = Math.min(...costs, ...(state.minimum ? [floor] : []));
    const ratios = least >= 0 && costs[0] > 30 * least;
    const height = (cost) => (ratios ? Math.log10(Math.max(cost, 1e-300)) : cost);
    const most = Math.min(Math.max(...costs), ratios ? 1e3 * costs[0] : costs[0] + 10 * state.frame.rise);
    const limits = extent([ratios ? Math.max(least, 1e-9 * costs[0]) : least, most].map(height), 0.1);
    const scale = ratios
      ? { name: "J (log scale)", ticks: ticks(limits, 1), text: (power) => tickText(10 ** power) }
      : { name: "J" };
    const description = `The cost is ${written(costs[0])} at the start and ${written(state.cost)} after ${steps} steps.`;
    plot.axes(description, { name: "step", limits: [-0.03 * horizon, 1.03 * horizon] }, { limits, ...scale });
    const points = costs.map((cost, k) => [k, height(cost)]);
    // A logarithmic scale has no place for 0.
    if (state.minimum && !(ratios && floor < 1e-9 * costs[0])) {
      plot.line(
        [0, horizon].map((k) => [k, height(floor)]),
        "dd-lowest",
      );
      const [x, y] = plot.pixel([0, height(floor)]);
      plot.text(
        [x, y + 13],
        `${state.trough ? "minimum" : nameOf(state, state.minima[0])} ${written(floor)}`,
        "dd-label dd-minimum",
        "start",
      );
    }
    plot.line(points.slice(steps), "dd-coming dd-bold");
    plot.line(points.slice(0, steps + 1), "dd-trail dd-bold");
    plot.dots([plot.pixel([steps, Math.max(points[steps][1], limits[0])])], "dd-here");
  };
}
