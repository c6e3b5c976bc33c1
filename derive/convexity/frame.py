"""One example's cost, with the parts that are linear in the parameters named.

The names are then free variables: what is convex in them is convex in the parameters, and a model
with 30 features is no harder than the straight line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import inf

import sympy as sp

from derive.convexity.algebra import Budget, TooHard
from derive.convexity.intervals import NONNEGATIVE, POSITIVE, REALS, Interval, point
from derive.convexity.ranges import Box, Known, assuming, bounds, template
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.program import degree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import YHAT, Node, Y
from numeric.errors import InputError

_MAX_WEIGHT, _MAX_SIZE = 3000, 10_000
_PREDICTION = tree.name(YHAT.text)


def weight(node: Node) -> int:
    """About how much SymPy has to do for it: nested calls multiply."""
    weights = [weight(arg) for arg in node.args]
    if node.op == "call":
        symbols, meaning = template(FUNCTIONS[node.text])
        return sum(w * max(3, meaning.count(s)) for w, s in zip(weights, symbols, strict=True))
    return 1 + sum(weights) * (2 if node.op in ("pow", "div") and weights[1] > 3 else 1)


@dataclass(frozen=True)
class Frame:
    spec: Spec
    loss: Node
    """With the model in place of ŷ, unless ŷ is one of the names."""
    definitions: tuple[tuple[Node, Node], ...]
    known: Known

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return (*(name.text for name, _ in self.definitions), *self.spec.parameters)

    @property
    def box(self) -> Box:
        leaves = (tree.name(self.spec.count), Y, *map(tree.data, self.spec.inputs))
        return {symbol(leaf): self.known[leaf] for leaf in leaves if leaf in self.known}

    def names(self, node: Node) -> list[str]:
        return [name for name in node.names() if name in self.variables]

    def scaled(self, node: Node) -> tuple[Node, Node]:
        """A factor without variables, and the rest."""
        if node.op == "neg":
            factor, rest = self.scaled(node.args[0])
            return tree.neg(factor), rest
        if node.op == "div" and not self.names(node.args[1]):
            factor, rest = self.scaled(node.args[0])
            return tree.div(factor, node.args[1]), rest
        fixed = [arg for arg in node.args if node.op == "mul" and not self.names(arg)]
        if 0 < len(fixed) < len(node.args):
            factor, rest = self.scaled(tree.mul(*(arg for arg in node.args if arg not in fixed)))
            return tree.mul(*fixed, *[factor] * (factor != tree.ONE)), rest
        return tree.ONE, node

    def terms(self, node: Node) -> list[Node]:
        """With factors multiplied through the brackets."""
        factor, rest = self.scaled(node)
        if rest.op != "add":
            return [node]
        found = [term for arg in rest.args for term in self.terms(arg)]
        if factor == tree.neg(tree.ONE):
            return [tree.neg(term) for term in found]
        return found if factor == tree.ONE else [tree.mul(factor, term) for term in found]

    def given(self, y: Interval) -> "Frame":
        return replace(self, known={**self.known, Y: y})

    def assuming(self, condition: Node) -> "Frame":
        return replace(self, known=assuming(condition, self.known))

    def written_out(self, node: Node) -> Node:
        """In the author's own names."""
        return node.replace({name: value for name, value in self.definitions if name != _PREDICTION})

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


def linear_parts(node: Node, spec: Spec) -> Iterator[Node]:
    """The largest parts that are linear in the parameters, other than a lone parameter."""
    if degree(node, spec.parameters) > 1 or node.op in ("compare", "neg"):
        for arg in node.args:
            yield from linear_parts(arg, spec)
    elif node.args and degree(node, spec.parameters):
        yield node


def _one_index(parts: list[Node], z: Node, spec: Spec) -> dict[Node, Node] | None:
    """Each part as cz + d with z the first, if they all spell one quantity, as wx + b and −b − xw do."""
    if not 1 < len(parts) < 10 or max(map(weight, parts)) > _MAX_WEIGHT:
        return None
    if len({frozenset(part.names()) for part in parts}) > 1:
        return None
    first, *rest = (spec.meaning(part) for part in parts)
    found, p = {parts[0]: z}, next(p for p in spec.symbols if p.name in parts[0].names())
    for part, expr in zip(parts[1:], rest, strict=True):
        scale = expr.diff(p) / first.diff(p)
        if not (scale.is_Rational and (offset := expr - scale * first).is_Rational):
            return None
        found[part] = from_sympy(scale * symbol(z) + offset)
    return found


def _model_named(spec: Spec) -> tuple[Node, list[tuple[Node, Node]]]:
    """The model in its new names, and their definitions."""
    if (
        degree(spec.model.written_out(tree.YHAT), spec.parameters) < 2
        and spec.model.written_out(tree.YHAT).args
    ):
        return _PREDICTION, [(_PREDICTION, spec.model.written_out(tree.YHAT))]
    parts, letter = (
        list(dict.fromkeys(linear_parts(spec.model.written_out(tree.YHAT), spec))),
        spec.fresh("z u s t"),
    )
    if names := _one_index(parts, tree.name(letter), spec):
        return spec.model.written_out(tree.YHAT).replace(names), [(tree.name(letter), parts[0])]
    names = {part: tree.name(f"{letter}{k + 1}" if parts[1:] else letter) for k, part in enumerate(parts)}
    return spec.model.written_out(tree.YHAT).replace(names), [(name, part) for part, name in names.items()]


def _margin_named(node: Node, margin: Node) -> Node:
    if node.op == "mul" and node.args.count(Y) == node.args.count(_PREDICTION) == 1:
        rest = (_margin_named(arg, margin) for arg in node.args if arg not in (Y, _PREDICTION))
        return tree.mul(*rest, margin)
    return node.map(lambda arg: _margin_named(arg, margin))


def _loss_named(frame: Frame) -> Frame:
    """With a name for the residual or the margin, if the loss sees ŷ through that alone."""
    r, s = (tree.name(frame.spec.fresh(letters)) for letters in ("r d q", "s t k"))
    residual, reverse = tree.add(_PREDICTION, tree.neg(Y)), tree.add(Y, tree.neg(_PREDICTION))
    for name, value, loss in (
        (r, reverse, frame.loss.replace({reverse: r})),
        (r, residual, frame.loss.replace({residual: r, reverse: tree.neg(r)})),
        (s, tree.mul(Y, _PREDICTION), _margin_named(frame.loss, s)),
    ):
        if _PREDICTION.text not in loss.names() and loss != frame.loss:
            return replace(frame, loss=loss, definitions=(*frame.definitions, (name, value)))
    return frame


def frames(spec: Spec) -> Iterator[Frame]:
    """With names, and then without, so that the loss can meet the penalty. None if the cost is huge."""
    known = {tree.name(name): bounds(value, {}) for name, value in spec.constants}
    known |= {Y: _targets(spec), tree.name(spec.count): Interval(Fraction(1), inf, False, True)}
    uses = sum(part == YHAT for part in spec.loss.walk())
    fits = uses * spec.model.written_out(tree.YHAT).size() <= _MAX_SIZE
    if fits or degree(spec.model.written_out(tree.YHAT), spec.parameters) < 2:
        model, definitions = _model_named(spec)
        yield _loss_named(Frame(spec, spec.loss.replace({YHAT: model}), tuple(definitions), known))
        if fits and definitions and (spec.penalty or set(spec.loss.names()) & set(spec.parameters)):
            yield Frame(spec, spec.loss.replace({YHAT: spec.model.written_out(tree.YHAT)}), (), known)
