"""The settings that converge fastest, for the two forms of step that have them in closed form."""

from dataclasses import dataclass

import sympy as sp

from derive.calculus.differentiation import Chain
from derive.calculus.identities import Identities, meaning, times
from derive.calculus.step_matrix import StepMatrix
from derive.formula import tree
from derive.formula.symbolic import from_sympy, symbol
from derive.formula.tree import Node


@dataclass(frozen=True)
class Balanced:
    """For M = 1 − cαλ: the factors at the two ends of the spectrum are equal and opposite."""

    equation: Node
    alpha: Chain
    rate: Chain


@dataclass(frozen=True)
class Damped:
    """For p(z) = z² − (1 + β − cαλ)z + β: the roots are double at the two ends of the spectrum."""

    momentum: Node
    discriminant: Chain
    ends: tuple[Node, Node]
    ratio: Node
    rate: Chain
    beta: Chain
    alpha: Chain


class _Ends:
    """The two ends of the spectrum, and their ratio κ."""

    def __init__(self, step: StepMatrix) -> None:
        letters = step.letters
        self.names = letters.eigenvalue("min"), letters.eigenvalue("max")
        self.low, self.high = map(symbol, self.names)
        self.kappa, self.rate = symbol(letters.condition), symbol(letters.rate)
        low, self.root = sp.Dummy(positive=True), sp.Dummy(positive=True)
        self.as_squares = {self.low: low**2, self.high: (self.root * low) ** 2, self.kappa: self.root**2}
        """With these, every square root comes out."""

    def checker(self, solved: dict[sp.Symbol, sp.Expr], equation: sp.Expr | None = None) -> Identities:
        known = {name: value.xreplace(self.as_squares) for name, value in solved.items()}
        return Identities(self.as_squares | known, equation)

    def written(self, expr: sp.Expr) -> Node:
        """A quotient, with the larger end first, and numbers last."""
        return from_sympy(expr, [self.high.name, self.low.name])


def _gain(step: StepMatrix, term: sp.Expr) -> sp.Expr | None:
    """c, if the term is cαλ."""
    gain = sp.cancel(term / (step.alpha * step.eigenvalue))
    return None if gain == 0 or gain.has(step.alpha, step.eigenvalue) else gain


def _balanced(step: StepMatrix) -> Balanced | None:
    factor = step.step.matrix[0]
    if _gain(step, 1 - factor) is None:
        return None
    ends, alpha = _Ends(step), step.letters.alpha
    gentle, steep = (
        step.write.short(factor.xreplace({step.eigenvalue: end})) for end in (ends.low, ends.high)
    )
    balance = meaning(gentle) + meaning(steep)
    (best,) = sp.solve(balance, step.alpha)
    shown = step.write.factored(best)
    rate = sp.cancel(meaning(gentle).xreplace({step.alpha: best}))
    lines = [
        ("definition", gentle),
        ("substitute", tree.add(tree.ONE, tree.neg(step.write.factored(1 - rate)))),
        ("common denominator", ends.written(rate)),
        ("cancel", ends.written(sp.cancel(rate.xreplace({ends.high: ends.kappa * ends.low})))),
    ]
    return Balanced(
        equation=tree.equal(gentle, tree.neg(steep)),
        alpha=ends.checker({}, balance).chain(alpha, alpha, [("solve", shown)]),
        rate=ends.checker({step.alpha: best}).chain(step.letters.rate, gentle, lines),
    )


def _damped(step: StepMatrix) -> Damped | None:
    _, middle, beta = step.polynomial.all_coeffs()
    gain = _gain(step, middle + 1 + beta)
    if gain is None or not beta.is_Symbol or beta in (step.alpha, step.eigenvalue):
        return None
    ends, write, letters = _Ends(step), step.write, step.letters
    r, momentum, product = ends.rate, write.plain(beta), gain * step.alpha * step.eigenvalue

    # The values of cαλ at which the roots are double. The smaller is 0 where r is 1.
    u = sp.Dummy()
    edges = sp.solve((1 + r**2 - u) ** 2 - 4 * r**2, u)
    near, far = sorted(map(sp.factor, edges), key=lambda edge: edge.subs(r, 1))
    a0, a1 = step.coefficient_names(2)
    left = tree.add(tree.power(a1, tree.TWO), tree.neg(tree.mul(tree.number(4), a0)))
    start = left.substitute({a1: write.short(-middle), a0: momentum})
    brackets = (tree.add(write.factored(product), tree.neg(write.factored(edge))) for edge in (near, far))
    lines = [("substitute", start), ("factor", tree.mul(*brackets))]
    discriminant = Identities({beta: r**2}).chain(left, start, lines)

    rates = sp.solve(far / near - ends.root**2, r)
    rate = min(rates, key=lambda rate: rate.subs(ends.root, 2)).xreplace({ends.root: sp.sqrt(ends.kappa)})
    shown_rate = ends.written(rate)
    squared = tree.power(letters.rate, tree.TWO)
    beta_lines = [("definition", squared), ("substitute", squared.substitute({letters.rate: shown_rate}))]

    def over_gain(top: Node, bottom: Node) -> Node:
        return tree.div(top, times(write.factored(gain), bottom))

    top = sp.factor(far.xreplace({r: rate}))
    roots = sp.Dummy(positive=True), sp.Dummy(positive=True)
    in_roots = sp.factor(
        (top / ends.high).xreplace({ends.kappa: (roots[1] / roots[0]) ** 2, ends.high: roots[1] ** 2})
    )
    last = in_roots.xreplace({roots[0]: sp.sqrt(ends.low), roots[1]: sp.sqrt(ends.high)})
    alpha_lines = [
        ("solve", over_gain(write.factored(far), ends.names[1])),
        ("substitute", over_gain(write.factored(far).substitute({letters.rate: shown_rate}), ends.names[1])),
        (
            "common denominator",
            over_gain(ends.written(sp.numer(top)), times(ends.written(sp.denom(top)), ends.names[1])),
        ),
        ("cancel", over_gain(*map(ends.written, sp.fraction(last)))),
    ]
    at_ends = [product.xreplace({step.eigenvalue: end}) for end in (ends.low, ends.high)]
    return Damped(
        momentum=momentum,
        discriminant=discriminant,
        ends=(
            tree.equal(write.factored(at_ends[0]), write.factored(near)),
            tree.equal(write.factored(at_ends[1]), write.factored(far)),
        ),
        ratio=tree.equal(letters.condition, write.factored(far / near)),
        rate=ends.checker({}, far / near - ends.kappa).chain(
            letters.rate, letters.rate, [("solve", shown_rate)]
        ),
        beta=ends.checker({r: rate}).chain(momentum, squared, beta_lines),
        alpha=ends.checker({r: rate}, at_ends[1] - far).chain(letters.alpha, letters.alpha, alpha_lines),
    )


def best_settings(step: StepMatrix) -> Balanced | Damped | None:
    """
    >>> from derive.calculus.step_matrix import Letters
    >>> from derive.formula.updates import ALPHA, update_rule
    >>> meaning(best_settings(StepMatrix(update_rule().lines, Letters(ALPHA, frozenset()))).rate.result)
    (kappa - 1)/(kappa + 1)
    """
    if len(step.names) == 1:
        return _balanced(step)
    return _damped(step) if len(step.names) == 2 else None
