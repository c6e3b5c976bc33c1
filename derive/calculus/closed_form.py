"""Costs that are quadratic in the parameters: ∇J = Hθ − c, with H and c means over the data."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus import naming
from derive.calculus.hessian import SecondOrder, check, second_order
from derive.calculus.means import Mean
from derive.formula import tree
from derive.formula.spec import Spec, per_problem
from derive.formula.symbolic import symbol, to_sympy
from derive.formula.tree import Node, Statement, say

_EXPLICIT = 2
"""The most parameters that get a formula each."""


@per_problem
def _quadratic(spec: Spec) -> tuple[SecondOrder, sp.Matrix] | None:
    """The parts of H, and g = −φ′(0), if the cost is quadratic."""
    if not naming.is_quadratic(spec):
        return None
    parts = second_order(spec)
    if not parts.z:
        return None
    loss, z, origin = parts.loss, sp.Matrix(parts.z), dict.fromkeys(parts.z, sp.S.Zero)
    pull = z.applyfunc(lambda u: parts.stand_in(-loss.diff(u).xreplace(origin)))
    check(
        loss.xreplace({index.symbol: index.linear for index in parts.indexed.indices}),
        spec.meaning(spec.loss),
    )
    return parts, pull


def is_quadratic(spec: Spec) -> bool:
    return _quadratic(spec) is not None


def _tilt(parts: SecondOrder) -> sp.Matrix:
    """The penalty's share of c."""
    origin = dict.fromkeys(parts.spec.symbols, sp.S.Zero)
    return sp.Matrix([-parts.penalty.diff(p).xreplace(origin) for p in origin])


def _target(parts: SecondOrder, pull: sp.Matrix) -> sp.Matrix:
    """c."""
    return (parts.features.T * pull).applyfunc(Mean) + _tilt(parts)


def _valued(spec: Spec, expr: sp.Expr) -> sp.Expr:
    return expr.xreplace({symbol(tree.name(name)): to_sympy(value) for name, value in spec.constants})


def _centred(expr: sp.Expr) -> sp.Expr:
    """With mean(uv) − ū v̄ as the mean of (u − ū)(v − v̄), wherever that takes out the lone means."""
    lone = sorted((mean for mean in expr.atoms(Mean) if mean.args[0].is_Symbol), key=str)
    moved = expr
    centred: dict[sp.Symbol, sp.Expr] = {}
    for a, b in combinations_with_replacement(lone, 2):
        spread = sp.Symbol(f"_s{len(centred)}")
        centred[spread] = Mean((a.args[0] - a) * (b.args[0] - b))
        moved = moved.xreplace({Mean(a.args[0] * b.args[0]): spread + a * b})
    moved = sp.Mul(*(sp.expand(side) ** n for side, n in zip(sp.fraction(moved), (1, -1), strict=True)))
    result = expr if moved.has(*lone) else moved.xreplace(centred)
    check(result, expr)
    return result


def _both_ways(parts: SecondOrder, expr: sp.Expr) -> list[Node]:
    """In plain means, and about the means if that says more."""
    plain, centred = parts.show(expr, bars=True), _centred(expr)
    sides = sp.fraction(centred)
    if all(isinstance(side, Mean) for side in sides) and centred != expr:
        return [plain, tree.div(*(tree.total(parts.show(side.args[0], bars=True)) for side in sides))]
    return [plain] if centred == expr else [plain, parts.show(centred)]


