"""The longer sentences of a proof."""

from collections.abc import Iterator, Sequence

import sympy as sp

from derive.convexity.algebra import tidy
from derive.convexity.curve import Curve
from derive.convexity.frame import Frame
from derive.formula import tree
from derive.formula.tree import Node, Statement, say

SHAPE = {1: "convex", -1: "concave"}
_NEVER = {1: "never negative", -1: "never positive"}


def listed(nodes: Sequence[Node]) -> Iterator[str | Node]:
    """a, b and c; a long list loses its middle."""
    shown: list[str | Node] = [*nodes] if len(nodes) < 7 else [*nodes[:3], "…", nodes[-1]]
    for k, node in enumerate(shown):
        yield from [" and " if k == len(shown) - 1 else ", "] * bool(k)
        yield node


def _signed(node: Node, sign: int) -> Node:
    return tree.compare(node, ">=" if sign > 0 else "<=", tree.ZERO) if node != tree.ZERO else node


def _stretch(lo: sp.Expr, hi: sp.Expr, u: Node, frame: Frame, below: str = "<", above: str = "<") -> Node:
    if hi == sp.oo:
        return tree.compare(u, below.replace("<", ">"), frame.shown(lo))
    upper = tree.compare(u, above, frame.shown(hi))
    return upper if lo == -sp.oo else tree.compare(frame.shown(lo), below, upper)


def where(curve: Curve, frame: Frame) -> tuple[str | Node, ...]:
    """The values that the inner part takes, if they are limited."""
    lo, hi, u = curve.pieces[0].lo, curve.pieces[-1].hi, frame.shown(curve.u)
    if (lo, hi) == (-sp.oo, sp.oo):
        return ()
    if any(end.is_Rational and end.q > 10**9 for end in (lo, hi)):
        return " on the values that ", u, " takes"
    return " for ", _stretch(
        lo, hi, u, frame, *("<" if is_open else "<=" for _, is_open in curve.span.ends())
    )


def curvature(subject: Node, curve: Curve, sign: int, frame: Frame) -> list[Statement]:
    u = frame.shown(curve.u)

    def short(expr: sp.Expr) -> Node:
        return frame.shown(tidy(expr, curve.signs.budget))

    bends = [_signed(short(bend), sign) for bend in curve.bends]
    if not curve.joints:
        reason = (", because its second derivative in ", u, " is")
        return [say(subject, f" is {SHAPE[sign]}", *where(curve, frame), *reason, formula=bends[0])]
    steps, joints = [say("Take ", subject, " piece by piece.")], []
    lo = curve.pieces[0].lo
    for k, (_, hi, expr) in enumerate(curve.pieces):
        if k < len(curve.joints):
            place, before, after = curve.joints[k]
            a, b = short(before), short(after)
            if a == b and curve.pieces[k + 1].expr == expr and expr.is_polynomial(curve.u):
                continue  # Nothing happens at this break.
            turn = (" with the same slope, ", a) if a == b else (", and the slope goes from ", a, " to ", b)
            joints.append(say("At ", tree.equal(u, frame.shown(place)), " the pieces meet", *turn, "."))
        how = (
            (", a straight line.",) if bends[k] == tree.ZERO else (", with second derivative ", bends[k], ".")
        )
        stretch = ("Everywhere",) if (lo, hi) == (-sp.oo, sp.oo) else ("For ", _stretch(lo, hi, u, frame))
        steps.append(say(*stretch, " it is ", frame.shown(expr), *how))
        lo = hi
    ending = f"The slope never {'falls' if sign > 0 else 'rises'}, so "
    return [*steps, *joints, say(f"{ending}it is {SHAPE[sign]}", *where(curve, frame), ".")]


def pivots(
    subject: Node,
    variables: Sequence[sp.Symbol],
    hessian: Sequence[Sequence[sp.Expr]],
    found: Sequence[sp.Expr],
    sign: int,
    frame: Frame,
) -> list[Statement]:
    matrix = tree.matrix([[frame.shown(entry) for entry in row] for row in hessian])
    names, shown = ([frame.shown(expr) for expr in exprs] for exprs in (variables, found))
    return [
        say("The Hessian of ", subject, " in ", *listed(names), " is", formula=matrix),
        say(
            "Elimination leaves the pivots ", *listed(shown),
            f". They are {_NEVER[sign]}, so the function is {SHAPE[sign]}.",
        ),
    ]  # fmt: skip
