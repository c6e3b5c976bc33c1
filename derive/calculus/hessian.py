"""The Hessian of J, for symbolic m.

With the loss φ(z) and z = Aθ, one example contributes AᵀGA, where G holds φ's second derivatives.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.algebra import Unknowns, is_zero
from derive.calculus.derivation import loss_hessian, loss_slopes, penalty_hessian
from derive.calculus.means import Mean, varies, without_means
from derive.calculus.naming import is_quadratic, structure
from derive.calculus.sampling import Sampler
from derive.calculus.verify import Verifier
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.spec import Spec, per_problem
from derive.formula.special import Select
from derive.formula.symbolic import Datum, to_sympy
from numeric.errors import CheckError, InputError

_MOST_OPERATIONS, _LARGEST_NUMBER = 150, 4
"""Past these, factoring can take minutes: to SymPy, exp(100z) is a polynomial of degree 100."""


def check(left: sp.Expr, right: sp.Expr) -> None:
    """Raises unless algebra proves the two equal, for every data set."""
    gap = without_means(left - right)
    if not (is_zero(gap) or is_zero(sp.expand(gap))):  # Multiplying out clears square roots.
        raise CheckError(f"{left} is not {right}")


class Columns(Unknowns):
    """Treats a formula such as x + 1 as one more column of the data, so that a `Mean` keeps it whole."""

    def column(self, expr: sp.Expr) -> sp.Expr:
        """One symbol, times what is the same for every example."""
        scale, rest = expr.as_independent(*expr.atoms(Datum), as_Add=False)
        if rest.is_Symbol or not varies(expr):
            return expr
        if rest not in self.symbols:
            self.symbols[rest] = Datum(f"_{len(self.symbols)}", real=True)
        return scale * self.symbols[rest]


@dataclass(frozen=True)
class Hessian:
    """H = mean(AᵀGA) + P. `columns.reveal` gives the formulas that the symbols in A and G stand for."""

    indices: tuple[sp.Symbol, ...]
    """z. Each stands for its linear part, so that z = Aθ."""
    features: sp.ImmutableMatrix
    """A, with a row for each index and a column for each parameter."""
    second_derivatives: sp.ImmutableMatrix
    """G."""
    penalty_hessian: sp.ImmutableMatrix
    """P."""
    has_kinks: bool
    """Whether there are parameters at which H does not hold."""
    columns: Columns

    def entry(self, j: int, k: int) -> sp.Expr:
        """One example's share of an entry of H."""
        if not self.indices:
            return sp.S.Zero
        return (self.features[:, j].T * self.second_derivatives * self.features[:, k])[0]

    @cached_property
    def matrix(self) -> sp.ImmutableMatrix:
        """H, entry by entry. A step d moves z by Ad, so the loss must curve by (Ad)ᵀG(Ad)."""
        n = self.features.cols
        one_example = sp.ImmutableMatrix(n, n, self.entry)
        step = sp.Matrix(sp.symbols(f"_d:{n}", real=True))
        moved = self.features * step
        check((step.T * one_example * step)[0], (moved.T * self.second_derivatives * moved)[0])
        return one_example.applyfunc(Mean) + self.penalty_hessian


@per_problem
def symbolic(spec: Spec) -> Spec:
    """The same problem without its constants' values, so that results keep their names.

    An exponent keeps its value if that is what makes the cost quadratic. So does a factor of 0 in the model
    or the loss, which a formula might otherwise divide by.
    """
    if not spec.constants:
        return spec
    parts = [part for formula in (*spec.model.definitions.values(), spec.loss) for part in formula.walk()]
    factors = {factor for part in parts if part.op == "mul" for factor in part.args}
    exponents = {part.args[1] for part in (*parts, *(spec.penalty or tree.ZERO).walk()) if part.op == "pow"}
    values = {tree.name(name): value for name, value in spec.constants}
    kept = {name: value for name, value in values.items() if name in exponents and is_quadratic(spec)}
    kept |= {name: value for name, value in values.items() if name in factors and to_sympy(value) == 0}
    return replace(
        spec,
        model=spec.model.map(lambda formula: formula.substitute(kept)),
        loss=spec.loss.substitute(kept),
        penalty=spec.penalty and spec.penalty.substitute(kept),
        constants=(),
        unvalued=(*(name.text for name in values), *spec.unvalued),
    )