def squares(spec: Spec) -> tuple[Statement, ...]:
    """vᵀHv as a sum of squares, where H is plainly one."""
    if not (found := _quadratic(spec)) or len(found[0].z) != 1:
        return ()
    parts, letter = found[0], spec.fresh("v u d")
    count = {spec.m: sp.Symbol("m", positive=True)}
    weights = [parts.real(parts.bends[0]), *parts.stiffness.diagonal()]
    if not parts.stiffness.is_diagonal() or not all(
        _valued(spec, w).xreplace(count).is_nonnegative for w in weights
    ):
        return ()
    names = [f"{letter}{k + 1}" if spec.parameters[1:] else letter for k in range(len(spec.parameters))]
    v = [symbol(tree.name(name)) for name in names]
    terms = [(u, parts.real(a)) for u, a in zip(v, parts.features, strict=True) if a != 0]
    shown = tree.add(*(_times(parts, u, a) for u, a in terms))
    extra = [w * u**2 for w, u in zip(weights[1:], v, strict=True) if w != 0]

    t = sp.Symbol("_t", real=True)
    along = (spec.meaning(spec.loss) + parts.penalty).xreplace(
        {p: p + t * u for p, u in zip(spec.symbols, v, strict=True)}
    )
    check(along.diff(t).diff(t), weights[0] * to_sympy(shown) ** 2 + sp.Add(*extra))

    scale, rest = weights[0].as_coeff_Mul()
    square = tree.mul(*[parts.show(rest)] * (rest != 1), tree.power(shown, tree.number(2)))
    total = tree.add(parts.summed(square, scale), *map(parts.show, extra))
    direction = tree.name(letter)
    form = tree.mul(tree.transpose(direction), parts.name, direction)
    curvature = tree.equal(form, tree.compare(total, ">=", tree.ZERO))
    ending = ("the cost is convex for every ", tree.name(spec.count), " and every data set.")
    return (
        say("Along any direction ", direction, ", the cost's second derivative is", formula=curvature),
        say("A square is never negative, so no slice curves down, and ", *ending),
    )


def _times(parts: SecondOrder, u: sp.Symbol, feature: sp.Expr) -> Node:
    if feature.could_extract_minus_sign():
        return tree.neg(_times(parts, u, -feature))
    scale, rest = feature.as_coeff_Mul()
    return tree.mul(*(parts.show(factor) for factor in (scale, u, rest) if factor != 1))


@per_problem
def determinant(spec: Spec) -> tuple[Statement, ...]:
    """det H, for one or two parameters."""
    if len(spec.parameters) > _EXPLICIT or not (found := _quadratic(spec)):
        return ()
    parts = found[0]
    value = sp.expand(parts.matrix.det(method="berkowitz"))
    formula = tree.equal(tree.call("det", parts.name), *_both_ways(parts, value))
    words = [
        say("With a bar for the mean over the examples," if value.has(Mean) else "Here", formula=formula)
    ]
    scale, rest = _centred(value).as_coeff_Mul()
    for mean in value.atoms(Mean):
        if (
            rest == Mean((mean.args[0] - mean) ** 2)
            and scale > 0
            and parts.matrix.trace().as_coeff_Add()[0] > 0
        ):
            u, times = parts.show(mean.args[0]), (parts.show(scale), " times ") * (scale != 1)
            ending = ", so the minimum is unique exactly when the values of ", u, " are not all the same."
            words.append(say("This is ", *times, "the variance of ", u, *ending))
    return tuple(words)


@per_problem
def _solved(spec: Spec) -> tuple[tuple[sp.Symbol, sp.Expr], ...]:
    """A formula for each parameter, which may use those before it. Empty if H is always singular."""
    if not (found := _quadratic(spec)):
        return ()
    matrix, target, theta = found[0].matrix, _target(*found), sp.Matrix(spec.symbols)
    if (det := sp.expand(matrix.det(method="berkowitz"))) == 0:
        return ()
    scale = det.as_content_primitive()[0]
    tops = (matrix.adjugate() * target / scale).applyfunc(sp.expand)
    values = {p: top / sp.expand(det / scale) for p, top in zip(theta, tops, strict=True)}
    gradient = matrix * theta - target
    for k, p in reversed(list(enumerate(theta))):
        if (
            len(theta) > 1 and matrix[k, k].is_number and matrix[k, k] != 0
        ):  # An intercept follows from the rest.
            del values[p]
            values[p] = sp.expand(p - gradient[k] / matrix[k, k])
            break
    for slope in gradient:
        check(slope.xreplace(values).xreplace(values), sp.S.Zero)
    return tuple(values.items())


@per_problem
def closed_form(spec: Spec) -> tuple[Statement, ...]:
    """Where the gradient is 0: a formula for each of one or two parameters, or the normal equations."""
    if not (found := _quadratic(spec)):
        return ()
    parts, pull = found
    opening = ("If ", parts.name, " is positive definite, the one minimum is where the gradient is 0")
    if len(spec.parameters) <= _EXPLICIT:
        values = [tree.equal(parts.show(p), *_both_ways(parts, value)) for p, value in _solved(spec)]
        leads = [(*opening, ":"), ("and",)]
        return tuple(say(*lead, formula=value) for lead, value in zip(leads, values, strict=False))
    theta = tree.name(spec.fresh("theta beta omega"))
    words: list[Statement] = []
    if len(parts.z) == 1 and not any(_tilt(parts)):
        total, words = parts.compact()
        scale, rest = pull[0].as_coeff_Mul()
        term = tree.mul(*[parts.show(rest)] * (rest != 1), parts.vector_name)
        sides = tree.mul(total, theta), parts.summed(term, scale)
    else:
        sides = tree.mul(parts.name, theta), parts.table(_target(parts, pull))
    return (
        say("Collect the parameters in", formula=parts.vector(theta, list(spec.symbols))),
        *words,
        say(*opening, ". These are the normal equations:", formula=tree.equal(*sides)),
    )


