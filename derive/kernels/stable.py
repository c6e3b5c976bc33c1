"""Proposes forms of an expression in which floats neither overflow nor cancel. `routine` checks them.

Any product or sum of exponentials is carried as its logarithm, which is a sum of softplus terms. That
finds a sigmoid or a softplus however it is spelled, and cancels factors that would give 0/0.
"""

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from derive.calculus.algebra import Unknowns, in_case, is_zero, terms_when_expanded
from derive.formula.functions import FUNCTIONS, entry_for
from derive.formula.special import Select, Sigmoid, Softplus

_SMALL = 200
"""The most operations, or terms, in an expression that is searched for a better form."""
_MOST_UNKNOWNS = 6
"""Multiplying out gets slow with more functions than this."""
_UNDERFLOW = -40
"""Below this, softplus(u) equals exp(u) to the last bit."""


def _in_exponentials(expr: sp.Expr) -> sp.Expr:
    """With σ, and each function that the table writes in exp, written so. Arguments stay as they are."""
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return expr.func(*map(_in_exponentials, expr.args))
    if isinstance(expr, Sigmoid):
        return 1 / (1 + sp.exp(-expr.args[0]))
    function = entry_for(expr)
    return function.in_exp(*expr.args) if function and function.in_exp else expr


def _with_named_sigmoids(expr: sp.Expr) -> sp.Expr:
    """1/(1 + e⁻ᵘ) as σ(u). This spares the commonest case any search."""
    if not expr.args:
        return expr
    expr = expr.func(*map(_with_named_sigmoids, expr.args))
    if expr.is_Pow and expr.exp.is_negative:
        one, rest = expr.base.as_coeff_Add()
        if one == 1 and isinstance(rest, sp.exp):
            return Sigmoid(-rest.args[0]) ** -expr.exp
    return _absorbed(expr)


def has_tails(expr: sp.Expr) -> bool:
    """Whether it holds a function that overflows, or that flattens to its last digit."""
    return expr.has(sp.exp, Sigmoid, *(f.meaning for f in FUNCTIONS.values() if f.in_exp or f.logarithm))


def _log_of_sum(terms: tuple[sp.Expr, ...]) -> sp.Expr | None:
    """log(A + B) is log A + softplus(log B − log A)."""
    logs = [log for log in map(_log, terms) if log is not None]
    if len(logs) < len(terms):
        return None
    total, *others = sorted(logs, key=sp.count_ops)
    for log in others:
        total += Softplus(_absorbed(log - total))
    return total


def _log_over_one_denominator(expr: sp.Expr) -> sp.Expr | None:
    """1 − 1/(1 + eᵘ) is eᵘ/(1 + eᵘ), in which nothing is subtracted."""
    unknowns = Unknowns()
    top, bottom = unknowns.hide(_in_exponentials(expr)).as_numer_denom()
    if len(unknowns.symbols) > _MOST_UNKNOWNS or terms_when_expanded(top) > _SMALL:
        return None
    top = sp.expand(top)
    if any(term.could_extract_minus_sign() for term in sp.Add.make_args(top)):
        return None
    total = sp.S.Zero
    for factor in sp.Mul.make_args(sp.factor(top) / sp.factor_terms(bottom)):
        base, exponent = factor.as_base_exp()
        log = _log_of_sum(sp.Add.make_args(unknowns.reveal(base)))
        if log is None:
            return None
        total += exponent * log
    return total


def _log(expr: sp.Expr) -> sp.Expr | None:
    """The logarithm of an expression that is visibly positive, or else None."""
    if expr.is_number:
        return sp.expand_log(sp.log(expr)) if expr.is_positive else None
    if isinstance(expr, sp.exp):
        return _stable(expr.args[0])
    if isinstance(expr, Sigmoid):
        return -Softplus(-_stable(expr.args[0]))
    for function in FUNCTIONS.values():
        if function.logarithm and (found := function.logarithm(expr)) is not None:
            return found.func(*map(_stable, found.args))
    if isinstance(expr, sp.log) and isinstance(softplus := _stable(expr), Softplus):
        return Select(softplus.args[0] - _UNDERFLOW, sp.log(softplus), softplus.args[0])
    if expr.is_Pow:
        inner = _log(expr.base)
        return None if inner is None else _stable(expr.exp) * inner
    if expr.is_Mul:
        logs = [_log(factor) for factor in expr.args]
        return None if any(log is None for log in logs) else sp.Add(*logs)
    if not expr.is_Add:
        return None
    found = _log_of_sum(expr.args)
    if found is None and has_tails(expr) and sp.count_ops(expr) <= _SMALL:
        return _log_over_one_denominator(expr)
    return found


