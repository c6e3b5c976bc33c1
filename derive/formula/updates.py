"""Update rules. A named one is an entry in `UPDATES`, in the language that users write."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from derive.formula import tree
from derive.formula.equations import lines
from derive.formula.parser import parse
from derive.formula.program import Program
from derive.formula.source import Source
from derive.formula.spec import constant
from derive.formula.tree import Node

THETA, ALPHA, GRADIENT, HESSIAN, STEP = map(tree.name, ("theta", "alpha", "g", "H", "t"))


@dataclass(frozen=True)
class Update:
    formula: str
    hyper: Mapping[str, str] = field(default_factory=dict)
    """The usual values. One for alpha is used if no other is given."""


UPDATES = {
    "gd": Update("theta = theta - alpha*g"),
    "momentum": Update("v = beta*v + g; theta = theta - alpha*v", {"beta": "0.9"}),
    "nesterov": Update("v = beta*v + g; theta = theta - alpha*(g + beta*v)", {"beta": "0.9"}),
}


@dataclass(frozen=True, eq=False)
class Rule:
    """One step. Each line gives a name its new value, which the later lines see."""

    name: str | None
    """None for a formula of the user's."""
    lines: tuple[tuple[Node, Node], ...]
    hyper: Mapping[Node, Node | None]
    """Each name that is neither assigned nor g, H or t, with its value if it has one. α may be among them."""

    @property
    def state(self) -> list[Node]:
        """Apart from θ, the names that carry over from step to step. They start at 0."""
        assigned, waiting, found = {THETA}, {name for name, _ in self.lines}, []
        for name, formula in self.lines:
            found += [leaf for leaf in formula.leaves() if leaf in waiting - assigned]
            assigned.add(name)
        return list(dict.fromkeys(found))

    def step(self) -> tuple[Program, dict[Node, Node]]:
        """The lines with a fresh name for each new value, and the last such name of each that is assigned.

        >>> from derive.formula.printing import formula_text
        >>> program, after = update_rule("momentum").step()
        >>> formula_text(program.written_out(after[THETA]))
        'theta - alpha*(beta*v + g)'
        """
        definitions: dict[Node, Node] = {}
        latest: dict[Node, Node] = {}
        for k, (name, formula) in enumerate(self.lines):
            definitions[tree.name(f"{name.text}'{k}")] = formula.substitute(latest)
            latest[name] = tree.name(f"{name.text}'{k}")
        return Program(definitions), latest


def update_rule(update: str | None = None, hyper: Mapping[str, object] | None = None) -> Rule:
    """A name or a formula. With none, plain gradient descent."""
    text = "gd" if update is None else update
    entry = UPDATES.get(text, Update(text))
    found = []
    for line in lines(Source("update rule", entry.formula)):
        formula = entry.formula[line.formula[0].position : line.formula[-1].position]
        found.append((tree.name(line.names[0].text), parse(formula, "update rule")))
    values = {
        tree.name(name): constant(name, value) for name, value in {**entry.hyper, **(hyper or {})}.items()
    }
    taken = {THETA, GRADIENT, HESSIAN, STEP, tree.name("pi"), *(name for name, _ in found)}
    open_names = (leaf for _, formula in found for leaf in formula.leaves() if leaf not in taken)
    return Rule(
        text if text in UPDATES else None, tuple(found), {name: values.get(name) for name in open_names}
    )
