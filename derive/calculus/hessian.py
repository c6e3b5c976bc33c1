"""The Hessian of J, for symbolic m.

With the loss φ(z) and z = Aθ, one example contributes AᵀGA, where G holds φ's second derivatives.
The algebra is done on stand-ins for whatever depends on the data, so a feature may be any formula.
"""

from functools import cached_property, lru_cache

import sympy as sp

from derive.calculus.curvature import check_curvature
from derive.calculus.indices import indexed
from derive.formula import tree
from derive.formula.functions import Select
from derive.formula.spec import Spec
from derive.formula.symbolic import Datum, from_sympy, spelled_kink, symbol, to_sympy
from derive.formula.tree import YHAT, Node, Statement, say
from numeric.errors import CheckError

MAX_SPELLED = 3
"""The most parameters for which every entry is written out."""


class Mean(sp.Function):
    """The mean over the examples. It is linear, and a mean is the same for every example."""

    @classmethod
    def eval(cls, term: sp.Expr) -> sp.Expr | None:
        if term.is_Add:
            return sp.Add(*map(cls, term.args))
        factors = sp.Mul.make_args(term)
        fixed = sp.Mul(*(factor for factor in factors if not _varies(factor)))
        if not _varies(term):
            return term
        return None if fixed == 1 else fixed * cls(sp.Mul(*filter(_varies, factors)))


def _varies(expr: sp.Expr) -> bool:
    return not isinstance(expr, Mean) and (isinstance(expr, Datum) or any(map(_varies, expr.args)))


def _hidden(expr: sp.Expr, names: dict[sp.Expr, sp.Symbol]) -> sp.Expr:
    """With a symbol for each call, and for each sum of data in brackets, which need not be multiplied out."""
    if expr.is_Add:
        return sp.Add(*(_hidden(term, names) for term in expr.args))
    factors = []
    for factor in sp.Mul.make_args(expr):
        base, n = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1)
        if base.is_Add and not all(isinstance(s, Datum) for s in base.free_symbols):
            base = _hidden(base, names)
        elif base.args:
            base = names.setdefault(base, sp.Symbol(f"_h{len(names)}"))
        factors.append(base**n)
    return sp.Mul(*factors)


def equal(left: sp.Expr, right: sp.Expr) -> bool:
    """Whether algebra shows that the two are equal."""
    gap = (left - right).replace(Mean, lambda term: Mean(sp.expand(term)))
    if gap == 0 or sp.expand(_hidden(gap, {})) == 0:
        return True
    gap = gap.replace(Select, lambda t, a, b: b + (a - b) * Select(t, 1, 0))
    return sp.expand(sp.together(gap).as_numer_denom()[0]) == 0


def check(left: sp.Expr, right: sp.Expr) -> None:
    if not equal(left, right):
        raise CheckError(f"{left} is not {right}")


def _quadratic_form(matrix: sp.Matrix, vector: sp.Matrix) -> sp.Expr:
    return (vector.T * matrix * vector)[0]