def _share(plain: sp.Expr, u: sp.Expr) -> sp.Expr | None:
    """The s for which `plain` is s·u plus terms that hold nothing of u, if there is one."""
    for name in sorted(u.free_symbols, key=str):
        if u.diff(name) != 0:
            share = plain.diff(name) / u.diff(name)
            if not share.free_symbols & u.free_symbols and not sp.expand_mul(plain - share * u).has(name):
                return share
    return None


def _absorbed(expr: sp.Expr) -> sp.Expr:
    """Takes in what would cancel: 1 − σ(u) is σ(−u), and softplus(u) − u is softplus(−u)."""
    if not expr.is_Add or sp.count_ops(expr) > _SMALL:
        return expr
    for term in expr.args:
        c, function = term.as_coeff_Mul()
        if isinstance(function, Sigmoid) and expr.as_coeff_Add()[0] == -c:
            return expr - term + c - c * Sigmoid(-function.args[0])
        if not isinstance(function, Softplus):
            continue
        u = function.args[0]
        if u.has(Softplus) and set(sp.Add.make_args(-c * u)) <= set(expr.args):  # As in a softmax.
            return expr - term + c * u + c * Softplus(-u)
        plain = sp.Add(*(t for t in expr.args if not t.has(Softplus) and t.free_symbols & u.free_symbols))
        share = _share(-plain / c, u)
        if share is not None and (share == 1 or share.free_symbols):
            left = sp.expand_mul(plain + share * c * u)
            return expr - term - plain + left + c * (1 - share) * function + c * share * Softplus(-u)
    return expr


def _exp(log: sp.Expr) -> sp.Expr:
    """exp(log), as a product of sigmoids if it is one: e^(−softplus(u)) is σ(−u), and eᵘ·σ(−u) is σ(u)."""
    # softplus(−u) is softplus(u) − u. With one sign for each u, equal terms cancel.
    turned = {
        f: Softplus(-f.args[0]) + f.args[0]
        for f in log.atoms(Softplus)
        if f.args[0].could_extract_minus_sign()
    }
    terms = [
        term.as_coeff_Mul() for term in sp.Add.make_args(sp.expand_mul(log.xreplace(turned), deep=False))
    ]
    powers = {f.args[0]: -c for c, f in terms if isinstance(f, Softplus)}
    plain = sp.Add(*(c * f for c, f in terms if not isinstance(f, Softplus)))
    if not powers:
        return sp.exp(plain if turned else log)
    product = sp.S.One
    for u, power in powers.items():
        rising = _share(plain, u)
        if rising is None or not rising.is_number or not 0 <= rising <= power:
            return sp.exp(_absorbed(log))
        product *= Sigmoid(u) ** rising * Sigmoid(-u) ** (power - rising)
        plain = sp.expand_mul(plain - rising * u)
    return product * sp.exp(plain) if plain.is_number else sp.exp(_absorbed(log))


def _stable_log(argument: sp.Expr) -> sp.Expr:
    logs = {factor: _log(factor) for factor in sp.Mul.make_args(argument)}
    found = sp.Add(*(log for log in logs.values() if log is not None))
    rest = _stable(sp.Mul(*(factor for factor, log in logs.items() if log is None)))
    if rest.is_Pow and rest.exp == -1:
        return _absorbed(found) - sp.log(rest.base)
    if rest.is_Add and rest.as_coeff_Add()[0] == 1:
        return _absorbed(found) + log1p(rest - 1)
    return _absorbed(found) + sp.log(rest)


def _is_tail_below(factor: sp.Expr) -> bool:
    """A denominator that may overflow or fade to 0, so that another factor has to make up for it."""
    return bool(factor.is_Pow and factor.exp.is_negative and has_tails(factor.base))


def _grows_as_rest_fades(factor: sp.Expr, product: sp.Expr) -> bool:
    """Whether this factor holds e⁻ᵘ, and another is eᵘ or σ(u), or a power of those."""
    for other in sp.Mul.make_args(product):
        base = other.base if other.is_Pow else other
        if other != factor and isinstance(base, sp.exp | Sigmoid):
            ratios = (sp.cancel(e.args[0] / base.args[0]) for e in factor.atoms(sp.exp))
            if any(ratio.is_number and ratio.is_negative for ratio in ratios):
                return True
    return False


