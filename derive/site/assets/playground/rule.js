// The update rule, with the numbers of the next step.
import { written } from "./numbers.js";

function span(kind, ...children) {
  const element = document.createElement("span");
  element.className = kind;
  element.append(...children);
  return element;
}

// Plain descent has a line for each parameter, with its arithmetic.
function byParameter(state, result) {
  const { theta, alpha } = state;
  const gradient = state.objective.gradient(theta);
  return state.settings.names.flatMap((name, k) => {
    const slope = gradient[k] < 0 ? `(${written(gradient[k])})` : written(gradient[k]);
    const next = span("dd-path", written(result[k]));
    return [
      span("", `${name} ← ${name} − α `, span("dd-gradient", `∂J/∂${name}`)),
      span("", `= ${written(theta[k])} − ${written(alpha)} × `, span("dd-gradient", slope), " = ", next),
    ];
  });
}

// Any other rule shows its own lines, after θ and g.
function byLine(state, result) {
  const { lines, theta, gradient } = state.settings.rule;
  const values = result.slice(-2 * lines.length);
  const row = (text, pair, kind) => [
    span("", text),
    span("", "= ", span(kind, `(${written(pair[0])}, ${written(pair[1])})`)),
  ];
  return [
    ...row(theta, state.theta, ""),
    ...row(gradient, state.objective.gradient(state.theta), "dd-gradient"),
    ...lines.flatMap((line, k) => row(line, values.slice(2 * k), k === lines.length - 1 ? "dd-path" : "")),
  ];
}

export function ruleView(view, state) {
  const table = view.appendChild(span("dd-rule"));
  const rows = state.settings.rule.plain ? byParameter : byLine;

  return () => {
    view.querySelector("b").textContent = `The update rule, for step ${state.steps + 1}`;
    table.replaceChildren(...rows(state, state.after(state.steps)));
  };
}
