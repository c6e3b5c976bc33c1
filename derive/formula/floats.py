"""Formulas in plain floats, on many rows at once."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.tree import Node

Array = NDArray[np.float64]

HOLDS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "=": (0,), "!=": (-1, 1)}
"""The signs of left − right for which each comparison holds."""

_OPERATORS: dict[str, Any] = {
    "add": np.add,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "neg": np.negative,
    "compare": np.subtract,
}


def rounded(values: Array, digits: int, shift: int = 0, size: Array | None = None) -> Array:
    """To this many digits of `size`, by default their own, and then `shift` units in the last one."""
    size = np.abs(values) if size is None else size
    places = digits - 1 - np.floor(np.log10(np.where(size > 0, size, 1)))
    power = 10.0 ** np.abs(places)  # Exact, as a negative power of 10 is not.
    small = (np.round(values * power) + shift) / power
    large = (np.round(values / power) + shift) * power
    return np.where(places > 0, small, large) + 0.0


def _choose(signs: Sequence[int], gap: Array, a: Array, b: Array) -> Array:
    holds = reduce(np.logical_or, (np.sign(gap) == sign for sign in signs))
    return np.where(np.isnan(gap), np.nan, np.where(holds, a, b))


def _entry_by_entry(name: str, libraries: Sequence[ModuleType]) -> Callable[..., Array]:
    """For a function that NumPy lacks. It is NaN if the libraries lack it too."""
    found = [getattr(library, name) for library in libraries if hasattr(library, name)]

    def value(*args: float) -> float:
        try:
            return float(found[0](*args)) if found else math.nan
        except (ArithmeticError, TypeError, ValueError):
            return math.nan

    return np.vectorize(value, "d")


def _in_numpy(name: str, libraries: Sequence[ModuleType]) -> Callable[..., Array]:
    symbols, meaning = FUNCTIONS[name].template
    table: dict[str, Any] = {"Select": partial(_choose, HOLDS[">"]), "sqrt": np.sqrt}
    for used in {type(part).__name__ for part in meaning.atoms(sp.Function)} - set(table):
        table[used] = getattr(np, used, None) or _entry_by_entry(used, libraries)
    return sp.lambdify(symbols, meaning, [table, "math"])


class Step(NamedTuple):
    operation: Callable[..., Array]
    args: tuple[int, ...]


class Evaluator:
    """Each distinct part of the formulas has a slot. The variables come first, then one for each step.

    A comparison's value is its gap, left − right. Whatever is undefined is NaN.

    >>> from derive.formula.parser import parse
    >>> evaluator = Evaluator([tree.data("x")], {})
    >>> slot = evaluator.slot(parse("relu(x)^2"))
    >>> evaluator.run({0: np.array([-1.0, 3.0])}, evaluator.steps)[slot]
    array([0., 9.])
    """

    libraries: tuple[ModuleType, ...] = (math,)
    """Where to look for a function that NumPy lacks."""

    def __init__(self, variables: Sequence[Node], definitions: Mapping[Node, Node]) -> None:
        self._definitions = definitions
        self._slots = {variable: k for k, variable in enumerate(variables)}
        self._functions: dict[str, Callable[..., Array]] = {}
        self.steps: dict[int, Step] = {}
        self.sources = [{k} for k in range(len(variables))]
        """For each slot, the slots that it is computed from, and itself."""

    def slot(self, node: Node) -> int:
        """Where the node's value is found. A new node is added."""
        if node in self._definitions:
            return self.slot(self._definitions[node])
        if node not in self._slots:
            step = self._step(node)
            self._slots[node] = slot = len(self.sources)
            self.steps[slot] = step
            self.sources.append({slot}.union(*(self.sources[arg] for arg in step.args)))
        return self._slots[node]

    def _step(self, node: Node) -> Step:
        if not node.args:
            number = np.array(math.pi if node == tree.name("pi") else float(node.text))
            return Step(lambda: number, ())
        if node.op in ("add", "mul") and len(node.args) > 2:
            half = len(node.args) // 2
            join = tree.add if node.op == "add" else tree.mul
            node = join(join(*node.args[:half]), join(*node.args[half:]))
        args = tuple(map(self.slot, node.args))
        if node.op != "call":
            return Step(_OPERATORS[node.op], args)
        if node.text == "where":
            return Step(partial(_choose, HOLDS[node.args[0].text]), args)
        if node.text not in self._functions:
            self._functions[node.text] = _in_numpy(node.text, self.libraries)
        return Step(self._functions[node.text], args)

    def run(self, known: Mapping[int, Array], slots: Iterable[int]) -> dict[int, Array]:
        """The known values, and those of these slots, which are computed in order."""
        values = dict(known)
        for slot in sorted(self.steps.keys() & slots):
            operation, args = self.steps[slot]
            values[slot] = operation(*(values[arg] for arg in args))
        return values
