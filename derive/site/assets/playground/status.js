// A sentence or two on how things stand. Only a convex cost has "the" minimum.
import { written } from "./numbers.js";
import { MOST_STEPS } from "./state.js";

export function nameOf(state, minimum) {
  if (state.settings.convex) return state.trough ? "all minima" : "minimum";
  const isHigher = ({ cost }) => cost > state.floor + 1e-8 * state.frame.rise;
  return state.minima.some(isHigher) && !isHigher(minimum) ? "lowest found" : "local minimum";
}

// The start of a descent is written in full, so that the reader can repeat the steps.
export function parameterText(state, k) {
  return written(state.theta[k], state.settings.descends && !state.steps && state.theta.length <= 2 ? 12 : 4);
}

function lowest(state) {
  if (!state.settings.seeks) return "";
  if (!state.minimum) return "No minimum was found.";
  return `The ${state.settings.convex ? "minimum" : "lowest local minimum found"} is ${written(state.floor)}.`;
}

function arrival(state) {
  if (state.settings.convex) return "This is the minimum.";
  if (state.reached.cost <= state.floor + 1e-8 * state.frame.rise)
    return "This is the lowest local minimum found.";
  return `This is only a local minimum: another has ${written(state.floor)}.`;
}

function verdict(state) {
  if (state.reached) return arrival(state);
  if (!state.settings.descends) return lowest(state);
  if (state.overflows) return "Diverged: the next step overflows or is undefined.";
  if (state.isLevel) return `The ground is level here. ${lowest(state)}`;
  if (state.alpha > state.limit) return "α is over the limit, so descent diverges.";
  if (state.alpha === state.limit) return "At the limit, descent swings for ever.";
  const rose = state.cost > state.costs[state.steps - 1] + 1e-8 * state.frame.rise;
  if (state.rule.plain && rose) return "The cost rose: try a smaller α.";
  return state.steps === MOST_STEPS ? `That was the last step. ${lowest(state)}` : lowest(state);
}

export function statusText(state) {
  return `${state.settings.descends ? `Step ${state.steps}: ` : ""}J = ${written(state.cost)}. ${verdict(state)}`;
}
