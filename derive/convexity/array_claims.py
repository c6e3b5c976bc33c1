"""Uniqueness and existence for a problem with arrays, whose loss sees the parameters through one linear z."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

import sympy as sp

from derive.convexity.algebra import TooHard
from derive.convexity.array_frame import ArrayFrame, in_indices, with_linear_parts_named
from derive.convexity.claims import ALWAYS, Case, Claims, kinds_of_target
from derive.convexity.frame import Frame
from derive.convexity.indices import array_of, entry_of, sums_in
from derive.convexity.rewriting import rewritten
from derive.convexity.rules import Rules
from derive.convexity.wording import Words, listed
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.program import degree
from derive.formula.tree import Node, Y


def _linear_part(node: Node, free: Collection[str]) -> Node:
    """How a linear formula changes when these parameters do."""
    moving = [arg for arg in node.args if degree(arg, free)]
    if not degree(node, free):
        return tree.ZERO
    if node.op == "add":
        return tree.add(*(_linear_part(term, free) for term in moving))
    if is_call(node, "where"):
        return tree.call("where", node.args[0], *(_linear_part(case, free) for case in node.args[1:]))
    return node.map(lambda arg: _linear_part(arg, free) if arg in moving else arg)


def _signless_terms(node: Node) -> list[Node]:
    if node.op in ("add", "neg"):
        return [term for arg in node.args for term in _signless_terms(arg)]
    return [node]


class ArrayClaims(Claims):
    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self.named = with_linear_parts_named(self.spec)

    @cached_property
    def in_z(self) -> ArrayFrame:
        """With no name for a residual or a margin."""
        return in_indices(self.named, self.signs.budget)

    def parameters_in(self, node: Node) -> list[str]:
        return list(map(array_of, self.frame.variables_in(node)))

    def convex_terms(self, node: Node) -> list[Node]:
        """A sum over entries is told by its term."""
        found = []
        for term in super().convex_terms(node):
            parts = self.convex_terms(term.args[1]) if term.op == "over" else [term]
            if not parts:
                return []
            found += parts
        return found

    def grows_with(self, term: Node) -> set[str]:
        """A norm does so with whatever the sum under its root does."""
        if not sums_in(term):
            return super().grows_with(term)
        base, power = self.rules.as_power(term)
        return self.confined_by(base) if power and power > 0 else set()

    @cached_property
    def z(self) -> Node:
        names = set(map(array_of, self.in_z.variables_in(self.in_z.loss)))
        if len(self.named.definitions) != 1 or names != {self.named.definitions[0][0].text}:
            raise TooHard
        return self.named.definitions[0][0]

    @cached_property
    def at(self) -> tuple[Node, ...]:
        """The index of an entry of z, if that is a vector."""
        if self.z.axes[1:]:
            raise TooHard
        return tuple(self.in_z.indices.index(axis) for axis in self.z.axes)

    @cached_property
    def cases(self) -> list[Case]:
        """If z is a vector, the loss must be a sum over its entries. Each then acts as an example does."""
        loss, z = self.in_z.loss, self.z
        if self.at:
            terms = [self.in_z.scaled(t) for t in self.in_z.terms(loss) if self.in_z.variables_in(t)]
            if any(total.op != "over" or total.args[:1] != self.at for _, total in terms):
                raise TooHard
            loss = tree.add(*(tree.mul(factor, total.args[1]) for factor, total in terms))
            loss, z = loss.substitute({entry_of(Y, self.at): Y}), entry_of(z, self.at)
        y, cases = tree.entry(self.spec.leaf("y"), *self.at) if self.spec.leaf("y").axes else Y, []
        for condition, span in kinds_of_target(self.in_z):
            frame = replace(self.in_z, loss=loss).given(span)
            curve = Rules(frame, self.signs).curve(loss, z)
            cases.append(Case(condition and condition.substitute({Y: y}), frame, curve))
        return cases

    def _free(self, leaving_out: set[str]) -> list[Node]:
        return [self.spec.leaf(name) for name in self.spec.parameters if name not in leaving_out]

    def _change(self, leaving_out: set[str]) -> Node:
        return _linear_part(dict(self.named.definitions)[self.z], [p.text for p in self._free(leaving_out)])

    def _columns(self, leaving_out: set[str]) -> dict[Node, Node]:
        """The parameters that enter z just once, as weights on x or as an intercept; each with x or 1."""
        change, x, found = self._change(leaving_out), self.spec.x, {}
        for p in self._free(leaving_out):
            forms = {tree.matmul(p, x): x, tree.matmul(tree.transpose(p), x): x, tree.matmul(x, p): x}
            if p.axes == self.z.axes:
                forms[p] = tree.ONE
            terms = [term for term in _signless_terms(change) if term in forms]
            is_whole = len(p.axes) <= 1 + len(self.z.axes) and (len(p.axes) == 2 or not self.z.axes)
            if terms and list(change.walk()).count(p) == 1 and (is_whole or terms == [p]):
                found[p] = forms[terms[0]]
        return found

    def independent(self, leaving_out: set[str]) -> Words:
        free, x = self._free(leaving_out), self.spec.x
        columns = list(self._columns(leaving_out).values())
        if len(columns) < len(free) or len(set(columns)) < len(columns):
            return "every change of ", *listed(free), " changes ", self.z, " on some example"
        if x not in columns:
            return ()
        ones = ", with a column of ones," if tree.ONE in columns else ""
        stacked = tree.data(x.text, (self.spec.count, *x.axes))
        return "the columns of ", stacked, f" (a row for each example){ones} are linearly independent"

    def has_only_intercept(self) -> bool:
        return len(self._free(self.confined)) == 1 and tree.ONE in self._columns(self.confined).values()

    def direction(self) -> tuple[list[Node], Node]:
        change = self.in_z.indices.scalar(self._change(self.confined), self.at)
        return self._free(self.confined), self.in_z.printable(change)

    def for_each(self) -> Words:
        return (", for every ", tree.name(self.at[0].text)) if self.at else ()

    @cached_property
    def _is_log_sum_exp_less_one_entry(self) -> bool:
        """Whether the loss is a positive multiple of log Σₖ exp(zₖ) − zₜ, where t is the example's class."""
        if self.spec.target != "class" or len(self.named.definitions) != 1:
            return False
        z, y = self.named.definitions[0][0], self.spec.leaf("y")
        if z.axes != y.axes:
            return False
        frame = in_indices(self.named, self.signs.budget, one_hot=True)
        total = tree.call("log", tree.call("sum", tree.call("exp", z)))
        form = frame.indices.scalar(tree.add(total, tree.neg(tree.matmul(y, z))))
        if not set(sums_in(form)) <= set(frame.sums):
            return False
        loss = rewritten(frame.value(frame.loss, self.signs.budget), frame.box, self.signs)
        ratio = sp.cancel(loss / frame.value(form, self.signs.budget))
        return bool(ratio.is_number and ratio.is_positive)

    def unique(self) -> Words:
        if self.strictly_penalised == set(self.spec.parameters) or not self._is_log_sum_exp_less_one_entry:
            return super().unique()
        for p, column in self._columns(self.penalised).items():
            shift = (
                "one number to every entry of "
                if column == tree.ONE
                else "one vector to each class's weights in "
            )
            reason = (
                "Adding the same number to every entry of ",
                self.z,
                " leaves the loss as it is, so adding ",
            )
            return *reason, shift, p, " changes nothing. A minimum is never unique."
        reason = ("The variance is 0 only if all entries of ", self.z, " move alike, so a minimum is unique ")
        free = listed(self._free(self.strictly_penalised))
        return *reason, "whenever every change of ", *free, " moves them unequally on some example."

    def exists(self) -> Words:
        if self.penalised != self.confined:
            return ()
        if self._is_log_sum_exp_less_one_entry:
            return self.confinement, *self._exists_for_classes()
        variables = set(self.parameters_in(self.frame.loss))
        # In the frame for a one-hot y, a term may hold just one entry of an array.
        is_whole = isinstance(self.frame, ArrayFrame) and not self.frame.indices.one_hot
        if is_whole and sums_in(self.frame.loss) and variables <= self.confined_by(self.frame.loss):
            return (f"{self.confinement}The loss grows without bound with its linear parts.{ALWAYS}",)
        return super().exists()

    def _exists_for_classes(self) -> Iterator[str | Node]:
        """The loss never rises along a change in which no entry of z gains on that of the class."""
        free = self._free(self.confined)
        if not free:
            yield f"The loss is never negative.{ALWAYS}"
        elif self.has_only_intercept():
            yield "A minimum exists exactly when every class has an example."
        else:
            yield from (
                "A minimum exists unless some values of ",
                *listed(free),
                " give each example's class",
            )
            yield from (" a largest entry of ", self._change(self.confined), ", without a tie of all entries")
            yield " on every example, as when the classes are separable. Then the cost falls for ever."