def _stable_product(expr: sp.Expr) -> sp.Expr:
    """For a product in which one factor may overflow and another make up for it."""
    factors = sp.Mul.make_args(expr)
    logs = {factor: _log(factor) for factor in factors if has_tails(factor)}
    sign = 1
    for factor in logs:
        base, exponent = factor.as_base_exp()
        if logs[factor] is None and base.is_Add and exponent.is_Integer:
            opposite = _log(-base)  # As for ŷ − 1.
            if opposite is not None:
                logs[factor] = exponent * opposite
                sign *= (-1) ** abs(int(exponent))
    for factor, log in logs.items():
        if log is None and factor.is_Add and terms_when_expanded(expr) <= _SMALL:
            overflows = _stable(factor).has(sp.exp, expm1) and any(map(_is_tail_below, factors))
            if (
                overflows
                or _grows_as_rest_fades(factor, expr)
                or any(map(_is_tail_below, factor.atoms(sp.Pow)))
            ):
                return _absorbed(sp.Add(*(_stable(term * (expr / factor)) for term in factor.args)))
    rest = (_with_stable_parts(factor) for factor in factors if logs.get(factor) is None)
    return sign * _exp(sp.Add(*(log for log in logs.values() if log is not None))) * sp.Mul(*rest)


def _with_stable_parts(factor: sp.Expr) -> sp.Expr:
    return factor.func(*map(_stable, factor.args)) if factor.is_Pow else _stable(factor)


def _with_sigmoids(expr: sp.Expr) -> sp.Expr:
    """In a sum, 1 + tanh(u) is 2σ(2u), which keeps its digits where tanh is nearly −1."""
    constant = expr.as_coeff_Add()[0]
    for term in sp.Add.make_args(expr):
        c, function = term.as_coeff_Mul()
        if abs(c) == abs(constant) and entry_for(function) and _in_exponentials(function) != function:
            log = _log((constant + term) / constant)
            if log is not None and not _exp(log).has(sp.exp):
                return expr - constant - term + constant * _exp(log)
    return expr


def _may_be_zero_times_infinity(product: sp.Expr) -> bool:
    if any(map(_is_tail_below, product.atoms(sp.Pow))):
        return True
    return any(_grows_as_rest_fades(factor, product) for factor in sp.Mul.make_args(product))


def _stable(expr: sp.Expr) -> sp.Expr:
    if not expr.args or expr.is_number:
        return expr
    if isinstance(expr, sp.log):
        return _stable_log(expr.args[0])
    if isinstance(expr, sp.exp):
        return _exp(_stable(expr.args[0]))
    if (expr.is_Mul or expr.is_Pow) and _may_be_zero_times_infinity(expr):
        return _stable_product(expr)
    expr = _absorbed(_with_sigmoids(expr.func(*map(_stable, expr.args))))
    constant, rest = expr.as_coeff_Add()
    if constant and isinstance(-rest / constant, sp.exp):
        return -constant * expm1((-rest / constant).args[0])
    return expr


def stable(expr: sp.Expr) -> sp.Expr:
    """The same function, safe to evaluate in floats.

    >>> z = sp.Symbol("z", real=True)
    >>> stable(-sp.log(1 - 1/(1 + sp.exp(-z)))), stable(sp.exp(z)/(1 + sp.exp(z))**2)
    (Softplus(z), Sigmoid(-z)*Sigmoid(z))
    """
    return _stable(_with_named_sigmoids(expr) if expr.has(sp.exp) else expr)


def without_cancelling(slope: sp.Expr, y: sp.Symbol) -> sp.Expr:
    """σ(z) − y keeps no digits when y is 1 and z is large. (1 − y)·σ(z) − y·σ(−z) keeps them all."""
    data, rest = slope.as_independent(*(slope.free_symbols - {y}), as_Add=True)
    c, function = rest.as_coeff_Mul()
    if not (data.has(y) and isinstance(function, Sigmoid)):
        return slope
    return (c + data) * function + data * Sigmoid(-function.args[0])


def without_idle_kink(expr: sp.Expr) -> sp.Expr:
    """max(z, 0) + log(1 + exp(−|z|)) has no kink, and its slope at 0 is not a subgradient's."""
    tests = {select.args[0] for select in expr.atoms(Select)}
    test = min(tests, key=str, default=None)
    if test is not None and expr.has(sp.exp) and tests <= {test, -test}:
        above, below = (in_case(expr, {test: positive, -test: not positive}) for positive in (True, False))
        if is_zero(above - below) or sp.expand_mul(stable(above) - stable(below)) == 0:
            return above
    return expr


def is_positive(expr: sp.Expr) -> bool:
    """Visibly, as 1 − σ(z) is."""
    return _log(expr) is not None


def is_delicate(expr: sp.Expr) -> bool:
    """Whether it takes a logarithm or divides, and so may fail where a factor has rounded to 0."""
    return expr.has(sp.log, log1p) or any(
        power.exp.is_negative and power.free_symbols for power in expr.atoms(sp.Pow)
    )
