"""What kind of function the cost is of its parameters."""

from collections.abc import Iterator

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.calculus.derivation import loss_slopes
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.arrays import ARRAY_FUNCTIONS, is_call, without_root
from derive.formula.functions import FUNCTIONS
from derive.formula.losses import on_one_output
from derive.formula.program import degree
from derive.formula.spec import Spec, per_problem
from derive.formula.special import Select
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import YHAT, Node, Y
from derive.kernels.lowering import Lowering


def one_entry(node: Node) -> Node:
    """A formula in scalars with the signs and the domain of any one entry of this one.

    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> formula_text(one_entry(specify("softmax(W @ x)").model.written_out(tree.data("yhat", ("K",)))))
    'sigmoid(W*x)'
    """
    node = node.map(one_entry)._replace(axes=())
    if node.op == "transpose" or is_call(node, "sum"):
        return node.args[0]
    if node.op == "matmul" or is_call(node, "outer"):
        return tree.mul(*node.args)
    if is_call(node, "softmax", "norm"):
        return tree.call("sigmoid" if node.text == "softmax" else "abs", *node.args)
    return node


def _without_roots(node: Node) -> Node:
    return without_root(node).map(_without_roots)


def _moving_parts(spec: Spec) -> Iterator[tuple[Node, list[bool]]]:
    """Each operation on the parameters, and which of its arguments hold them."""
    degrees = spec.model.degrees(spec.parameters)
    for formula in (*spec.model.definitions.values(), spec.loss, spec.penalty or tree.ZERO):
        for node in _without_roots(spec.valued(formula)).walk():
            moves = [degree(arg, spec.parameters, degrees) > 0 for arg in node.args]
            if any(moves):
                yield node, moves


def _is_root(node: Node) -> bool:
    """A fractional power of something that reaches 0 and turns back, as in a norm."""
    if node.op == "pow":
        exponent = to_sympy(one_entry(node.args[1]))
        if not exponent.is_number or not 0 < exponent < 1:
            return False
    elif node.text != "sqrt":
        return False
    size = tree.power(tree.name("size'"), tree.number(2))
    inside = to_sympy(
        one_entry(node.args[0].replace({p: size for p in node.walk() if p.text in ("abs", "relu")}))
    )
    return bool(inside.is_nonnegative and not inside.is_positive)


def _kinks(spec: Spec) -> Iterator[Node]:
    for node, moves in _moving_parts(spec):
        if is_call(node, *ARRAY_FUNCTIONS):
            if node.text == "norm":
                yield node
        elif node.op == "call" and FUNCTIONS[node.text].kink:
            if node.text != "where" or moves[0]:
                yield node
        elif _is_root(node):
            yield node


@per_problem
def has_kink(spec: Spec) -> bool:
    """Whether the gradient may jump."""
    return any(_kinks(spec))


@per_problem
def has_only_corners(spec: Spec) -> bool:
    """Whether the penalty has kinks, and each is the abs of a parameter, as in the lasso."""
    in_penalty = set(spec.valued(spec.penalty or tree.ZERO).walk())
    kinks = [node for node in _kinks(spec) if node in in_penalty]
    return bool(kinks) and all(is_call(node, "abs") and not node.args[0].args for node in kinks)


def _keeps_polynomials(node: Node, moves: list[bool]) -> bool:
    if node.op == "div":
        return not moves[1]
    if node.op == "pow":
        exponent = to_sympy(one_entry(node.args[1]))
        return bool(exponent.is_Integer and exponent >= 0)
    if is_call(node, *ARRAY_FUNCTIONS):
        return node.text != "softmax"
    if node.op == "call":
        _, meaning = FUNCTIONS[node.text].template
        return bool(meaning.replace(Select, sp.Add).is_polynomial())
    return True


@per_problem
def has_no_tails(spec: Spec) -> bool:
    """Whether it is made of polynomials, kinks and norms. None flattens for ever: what looks level is."""
    return all(_keeps_polynomials(node, moves) or _is_root(node) for node, moves in _moving_parts(spec))


@per_problem
def is_least_squares(spec: Spec) -> bool:
    """Whether the cost is a positive multiple of Σ (ŷ − y)², give or take terms in the data alone."""
    entry = on_one_output(spec.valued(spec.loss))
    if spec.penalty or entry is None or degree(entry, [YHAT.text]) != 2 or set(entry.leaves()) - {YHAT, Y}:
        return False
    loss, yhat, y = to_sympy(entry), symbol(YHAT), symbol(Y)
    excess = loss - loss.xreplace({yhat: y})
    weight = sp.expand(excess.xreplace({yhat: y + 1}))
    return bool(weight.is_number and weight > 0 and is_zero(excess - weight * (yhat - y) ** 2))


@per_problem
def slopeless(spec: Spec) -> list[str]:
    """The parameters that the loss holds but has no slope in, such as c in where(x > c, a, b)."""
    indices, slopes = structure(spec).indices, loss_slopes(spec)
    held = {p for index in indices for p in index.features}
    sloped = {p for index in indices if slopes.slope(index.name) != tree.ZERO for p in index.features}
    return [p.name for p in spec.symbols if p in held - sloped]


@per_problem
def falling(spec: Spec) -> dict[int | None, int]:
    """For each y at which the loss falls for ever as the only index rises or falls: +1 or −1.

    The key None stands for any y.
    """
    if len(structure(spec).indices) != 1:
        return {}
    slopes, lowering, domain = loss_slopes(spec), Lowering(spec), spec.domain

    def way(y: int | None) -> int:
        (slope,) = lowering.routine(slopes.derivative, slopes.outputs, y).results
        slope = slope.xreplace({lowering.y: sp.Dummy(**{domain.assumption: True})})
        if slope.is_negative:
            return 1
        return -1 if slope.is_positive else 0

    if not domain.values and way(None):
        return {None: way(None)}
    ways = {y: way(y) for y in (-1, 0, 1) if not domain.holds or domain.holds(y)}
    return {y: sign for y, sign in ways.items() if sign}
