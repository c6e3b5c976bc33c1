"""A user's gradient as formulas: a point in, a number or an array for each name out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import cast

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.result import WrongShape
from derive.check.symbolic import AnyPoint, flat, mean_of
from derive.formula import tree
from derive.formula.arrays import is_array_operation, shape
from derive.formula.inference import FEATURES, OUTPUTS, infer
from derive.formula.lexer import name_in
from derive.formula.names import alike
from derive.formula.parser import Vocabulary, read_formula
from derive.formula.source import Source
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

    def at(self, point: AnyPoint) -> Array:
        return np.concatenate([_mean(point, term) for term in self.terms.values()])


def _mean(point: AnyPoint, term: Node) -> Array:
    try:
        return flat(mean_of(term)(point))
    except ArithmeticError:
        return np.full(prod(point.sizes[axis] for axis in shape(term)), np.nan)


def _with_shapes(spec: Spec, term: Node, source: Source) -> Node:
    """Reads the products in a formula, given the shapes that the problem's names have."""
    assert spec.arrays
    typed, known = spec.arrays.typed, derivation(spec).known
    leaves = {name.text: name for name in known.definitions}
    named = known.needed_for(*(leaves[name] for name in term.names() if name in leaves)).definitions
    more = {name: formula for name, formula in named.items() if name not in spec.model.definitions}
    model = typed.model.then(more).then({tree.data("yhat'"): tree.YHAT})
    # With its letter for a size, no axis fits another, and a message gives the shapes in letters.
    letters = dict(spec.arrays.outputs)
    for role, name in ((FEATURES, typed.vector), (OUTPUTS, "y")):
        if name in letters:
            letters[role] = letters[name]
    sources = {**typed.sources, source.role: source}
    typed = replace(typed, model=model, others={source.role: term}, sources=sources)
    term = infer(typed, cast(Mapping[str, int], letters)).others[source.role]
    return term.substitute({leaf: leaves.get(leaf.text) or spec.leaf(leaf.text) for leaf in term.leaves()})


def _shaped_like(spec: Spec, name: str, term: Node) -> Node:
    parameter = spec.leaf(name)
    if term == tree.ZERO and parameter.axes:
        return tree.mul(term, parameter)
    if shape(term) != parameter.axes:
        shapes = (str(axes).replace("'", "") for axes in (shape(term), parameter.axes))
        raise WrongShape(spec, name, *shapes)
    return term


def _read(spec: Spec, source: Source) -> Node:
    """In the problem's own names, however they are spelled."""
    labels = {label.text: label for label in list(derivation(spec).definitions)[:-1]}
    known = {name: spec.leaf(name) for name in (*spec.order, spec.count, "pi")} | labels
    inputs = ("y",) if spec.is_plain else spec.inputs  # So xy is a product, as it was in the cost.
    term = read_formula(source, Vocabulary(inputs, list(known), has_arrays=bool(spec.arrays)))
    leaves = {}
    for leaf in term.leaves():
        name = next((name for name in known if alike(name, leaf.text)), None)
        if name is None:
            raise InputError(f"the {source.role} uses {leaf.text}. It may use {', '.join(known)}.")
        leaves[leaf] = known.get(leaf.text, known[name])._replace(axes=())
    term = term.substitute(leaves)
    if spec.arrays:
        return _with_shapes(spec, term, source)
    if any(is_array_operation(part) or part.op == "beside" for part in term.walk()):
        raise InputError(f"the {source.role} is written in vectors or matrices, and the problem has none.")
    return term


def from_formulas(spec: Spec, formulas: Mapping[str, str]) -> Formulas:
    """Each formula is the term inside (1/m) Σ. It may use yhat and the derivation's other names."""
    terms: dict[str, Node] = {}
    for key, text in formulas.items():
        name = next((name for name in spec.parameters if alike(name, name_in(str(key)))), None)
        if name is None:
            raise InputError(f"{key} is not a parameter. The parameters are {', '.join(spec.parameters)}.")
        term = _read(spec, Source(f"gradient of {name}", str(text)))
        terms[name] = _shaped_like(spec, name, term)
    if not terms:
        raise InputError('give a formula for at least one parameter, as in {"w": "(yhat - y)*x"}.')
    return Formulas(terms)
