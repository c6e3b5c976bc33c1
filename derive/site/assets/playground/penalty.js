// What a penalty does: to the parameters, and to the cost on examples that were held out.
import { minimumNear } from "./minima.js";
import { extent, placeAmong, ticks, tickText, written } from "./numbers.js";
import { AREA, outline, Plot } from "./plot.js";

export function weightsView(view, state) {
  const plot = new Plot(view);
  const { names, raw, sparse } = state.settings;
  const places = names.map((_, k) => k);
  const across = { name: "", limits: [-0.6, names.length - 0.4], text: (k) => names[k] };
  across.ticks = names.join("  ").length < 44 ? places : [0, names.length - 1];

  return () => {
    const { theta } = state;
    const zeros = places.filter((k) => theta[k] === 0);
    if (sparse) plot.title.textContent = `The parameters: ${zeros.length} of ${names.length} exactly 0`;
    const description = names.map((name, k) => `${name} = ${written(theta[k])}`).join(", ");
    // The scale never gets finer than the first, so that bars can be seen to shrink.
    plot.axes(description, across, {
      name: "value",
      limits: extent([0, ...theta, ...(raw.minimum ?? raw.start)], 0.1),
    });
    plot.line(
      across.limits.map((k) => [k, 0]),
      "dd-guide",
    );
    const bars = theta.map((value, k) => outline([plot.pixel([k, 0]), plot.pixel([k, value])]));
    plot.path(bars.join(""), "dd-bars").setAttribute("stroke-width", Math.min(40, 170 / names.length));
    if (sparse)
      plot.marks(
        zeros.map((k) => plot.pixel([k, 0])),
        12,
        3.5,
        "dd-unseen",
      );
  };
}

// The minimum at each stop of the first slider. From the strongest penalty down, each starts from the last.
function minimaAlong(state, stops) {
  let from = state.frame.start;
  const found = stops.toReversed().map((stop) => {
    const objective = state.objectiveOn(state.rows, state.values.with(0, stop));
    const theta = minimumNear(objective, from, state.frame.window, state.settings);
    from = theta ?? from;
    return theta;
  });
  return found.reverse();
}

export function testView(view, state) {
  const plot = new Plot(view);
  const [{ name, stops }] = state.settings.sliders;
  const powers = stops.map((_, k) => k).filter((k) => Number.isInteger(Math.log10(stops[k]) / 2));
  const across = { name, limits: [-0.5, stops.length - 0.5], ticks: powers, text: (k) => tickText(stops[k]) };
  let path = {};

  return () => {
    const others = String([state.values.slice(1)]);
    if (path.rows !== state.rows || path.others !== others) {
      path = { rows: state.rows, others, minima: minimaAlong(state, stops) };
    }
    const [training, test] = [state.rows, state.settings.test].map((rows) => {
      const { cost } = state.objectiveOn(rows);
      return { now: cost(state.theta), all: path.minima.map((theta) => (theta ? cost(theta) : NaN)) };
    });
    // A cost far beyond that of the strongest penalty would flatten the part that matters.
    const most = Math.max(training.all.at(-1), test.all.at(-1));
    const ratios = Math.min(...training.all.filter(Number.isFinite)) > 0;
    const height = (cost) => (ratios ? Math.log10(cost) : cost);
    const inView = (cost) => (ratios ? Math.min(Math.max(cost, most / 1e4), most * 100) : cost);
    const limits = extent([...training.all, ...test.all].map(inView).map(height), 0.1);
    const scale = ratios ? { ticks: ticks(limits, 1), text: (power) => tickText(10 ** power) } : {};
    plot.title.textContent = `Training ${written(training.now, 3)}, test ${written(test.now, 3)}`;
    plot.axes(`The mean loss against ${name}. ${plot.title.textContent}.`, across, {
      name: "mean loss",
      limits,
      ...scale,
    });
    const here = placeAmong(stops, state.values[0]);
    plot.line(
      limits.map((end) => [here, end]),
      "dd-guide",
    );
    plot.line(
      training.all.map((cost, k) => [k, height(cost)]),
      "dd-trail dd-bold",
    );
    plot.line(
      test.all.map((cost, k) => [k, height(cost)]),
      "dd-cut dd-dashed",
    );
    plot.dots([plot.pixel([here, height(training.now)])], "dd-here");
    plot.marks([plot.pixel([here, height(test.now)])], 12, 4.5, "dd-members dd-cost");
    plot.text([AREA.right - 4, AREA.bottom - 24], "- - test", "dd-label dd-cost", "end");
    plot.text([AREA.right - 4, AREA.bottom - 8], "— training", "dd-label dd-path", "end");
  };
}
