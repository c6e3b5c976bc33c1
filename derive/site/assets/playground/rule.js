// The update rule, with the numbers of the next step.
import { written } from "./numbers.js";
import { parameterText } from "./status.js";

const MOST_LISTED = 3;

function span(kind, ...children) {
  const element = document.createElement("span");
  element.className = kind;
  element.append(...children);
  return element;
}

// Plain descent has a line for each parameter, with its arithmetic.
function byParameter(state, { next: [theta] }) {
  const gradient = state.objective.gradient(state.theta);
  return state.settings.names.flatMap((name, k) => {
    const slope = gradient[k] < 0 ? `(${written(gradient[k])})` : written(gradient[k]);
    const next = span("dd-path", written(theta[k]));
    return [
      span("", `${name} ← ${name} − α `, span("dd-gradient", `∂J/∂${name}`)),
      span(
        "",
        `= ${parameterText(state, k)} − ${written(state.alpha)} × `,
        span("dd-gradient", slope),
        " = ",
        next,
      ),
    ];
  });
}

// Any other rule shows its own lines, after θ and g.
function byLine(state, result) {
  const { lines, theta, gradient } = state.rule;
  const listed = (texts) =>
    `(${texts.slice(0, MOST_LISTED).join(", ")}${texts.length > MOST_LISTED ? ", …" : ""})`;
  const row = (text, texts, kind) => [span("", text), span("", "= ", span(kind, listed(texts)))];
  const texts = (values) => values.map((value) => written(value));
  return [
    ...row(
      theta,
      state.theta.map((_, k) => parameterText(state, k)),
      "",
    ),
    ...row(gradient, texts(state.objective.gradient(state.theta)), "dd-gradient"),
    ...lines.flatMap((line, k) => row(line, texts(result.lines[k]), k === lines.length - 1 ? "dd-path" : "")),
  ];
}

export function ruleView(view, state) {
  const table = view.appendChild(span("dd-rule"));

  return () => {
    const rows = state.rule.plain && state.theta.length <= MOST_LISTED ? byParameter : byLine;
    view.querySelector("b").textContent = `The update rule, for step ${state.steps + 1}`;
    table.replaceChildren(...rows(state, state.after(state.steps)));
  };
}