class SecondOrder:
    """The parts of the Hessian, and how to show them."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.indexed = spec, indexed(spec)
        self.z = [index.symbol for index in self.indexed.indices]
        self.stands_for: dict[sp.Symbol, sp.Expr] = {}
        self.name = tree.name(spec.fresh("H K"))
        self.vector_name = tree.data(spec.fresh("a f g"))
        self.direction = {p: sp.Symbol(f"_d{k}", real=True) for k, p in enumerate(spec.symbols)}
        self.step = sp.Matrix(list(self.direction.values()))
        self.features = sp.Matrix(
            len(self.z),
            len(spec.symbols),
            [self.stand_in(i.features.get(p, sp.S.Zero)) for i in self.indexed.indices for p in spec.symbols],
        )

    def stand_in(self, expr: sp.Expr) -> sp.Expr:
        scale, rest = expr.as_coeff_Mul()
        if rest.is_Symbol or not rest.free_symbols:
            return expr
        known = {value: key for key, value in self.stands_for.items()}
        key = known.get(rest, Datum(f"_{len(known)}", real=True))
        self.stands_for[key] = rest
        return scale * key

    def _second(self, a: sp.Symbol, b: sp.Symbol) -> sp.Expr:
        raw = self.indexed.loss.diff(a).diff(b)
        simple = sp.count_ops(raw) < 150 and all(max(abs(n.p), n.q) <= 4 for n in raw.atoms(sp.Rational))
        if len(self.z) > 1 or raw.has(Select) or not raw.has(a) or not simple:
            return raw
        short = min(raw, sp.factor(raw), key=sp.count_ops)
        return short if equal(short, raw) else raw

    @cached_property
    def bends(self) -> sp.Matrix:
        """G. A step d in the parameters moves z by Ad, so the loss must curve by (Ad)ᵀG(Ad)."""
        upper = {
            (j, k): self._second(a, b) for j, a in enumerate(self.z) for k, b in enumerate(self.z) if j <= k
        }
        bends = sp.Matrix(len(self.z), len(self.z), lambda j, k: self.stand_in(upper[min(j, k), max(j, k)]))
        moved = self.features * self.step
        definitions = {index.symbol: index.definition for index in self.indexed.indices}
        claim = self.real(_quadratic_form(bends, moved))
        check_curvature(self.spec.meaning(self.spec.loss), self.direction, claim, definitions)
        return bends

    @cached_property
    def penalty(self) -> sp.Expr:
        """With constants by name, unless one is an exponent or the like."""
        spec = self.spec
        named = to_sympy(spec.penalty) if spec.penalty else sp.S.Zero
        return named if named.is_polynomial(*spec.symbols) else spec.meaning(spec.penalty)

    @cached_property
    def stiffness(self) -> sp.Matrix:
        """The Hessian of the penalty."""
        slopes = [self.penalty.diff(p) for p in self.spec.symbols]
        matrix = sp.Matrix([[s.diff(p) if s.has(p) else 0 for p in self.spec.symbols] for s in slopes])
        constants = {symbol(tree.name(name)): to_sympy(value) for name, value in self.spec.constants}
        claim = _quadratic_form(matrix, self.step)
        check_curvature(self.spec.meaning(self.spec.penalty), self.direction, claim, constants)
        return matrix

    def entry(self, j: int, k: int) -> sp.Expr:
        """One example's share of an entry of H."""
        return (self.features[:, j].T * self.bends * self.features[:, k])[0] if self.z else sp.S.Zero

    @cached_property
    def matrix(self) -> sp.Matrix:
        """H. Its entries are checked against G, which is checked against the loss."""
        n = len(self.spec.parameters)
        each = sp.Matrix(n, n, self.entry)
        check(_quadratic_form(each, self.step), _quadratic_form(self.bends, self.features * self.step))
        return each.applyfunc(Mean) + self.stiffness

    def real(self, expr: sp.Expr) -> sp.Expr:
        return expr.xreplace(self.stands_for)

    def summed(self, term: Node, scale: sp.Expr = sp.S.One) -> Node:
        """(scale/m) Σ term."""
        node = tree.mul(self.show(abs(scale) / self.spec.m), tree.total(term))
        return tree.neg(node) if scale < 0 else node

    def show(self, expr: sp.Expr, bars: bool = False, names: dict[sp.Expr, Node] | None = None) -> Node:
        """A mean is a sum over m, or has a bar over it."""
        order = (*self.spec.order[: -len(self.spec.columns)], *map(str, self.z), *self.spec.order)

        def known(part: sp.Expr) -> Node | None:
            scale, rest = part.as_coeff_Mul()
            if names and part in names:
                return names[part]
            if part in lone:
                return tree.name(lone[part].name)
            if isinstance(rest, Mean) and not bars:
                return self.summed(self.show(rest.args[0], True, names), scale)
            if isinstance(part, Mean):  # As plain names, so that they get no (i) inside a sum.
                inside = self.show(part.args[0], True, names)
                return tree.mean(inside.replace({tree.data(n): tree.name(n) for n in inside.names()}))
            if part.is_Mul and names and (lead := [f for f in part.args if f in names]) and scale == 1:
                return tree.mul(names[lead[0]], self.show(part / lead[0], bars, names))
            if isinstance(part, Select) and (kink := spelled_kink(part)):
                return tree.call(kink[0], self.show(kink[1]))
            if not isinstance(part, Mean) and part.has(*hidden) and not part.has(Mean, *(names or ())):
                return self.show(self.real(part), bars)
            return None

        hidden = list(self.stands_for)
        lone = {
            index.symbol: index.definition for index in self.indexed.indices if index.definition.is_Symbol
        }
        return from_sympy(expr, order, known)

    def table(self, matrix: sp.Matrix, names: dict[sp.Expr, Node] | None = None) -> Node:
        return tree.matrix([[self.show(entry, names=names) for entry in row] for row in matrix.tolist()])

    def vector(self, letter: Node, entries: list[sp.Expr]) -> Node:
        return tree.equal(letter, tree.transpose(self.table(sp.Matrix([entries]))))

    def compact(self, weight: Node | None = None) -> tuple[Node, list[Statement]]:
        """H for one index, as a mean of aaᵀ, and what the letters mean."""
        a = self.vector_name
        scale, rest = (sp.S.One, sp.S.One) if weight else self.bends[0].as_coeff_Mul()
        factors = [weight] if weight else [self.show(rest)] * (rest != 1)
        total = self.summed(tree.mul(*factors, a, tree.transpose(a)), scale)
        words = [
            say("The factors of the parameters on one example are", formula=self.vector(a, [*self.features]))
        ]
        return self._penalised(total, words)

    def _penalised(self, total: Node, words: list[Statement]) -> tuple[Node, list[Statement]]:
        extra = tree.name(self.spec.fresh("P R Q"))
        if not any(self.stiffness):
            return total, words
        if self.stiffness.is_diagonal():
            shown = self.table(self.stiffness.diagonal())
            words.append(say("The penalty's Hessian ", extra, " is 0 but for its diagonal,", formula=shown))
        else:
            words.append(
                say("The penalty's Hessian is", formula=tree.equal(extra, self.table(self.stiffness)))
            )
        return tree.add(total, extra), words

    def general(self, phi: str) -> tuple[Node, list[Statement]]:
        """H for several indices, as a mean of AᵀGA."""
        a, g = (tree.data(self.spec.fresh(letters)) for letters in ("A F B", "G D E"))
        words = say(
            "Row by row, ", a, " holds the factor of each parameter in each argument, and ", g,
            " holds the second derivatives of ", tree.name(phi), " in them.",
        )  # fmt: skip
        total = self.summed(tree.mul(tree.transpose(a), g, a))
        return self._penalised(total, [words])


