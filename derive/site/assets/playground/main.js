// Brings each playground of the page to life.
import { controls } from "./controls.js";
import { fitView } from "./fit.js";
import { historyView } from "./history.js";
import { dot, solve, sum } from "./linear.js";
import { mapView } from "./map.js";
import { testView, weightsView } from "./penalty.js";
import { regionsView } from "./regions.js";
import { ruleView } from "./rule.js";
import { sliceView, turnView } from "./slices.js";
import { special } from "./special.js";
import { stabilityView } from "./stability.js";
import { State } from "./state.js";
import { surfaceView } from "./surface.js";

// Each takes its element, the state, what redraws everything, and the names of the views shown.
// It returns what draws it.
const VIEWS = {
  model: fitView,
  fit: fitView,
  contours: mapView,
  surface: surfaceView,
  cost: historyView,
  slice: sliceView,
  turn: turnView,
  rule: ruleView,
  weights: weightsView,
  test: testView,
  stability: stabilityView,
};

function mount([root, formulas, steps, settings]) {
  const rules = settings.rules.map((rule, k) => ({
    ...rule,
    step: steps[k]({ ...special, dot, solve, sum }),
  }));
  const state = new State(formulas(special), rules, settings);
  const drawing = settings.regions ? { ...VIEWS, model: regionsView, fit: regionsView } : VIEWS;
  const views = [...root.querySelectorAll("[data-view]")];
  const shown = new Set(views.map((view) => view.dataset.view));
  const redraw = () => {
    for (const draw of drawers) draw();
    // The numbers in full, for whoever wants to compare them with their own.
    Object.assign(root.dataset, {
      theta: state.theta,
      cost: state.cost,
      alpha: state.alpha,
      steps: state.steps,
      values: state.values,
    });
  };
  const drawers = views.map((view) => drawing[view.dataset.view](view, state, redraw, shown));
  drawers.push(controls(root, state, redraw, shown));
  redraw();
  root.still = root.querySelector(".dd-still");
  root.still.remove();
  root.querySelector(".dd-live").hidden = false;
}

// Playgrounds that came before this script are waiting in a list. Later ones start at once.
const waiting = window.ddPlaygrounds;
window.ddPlaygrounds = { push: mount };
if (Array.isArray(waiting)) waiting.forEach(mount);

// The still figures come back for printing. A page that runs this script again has the listeners already.
if (!waiting || Array.isArray(waiting)) {
  const mounted = () => [...document.querySelectorAll(".dd-playground")].filter((root) => root.still);
  window.addEventListener("beforeprint", () => mounted().forEach((root) => root.prepend(root.still)));
  window.addEventListener("afterprint", () => mounted().forEach((root) => root.still.remove()));
}
