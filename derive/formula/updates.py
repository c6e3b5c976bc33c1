"""Update rules. A named one is an entry in `UPDATES`, in the language that users write."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from math import isclose

from derive.formula import tree
from derive.formula.lexer import name_in
from derive.formula.program import Program
from derive.formula.source import Source
from derive.formula.spec import constant
from derive.formula.symbolic import to_sympy
from derive.formula.tree import Node
from derive.formula.update_reading import read_rule, standard_name
from derive.formula.update_shapes import ALPHA, GRADIENT, HESSIAN, IDENTITY, STEP, THETA, Lines
from numeric.errors import InputError
from numeric.wording import option

__all__ = [
    "ALPHA",
    "GRADIENT",
    "HESSIAN",
    "IDENTITY",
    "STEP",
    "THETA",
    "UPDATES",
    "Rule",
    "Update",
    "update_rule",
]

GREEK_NAMES = {"eps": "epsilon", "lam": "lambda"}
"""What programs write for these letters."""


@dataclass(frozen=True)
class Update:
    formula: str
    hyper: Mapping[str, str] = field(default_factory=dict)
    """The usual values. One for alpha is used if no other is given."""

    @cached_property
    def source(self) -> Source:
        return Source("update rule", self.formula)

    @cached_property
    def lines(self) -> Lines:
        return read_rule(self.source)

    @cached_property
    def open_names(self) -> list[str]:
        """The hyperparameters."""
        taken = {THETA, GRADIENT, HESSIAN, IDENTITY, STEP, tree.name("pi"), *dict(self.lines)}
        leaves = (leaf for _, formula in self.lines for leaf in formula.leaves())
        return list(dict.fromkeys(leaf.text for leaf in leaves if leaf not in taken))


_SCALED_STEP = "theta = theta - alpha*g/(sqrt(s) + eps)"
UPDATES = {
    "gd": Update("theta = theta - alpha*g"),
    "momentum": Update("v = beta*v + g; theta = theta - alpha*v", {"beta": "0.9"}),
    "nesterov": Update("v = beta*v + g; theta = theta - alpha*(g + beta*v)", {"beta": "0.9"}),
    "adagrad": Update(f"s = s + g^2; {_SCALED_STEP}", {"alpha": "0.01", "eps": "1e-8"}),
    "rmsprop": Update(
        f"s = beta*s + (1 - beta)*g^2; {_SCALED_STEP}", {"alpha": "0.01", "beta": "0.99", "eps": "1e-8"}
    ),
    "adam": Update(
        "m = beta1*m + (1 - beta1)*g; v = beta2*v + (1 - beta2)*g^2; "
        "mhat = m/(1 - beta1^t); vhat = v/(1 - beta2^t); theta = theta - alpha*mhat/(sqrt(vhat) + eps)",
        {"alpha": "0.001", "beta1": "0.9", "beta2": "0.999", "eps": "1e-8"},
    ),
    "newton": Update("theta = theta - alpha*solve(H, g)", {"alpha": "1"}),
}


@dataclass(frozen=True, eq=False)
class Rule:
    """One step. Each line gives a name its new value, which the later lines see."""

    name: str | None
    """None for a formula of the user's."""
    lines: Lines
    hyper: Mapping[Node, Node | None]
    """Each name that is neither assigned nor g, H, I or t, with its value if it has one. α may be one."""
    source: Source = field(default=Source("update rule", ""), repr=False)

    @property
    def is_plain(self) -> bool:
        """Whether it is gradient descent itself."""
        return self.lines == UPDATES["gd"].lines

    @cached_property
    def _used(self) -> set[Node]:
        return {leaf for _, formula in self.lines for leaf in formula.leaves()}

    def uses(self, name: Node) -> bool:
        return name in self._used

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

    def next_theta(self, theta: Node, alpha: Node, gradient: Node) -> Node:
        """For a rule with no state: one step, in these terms."""
        program, after = self.step()
        return program.written_out(after[THETA]).substitute({THETA: theta, ALPHA: alpha, GRADIENT: gradient})

    def numbers(self) -> dict[str, float]:
        """The values of the hyperparameters, for running the rule. Only α may be without one."""
        found = {}
        for name, value in self.hyper.items():
            if value is not None:
                found[name.text] = _number(value)
            elif name != ALPHA:
                hint = f"Give it one, as in {option('hyper', {name.text: 0.1})}."
                raise self.source.at_name(name.text, f"{name.text} has no value.", hint)
        return found


