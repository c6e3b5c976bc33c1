"""The Hessian of J, for symbolic m.

With the loss φ(z) and z = Aθ, one example contributes AᵀGA, where G holds φ's second derivatives.
The algebra is done on stand-ins for whatever depends on the data, so a feature may be any formula.
"""

from functools import cached_property
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.algebra import is_zero
from derive.calculus.derivation import loss_hessian, penalty_hessian
from derive.calculus.means import Mean, without_means
from derive.calculus.naming import structure
from derive.calculus.sampling import Sampler
from derive.calculus.verify import Verifier
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.spec import Spec, per_problem
from derive.formula.special import Select
from derive.formula.symbolic import Datum, from_sympy, spelled_kink, to_sympy
from derive.formula.tree import YHAT, Node, Statement, say
from numeric.errors import CheckError, InputError

MAX_SPELLED = 3
"""The most parameters for which every entry is written out."""


def check(left: sp.Expr, right: sp.Expr) -> None:
    gap = without_means(left - right)
    if not (is_zero(gap) or is_zero(sp.expand(gap))):  # Multiplying out clears square roots.
        raise CheckError(f"{left} is not {right}")


def _quadratic_form(matrix: sp.Matrix, vector: sp.Matrix) -> sp.Expr:
    return (vector.T * matrix * vector)[0]


class SecondOrder:
    """The parts of the Hessian, and how to show them."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.indexed = spec, structure(spec)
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

    @cached_property
    def loss(self) -> sp.Expr:
        return self.indexed.meaning(self.indexed.body, self.indexed.body.output)

    def stand_in(self, expr: sp.Expr) -> sp.Expr:
        scale, rest = expr.as_coeff_Mul()
        if rest.is_Symbol or not rest.free_symbols:
            return expr
        known = {value: key for key, value in self.stands_for.items()}
        key = known.get(rest, Datum(f"_{len(known)}", real=True))
        self.stands_for[key] = rest
        return scale * key

    def _second(self, a: sp.Symbol, b: sp.Symbol) -> sp.Expr:
        """A second derivative of the loss, factored if that is shorter."""
        raw = loss_hessian(self.spec)[self.z.index(a), self.z.index(b)]
        simple = sp.count_ops(raw) < 150 and all(max(abs(n.p), n.q) <= 4 for n in raw.atoms(sp.Rational))
        if len(self.z) > 1 or raw.has(Select) or not raw.has(a) or not simple:
            return raw
        return min(raw, sp.factor(raw), key=sp.count_ops)

    @cached_property
    def bends(self) -> sp.Matrix:
        """G. A step d in the parameters moves z by Ad, so the loss must curve by (Ad)ᵀG(Ad)."""
        loss = self.loss.xreplace({index.symbol: index.linear for index in self.indexed.indices})
        if Sampler({}).agree(loss, loss) is None:
            raise InputError("the cost is undefined at every point tried, so it has no Hessian to show.")
        verifier, derived = Verifier(Program({})), loss_hessian(self.spec)
        bends = sp.zeros(len(self.z))
        for j, k in combinations_with_replacement(range(len(self.z)), 2):
            entry = self._second(self.z[j], self.z[k])
            if not verifier.equal(derived[j, k], entry):
                raise CheckError(f"the Hessian is wrong: {derived[j, k]} is not {entry}")
            bends[j, k] = bends[k, j] = self.stand_in(entry)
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
        return penalty_hessian(self.spec)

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
        lone = {index.symbol: index.linear for index in self.indexed.indices if index.linear.is_Symbol}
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


@per_problem
def second_order(spec: Spec) -> SecondOrder:
    return SecondOrder(spec)


def _introduction(parts: SecondOrder, phi: str) -> list[Statement]:
    """The loss as φ of the quantities that are linear in the parameters."""
    spec, z = parts.spec, [parts.show(index) for index in parts.z]
    pairs = zip(z, (parts.show(index.linear) for index in parts.indexed.indices), strict=True)
    named = [word for u, value in pairs if u != value for word in (", ", tree.equal(u, value))][1:]
    loss = spec.valued(spec.loss).replace({YHAT: parts.show(parts.indexed.meaning(parts.indexed.body, YHAT))})
    opening = ("With ", *named, ", the") if named else ("The",)
    return [say(*opening, " loss on one example is", formula=tree.equal(tree.call(phi, *z), loss))]


@per_problem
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
    kinks = (parts.loss + parts.penalty).atoms(Select)
    opening = (
        "Away from the kinks, the" if any(k.args[0].has(*parts.z, *spec.symbols) for k in kinks) else "The"
    )
    order = [word for name in spec.parameters for word in (", ", tree.name(name))][1:]
    return (*words, say(opening, " Hessian in ", *order, " is", formula=tree.equal(parts.name, total)))