@per_problem
def step_bound(spec: Spec) -> tuple[Statement, ...]:
    """The step sizes for which gradient descent converges."""
    if not (found := _quadratic(spec)):
        return ()
    parts = found[0]
    letter = next(name for name in ("lambda", "mu", "kappa") if f"{name}_max" not in spec.order)
    alpha, top = tree.name(spec.fresh("alpha eta tau")), tree.name(f"{letter}_max")
    bound = tree.compare(tree.ZERO, "<", tree.compare(alpha, "<", tree.div(tree.number(2), top)))
    factor = tree.add(tree.ONE, tree.neg(tree.mul(alpha, top)))
    words = [
        say("Let ", top, " be the largest eigenvalue of ", parts.name, "."),
        say("Along its eigenvector, each step multiplies the distance to the minimum by ", factor, "."),
        say("So if there is a minimum, descent reaches one from every start exactly when", formula=bound),
    ]
    if len(spec.parameters) == 1:
        words.append(say("Here", formula=tree.equal(top, parts.show(parts.matrix[0]))))
    elif len(spec.parameters) == _EXPLICIT:
        a, b, _, d = parts.matrix
        root = sp.sqrt((a - d) ** 2 + 4 * b**2)
        check((a - (a + d + root) / 2) * (d - (a + d + root) / 2), b**2)
        under = [tree.power(parts.show(a - d, bars=True), tree.number(2))] * (a != d)
        under += [parts.show(4 * b**2, bars=True)] * (b != 0)
        value = tree.div(
            tree.add(parts.show(a + d, bars=True), tree.call("sqrt", tree.add(*under))), tree.number(2)
        )
        words.append(say("Here", formula=tree.equal(top, value)))
    return tuple(words)


def _fraction(value: sp.Expr) -> sp.Rational:
    value = value if value.is_Rational else sp.N(value, 60)
    if not (value.is_Rational or value.is_Float):
        raise ZeroDivisionError
    return sp.Rational(value)


def minimum(spec: Spec, columns: Sequence[Sequence[Fraction]]) -> dict[str, Fraction] | None:
    """The closed form on some rows (inputs, then y), or None if it gives no single minimum there.

    It is exact, except that an irrational feature such as sin(x) is first rounded to 60 digits.
    """
    if not (found := _quadratic(spec)) or not len(columns[0]):
        return None
    parts = found[0]
    explicit = _solved(spec) if len(spec.parameters) <= _EXPLICIT else ()
    system = parts.matrix.row_join(_target(*found))
    rows = [dict(zip(spec.columns, map(sp.Rational, row), strict=True)) for row in zip(*columns, strict=True)]
    try:
        rows = [
            row | {key: _fraction(e.xreplace(row)) for key, e in parts.stands_for.items()} for row in rows
        ]
        known: dict[sp.Expr, sp.Expr] = {
            mean: sum(mean.args[0].xreplace(row) for row in rows) / len(rows) for mean in system.atoms(Mean)
        }
        known[spec.m] = sp.Integer(len(rows))
        system = _valued(spec, system).xreplace(known).applyfunc(_fraction)
    except ZeroDivisionError:
        return None
    table = [[Fraction(e.p, e.q) for e in row] for row in system.tolist()]
    for k in range(len(table)):  # H is positive definite exactly when every pivot is positive.
        if (pivot := table[k][k]) <= 0:
            return None
        lead = [e / pivot for e in table[k]]
        table = [
            lead if i == k else [e - row[k] * f for e, f in zip(row, lead, strict=True)]
            for i, row in enumerate(table)
        ]
    for p, value in explicit:
        known[p] = _fraction(_valued(spec, value).xreplace(known))
    return {
        p.name: Fraction(known[p].p, known[p].q) if explicit else row[-1]
        for p, row in zip(spec.symbols, table, strict=True)
    }
