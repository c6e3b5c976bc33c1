"""One example's cost, in the names that `naming.structure` gives to what is linear in the parameters.

The names are then free variables: what is convex in them is convex in the parameters, and a model
with 30 features is no harder than the straight line.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from derive.calculus.naming import structure
from derive.convexity.algebra import Budget, TooHard
from derive.convexity.indices import array_of
from derive.convexity.intervals import AT_LEAST_ONE, NONNEGATIVE, POSITIVE, REALS, Interval, point
from derive.convexity.ranges import Box, Known, assuming, bounds
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.program import degree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import YHAT, Node, Statement, Y, say
from numeric.errors import InputError

_MAX_WEIGHT = 3000
"""SymPy takes seconds to build or differentiate anything heavier."""
_CALL_WEIGHT = 3
"""Each derivative of a call repeats its argument, so even a plain one counts this many times."""
_PREDICTION = tree.name(YHAT.text)


def _weight(node: Node) -> int:
    """About how much SymPy has to do for it: nested calls multiply."""
    weights = [_weight(arg) for arg in node.args]
    if node.op == "call":
        symbols, meaning = FUNCTIONS[node.text].template
        copies = [max(_CALL_WEIGHT, meaning.count(argument)) for argument in symbols]
        return sum(weight * n for weight, n in zip(weights, copies, strict=True))
    if node.op in ("pow", "div") and weights[1] > _CALL_WEIGHT:  # So do nested powers and quotients.
        return 1 + 2 * sum(weights)
    return 1 + sum(weights)


@dataclass(frozen=True)
class Frame:
    spec: Spec
    loss: Node
    """Written out down to the names below, the parameters and the data."""
    penalty: Node | None
    as_written: tuple[Node, ...]
    """The prediction and the loss, with no names of their own."""
    definitions: tuple[tuple[Node, Node], ...]
    """Each name, and the linear formula that it stands for."""
    known: Known

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return (*(name.text for name, _ in self.definitions), *self.spec.parameters)

    @property
    def box(self) -> Box:
        fixed = (leaf for leaf in self.known if not leaf.args and leaf.text not in self.variables)
        return {symbol(leaf): self.known[leaf] for leaf in fixed}

    def variables_in(self, node: Node) -> list[str]:
        return [name for name in node.names() if name in self.variables]

    def is_linear(self, node: Node) -> bool:
        return degree(node, self.variables) < 2

    def fresh(self, choices: str) -> Node:
        """A name that neither the author nor this frame has used."""
        free = [letter for letter in choices.split() if letter not in self.variables]
        return tree.name(self.spec.fresh(" ".join(free)))

    def scaled(self, node: Node) -> tuple[Node, Node]:
        """A factor without variables, and the rest."""
        if node.op == "neg":
            factor, rest = self.scaled(node.args[0])
            return tree.neg(factor), rest
        if node.op == "div" and not self.variables_in(node.args[1]):
            factor, rest = self.scaled(node.args[0])
            return tree.div(factor, node.args[1]), rest
        if node.op == "mul":
            fixed = [arg for arg in node.args if not self.variables_in(arg)]
            moving = [arg for arg in node.args if arg not in fixed]
            if fixed and moving:
                factor, rest = self.scaled(tree.mul(*moving))
                if factor != tree.ONE:
                    fixed.append(factor)
                return tree.mul(*fixed), rest
        return tree.ONE, node

    def terms(self, node: Node) -> list[Node]:
        """With factors multiplied through the brackets."""
        factor, rest = self.scaled(node)
        if rest.op != "add":
            return [node]
        found = [term for arg in rest.args for term in self.terms(arg)]
        if factor == tree.ONE:
            return found
        if factor == tree.neg(tree.ONE):
            return [tree.neg(term) for term in found]
        return [tree.mul(factor, term) for term in found]

    def given(self, span: Interval, y: Node = Y) -> "Frame":
        return replace(self, known={**self.known, y: span})

    def for_each_target(self) -> list["Frame"]:
        """One for each value of y, if it has only a few."""
        return [self.given(point(y)) for y in self.spec.domain.values] or [self]

    def assuming(self, condition: Node) -> "Frame":
        return replace(self, known=assuming(condition, self.known))

    def written_out(self, node: Node) -> Node:
        """In the parameters and ŷ."""
        return node.replace({name: value for name, value in self.definitions if name != _PREDICTION})

    def _valued(self, node: Node) -> Node:
        """With values for the constants, and for y or its entry if it has only one."""
        for leaf, span in self.known.items():
            if array_of(leaf.text) == Y.text and span.value is not None:
                node = node.substitute({leaf: tree.number(span.value)})
        return self.spec.valued(node)

    def charge_for(self, node: Node, budget: Budget) -> None:
        """Pays for putting it into SymPy, or refuses to."""
        weight = _weight(self._valued(node))
        if weight > _MAX_WEIGHT:
            raise TooHard
        budget.spend(2 * weight)

    def meaning(self, node: Node, budget: Budget) -> sp.Expr:
        """In SymPy, as a function of the variables."""
        return self.value(node, budget)

    def value(self, node: Node, budget: Budget) -> sp.Expr:
        """In SymPy, for signs and identities. It need not be fit to differentiate."""
        self.charge_for(node, budget)
        try:
            return to_sympy(self._valued(node))
        except InputError:
            raise TooHard from None

    def shown(self, expr: sp.Expr) -> Node:
        constants = [name for name, _ in self.spec.constants]
        return from_sympy(expr, (*constants, *self.spec.unvalued, *self.variables, *self.spec.order))

    def introduced(self, node: Node) -> Node:
        """The loss or the penalty, as a proof first shows it."""
        return node

    def printable(self, node: Node) -> Node:
        return node

    def told(self, statements: Iterable[Statement]) -> tuple[Statement, ...]:
        """With each formula as it is to be printed."""
        found = []
        for words, formula in statements:
            shown = (word if isinstance(word, str) else self.printable(word) for word in words)
            found.append(say(*shown, formula=formula and self.printable(formula)))
        return tuple(found)


def known_at_the_start(spec: Spec) -> Known:
    known = {tree.name(name): bounds(value, {}) for name, value in spec.constants}
    known |= {tree.name(name): POSITIVE for name in spec.unvalued}
    known[tree.name(spec.count)] = AT_LEAST_ONE
    if spec.domain.values:
        known[Y] = point(min(spec.domain.values)) | point(max(spec.domain.values))
    elif spec.target == "class":
        known[Y] = point(0) | point(1)
    else:
        known[Y] = {"positive": POSITIVE, "nonnegative": NONNEGATIVE}.get(spec.domain.assumption, REALS)
    return known


def _unnamed(spec: Spec) -> Frame:
    prediction, loss = spec.model.written_out(YHAT), spec.model.written_out(spec.loss)
    return Frame(spec, loss, spec.penalty, (prediction, loss), (), known_at_the_start(spec))


def _in_indices(spec: Spec) -> Frame:
    found = structure(spec)
    named = [index.name for index in found.indices if index.name in found.program.definitions]
    is_linear = found.program.degree(YHAT, spec.parameters) == 1
    if is_linear and YHAT not in named and found.program.written_out(YHAT).args:
        named.insert(0, YHAT)  # In w + x the index is w itself, but a residual or a margin needs ŷ.
    variables = {name: tree.name(name.text) for name in named}  # They no longer belong to an example.
    definitions = tuple((variables[name], found.program.written_out(name)) for name in named)
    loss = found.program.without(named).written_out(found.program.output).substitute(variables)
    return replace(_unnamed(spec), loss=loss, definitions=definitions)


def _with_margin(node: Node, y: Node, prediction: Node, margin: Node) -> Node:
    """With `margin` for yŷ in every product."""
    if node.op == "mul" and node.args.count(y) == node.args.count(prediction) == 1:
        rest = (_with_margin(arg, y, prediction, margin) for arg in node.args if arg not in (y, prediction))
        return tree.mul(*rest, margin)
    return node.map(lambda arg: _with_margin(arg, y, prediction, margin))


def in_residual_or_margin(frame: Frame) -> Frame:
    """With a name for the residual or the margin, if the loss sees ŷ through that alone."""
    y = frame.spec.leaf(Y.text)
    prediction = tree.name(YHAT.text, y.axes)
    if prediction not in frame.loss.leaves():
        return frame
    r, s = (frame.fresh(letters)._replace(axes=y.axes) for letters in ("r d q", "s t k"))
    residual, reverse = tree.add(prediction, tree.neg(y)), tree.add(y, tree.neg(prediction))
    for name, value, loss in (
        (r, reverse, frame.loss.replace({reverse: r})),
        (r, residual, frame.loss.replace({residual: r, reverse: tree.neg(r)})),
        (s, tree.mul(y, prediction), _with_margin(frame.loss, y, prediction, s)),
    ):
        if prediction not in loss.leaves():
            return replace(frame, loss=loss, definitions=(*frame.definitions, (name, value)))
    return frame


def frames(spec: Spec) -> Iterator[Frame]:
    """With names, and then without, if the names may hide how the loss and the penalty fit together.

    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> [formula_text(frame.loss) for frame in frames(specify("w*x + b", "abs(yhat - y)", "w^2"))]
    ['abs(r)', 'abs(w*x + b - y)']
    """
    named = []
    with suppress(InputError):  # The features hold a power that is too large for SymPy.
        named.append(in_residual_or_margin(_in_indices(spec)))
    yield from named
    if named and not named[0].definitions:
        return
    own_names = {name.text for name in spec.model.definitions if name != YHAT}
    sees_past_prediction = not own_names.union(spec.parameters).isdisjoint(spec.loss.names())
    if not named or spec.penalty or sees_past_prediction:
        yield _unnamed(spec)
