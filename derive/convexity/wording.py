"""The longer sentences of a proof."""

from collections.abc import Iterator, Sequence

import sympy as sp

from derive.convexity.curve import Curve, Joint, Piece
from derive.convexity.elimination import Elimination
from derive.convexity.frame import Frame
from derive.convexity.polynomials import tidy
from derive.formula import tree
from derive.formula.tree import Node, Statement, say

Words = tuple[str | Node, ...]

SHAPE = {1: "convex", -1: "concave"}
NEVER = {1: "never negative", -1: "never positive"}
_MOST_LISTED = 6
_MAX_DENOMINATOR = 10**9
"""An end with a longer one comes from rounding an irrational number, and is not worth reading."""


def listed(nodes: Sequence[Node]) -> Iterator[str | Node]:
    """a, b and c; a long list loses its middle."""
    shown: list[str | Node] = [*nodes] if len(nodes) <= _MOST_LISTED else [*nodes[:3], "…", nodes[-1]]
    for k, node in enumerate(shown):
        if k > 0:
            yield " and " if k == len(shown) - 1 else ", "
        yield node


def _stretch(lo: sp.Expr, hi: sp.Expr, u: Node, frame: Frame, below: str = "<", above: str = "<") -> Node:
    if hi == sp.oo:
        return tree.compare(u, below.replace("<", ">"), frame.shown(lo))
    upper = tree.compare(u, above, frame.shown(hi))
    return upper if lo == -sp.oo else tree.compare(frame.shown(lo), below, upper)


def where(curve: Curve, frame: Frame) -> Words:
    """The values that the inner part takes, if they are limited."""
    lo, hi, u = curve.pieces[0].lo, curve.pieces[-1].hi, frame.shown(curve.u)
    if (lo, hi) == (-sp.oo, sp.oo):
        return ()
    if any(end.is_Rational and end.q > _MAX_DENOMINATOR for end in (lo, hi)):
        return " on the values that ", u, " takes"
    below, above = ("<" if end.is_open else "<=" for end in curve.span.ends())
    return " for ", _stretch(lo, hi, u, frame, below, above)


def _short(expr: sp.Expr, curve: Curve, frame: Frame) -> Node:
    return frame.shown(tidy(expr, curve.signs.budget))


def _with_sign(node: Node, sign: int) -> Node:
    if node == tree.ZERO:
        return node
    return tree.compare(node, ">=" if sign > 0 else "<=", tree.ZERO)


def _piece(piece: Piece, second_derivative: Node, u: Node, frame: Frame) -> Statement:
    place: Words = ("Everywhere",)
    if (piece.lo, piece.hi) != (-sp.oo, sp.oo):
        place = ("For ", _stretch(piece.lo, piece.hi, u, frame))
    formula = frame.shown(piece.expr)
    if second_derivative == tree.ZERO:
        return say(*place, " it is ", formula, ", a straight line.")
    return say(*place, " it is ", formula, ", with second derivative ", second_derivative, ".")


def _joint(joint: Joint, curve: Curve, frame: Frame) -> Statement:
    before, after = _short(joint.slope_before, curve, frame), _short(joint.slope_after, curve, frame)
    meeting = ("At ", tree.equal(frame.shown(curve.u), frame.shown(joint.place)), " the pieces meet")
    if before == after:
        return say(*meeting, " with the same slope, ", before, ".")
    return say(*meeting, ", and the slope goes from ", before, " to ", after, ".")


def curvature(subject: Node, curve: Curve, sign: int, frame: Frame) -> list[Statement]:
    u = frame.shown(curve.u)
    seconds = [_with_sign(_short(second, curve, frame), sign) for second in curve.second_derivatives]
    conclusion = (f" is {SHAPE[sign]}", *where(curve, frame))
    if not curve.joints:
        return [
            say(subject, *conclusion, ", because its second derivative in ", u, " is", formula=seconds[0])
        ]
    pieces, joints = [], []
    lo = curve.pieces[0].lo
    for k, piece in enumerate(curve.pieces):
        if k < len(curve.joints):
            if curve.pieces[k + 1].expr == piece.expr and piece.expr.is_polynomial(curve.u):
                continue  # Nothing happens at this break, so the two pieces are told as one.
            joints.append(_joint(curve.joints[k], curve, frame))
        pieces.append(_piece(piece._replace(lo=lo), seconds[k], u, frame))
        lo = piece.hi
    ending = say(f"The slope never {'falls' if sign > 0 else 'rises'}, so it", *conclusion, ".")
    return [say("Take ", subject, " piece by piece."), *pieces, *joints, ending]


def variance(subject: Node, total: Node, frame: Frame, is_linear: bool) -> list[Statement]:
    """Why the log of `total`, a sum of exponentials over an index, is convex."""
    k, term = total.args
    p, v = (tree.data(frame.fresh(letters).text, k.axes) for letters in ("p q pi", "v d u"))
    p_k, v_k = tree.entry(p, k), tree.entry(v, k)
    hessian = tree.add(tree.call("diag", p), tree.neg(tree.call("outer", p, p)))
    mean, mean_square = (tree.over(k, tree.mul(p_k, u)) for u in (v_k, tree.power(v_k, tree.TWO)))
    spread = tree.compare(tree.add(mean_square, tree.neg(tree.power(mean, tree.TWO))), ">=", tree.ZERO)
    shares = ("Let ", p_k, " be the share of ", term, " in the sum. As the exponents move along ", v)
    ending: Words = (", so ", subject, " is convex.")
    if not is_linear:
        ending = (". The log also rises with each exponent, and those are convex", *ending)
    return [
        say(*shares, ", the log of the sum has the second derivative",
            formula=tree.equal(tree.matmul(v, tree.matmul(hessian, v)), spread)),
        say("That is the variance of ", v, " under the probabilities ", p, *ending),
    ]  # fmt: skip


def pivots(subject: Node, found: Elimination, sign: int, frame: Frame) -> list[Statement]:
    matrix = tree.matrix([[frame.shown(entry) for entry in row] for row in found.hessian])
    variables = listed([frame.shown(variable) for variable in found.variables])
    shown = listed([frame.shown(pivot) for pivot in found.pivots])
    conclusion = f". They are {NEVER[sign]}, so the function is {SHAPE[sign]}."
    return [
        say("The Hessian of ", subject, " in ", *variables, " is", formula=matrix),
        say("Elimination leaves the pivots ", *shown, conclusion),
    ]
