"""Rewrites expressions so that floats neither overflow nor cancel in them.

Any product or sum of exponentials is carried as its logarithm, which is a sum of softplus
terms. That finds sigmoids and softpluses however they are spelled.
"""

from functools import reduce

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from derive.formula.functions import Select
from derive.formula.spec import Spec
from derive.kernels.zero_powers import with_zero_powers

_SMALL = 200
_UNDERFLOW = -40  # Below this, softplus(u) equals exp(u) to the last bit.


class Softplus(sp.Function):
    """log(1 + eᵘ)"""

    is_positive = is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Sigmoid(self.args[0])


class Sigmoid(sp.Function):
    """1/(1 + e⁻ᵘ)"""

    is_positive = is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * Sigmoid(-self.args[0])


class LogPhi(sp.Function):
    """The logarithm of the normal distribution function Φ."""

    is_negative = is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Mills(self.args[0])


class Mills(sp.Function):
    """Φ′/Φ"""

    is_positive = is_real = True

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -self * (self.args[0] + self)


def _log_sum(terms: tuple[sp.Expr, ...]) -> sp.Expr | None:
    logs = [log for term in terms if (log := _log(term)) is not None]
    if len(logs) < len(terms):
        return None
    return reduce(lambda a, b: a + Softplus(_gather(b - a)), sorted(logs, key=sp.count_ops))


def _log(e: sp.Expr) -> sp.Expr | None:
    """The logarithm of an expression that is visibly positive."""
    if e.is_number:
        return sp.expand_log(sp.log(e)) if e.is_positive else None
    u = e.args[0] if e.args else e
    if isinstance(e, sp.exp):
        return stable(u)
    if isinstance(e, sp.cosh):
        u = stable(u)
        return Select(1 - u**2, log1p(2 * sp.sinh(u / 2) ** 2), Softplus(2 * u) - u - sp.log(2))
    if e.is_Pow:
        return None if (inner := _log(u)) is None else stable(e.exp) * inner
    if e.is_Mul:
        logs = [_log(factor) for factor in e.args]
        return None if any(log is None for log in logs) else sp.Add(*logs)
    if not e.is_Add:
        return None
    constant, rest = e.as_coeff_Add()
    scale, function = rest.as_coeff_Mul()
    if isinstance(function, sp.erf) and constant == abs(scale):
        return sp.log(2 * constant) + LogPhi(sp.sign(scale) * sp.sqrt(2) * stable(function.args[0]))
    if (found := _log_sum(e.args)) is not None or not e.has(sp.exp, sp.tanh) or sp.count_ops(e) > _SMALL:
        return found
    return _log_over_one_denominator(e)


def _log_over_one_denominator(e: sp.Expr) -> sp.Expr | None:
    """1 − 1/(1 + eᵘ) is eᵘ/(1 + eᵘ), in which nothing is subtracted."""
    hidden: dict[sp.Expr, sp.Expr] = {}

    def hide(part: sp.Expr) -> sp.Expr:
        if isinstance(part, sp.tanh):
            return 2 / (1 + hide(sp.exp(-2 * part.args[0]))) - 1
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer and abs(part.exp) < 3):
            return part.func(*map(hide, part.args))
        return part if part.is_number else hidden.setdefault(part, sp.Dummy())

    top, bottom = hide(e).as_numer_denom()
    if len(hidden) > 6:
        return None
    back = {dummy: part for part, dummy in hidden.items()}
    above, below = (_log_sum(sp.Add.make_args(sp.expand(side).xreplace(back))) for side in (top, bottom))
    return None if above is None or below is None else above - below


def _gather(e: sp.Expr) -> sp.Expr:
    """Absorbs what would cancel: 1 − σ(u) is σ(−u), and softplus(u) − u is softplus(−u)."""
    for term in sp.Add.make_args(e) if e.is_Add else ():
        c, function = term.as_coeff_Mul()
        if isinstance(function, Sigmoid) and e.as_coeff_Add()[0] == -c:
            return e - term + c - c * Sigmoid(-function.args[0])
        if not isinstance(function, Softplus) or sp.count_ops(e) > _SMALL:
            continue
        u = function.args[0]
        for s in sorted(u.free_symbols, key=str):
            plain = sp.Add(*(t for t in e.args if not t.has(Softplus) and t.free_symbols & u.free_symbols))
            share = -plain.diff(s) / (c * u.diff(s)) if u.diff(s) != 0 else sp.S.Zero
            if share == 1 or (share.free_symbols and not share.free_symbols & u.free_symbols):
                left = sp.expand_mul(plain + share * c * u)
                if not left.has(s):
                    return e - term - plain + left + c * (1 - share) * function + c * share * Softplus(-u)
    return e


