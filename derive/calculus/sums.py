"""The cost and its derivatives as ordinary SymPy, with `Sum` over a symbolic m."""

from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.derivation import derivation, loss_hessian, penalty_hessian, penalty_slopes
from derive.calculus.hessian import features, in_parameters
from derive.formula.names import fresh
from derive.formula.spec import Spec
from derive.formula.special import Select
from derive.formula.symbolic import Datum, to_sympy


def _is_step(part: sp.Expr) -> bool:
    """A number, or a multiple of a unit step."""
    return part.is_number or isinstance(part.as_coeff_Mul()[1], sp.Heaviside)


def _standard(select: Select) -> sp.Expr:
    """`Sum` multiplies out every `Piecewise` in it, so steps and ramps are written without one."""
    test, above, below = select.args
    if sp.expand_mul(above - below - test) == 0:
        return sp.Max(above, below, evaluate=False)
    if sp.expand_mul(below - above - test) == 0:
        return sp.Min(above, below, evaluate=False)
    if above == test and below == sp.Max(-test, 0, evaluate=False):
        return sp.Abs(test)
    if _is_step(above) and _is_step(below):
        return below + (above - below) * sp.Heaviside(test, 0)
    return sp.Piecewise((above, test > 0), (below, True))


def _ordinary(expr: sp.Expr, i: sp.Symbol) -> sp.Expr:
    """x becomes x[i]. Symbols lose their assumptions, so that `Symbol("w")` and `subs("w", 1)` match them."""
    names = {}
    for name in expr.free_symbols:
        names[name] = sp.IndexedBase(name.name)[i] if isinstance(name, Datum) else sp.Symbol(name.name)
    return expr.xreplace(names).replace(lambda part: isinstance(part, Select), _standard)


def _averaged(spec: Spec, term: sp.Expr, penalty: sp.Expr) -> sp.Expr:
    """(1/m) Σ term + penalty."""
    i, m = sp.Symbol(fresh("i k j", spec.order), integer=True), sp.Symbol(spec.count)
    if term == 0:
        return _ordinary(penalty, i)
    factor, term = term.as_coeff_Mul()
    total = sp.Sum(_ordinary(term, i), (i, spec.first_index, m - 1 + spec.first_index))
    return factor * total / m + _ordinary(penalty, i)


def cost(spec: Spec) -> sp.Expr:
    return _averaged(spec, spec.meaning(spec.loss), spec.meaning(spec.penalty))


def gradient(spec: Spec) -> dict[str, sp.Expr]:
    """
    >>> from derive.formula.spec import specify
    >>> gradient(specify("w*x"))
    {'w': Sum((w*x[i] - y[i])*x[i], (i, 1, m))/m}
    """
    steps, penalty = derivation(spec), penalty_slopes(spec)
    slopes = {}
    for name, penalty_slope in zip(spec.parameters, penalty.outputs, strict=True):
        term = to_sympy(steps.example_gradient(name))
        slopes[name] = _averaged(spec, term, spec.meaning(penalty_slope, penalty.derivative))
    return slopes


def hessian(spec: Spec) -> sp.ImmutableMatrix:
    """(1/m) Σ AᵀGA, plus the penalty's Hessian."""
    a = features(spec)
    terms = a.T * in_parameters(spec, loss_hessian(spec)) * a
    penalty = penalty_hessian(spec).xreplace(spec.values)
    matrix = sp.zeros(a.cols)
    for j, k in combinations_with_replacement(range(a.cols), 2):
        matrix[j, k] = matrix[k, j] = _averaged(spec, terms[j, k], penalty[j, k])
    return matrix.as_immutable()
