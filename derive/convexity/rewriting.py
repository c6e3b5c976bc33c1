"""The laws of logs and exponentials, which often bring a sum of convex terms to light."""

import sympy as sp

from derive.convexity.polynomials import factors
from derive.convexity.ranges import Box
from derive.convexity.signs import Signs


def rewritten(expr: sp.Expr, box: Box, signs: Signs) -> sp.Expr:
    """The log of a product as a sum, and a product of exponentials as one."""

    def logs(argument: sp.Expr) -> sp.Expr:
        terms = []
        for factor, power in factors(argument, signs.budget):
            sign = signs.of(factor, box, strict=True)
            if not sign.nonzero:
                return sp.log(argument)
            base, exponent = (factor if sign.positive else -factor).as_base_exp()
            if exponent != 1 and not signs.of(base, box, strict=True).positive:
                return sp.log(argument)
            terms.append(power * exponent * sp.log(base))
        return sp.Add(*terms)

    def product(*args: sp.Expr) -> sp.Expr:
        exponent = sp.Add(*(arg.args[0] for arg in args if isinstance(arg, sp.exp)))
        return sp.Mul(sp.exp(exponent), *(arg for arg in args if not isinstance(arg, sp.exp)))

    return expr.replace(sp.log, logs).replace(sp.Mul, product)
