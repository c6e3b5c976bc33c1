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
    beta: Chain
    alpha: Chain
    rate: Chain


class _Ends:
    """The two ends of the spectrum, and their ratio κ."""

    def __init__(self, step: StepMatrix) -> None:
        letters = step.letters
        self.names = letters.eigenvalue("min"), letters.eigenvalue("max")
        self.low, self.high = map(symbol, self.names)
        self.kappa, self.rate = symbol(letters.condition), symbol(letters.rate)
        low, ratio = sp.Dummy(positive=True), 1 + sp.Dummy(positive=True)
        self.as_squares = {self.low: low**2, self.high: (ratio * low) ** 2, self.kappa: ratio**2}
        """With these, every square root comes out."""

    def checker(self, solved: dict[sp.Symbol, sp.Expr], equation: Node | None = None) -> Identities:
        known = {name: value.xreplace(self.as_squares) for name, value in solved.items()}
        gap = equation and meaning(equation.args[0]) - meaning(equation.args[1])
        return Identities(self.as_squares | known, gap)

    def without_ratio(self, expr: sp.Expr) -> sp.Expr:
        """In the square roots of the two ends."""
        low, high = sp.Dummy(positive=True), sp.Dummy(positive=True)
        factored = sp.factor(expr.xreplace({self.kappa: (high / low) ** 2, self.high: high**2}))
        return factored.xreplace({low: sp.sqrt(self.low), high: sp.sqrt(self.high)})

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
    balance = tree.equal(gentle, tree.neg(steep))
    (best,) = sp.solve(meaning(gentle) + meaning(steep), step.alpha)
    shown = step.write.factored(best)
    rate = sp.cancel(meaning(gentle).xreplace({step.alpha: best}))
    lines = [
        ("definition", gentle),
        ("substitute", tree.add(tree.ONE, tree.neg(step.write.factored(1 - rate)))),
        ("common denominator", ends.written(rate)),
        ("substitute", ends.written(sp.cancel(rate.xreplace({ends.high: ends.kappa * ends.low})))),
    ]
    return Balanced(
        equation=balance,
        alpha=ends.checker({}, balance).chain(alpha, alpha, [("solve", shown)]),
        rate=ends.checker({step.alpha: best}).chain(step.letters.rate, gentle, lines),
    )


def _damped(step: StepMatrix) -> Damped | None:
    _, middle, beta = step.polynomial.all_coeffs()
    gain = _gain(step, middle + 1 + beta)
    if gain is None or not beta.is_Symbol or beta in (step.alpha, step.eigenvalue):
        return None
    ends, write, letters = _Ends(step), step.write, step.letters
    r, momentum, product = sp.Dummy(positive=True), write.plain(beta), gain * step.alpha * step.eigenvalue
    modulus = tree.call("sqrt", momentum)

    def in_beta(expr: sp.Expr) -> Node:
        return write.factored(expr.xreplace({r: ends.rate})).substitute({letters.rate: modulus})

    # With r = √β, the values of cαλ at which the roots are double. The smaller is 0 where r is 1.
    u = sp.Dummy()
    edges = sp.solve((1 + r**2 - u) ** 2 - 4 * r**2, u)
    near, far = sorted(map(sp.factor, edges), key=lambda edge: edge.subs(r, 1))
    a0, a1 = step.coefficient_names(2)
    left = tree.add(tree.power(a1, tree.TWO), tree.neg(tree.mul(tree.number(4), a0)))
    start = left.substitute({a1: write.short(-middle), a0: momentum})
    brackets = (tree.add(write.factored(product), tree.neg(in_beta(edge))) for edge in (near, far))
    discriminant = Identities({beta: r**2}).chain(
        left, start, [("substitute", start), ("factor", tree.mul(*brackets))]
    )

    # The solution below 1, with √κ for u.
    rate = min(sp.solve(far / near - u**2, r, check=False), key=lambda rate: abs(rate.subs(u, 2)))
    rate = rate.xreplace({u: sp.sqrt(ends.kappa)})
    shown_rate, best = ends.written(rate), {beta: rate**2}
    ratio = tree.equal(letters.condition, in_beta(far / near))
    at_ends = [write.factored(product.xreplace({step.eigenvalue: end})) for end in (ends.low, ends.high)]
    gentle, steep = tree.equal(at_ends[0], in_beta(near)), tree.equal(at_ends[1], in_beta(far))

    top = sp.factor(far.xreplace({r: rate}))
    numerators = in_beta(far), in_beta(far).replace({modulus: shown_rate})
    last_top, last_bottom = map(ends.written, sp.fraction(ends.without_ratio(top / ends.high)))
    quotients = [
        ("solve", numerators[0], ends.names[1]),
        ("substitute", numerators[1], ends.names[1]),
        (
            "common denominator",
            ends.written(sp.numer(top)),
            times(ends.written(sp.denom(top)), ends.names[1]),
        ),
        ("substitute", last_top, last_bottom),
    ]
    alpha_lines = [(rule, tree.div(a, times(write.factored(gain), b))) for rule, a, b in quotients]
    return Damped(
        momentum=momentum,
        discriminant=discriminant,
        ends=(gentle, steep),
        ratio=ratio,
        beta=ends.checker({}, ratio).chain(momentum, momentum, [("solve", tree.power(shown_rate, tree.TWO))]),
        alpha=ends.checker(best, steep).chain(letters.alpha, letters.alpha, alpha_lines),
        rate=ends.checker(best).chain(
            letters.rate, modulus, [("definition", modulus), ("substitute", shown_rate)]
        ),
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
