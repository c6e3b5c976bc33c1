"""The frame of a problem with arrays: linear parts get names, and the rest is put in index notation.

No size appears in it, so what is proved in this frame holds for all sizes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from derive.calculus.textbook import textbook
from derive.convexity.algebra import Budget, TooHard
from derive.convexity.frame import Frame, in_residual_or_margin, known_at_the_start
from derive.convexity.indices import Indices, array_of, sums_in, without_sums
from derive.convexity.ranges import bounds
from derive.formula import tree
from derive.formula.arrays import is_array_operation
from derive.formula.spec import Spec
from derive.formula.tree import Node, Y


@dataclass(frozen=True)
class ArrayFrame(Frame):
    in_arrays: Frame
    """The same, before it was put in index notation."""
    indices: Indices
    sums: Mapping[Node, Node]
    """A name for each Σ, by which SymPy knows it."""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        arrays = self.in_arrays.variables
        return (*arrays, *(entry.text for entry in self.indices.entries if array_of(entry.text) in arrays))

    def is_linear(self, node: Node) -> bool:
        return super().is_linear(without_sums(node))

    def meaning(self, node: Node, budget: Budget) -> sp.Expr:
        """SymPy would take a sum's name for a constant, so a sum that holds a variable is refused."""
        if any(map(self.variables_in, sums_in(node))):
            raise TooHard
        return self.value(node, budget)

    def value(self, node: Node, budget: Budget) -> sp.Expr:
        plain = node.replace(self.sums)
        if sums_in(plain):
            raise TooHard
        return super().value(plain, budget)

    def shown(self, expr: sp.Expr) -> Node:
        return super().shown(expr).substitute({name: total for total, name in self.sums.items()})

    def introduced(self, node: Node) -> Node:
        in_arrays = self.in_arrays.loss if node == self.loss else self.in_arrays.penalty
        return tree.equal(in_arrays, node) if in_arrays and in_arrays != node else node

    def written_out(self, node: Node) -> Node:
        """The names stay: there is no short way to write an entry of Wx + b."""
        return node

    def printable(self, node: Node) -> Node:
        return node.substitute(self.indices.entries)


def with_linear_parts_named(spec: Spec) -> Frame:
    """Still in arrays. A name such as u = 2z, which only reworks another entry by entry, is written out."""
    program = textbook(spec)
    degrees = program.degrees(spec.parameters)

    def stays(name: Node, formula: Node) -> bool:
        if degrees[name] != 1 or name == program.output or not formula.args:
            return False
        holds_parameter = any(text in spec.parameters for text in formula.names())
        return holds_parameter or any(map(is_array_operation, formula.walk()))

    named = [name for name, formula in program.definitions.items() if stays(name, formula)]
    loss = program.without(named).written_out(program.output)
    variables = {name: name._replace(op="name") for name in named if name in loss.leaves()}
    definitions = tuple((variable, program.written_out(name)) for name, variable in variables.items())
    as_written = (spec.model.written_out(spec.leaf("yhat")), spec.model.written_out(spec.loss))
    known = known_at_the_start(spec)
    return Frame(spec, loss.substitute(variables), spec.penalty, as_written, definitions, known)


def in_indices(frame: Frame, budget: Budget, one_hot: bool = False) -> ArrayFrame:
    indices = Indices(frame.spec, budget, one_hot)
    loss, penalty = indices.scalar(frame.loss), frame.penalty and indices.scalar(frame.penalty)
    as_written = tuple(indices.scalar(tree.call("sum", formula)) for formula in frame.as_written)
    known = dict(frame.known)
    known |= {entry: known[Y] for entry in indices.entries if array_of(entry.text) == Y.text}
    sums: dict[Node, Node] = {}
    for total in dict.fromkeys(sums_in(tree.add(loss, penalty or tree.ZERO, *as_written))):
        budget.spend(total.size())
        sums[total] = tree.name(f"sum'{len(sums)}")
        known[sums[total]] = bounds(total, known)
    return ArrayFrame(frame.spec, loss, penalty, as_written, frame.definitions, known, frame, indices, sums)


def array_frames(spec: Spec, budget: Budget) -> Iterator[ArrayFrame]:
    """With the entries of y as weights, and then, for a class, with y picking out one entry.

    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("W @ x", "log(sum(exp(yhat))) - y @ yhat", target="class")
    >>> [Text(spec)(frame.printable(frame.loss)) for frame in array_frames(spec, Budget(1000))]
    ['log(Σₖ exp(ŷₖ)) − Σₖ yₖ ŷₖ', 'log(Σₖ exp(ŷₖ)) − ŷₜ']
    """
    named = with_linear_parts_named(spec)
    yield in_indices(in_residual_or_margin(named), budget)
    if spec.target == "class":
        yield in_indices(named, budget, one_hot=True)
