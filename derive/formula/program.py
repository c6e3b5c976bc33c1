"""The core form: named definitions, each of which may use those before it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import inf

from derive.formula.arrays import is_call, without_root
from derive.formula.tree import Node


def degree(node: Node, variables: Collection[str], named: Mapping[Node, float] | None = None) -> float:
    """As a polynomial in the variables, as written; inf if it is not one. `named` has the names' degrees.

    >>> from derive.formula.parser import parse
    >>> [degree(parse(text), ["w"]) for text in ("exp(x)", "w*x + 1", "(w - y)^2/2", "exp(w)")]
    [0, 1, 2, inf]
    """
    if not node.args:
        if named and node in named:
            return named[node]
        return int(node.op != "number" and node.text in variables)
    node = without_root(node)
    degrees = [degree(arg, variables, named) for arg in node.args]
    if not any(degrees):
        return 0
    if node.op in ("mul", "matmul") or is_call(node, "outer"):
        return sum(degrees)
    if node.op in ("add", "neg", "transpose") or is_call(node, "sum"):
        return max(degrees)
    if node.op == "div" and degrees[1] == 0:
        return degrees[0]
    if node.text == "where" and degrees[0] == 0:
        return max(degrees)
    if node.op == "pow" and node.args[1].op == "number":
        exponent = Fraction(node.args[1].text)
        if exponent.denominator == 1 and exponent > 0:
            return degrees[0] * exponent.numerator
    return inf


@dataclass(frozen=True)
class Program:
    """A name that is used and not defined is an input: a parameter, a constant, x or y.

    >>> from derive.formula.parser import parse_program
    >>> program = parse_program("z = w*x + b; yhat = z*z")
    >>> program.degree(program.output, ["w"]), program.size(program.output)
    (2, 11)
    """

    definitions: Mapping[Node, Node]

    @cached_property
    def output(self) -> Node:
        """The name that is defined last."""
        return next(reversed(list(self.definitions)))

    def then(self, more: Mapping[Node, Node]) -> "Program":
        return Program({**self.definitions, **more})

    def map(self, change: Callable[[Node], Node]) -> "Program":
        return Program({name: change(formula) for name, formula in self.definitions.items()})

    def renamed(self, names: Mapping[Node, Node]) -> "Program":
        return Program({names.get(name, name): f.substitute(names) for name, f in self.definitions.items()})

    def without(self, names: Iterable[Node]) -> "Program":
        """With these names as inputs."""
        dropped = set(names)
        return Program({name: formula for name, formula in self.definitions.items() if name not in dropped})

    @cached_property
    def users(self) -> dict[Node, list[Node]]:
        """For each name, those whose definitions hold it."""
        users: dict[Node, list[Node]] = {}
        for name, formula in self.definitions.items():
            for leaf in formula.leaves():
                users.setdefault(leaf, []).append(name)
        return users

    def needed_for(self, *formulas: Node) -> "Program":
        """Only the definitions that these formulas rest on."""
        wanted = {leaf for formula in formulas for leaf in formula.leaves()}
        for name, formula in reversed(list(self.definitions.items())):
            if name in wanted:
                wanted.update(formula.leaves())
        return Program({name: formula for name, formula in self.definitions.items() if name in wanted})

    def degrees(self, variables: Collection[str]) -> dict[Node, float]:
        found: dict[Node, float] = {}
        for name, formula in self.definitions.items():
            found[name] = degree(formula, variables, found)
        return found

    def degree(self, node: Node, variables: Collection[str]) -> float:
        return degree(node, variables, self.degrees(variables))

    def size(self, node: Node) -> int:
        """What `written_out` would give. It can double with each line, so ask before writing out."""
        sizes: dict[Node, int] = {}
        for name, formula in self.definitions.items():
            sizes[name] = sum(sizes.get(part, 1) for part in formula.walk())
        return sum(sizes.get(part, 1) for part in node.walk())

    def written_out(self, node: Node) -> Node:
        """With each name replaced by its formula, down to the inputs."""
        formulas: dict[Node, Node] = {}
        for name, formula in self.needed_for(node).definitions.items():
            formulas[name] = formula.substitute(formulas)
        return node.substitute(formulas)
