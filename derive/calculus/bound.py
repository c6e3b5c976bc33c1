"""The whole argument for the bound on α, for one rule on one quadratic cost."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from math import inf, isclose

import sympy as sp

from derive.calculus.differentiation import Chain
from derive.calculus.exact_run import confirm
from derive.calculus.identities import Identities, meaning
from derive.calculus.linear_rule import Lines, feeding_theta, in_fractions, linear_step
from derive.calculus.stability import Stability, hyper_values
from derive.calculus.step_matrix import Letters, StepMatrix, with_values
from derive.calculus.thresholds import Threshold, Thresholds, thresholds
from derive.calculus.update import eigenvalues, learning_rate
from derive.formula import tree
from derive.formula.printing import formula_text
from derive.formula.spec import Spec
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node
from derive.formula.updates import ALPHA, Rule
from numeric.errors import InputError
from numeric.wording import option

_MOST_SYMBOLIC = 3
"""For a polynomial of higher degree, the conditions are too long to read until the values are in."""
_SAMPLE = [sp.Rational(2, 3), sp.Rational(7, 2)]
"""Eigenvalues to confirm a formula at, where the data would decide the true ones."""


def _trial_values(names: list[Node]) -> Iterator[dict[Node, Node]]:
    """Values only choose which signs to assume, so any at which the rule converges will do."""
    for first in (2, 10, 100):
        yield {name: tree.div(tree.ONE, tree.number(first + k)) for k, name in enumerate(names)}


class Bound:
    """Raises `InputError` where there is none.

    >>> from derive.formula.spec import specify
    >>> from derive.formula.updates import update_rule
    >>> meaning(Bound(specify("w*x + b"), update_rule("momentum")).formula)
    (2*beta + 2)/lambda_max
    """

    def __init__(self, spec: Spec, rule: Rule) -> None:
        self.eigenvalues = eigenvalues(spec)
        lines = feeding_theta(rule.lines)
        used = {leaf for name, formula in lines for leaf in (name, *formula.leaves())}
        alpha = tree.name(learning_rate(spec).name)
        self.letters = Letters(
            ALPHA if alpha in used else alpha, frozenset([*spec.order, *(u.text for u in used)])
        )
        self.values = {name: value for name, value in hyper_values(rule).items() if name in used}
        self.unvalued = [name for name in rule.hyper if name in used - {ALPHA, *self.values}]
        linear_step(lines, self.values, self.letters.eigenvalue())  # This refuses a rule that is not linear.
        if ALPHA not in rule.hyper or ALPHA not in used:
            raise InputError("the rule has no learning rate alpha to bound.")
        for trial in _trial_values(self.unvalued):
            self.trial = self.values | trial
            self.stability = Stability(lines, self.trial)
            if self._can_converge():
                break
        self.numeric_lines = with_values(lines, self.trial)
        self.step = self._step(lines)

    def _can_converge(self) -> bool:
        if self.eigenvalues:
            return all(self.stability.limit(float(value)) > 0 for value in self.eigenvalues)
        return any(self.stability.limit(10.0**k) > 0 for k in range(-9, 10))  # The data decides which matter.

    def _step(self, lines: Lines) -> StepMatrix:
        """In the hyperparameters' names, unless only their values make the argument right or readable."""
        try:
            step = StepMatrix(lines, self.letters)
        except InputError:  # As gᵖ is linear only for p = 1.
            return StepMatrix(with_values(lines, self.values), self.letters)
        if step.polynomial.terms_gcd()[1].degree() > _MOST_SYMBOLIC or self._unseen(step).degree() > 0:
            self.require_values()
            return StepMatrix(self.numeric_lines, self.letters)
        return step

    def require_values(self) -> None:
        if self.unvalued:
            name = self.unvalued[0].text
            raise InputError(
                f"this rule's bound needs a value for {name}, as in {option('hyper', {name: 0.5})}."
            )

    @cached_property
    def _numbers(self) -> dict[sp.Symbol, sp.Expr]:
        return {symbol(name): to_sympy(value) for name, value in self.trial.items()}

    def _unseen(self, step: StepMatrix) -> sp.Poly:
        """The factor of p whose roots never show in θ. It is 1 if they are fixed and harmless anyway."""
        seen = self.stability.curved.poles_in(step.z, step.alpha, step.eigenvalue)
        if seen.degree() < step.polynomial.degree():
            whole = in_fractions(step.polynomial.as_expr().xreplace(self._numbers))
            unseen = sp.Poly(sp.div(whole, seen.as_expr(), step.z)[0], step.z)
            if unseen.free_symbols - {step.z} or any(abs(root) >= 1 for root in unseen.sqf_part().nroots()):
                return unseen
        return sp.Poly(1, step.z)

    @property
    def is_symbolic(self) -> bool:
        """Whether the matrix holds the name of a hyperparameter."""
        return bool(self.step.step.matrix.has(*self._numbers))

    @cached_property
    def factors(self) -> list[sp.Poly]:
        """p, or a factor whose roots do not matter, and then the rest."""
        whole = self.step.polynomial
        idle = self._unseen(self.step)
        idle *= sp.Poly(self.step.z ** whole.quo(idle).monoms()[-1][0], self.step.z)
        return [idle, whole.quo(idle)] if 0 < idle.degree() < whole.degree() else [whole]

    @property
    def polynomial_names(self) -> list[Node]:
        return [self.letters.free("p f"), self.letters.free("q h")][: len(self.factors)]

    @cached_property
    def conditions(self) -> list[Chain]:
        if len(self.step.names) == 1:
            return self.step.within_one()
        return self.step.jury(self.polynomial_names[-1], self.factors[-1])

    def require_convergence(self) -> None:
        if not self._can_converge():
            self.require_values()
            values = ", ".join(f"{name.text} = {formula_text(value)}" for name, value in self.values.items())
            opening = f"with {values}, " if values else ""
            raise InputError(
                f"{opening}the rule does not converge however small alpha is: "
                "the matrix of one step has a root on or outside the unit circle."
            )

    @cached_property
    def solved(self) -> Thresholds:
        return thresholds(self.step, self.conditions, self._numbers)

    @cached_property
    def binding(self) -> list[Threshold]:
        """Those whose least is the bound: for all values, or else for the given ones. There may be none."""
        if self.solved.is_complete:
            return self.solved.found
        self.require_values()
        limit = self.stability.product_limit
        at_one = self._numbers | {self.step.eigenvalue: sp.S.One}
        found = self.solved.found if limit is not None else []
        return [t for t in found if isclose(meaning(t.alpha.result).xreplace(at_one), limit or 0)][:1]

    @cached_property
    def formula(self) -> Node | None:
        """The bound, confirmed by exact runs. None if it has no formula, or is infinite."""
        if not self.binding:
            return None
        terms = [threshold.least for threshold in self.binding]
        node = tree.call("min", *terms) if terms[1:] else terms[0]
        sample = [value for value in self.eigenvalues or _SAMPLE if value > 0]
        confirm(
            self.numeric_lines, _ends(sample), meaning(node).xreplace(self._numbers | self.at_ends(sample))
        )
        return node

    @property
    def needs_largest(self) -> bool:
        """Whether λ_max appears in the bound."""
        if self.formula is None:
            return self.stability.product_limit not in (None, inf)
        return self.letters.eigenvalue("max") in self.formula.leaves()

    def at_ends(self, values: list[sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
        low, high = (symbol(self.letters.eigenvalue(end)) for end in ("min", "max"))
        return {low: values[0], high: values[-1]}

    def number(self, values: list[sp.Expr]) -> float:
        """The bound for these eigenvalues, confirmed by exact runs."""
        limits = {value: self.stability.limit(float(value)) for value in values}
        limit = min(limits.values())
        if limit < limits.get(sp.S.Zero, inf) or limit == inf:  # Exact runs cover only the curved directions.
            curved = [value for value in values if value > 0]
            worst = min(curved, key=limits.__getitem__)
            confirm(
                self.numeric_lines, _ends([worst, *curved]), sp.oo if limit == inf else sp.Rational(limit)
            )
        return limit

    def evaluated(self, formula: Node, values: Mapping[Node, Node]) -> Chain:
        """The bound with these values put in."""
        put_in = formula.substitute(values)
        value = meaning(put_in)
        shown = [
            self.step.write.factored(term) for term in (value.args if isinstance(value, sp.Min) else [value])
        ]
        last = min(tree.call("min", *shown) if shown[1:] else shown[0], put_in, key=Node.size)
        left = tree.name(f"{self.letters.alpha.text}_max")
        return Identities().chain(left, put_in, [("substitute", put_in), ("simplify", last)])


def _ends(values: list[sp.Expr]) -> list[sp.Expr]:
    return list(dict.fromkeys([values[0], values[-1]]))
