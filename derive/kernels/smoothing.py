"""The same problem with its kinks rounded off by ε."""

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.parser import fill
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, to_sympy
from derive.formula.tree import Node

EPSILON = tree.name("epsilon'")  # No formula can spell this name.


def _moves(spec: Spec, node: Node) -> bool:
    return any(name in spec.parameters or name == "yhat" for name in node.names())


def _is_root(spec: Spec, node: Node) -> bool:
    """A root of something that reaches 0 and turns back, as in a norm."""
    if node.text != "sqrt" and not (node.op == "pow" and not spec.valued(node.args[1]).names()):
        return False
    if node.op == "pow" and not 0 < spec.meaning(node.args[1]) < 1:
        return False
    sizes = {
        part: tree.power(tree.name("size'"), tree.number(2))
        for part in node.walk()
        if part.text in ("abs", "relu")
    }
    inside = to_sympy(spec.valued(node.args[0].replace(sizes)))
    return bool(inside.is_nonnegative and not inside.is_positive)


def _is_kink(spec: Spec, node: Node) -> bool:
    if node.op == "call" and FUNCTIONS[node.text].kink:
        return _moves(spec, node.args[0] if node.text == "where" else node)
    return node.op in ("call", "pow") and _moves(spec, node) and _is_root(spec, node)


def has_kink(spec: Spec) -> bool:
    formulas = (spec.model, spec.loss, spec.penalty or tree.ZERO)
    return any(_is_kink(spec, node) for formula in formulas for node in formula.walk())


def _smooth_cases(spec: Spec, node: Node) -> Node:
    """where(t > 0, a, b) is b + relu(t)·(a − b)/t, which has its kink in the open if t divides a − b."""
    condition, a, b = node.args
    if condition.text in ("=", "!=") or node.size() > 200:
        return node
    gap = tree.add(condition.args[0], tree.neg(condition.args[1]))
    gap = tree.neg(gap) if "<" in condition.text else gap
    hidden = {part: tree.name(f"hidden'{k}") for k, part in enumerate(node.walk()) if part.op == "call" and k}
    t, jump = (to_sympy(spec.valued(n.replace(hidden))) for n in (gap, tree.add(a, tree.neg(b))))
    top, bottom = sp.fraction(sp.cancel(jump / t))
    if not bottom.is_number or sp.fraction(sp.cancel(top / t))[1].is_number:
        return node  # A jump cannot be rounded off, and where the slopes meet there is no need.
    slope = from_sympy(top / bottom).replace({name: part for part, name in hidden.items()})
    return tree.add(b, tree.mul(slope, tree.call("relu", gap)))


@lru_cache(maxsize=64)
def smoothed(spec: Spec) -> Spec:
    def smooth(node: Node) -> Node:
        if not _is_kink(spec, node):
            return node.map(smooth)
        if node.text == "where":
            opened = _smooth_cases(spec, node)
            return node.map(smooth) if opened is node else smooth(opened)
        u, *others = map(smooth, node.args)
        if _is_root(spec, node):
            return node._replace(args=(fill("u + eps^2", u=u, eps=EPSILON), *others))
        function = FUNCTIONS[node.text]
        return fill(
            function.smoothed, eps=EPSILON, **dict(zip(function.arguments, [u, *others], strict=True))
        )

    penalty = spec.penalty and smooth(spec.penalty)
    return replace(spec, model=smooth(spec.model), loss=smooth(spec.loss), penalty=penalty)