@lru_cache(maxsize=64)
def second_order(spec: Spec) -> SecondOrder:
    return SecondOrder(spec)


def _introduction(parts: SecondOrder, phi: str) -> list[Statement]:
    """The loss as φ of the quantities that are linear in the parameters."""
    spec, z = parts.spec, [parts.show(index) for index in parts.z]
    pairs = zip(z, (parts.show(index.definition) for index in parts.indexed.indices), strict=True)
    named = [word for u, value in pairs if u != value for word in (", ", tree.equal(u, value))][1:]
    loss = spec.valued(spec.loss).replace({YHAT: parts.show(parts.indexed.model)})
    opening = ("With ", *named, ", the") if named else ("The",)
    return [say(*opening, " loss on one example is", formula=tree.equal(tree.call(phi, *z), loss))]


@lru_cache(maxsize=64)
def hessian(spec: Spec) -> tuple[Statement, ...]:
    """The Hessian of J: entry by entry for a few parameters, and compactly for more."""
    parts, phi = second_order(spec), spec.fresh("phi psi ell")
    small, single = len(spec.parameters) <= MAX_SPELLED or not parts.z, len(parts.z) == 1
    varying = parts.real(parts.bends).has(*parts.z) or not (small or single)
    words = _introduction(parts, phi) if varying else []
    weight, names = None, {}
    if varying and single:
        weight = tree.call(f"{phi}''", parts.show(parts.z[0]))
        names = {parts.bends[0]: weight} if parts.bends[0] in parts.stands_for else {}
        words.append(say("Its second derivative is", formula=tree.equal(weight, parts.show(parts.bends[0]))))
    if small:
        total = parts.table(parts.matrix, names)
    else:
        total, letters = parts.compact(weight) if single else parts.general(phi)
        words += letters
    kinks = (parts.indexed.loss + parts.penalty).atoms(Select)
    opening = (
        "Away from the kinks, the" if any(k.args[0].has(*parts.z, *spec.symbols) for k in kinks) else "The"
    )
    order = [word for name in spec.parameters for word in (", ", tree.name(name))][1:]
    return (*words, say(opening, " Hessian in ", *order, " is", formula=tree.equal(parts.name, total)))
