"""A user's gradient as formulas: a point in, a number for each name out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.symbolic import Point
from derive.formula.lexer import name_in
from derive.formula.names import spelled
from derive.formula.parser import parse
from derive.formula.spec import Spec
from derive.formula.tree import Node
from numeric.data import Array
from numeric.errors import InputError


@dataclass(frozen=True)
class Formulas:
    terms: dict[str, Node]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.terms)

    def at(self, point: Point) -> Array:
        return np.array([_mean(point, term) for term in self.terms.values()])


def _mean(point: Point, term: Node) -> float:
    try:
        return float(sum(point.terms(term)) / point.data.m)
    except ArithmeticError:
        return np.nan


def from_formulas(spec: Spec, formulas: Mapping[str, str]) -> Formulas:
    """Each formula is the term inside (1/m) Σ. It may use yhat and the derivation's other names."""
    labels = {label.text: label for label in list(derivation(spec).definitions)[:-1]}
    known = {spelled(name): name for name in (*spec.order, spec.count, "pi", *labels)}
    labels |= {name: spec.leaf(name) for name in spec.inputs}
    terms: dict[str, Node] = {}
    for key, text in formulas.items():
        name = known.get(spelled(name_in(str(key))), key)
        if name not in spec.parameters:
            raise InputError(f"{key} is not a parameter. The parameters are {', '.join(spec.parameters)}.")
        term = parse(str(text), f"gradient of {name}")
        if strange := [n for n in term.names() if spelled(n) not in known]:
            raise InputError(
                f"the gradient of {name} uses {strange[0]}. It may use {', '.join(known.values())}."
            )
        leaves = (leaf for leaf in term.walk() if leaf.op == "name")
        terms[name] = term.replace(
            {n: labels.get(n.text, n._replace(text=known[spelled(n.text)])) for n in leaves}
        )
    if not terms:
        raise InputError('give a formula for at least one parameter, as in {"w": "(yhat - y)*x"}.')
    return Formulas(terms)
