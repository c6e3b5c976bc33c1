"""Checks that two lines are equal, by SymPy's differentiation and never by our rules."""

import random
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import Literal

import sympy as sp

from derive.calculus.exact import value_of
from derive.formula.functions import Select
from derive.formula.symbolic import combine, symbol
from derive.formula.tree import Node
from numeric.errors import CheckError, InputError

Checked = Literal["proved", "numerically"]

_SIGMA = sp.Dummy("Sigma")
"""Σ is linear, so lines are equal if they are with Σ read as a factor and no data outside it."""
_MAX_TERMS = 3000


def _terms(e: sp.Expr) -> float:
    """About how many terms `e` has once it is multiplied out."""
    sizes = [_terms(arg) for arg in e.args] if e.is_Add or e.is_Mul or e.is_Pow else [1.0]
    if e.is_Pow:
        return sizes[0] ** min(abs(float(e.exp)), 30) if sizes[0] < 1e9 else 1e9
    return min(1e9, sum(sizes) if e.is_Add else float(sp.prod(sizes)))


def _is_zero_as_fraction(e: sp.Expr) -> bool:
    """Treats each function and root as an unknown, and multiplies out."""
    hidden: dict[sp.Expr, sp.Expr] = {}

    def hide(part: sp.Expr) -> sp.Expr:
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            return part.func(*map(hide, part.args))
        if part.is_Pow:
            whole = part.exp.as_coeff_Add()[0].floor()
            return hide(part.base) ** whole * hidden.setdefault(part.base ** (part.exp - whole), sp.Dummy())
        if isinstance(part, sp.exp):
            c, u = part.args[0].as_content_primitive()
            c, u = (-c, -u) if u.could_extract_minus_sign() else (c, u)
            if c.is_Integer and abs(c) < 9:
                return hidden.setdefault(sp.exp(u), sp.Dummy()) ** c
        if isinstance(part, sp.sinh):
            return hide(sp.cosh(*part.args) * sp.tanh(*part.args))
        return hidden.setdefault(part, sp.Dummy()) if part.args else part

    top = hide(e).as_numer_denom()[0]
    return _terms(top) < _MAX_TERMS and sp.expand(top) == 0


def is_zero(e: sp.Expr) -> bool:
    """True only if `e` is shown symbolically to be 0, in every case of its `Select`s."""
    e = e.replace(Select, lambda t, a, b: Select(sp.expand_mul(t) if sp.count_ops(t) < 20 else t, a, b))
    if e == 0 or _is_zero_as_fraction(e):
        return True
    gaps = sorted({select.args[0] for select in e.atoms(Select)}, key=sp.count_ops)
    if not gaps or len(gaps) > 6:
        return False
    t = gaps[0]
    cases = ({t: up, -t: down} for up, down in product((True, False), repeat=2) if not (up and down))
    return all(
        is_zero(
            e.replace(
                lambda s, c=case: isinstance(s, Select) and s.args[0] in c,
                lambda s, c=case: s.args[2 - c[s.args[0]]],
            )
        )
        for case in cases
    )


def _has_loose_data(node: Node) -> bool:
    return node.op == "data" or (node.op != "sum" and any(map(_has_loose_data, node.args)))


class Verifier:
    def __init__(self, definitions: Mapping[Node, Node]) -> None:
        self._meanings: dict[Node, sp.Expr] = {}
        self._slopes: dict[tuple[sp.Expr, sp.Symbol], sp.Expr] = {}
        self.definitions = {symbol(label): self.meaning(formula) for label, formula in definitions.items()}

    def slope(self, e: sp.Expr, v: sp.Symbol) -> sp.Expr:
        """The derivative, following each named quantity back to v."""
        if (e, v) not in self._slopes:
            free = e.free_symbols
            total = sp.Add(*(term.diff(v) for term in sp.Add.make_args(e) if term.has(v)))
            for label, formula in self.definitions.items():
                if label != v and label in free and (inner := self.slope(formula, v)) != 0:
                    total += e.diff(label) * inner
            self._slopes[e, v] = total
        return self._slopes[e, v]

    def meaning(self, node: Node) -> sp.Expr:
        if node not in self._meanings:
            args = [self.meaning(arg) for arg in node.args]
            if node.op == "partial":
                self._meanings[node] = self.slope(*args)
            else:
                self._meanings[node] = _SIGMA * args[0] if node.op == "sum" else combine(node, args)
        return self._meanings[node]

    def _agrees_numerically(self, a: sp.Expr, b: sp.Expr) -> bool:
        generator, agreed = random.Random(0), 0
        free = sorted(
            sp.Tuple(a, b, *self.definitions.values()).free_symbols - set(self.definitions), key=str
        )
        for attempt in range(400):
            scale, low = 4.0 ** (attempt % 5 - 2), -(attempt % 2)
            values = {s: Fraction(generator.uniform(low, 1) * scale) for s in free}
            try:
                for label, formula in self.definitions.items():
                    values[label] = value_of(formula, values)
                left, right = value_of(a, values), value_of(b, values)
            except ArithmeticError:
                continue
            if abs(left - right) * 10**30 > 1 + abs(left):
                return False
            if (agreed := agreed + 1) == 10:
                break
        if not agreed:
            raise InputError(
                "the cost is undefined at every point tried, so its derivation cannot be checked."
            )
        return True

    def _unfolded(self, gap: sp.Expr) -> Iterator[sp.Expr]:
        """With more and more of the names written out. The long sums come last."""
        yield gap
        units = {label: formula for label, formula in self.definitions.items() if not formula.is_Add}
        for table in (units, *({label: formula} for label, formula in reversed(self.definitions.items()))):
            if gap.has(*table):
                yield (gap := gap.xreplace(table))

    def check(self, before: Node, after: Node, rule: str) -> Checked:
        a, b = self.meaning(before), self.meaning(after)
        if not (a.has(_SIGMA) and not _has_loose_data(before) and _has_loose_data(after)):
            if any(map(is_zero, self._unfolded(a - b))):
                return "proved"
            if self._agrees_numerically(a, b):
                return "numerically"
        raise CheckError(f"the step '{rule}' is wrong: {a} is not {b}")