def _number(value: Node) -> float:
    return float(value.text if value.op == "number" else to_sympy(value))


def _did_you_mean(word: str, names: Iterable[str]) -> str:
    close = get_close_matches(word, list(names), 1)
    return f" Did you mean {close[0]}?" if close else ""


def _entry(update: object) -> tuple[str | None, Update]:
    if not isinstance(update, str):
        raise InputError(f"{option('update')} must be a rule's name or a formula, not {update!r}.")
    name = update.strip().lower()
    if name in UPDATES:
        return name, UPDATES[name]
    if not re.fullmatch(r"[A-Za-z][-\w']*( [\w']+)*", name):
        return None, Update(update)
    hint = _did_you_mean(name, UPDATES)
    if name == "sgd":
        hint = f" That is gd with {option('batch_size')}."
    raise InputError(
        f"there is no update rule {update!r}.{hint}\n"
        f"  Choose from: {', '.join(UPDATES)}. Or write a formula, as in theta = theta - alpha*g/t."
    )


def _hyperparameter(given: object, names: list[str]) -> str:
    """The rule's own spelling of a name."""
    if given in names:  # The lexer would take a fifth of a short run's time.
        return str(given)
    word = standard_name(name_in(str(given)))
    for name in names:
        if word == name or (word not in names and GREEK_NAMES.get(word, word) == GREEK_NAMES.get(name, name)):
            return name
    known = f"It has {', '.join(names)}." if names else "It has none."
    raise InputError(f"the update rule has no hyperparameter {given}.{_did_you_mean(word, names)} {known}")


def _values(given: Iterable[tuple[object, object]], names: list[str]) -> dict[str, Node]:
    values: dict[str, Node] = {}
    for word, value in given:
        name = _hyperparameter(word, names)
        # A plain float needs no parser, and most runs give one.
        is_float = isinstance(value, float) and 0 < value < float("inf")
        node = Node("number", text=str(value)) if is_float else constant(name, value)
        if name in values and not isclose(_number(values[name]), _number(node)):
            raise InputError(f"{name} is given twice, as {_number(values[name]):g} and as {value}. Give one.")
        values[name] = node
    return values


def update_rule(
    update: str | None = None, hyper: Mapping[str, object] | None = None, alpha: float | None = None
) -> Rule:
    """A name or a formula. With none, plain gradient descent. `alpha` is as if it were in `hyper`.

    >>> update_rule("rmsprop", {"β": 0.9}).numbers()
    {'beta': 0.9, 'alpha': 0.01, 'eps': 1e-08}
    """
    name, entry = _entry("gd" if update is None else update)
    if hyper is not None and not isinstance(hyper, Mapping):
        raise InputError(
            f"{option('hyper')} must map names to numbers, as in {option('hyper', {'beta': 0.9})}."
        )
    names = entry.open_names
    given: list[tuple[object, object]] = [*(hyper or {}).items()]
    if alpha is not None:
        given.append((ALPHA.text, float(alpha)))
    values = _values(entry.hyper.items(), names) | _values(given, names)
    rule = Rule(name, entry.lines, {tree.name(word): values.get(word) for word in names}, entry.source)
    if ALPHA in dict(rule.lines) and ALPHA in rule.state:
        hint = "Write a schedule in t, as in theta = theta - alpha*0.99^t*g."
        raise entry.source.at_name(ALPHA.text, "alpha is assigned, so it would start at 0.", hint)
    return rule
