// The update rule, with the numbers of the next step.
import { written } from "./numbers.js";

function span(kind, ...children) {
  const element = document.createElement("span");
  element.className = kind;
  element.append(...children);
  return element;
}

export function ruleView(view, state) {
  const table = view.appendChild(span("dd-rule"));

  return () => {
    const { theta, alpha, steps } = state;
    const gradient = state.objective.gradient(theta);
    view.querySelector("b").textContent = `The update rule, for step ${steps + 1}`;
    table.replaceChildren(
      ...state.settings.names.flatMap((name, k) => {
        const slope = gradient[k] < 0 ? `(${written(gradient[k])})` : written(gradient[k]);
        const next = span("dd-path", written(theta[k] - alpha * gradient[k]));
        return [
          span("", `${name} ← ${name} − α `, span("dd-gradient", `∂J/∂${name}`)),
          span("", `= ${written(theta[k])} − ${written(alpha)} × `, span("dd-gradient", slope), " = ", next),
        ];
      }),
    );
  };
}
