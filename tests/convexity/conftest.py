"""An evaluator that shares no code with the product, and random costs to try it on."""

import ast
import operator
import random
from fractions import Fraction

import mpmath
import pytest

from derive.formula.losses import LOSSES

mp = mpmath.MPContext()
mp.dps = 120


class Undefined(Exception):
    pass


def _through(function):
    def value(*args):
        result = function(*(mp.mpf(a.numerator) / a.denominator for a in args))
        if not isinstance(result, mp.mpf) or not mp.isfinite(result):
            raise Undefined
        if result and abs(mp.mag(result)) > 20_000:
            if abs(result) > 1:
                raise OverflowError
            result = mp.sign(result) * mp.ldexp(1, -20_000)
        return Fraction(*map(int, mpmath.libmp.to_rational(result._mpf_)))

    return value


def _power(base, exponent):
    if base == 0 and exponent < 0:
        raise Undefined
    return (
        base**exponent
        if exponent.denominator == 1 and abs(exponent) < 20
        else _through(mp.power)(base, exponent)
    )


def _divide(top, bottom):
    if bottom == 0:
        raise Undefined
    return top / bottom


CALLS = {name: _through(getattr(mp, name)) for name in ("exp", "log", "sqrt", "sin", "cos", "cosh", "atan")}
CALLS |= {
    "asinh": _through(mp.asinh),
    "abs": abs,
    "max": max,
    "min": min,
    "relu": lambda u: max(u, Fraction(0)),
    "sigmoid": lambda u: 1 / (1 + CALLS["exp"](-u)),
    "softplus": _through(lambda u: mp.log1p(mp.exp(u))),
    "tanh": lambda u: 2 * CALLS["sigmoid"](2 * u) - 1,
    "erf": lambda u: (1 - _through(mp.erfc)(abs(u))) * (1 if u > 0 else -1),
}
SIGNS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: _divide, ast.Pow: _power,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip


def evaluate(text, values):
    def walk(node):
        match node:
            case ast.Constant():
                return Fraction(str(node.value))
            case ast.Name():
                return _through(lambda: +mp.pi)() if node.id == "pi" else values[node.id]
            case ast.UnaryOp():
                return -walk(node.operand)
            case ast.BinOp():
                return SIGNS[type(node.op)](walk(node.left), walk(node.right))
            case ast.Compare():
                return SIGNS[type(node.ops[0])](walk(node.left), walk(node.comparators[0]))
        if node.func.id == "where":
            return walk(node.args[1 if walk(node.args[0]) else 2])
        return CALLS[node.func.id](*map(walk, node.args))

    return walk(ast.parse(text.replace("^", "**"), mode="eval").body)


def height_above_chord(problem, example, a, b, m=1):
    """J at the midpoint less the mean of J(a) and J(b), and the size of J."""
    model, loss, penalty, _, constants = problem
    named = LOSSES.get(loss)
    fixed = {
        k: Fraction(str(v)) for k, v in {**(named.constants if named else {}), **(constants or {})}.items()
    }

    def cost(parameters):
        values = {"m": Fraction(m), **fixed, **example, **parameters}
        values["yhat"] = evaluate(model, values)
        return evaluate(named.formula if named else loss, values) + evaluate(penalty or "0", values)

    ends, middle = (cost(a), cost(b)), cost({name: (a[name] + b[name]) / 2 for name in a})
    return middle - sum(ends) / 2, max(map(abs, (middle, *ends)))


def is_a_witness(problem, found):
    """From its JSON form, which is the contract."""
    example, a, b = ({k: Fraction(v) for k, v in found[key].items()} for key in ("example", "a", "b"))
    y = example["y"]
    allowed = {"binary": y in (0, 1), "sign": y in (-1, 1), "nonnegative": y >= 0, "positive": y > 0}
    target = problem[3] or (LOSSES[problem[1]].target if problem[1] in LOSSES else "real")
    height, size = height_above_chord(problem, example, a, b, found.get("m", 1))
    return allowed.get(target, True) and height > size / 10**80


def random_problem(seed):
    """Mostly from convex parts, so that many are convex and the rest are near misses."""
    rng = random.Random(seed)

    def number():
        return rng.choice(["1", "2", "3", "0.5", "0.1", "1.5"])

    def formula(leaves, depth):
        if depth == 0:
            return rng.choice(leaves)
        u, v, c = formula(leaves, depth - 1), formula(leaves, rng.randrange(depth)), number()
        sign = rng.choice(["<", "<=", ">", ">=", "==", "!="])
        test = f"{rng.choice([*leaves, u])} {sign} {rng.choice(['0', c])}"
        convex = [f"abs({u})", f"({u})^2", f"exp({u})", f"relu({u})", f"softplus({u})", f"cosh({u})"]
        convex += [f"max({u}, {v})", f"({u} + {v})", f"{c}*{u}", f"({u} - {c})", f"abs({u})^{c}"]
        convex += [f"sqrt({c} + ({u})^2)", f"log(exp({u}) + exp({v}))", f"sqrt(({u})^2 + ({v})^2)"]
        other = [f"{name}({u})" for name in ("log", "sqrt", "sin", "cos", "tanh", "atan", "erf", "sigmoid")]
        other += [f"(-{u})", f"({u} - {c}*{v})", f"min({u}, {v})", f"{u}*{v}", f"({u})/({v})", f"({u})^{c}"]
        other += [f"where({test}, {u}, {v})"] * 3 + [f"log({c} + {u})", f"y*{u}" if "yhat" in u else u]
        return rng.choice(convex if rng.random() < 0.6 else other)

    model = rng.choice(["w*x + b"] * 6 + ["b", "b", "sigmoid(w*x + b)", "exp(w*x + b)", "max(w*x, b)"])
    leaves = rng.choice([["(yhat - y)"], ["(yhat - y)", "(y - yhat)"], ["(y*yhat)"], ["yhat", "(yhat - y)"]])
    weights = ["b"] if model == "b" else ["w", "b", "(w - b)"]
    penalty = formula(weights, rng.choice([1, 2])) + rng.choice(["", "/m"]) if rng.random() < 0.3 else None
    target = rng.choice(["real", "real", "binary", "sign", "nonnegative", "positive"])
    return model, formula(leaves, rng.choice([1, 2, 2, 3])), penalty, target, {}


@pytest.fixture
def oracle():
    """Test modules are not importable from each other, so these are handed over as a fixture."""

    class Oracle:
        witnessed = staticmethod(is_a_witness)
        height = staticmethod(height_above_chord)
        problem = staticmethod(random_problem)
        value = staticmethod(evaluate)

    return Oracle
