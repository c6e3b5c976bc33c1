"""From SymPy formulas with means in them to trees that read like a textbook's."""

import sympy as sp

from derive.calculus.hessian import hessian
from derive.calculus.means import Mean, varies
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.special import Select
from derive.formula.symbolic import from_sympy, spelled_kink
from derive.formula.tree import Node


def hessian_name(spec: Spec) -> Node:
    return tree.name(spec.fresh("H K"))


def features_name(spec: Spec) -> Node:
    return tree.data(spec.fresh("a f g"))


def penalty_name(spec: Spec) -> Node:
    return tree.name(spec.fresh("P R Q"))


def _place(term: Node) -> tuple[bool, bool]:
    """In mean(x²) − mean(x)² + 2λ, what is added comes before what is taken away, and a penalty last."""
    has_mean = any(part.op in ("mean", "sum") for part in term.walk())
    return term.op not in ("name", "data") and not has_mean, term.op == "neg"


def _index_letters(spec: Spec) -> dict[sp.Symbol, Node]:
    """Here an index is only its linear part. So the author's z = wx + b + 1 cannot lend it the name z."""
    indices = structure(spec).indices
    letters = {index.symbol: index.name for index in indices}
    renamed = [index for index in indices if index.offset != 0 and index.name in spec.model.definitions]
    stems = {index.name.text.rstrip("0123456789") for index in indices}
    stem = spec.fresh(" ".join(letter for letter in "zustr" if letter not in stems) or "zeta")
    for k, index in enumerate(renamed, 1):
        letters[index.symbol] = tree.data(stem if len(renamed) == 1 else f"{stem}{k}")
    for index in indices:
        if index.linear.is_Symbol:
            letters[index.symbol] = tree.name(index.linear.name)
    return letters


class Means:
    """Shows what is built from a problem's Hessian."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.columns = hessian(spec).columns
        self.letters = _index_letters(spec)
        before_data = spec.order[: -len(spec.columns)]
        indices = (letter.text for letter in self.letters.values())
        self.order = (*before_data, *indices, *spec.order)

    def with_sums(self, expr: sp.Expr) -> Node:
        """A mean is (1/m) Σ."""
        return from_sympy(expr, self.order, lambda part: self._part(part, bars=False))

    def with_bars(self, expr: sp.Expr) -> Node:
        """A mean has a bar over it."""
        return from_sympy(expr, self.order, lambda part: self._part(part, bars=True))

    def _part(self, part: sp.Expr, bars: bool) -> Node | None:
        """None leaves it to `from_sympy`."""
        show = self.with_bars if bars else self.with_sums
        if part in self.letters:
            return self.letters[part]
        scale, rest = part.as_coeff_Mul()
        if isinstance(rest, Mean) and not bars:
            return self.averaged(self.with_bars(rest.args[0]), scale)
        if isinstance(part, Mean):
            return tree.mean(self.with_bars(part.args[0]))
        if part.is_Add and part.has(Mean) and not varies(part):
            terms = from_sympy(part, self.order, lambda term: None if term == part else show(term))
            return tree.add(*sorted(terms.args, key=_place))
        if isinstance(part, Select) and (kink := spelled_kink(part)):
            function, argument = kink
            return tree.call(function, self.with_sums(argument))
        if part.has(*self.columns.symbols.values()) and not part.has(Mean):
            return show(self.columns.reveal(part))
        return None

    def averaged(self, term: Node, scale: sp.Expr = sp.S.One) -> Node:
        """(scale/m) Σ term."""
        node = tree.mul(self.with_sums(abs(scale) / self.spec.m), tree.total(term))
        return tree.neg(node) if scale < 0 else node

    def weighted(self, weight: sp.Expr, *factors: Node) -> Node:
        """(1/m) Σ weight·factors, with the weight's number in front."""
        scale, rest = weight.as_coeff_Mul()
        if rest != 1:
            factors = (self.with_sums(rest), *factors)
        return self.averaged(tree.mul(*factors), scale)

    def matrix(self, matrix: sp.MatrixBase) -> Node:
        return tree.matrix([[self.with_sums(entry) for entry in row] for row in matrix.tolist()])

    def vector(self, entries: list[sp.Expr]) -> Node:
        """A column, written as a row to save space."""
        return tree.transpose(self.matrix(sp.Matrix([entries])))
