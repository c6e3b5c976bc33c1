"""The loss as a function of a few quantities that are linear in the parameters.

Every loss can be written φ(z₁, …, z_k; x, y) with z_j = a_j(x)·θ, since a bare parameter is
such an index too. A model that is linear in 30 parameters has one index, so its gradient is
φ′(z) a and its Hessian φ″(z) aaᵀ, and the calculus is done in one variable.
"""

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import combine, symbol, to_sympy
from derive.formula.tree import YHAT, Node


@dataclass(frozen=True)
class Index:
    symbol: sp.Symbol
    features: dict[sp.Symbol, sp.Expr]
    """The coefficient of each parameter that it holds, in terms of the inputs."""

    @property
    def definition(self) -> sp.Expr:
        return sp.Add(*(parameter * feature for parameter, feature in self.features.items()))


@dataclass(frozen=True)
class Indexed:
    """The model and the loss in the indices, inputs and y, with values for the constants."""

    indices: tuple[Index, ...]
    model: sp.Expr
    loss: sp.Expr


def degree(node: Node, parameters: tuple[str, ...]) -> int:
    """0 without parameters, 1 if affine in them as written, and 2 or more otherwise."""
    degrees = [degree(arg, parameters) for arg in node.args]
    if node.op in ("add", "neg"):
        return max(degrees)
    if node.op == "mul":
        return sum(degrees)
    if node.op == "div" and not degrees[1]:
        return degrees[0]
    if node.text == "where" and not degrees[0]:
        return max(degrees)
    return 2 * any(degrees) if node.args else int(node.op == "name" and node.text in parameters)


class _Finder:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.indices: list[Index] = []

    def affine(self, expr: sp.Expr) -> sp.Expr:
        """An affine expression as scale·z + offset, reusing an index where one is proportional."""
        terms = sp.Add.make_args(expr)
        slopes = {p: sp.Add(*(t.diff(p) for t in terms if t.has(p))) for p in self.spec.symbols}
        features = {p: slope for p, slope in slopes.items() if slope != 0}
        offset = expr.xreplace(dict.fromkeys(self.spec.symbols, sp.S.Zero))
        if not features:
            return offset
        for index in self.indices:
            if index.features.keys() == features.keys():
                ratios = {features[p] / index.features[p] for p in features}
                if len(ratios) == 1 and (ratio := ratios.pop()).is_number:
                    return ratio * index.symbol + offset
        scales = {f.as_independent(*self.spec.columns, as_Add=False)[0] for f in features.values()}
        scale = scales.pop() if len(scales) == 1 else sp.S.One
        z = symbol(tree.data(f"{self.spec.fresh('z u s t')}{len(self.indices) + 1}"))
        self.indices.append(Index(z, {p: feature / scale for p, feature in features.items()}))
        return scale * z + offset

    def convert(self, node: Node, model: sp.Expr | None = None) -> sp.Expr:
        if node == YHAT:
            return model
        parameters = (*self.spec.parameters, "yhat")

        def is_affine(part: Node) -> bool:
            return part.op != "compare" and "yhat" not in part.names() and degree(part, parameters) < 2

        if is_affine(node):
            return self.affine(to_sympy(node))
        if node.op == "add":
            rest = [self.convert(term, model) for term in node.args if not is_affine(term)]
            return sp.Add(*rest, self.affine(to_sympy(tree.add(*filter(is_affine, node.args)))))
        return combine(node, [self.convert(arg, model) for arg in node.args])


@lru_cache(maxsize=64)
def indexed(spec: Spec) -> Indexed:
    finder = _Finder(spec)
    model = finder.convert(spec.valued(spec.model))
    loss = finder.convert(spec.valued(spec.loss), model)
    if len(finder.indices) != 1:
        return Indexed(tuple(finder.indices), model, loss)
    only, z = finder.indices[0], symbol(tree.data(spec.fresh("z u s t")))
    return Indexed(
        (Index(z, only.features),), model.xreplace({only.symbol: z}), loss.xreplace({only.symbol: z})
    )
