"""One example's cost, with the parts that are linear in the parameters named.

The names are then free variables: what is convex in them is convex in the parameters, and a model
with 30 features is no harder than the straight line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import inf

import sympy as sp

from derive.calculus.indices import degree, indexed
from derive.convexity.algebra import Budget, TooHard
from derive.convexity.intervals import NONNEGATIVE, POSITIVE, REALS, Interval, point
from derive.convexity.ranges import Box, Known, bounds, template
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import YHAT, Node, Y
from numeric.errors import InputError

_MAX_WEIGHT, _MAX_SIZE = 3000, 10_000


def weight(node: Node) -> int:
    """About how much SymPy has to do for it: nested calls multiply."""
    weights = [weight(arg) for arg in node.args]
    if node.op == "call":
        symbols, meaning = template(FUNCTIONS[node.text])
        return sum(w * max(2, meaning.count(s)) for w, s in zip(weights, symbols, strict=True))
    return 1 + sum(weights) * (2 if node.op in ("pow", "div") and weights[1] > 3 else 1)


@dataclass(frozen=True)
class Frame:
    spec: Spec
    loss: Node
    """With the model in place of ŷ, unless ŷ is one of the names."""
    definitions: tuple[tuple[Node, Node], ...]
    known: Known

    @property
    def variables(self) -> tuple[str, ...]:
        return (*(name.text for name, _ in self.definitions), *self.spec.parameters)

    @property
    def box(self) -> Box:
        leaves = (tree.name(self.spec.count), Y, *map(tree.data, self.spec.inputs))
        return {symbol(leaf): self.known[leaf] for leaf in leaves if leaf in self.known}

    def given(self, y: Interval) -> "Frame":
        return replace(self, known={**self.known, Y: y})

    def written_out(self, node: Node) -> Node:
        """In the author's own names."""
        return node.replace({name: value for name, value in self.definitions if name.text != "yhat"})

    def meaning(self, node: Node, budget: Budget) -> sp.Expr:
        y = self.known[Y].value
        node = self.spec.valued(node if y is None else node.replace({Y: tree.number(y)}))
        if (work := weight(node)) > _MAX_WEIGHT:
            raise TooHard
        budget.spend(2 * work)
        try:
            return to_sympy(node)
        except InputError:
            raise TooHard from None

    def shown(self, expr: sp.Expr) -> Node:
        order = self.spec.order
        return from_sympy(expr, (*order[: len(self.spec.constants)], *self.variables, *order))


def _targets(spec: Spec) -> Interval:
    if values := spec.domain.values:
        return point(min(values)) | point(max(values))
    return {"positive": POSITIVE, "nonnegative": NONNEGATIVE}.get(spec.domain.assumption, REALS)


def _linear_parts(node: Node, spec: Spec) -> Iterator[Node]:
    if degree(node, spec.parameters) > 1 or node.op in ("compare", "neg"):
        for arg in node.args:
            yield from _linear_parts(arg, spec)
    elif node.args and degree(node, spec.parameters):
        yield node


def _residual_named(frame: Frame, prediction: Node) -> Frame:
    r, residual = tree.name(frame.spec.fresh("r d q")), tree.add(prediction, tree.neg(Y))
    loss = frame.loss.replace({residual: r, tree.add(Y, tree.neg(prediction)): tree.neg(r)})
    if prediction.text in loss.names():
        return frame
    return replace(frame, loss=loss, definitions=(*frame.definitions, (r, residual)))


def frames(spec: Spec) -> Iterator[Frame]:
    """Ways to name the parts, the most readable first. There are none if the cost is huge."""
    known = {tree.name(name): bounds(value, {}) for name, value in spec.constants}
    known |= {Y: _targets(spec), tree.name(spec.count): Interval(Fraction(1), inf, False, True)}
    letter = spec.fresh("z u s t")
    if degree(spec.model, spec.parameters) < 2 and spec.model.args:
        parts, names = [spec.model], [tree.name("yhat")]
    else:
        parts = list(dict.fromkeys(_linear_parts(spec.model, spec)))
        names = [tree.name(f"{letter}{k + 1}" if parts[1:] else letter) for k in range(len(parts))]
    model, uses = (
        spec.model.replace(dict(zip(parts, names, strict=True))),
        sum(n == YHAT for n in spec.loss.walk()),
    )
    if uses * model.size() > _MAX_SIZE:
        return
    named = Frame(spec, spec.loss.replace({YHAT: model}), tuple(zip(names, parts, strict=True)), known)
    yield _residual_named(named, model) if model.text == "yhat" else named
    if not parts or uses * spec.model.size() > _MAX_SIZE:
        return
    plain = Frame(spec, spec.loss.replace({YHAT: spec.model}), (), known)
    if parts[1:] and weight(plain.loss) < _MAX_WEIGHT and len((found := indexed(spec)).indices) == 1:
        # One quantity, spelled in several ways.
        (index,), z = found.indices, tree.name(letter)
        loss = from_sympy(found.loss, spec.order).replace({tree.data(letter): z})
        if all(part.text in FUNCTIONS for part in loss.walk() if part.op == "call"):
            yield Frame(spec, loss, ((z, from_sympy(index.definition, spec.order)),), known)
    if spec.penalty or set(spec.loss.names()) & set(spec.parameters):
        yield plain
