"""The cost and its derivatives as ordinary SymPy, with `Sum` over a symbolic m."""

import sympy as sp

from derive.calculus.derivation import derivation, loss_hessian, penalty_hessian, penalty_slopes
from derive.calculus.naming import structure
from derive.formula.names import fresh
from derive.formula.spec import Spec
from derive.formula.special import Select
from derive.formula.symbolic import Datum, to_sympy


def _standard(select: Select) -> sp.Expr:
    """`Sum` multiplies out every `Piecewise` in it, so steps and ramps are written without one."""
    t, a, b = select.args
    for function, gap in ((sp.Max, a - b), (sp.Min, b - a)):
        if sp.expand_mul(gap - t) == 0:
            return function(a, b, evaluate=False)
    if a == t and b == sp.Max(-t, 0, evaluate=False):
        return sp.Abs(t)
    if all(part.is_number or isinstance(part.as_coeff_Mul()[1], sp.Heaviside) for part in (a, b)):
        return b + (a - b) * sp.Heaviside(t, 0)
    return sp.Piecewise((a, t > 0), (b, True))


def _averaged(spec: Spec, term: sp.Expr, penalty: sp.Expr) -> sp.Expr:
    """Symbols lose their assumptions, so that `Symbol("w")` and `subs("w", 1)` match them."""
    i, m = sp.Symbol(fresh("i k j", spec.order), integer=True), sp.Symbol(spec.count)

    def plain(e: sp.Expr) -> sp.Expr:
        names = {
            s: sp.IndexedBase(s.name)[i] if isinstance(s, Datum) else sp.Symbol(s.name)
            for s in e.free_symbols
        }
        return e.xreplace(names).replace(lambda part: isinstance(part, Select), _standard)

    factor, term = term.as_coeff_Mul()
    total = sp.Sum(plain(term), (i, spec.first_index, m - 1 + spec.first_index)) if factor else 0
    return factor * total / m + plain(penalty)


def cost(spec: Spec) -> sp.Expr:
    return _averaged(spec, spec.meaning(spec.loss), spec.meaning(spec.penalty))


def _slopes(spec: Spec) -> list[tuple[sp.Expr, sp.Expr]]:
    steps, penalty = derivation(spec), penalty_slopes(spec)
    terms = (to_sympy(steps.example_gradient(name)) for name in spec.parameters)
    return list(zip(terms, (spec.meaning(name, penalty.derivative) for name in penalty.outputs), strict=True))


def gradient(spec: Spec) -> dict[str, sp.Expr]:
    return {name: _averaged(spec, *slope) for name, slope in zip(spec.parameters, _slopes(spec), strict=True)}


def hessian(spec: Spec) -> sp.ImmutableMatrix:
    indices, p = structure(spec).indices, len(spec.symbols)
    features = sp.Matrix(len(indices), p, lambda j, k: indices[j].features.get(spec.symbols[k], 0))
    terms = (
        features.T * loss_hessian(spec).xreplace({index.symbol: index.linear for index in indices}) * features
    )
    penalty = penalty_hessian(spec).xreplace(spec.values)
    return sp.ImmutableMatrix(p, p, lambda j, k: _averaged(spec, terms[min(j, k), max(j, k)], penalty[j, k]))