def loss_in_indices(spec: Spec) -> sp.Expr:
    """φ(z)."""
    found = structure(spec)
    return found.meaning(found.body, found.body.output)


def in_parameters(spec: Spec, expr: sp.Expr) -> sp.Expr:
    """With Aθ in place of z."""
    return expr.xreplace({index.symbol: index.linear for index in structure(spec).indices})


def features(spec: Spec) -> sp.ImmutableMatrix:
    """A."""
    indices = structure(spec).indices
    entries = [index.features.get(p, sp.S.Zero) for index in indices for p in spec.symbols]
    return sp.ImmutableMatrix(len(indices), len(spec.symbols), entries)


def in_penalty(spec: Spec, expr: sp.Expr) -> sp.Expr:
    """The constants keep their names, unless their values shape the penalty, as p does in wᵖ."""
    if spec.penalty and not to_sympy(spec.penalty).is_polynomial(*spec.symbols):
        return expr.xreplace(spec.values)
    return expr


def written_size(spec: Spec) -> int:
    """About how many symbols G has, without writing it out. Each column is Hd again, for another d."""
    second = loss_slopes(spec).second
    return len(second.outputs) * sum(second.derivative.size(name) for name in second.outputs)


def _shortest(derivative: sp.Expr, indices: tuple[sp.Symbol, ...]) -> sp.Expr:
    """A smooth function of the only index is factored, if that is shorter."""
    if len(indices) > 1 or derivative.has(Select) or not derivative.has(*indices):
        return derivative
    largest = max((max(abs(n.p), n.q) for n in derivative.atoms(sp.Rational)), default=1)
    if sp.count_ops(derivative) >= _MOST_OPERATIONS or largest > _LARGEST_NUMBER:
        return derivative
    return min(derivative, sp.factor(derivative), key=sp.count_ops)


def _second_derivatives(spec: Spec, indices: tuple[sp.Symbol, ...], columns: Columns) -> sp.ImmutableMatrix:
    """G in the form to show, checked against the derived one."""
    derived, verifier = loss_hessian(spec), Verifier(Program({}))
    shown = sp.zeros(len(indices))
    for j, k in combinations_with_replacement(range(len(indices)), 2):
        entry = _shortest(derived[j, k], indices)
        if not verifier.equal(derived[j, k], entry):
            raise CheckError(f"the Hessian is wrong: {derived[j, k]} is not {entry}")
        shown[j, k] = shown[k, j] = columns.column(entry)
    return shown.as_immutable()


@per_problem
def hessian(spec: Spec) -> Hessian:
    """
    >>> from derive.formula.spec import specify
    >>> hessian(specify("w*x + b", penalty="w^2")).matrix.tolist()
    [[Mean(x**2) + 2, Mean(x)], [Mean(x), 1]]
    """
    loss = loss_in_indices(spec)
    whole = in_parameters(spec, loss)
    if Sampler({}).agree(whole, whole) is None:
        raise InputError("the cost is undefined at every point tried, so it has no Hessian to show.")
    indices = tuple(index.symbol for index in structure(spec).indices)
    kinks = (loss + spec.meaning(spec.penalty)).atoms(Select)
    columns = Columns()
    return Hessian(
        indices=indices,
        features=features(spec).applyfunc(columns.column),
        second_derivatives=_second_derivatives(spec, indices, columns),
        penalty_hessian=in_penalty(spec, penalty_hessian(spec).as_immutable()),
        has_kinks=any(kink.args[0].has(*indices, *spec.symbols) for kink in kinks),
        columns=columns,
    )