def _exp(log: sp.Expr) -> sp.Expr:
    terms = sp.Add.make_args(_gather(log))
    squashed = [t for t in terms if isinstance(t.as_coeff_Mul()[1], Softplus) and t.as_coeff_Mul()[0] < 0]
    sigmoids = (Sigmoid(-f.args[0]) ** -c for c, f in (t.as_coeff_Mul() for t in squashed))
    rest = sp.Add(*terms) - sp.Add(*squashed)
    return sp.Mul(*sigmoids) * sp.exp(rest) if rest.is_number else sp.exp(sp.Add(*terms))


def _stable_log(u: sp.Expr) -> sp.Expr:
    logs = {factor: _log(factor) for factor in sp.Mul.make_args(u)}
    found = sp.Add(*(log for log in logs.values() if log is not None))
    rest = stable(sp.Mul(*(factor for factor, log in logs.items() if log is None)))
    if isinstance(rest, Softplus):
        return found + Select(rest.args[0] - _UNDERFLOW, sp.log(rest), rest.args[0])
    return _gather(found) + (log1p(rest - 1) if rest.as_coeff_Add()[0] == 1 != rest else sp.log(rest))


def stable(e: sp.Expr) -> sp.Expr:
    """The same function, safe to evaluate and to differentiate in floats."""
    if not e.args or e.is_number:
        return e
    if isinstance(e, sp.log):
        return _stable_log(e.args[0])
    if isinstance(e, sp.exp):
        return _exp(stable(e.args[0]))
    if e.is_Mul or e.is_Pow:
        factors = sp.Mul.make_args(e)
        if any(f.is_Pow and f.base.is_Add and f.exp.is_negative and f.has(sp.exp) for f in factors):
            logs = {f: log for f in factors if f.has(sp.exp) and (log := _log(f)) is not None}
            if logs:
                return _exp(sp.Add(*logs.values())) * sp.Mul(*(stable(f) for f in factors if f not in logs))
    e = _gather(e.func(*map(stable, e.args)))
    if e.is_Pow and e.exp.is_Rational and 0 < e.exp < 1 and e.base.is_nonnegative and not e.base.is_positive:
        return Select(e.base, e, 0)  # A norm has the subgradient 0 at the origin, not 0/0.
    if e.is_Add and len(e.args) == 2:
        c, rest = e.as_coeff_Add()
        if c and isinstance(-rest / c, sp.exp):
            return -c * expm1((-rest / c).args[0])
    return e


def _without_idle_kink(e: sp.Expr) -> sp.Expr:
    """max(z, 0) + log(1 + exp(−|z|)) has no kink, and its slope at 0 is not a subgradient's."""
    gaps = {select.args[0] for select in e.atoms(Select)}
    if gaps and e.has(sp.exp) and gaps <= {t := min(gaps, key=str), -t}:
        above, below = (
            stable(e.replace(Select, lambda g, a, b, s=side: a if g == s else b)) for side in (t, -t)
        )
        if sp.expand_mul(above - below) == 0:
            return above
    return stable(e)


def by_class(spec: Spec, loss: sp.Expr) -> list[sp.Expr]:
    """The stable loss for each of the target's values, or the one loss if it has too many.

    A term such as (1 − y)·log(1 − ŷ) drops out where y = 1, but the loss is still undefined for ŷ > 1.
    """
    y, losses = spec.columns[-1], []
    for value in map(sp.S, spec.domain.values or [y]):
        kept = loss.xreplace({y: value})
        logs = (log.xreplace({y: value}) for log in sorted(loss.atoms(sp.log), key=str))
        dropped = (
            log.args[0] for log in logs if log.free_symbols and not kept.has(log) and log.func is sp.log
        )
        limits = (stable(u) for u in dropped if _log(u) is None)
        losses.append(_without_idle_kink(kept) + sp.Add(*(Select(-u, sp.log(u), 0) for u in limits)))
    return losses


def joined(spec: Spec, losses: list[sp.Expr]) -> sp.Expr:
    """Undoes `by_class`. Of two classes, the second is the one with y > 0."""
    return Select(spec.columns[-1], losses[1], losses[0]) if len(losses) == 2 else losses[0]


def stable_loss(spec: Spec) -> sp.Expr:
    """The loss on one example, in the parameters, inputs and y."""
    return joined(spec, by_class(spec, with_zero_powers(spec.meaning(spec.loss), {})))
