// One sentence on how things stand.
import { written } from "./numbers.js";
import { MOST_STEPS } from "./state.js";

function verdict(state) {
  if (state.arrived) return "This is the minimum.";
  if (state.settings.descends) {
    if (state.stuck && state.steps < MOST_STEPS) return "Diverged: the next step overflows or is undefined.";
    if (state.alpha > state.limit) return "α is over the limit, so descent diverges.";
    if (state.alpha === state.limit) return "At the limit, descent swings for ever.";
    if (state.settings.rule.plain && state.cost > state.costs[state.steps - 1] + 1e-8 * state.frame.rise)
      return "The cost rose: try a smaller α.";
  }
  return state.minimum ? `The minimum is ${written(state.floor)}.` : "No minimum was found.";
}

export function statusText(state) {
  return `${state.settings.descends ? `Step ${state.steps}: ` : ""}J = ${written(state.cost)}. ${verdict(state)}`;
}
