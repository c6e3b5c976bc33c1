"""The last line of a derivation: tidy, then use algebra and the named quantities if that is shorter."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import sympy as sp

from derive.calculus.algebra import Unknowns
from derive.calculus.tidy import factors, product, tidy
from derive.formula.spec import Spec
from derive.formula.symbolic import combine, from_sympy, to_sympy
from derive.formula.tree import YHAT, Node

_SMALL = 70
"""Factoring a line of more symbols than this is slow, and seldom makes it shorter."""


def _is_rational(node: Node) -> bool:
    whole = node.op == "pow" and node.args[1].op == "number" and node.args[1].text in tuple("234")
    return whole or node.op in ("add", "neg", "mul", "div") or not node.args


def _by_algebra(spec: Spec, node: Node, model: Node | None) -> Iterator[Node]:
    """Cancels as a fraction, with each function as an unknown; then again with ŷ for the model's."""
    unknowns = Unknowns()
    trees: dict[sp.Expr, Node] = {}

    def hide(part: Node) -> sp.Expr:
        if _is_rational(part):
            return combine(part, [hide(arg) for arg in part.args])
        meaning = to_sympy(part)
        if part.text == "exp" and 1 / meaning in unknowns.symbols:
            return 1 / unknowns.symbol(1 / meaning)
        trees.setdefault(unknowns.symbol(meaning), part)
        return unknowns.symbol(meaning)

    forms = [hide(node)]
    formula = hide(model) if model and model.size() < _SMALL else sp.S.Zero
    if len(formula.free_symbols) == 1 and formula.free_symbols <= set(trees):
        with suppress(ValueError):
            unknown, value = sp.solve_linear(formula, to_sympy(YHAT), list(formula.free_symbols))
            if unknown in formula.free_symbols:
                forms.append(forms[0].xreplace({unknown: value}))
    for form in forms:
        if len(trees) < 5 and len(form.free_symbols) < 8:
            yield from_sympy(sp.factor(form), spec.order, trees.get)


def _spread(node: Node) -> Node:
    """Takes a sign into the cases or the difference that it multiplies."""
    coefficient, above, below = factors(node)
    for k, factor in enumerate(above if coefficient < 0 else ()):
        if factor.op == "add" and len(factor.args) == 2 and factor.args[1].op == "neg":
            flipped = factor._replace(
                args=(factor.args[1].args[0], factor.args[1]._replace(args=factor.args[:1]))
            )
            return product(-coefficient, [*above[:k], flipped, *above[k + 1 :]], below)
    return node


def _plain_cases(spec: Spec, node: Node) -> Node:
    """(τ − 1)r ≤ τr is 0 ≤ r, and −(τ − 1) is 1 − τ."""
    node = node.map(lambda arg: _plain_cases(spec, arg))
    if node.op == "compare" and node.size() < 30 and all(side.op == "mul" for side in node.args):
        gap = from_sympy(sp.expand_mul(to_sympy(node.args[1]) - to_sympy(node.args[0])), spec.order)
        if gap.size() == 4 and gap.op == "add" and gap.args[1].op == "neg":
            return node._replace(args=(gap.args[1].args[0], gap.args[0]))
    return node.map(_spread) if node.text == "where" else node


def _named_in_sums(node: Node, labels: Mapping[Node, Node]) -> Node:
    if node.op == "sum":
        return node.replace(labels)
    return node.map(lambda arg: _named_in_sums(arg, labels))


def simplify(spec: Spec, node: Node, definitions: Mapping[Node, Node], on_one_example: bool) -> Node:
    """The named quantities belong to an example. In a line about the whole cost, they stay inside Σ."""
    labels = {formula: label for label, formula in list(definitions.items())[:-1] if formula.op == "call"}
    named = node.replace(labels) if on_one_example else _named_in_sums(node, labels)
    best = _plain_cases(spec, tidy(named))
    parts = list(best.walk())
    kinds = {part.op for part in parts}
    if definitions and len(parts) < _SMALL and "div" in kinds and "sum" not in kinds:
        model = definitions.get(YHAT) if on_one_example else None
        for candidate in _by_algebra(spec, best, model):
            candidate = _spread(candidate)
            if candidate.size() < 0.75 * best.size():  # Only a clear gain is worth losing the author's order.
                best = candidate
    return best
