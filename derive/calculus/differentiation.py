"""Differentiating a program gives a program, and the steps that lead to it.

It goes back from the output along the definitions, so the work grows with their number, and never with
the size of the formula written out.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from derive.calculus import rules
from derive.calculus.simplify import Purpose, last_lines
from derive.calculus.tidy import prune
from derive.calculus.verify import Checked, Checker, Verifier
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import Node

_LONG = 60
"""A result with more symbols than this is used by its name in later lines, not copied into them."""
ROUTINE = ("held constant", "constant factor", "sum", "identity")
_IDLE = (Node("mark", (tree.ZERO,)), Node("mark", (tree.ONE,)))

Line = tuple[str, Node]
"""A rule, and what it gives."""


class Step(NamedTuple):
    rule: str
    formula: Node
    """The part that this step changed is marked."""
    checked: Checked


@dataclass(frozen=True)
class Chain:
    """`left` equals each line in turn. The first line follows from `start`, which is what `left` means."""

    left: Node
    start: Node
    lines: Sequence[Line]
    verifier: Checker = field(repr=False)

    @cached_property
    def result(self) -> Node:
        """The last line, checked against the start, unless every step between them has been checked."""
        rule, last = self.lines[-1]
        if "steps" in vars(self):
            return tree.unmarked(last)
        if self.verifier.compare(self.start, last) is None:
            self.checked_steps()  # This names the step that went wrong.
            self.verifier.check(self.start, last, rule)
        return tree.unmarked(last)

    def checked_steps(self) -> tuple[Step, ...]:
        before, steps = self.start, []
        for rule, line in self.lines:
            steps.append(Step(rule, line, self.verifier.check(before, line, rule)))
            before = line
        return tuple(steps)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Every line, checked against the one before. Only lines that are shown need this."""
        return self.checked_steps()


def _apply(line: Node, moves: dict[Node, rules.Move], rule: str) -> Node:
    if line.op != "partial":
        return line.map(lambda arg: _apply(arg, moves, rule))
    name, result = moves[line]
    return Node("mark", (result,)) if name == rule else line


def _without_idle(line: Node) -> Node:
    """Drops the marked 0s and 1s that do nothing, and marks what they leave."""
    line = line.map(_without_idle)
    if any(arg in _IDLE for arg in line.args):
        plain = tree.unmarked(line)
        if prune(plain) != plain:
            return Node("mark", (prune(plain),))
    return line


def applied_rules(
    line: Node, move: Callable[[Node], rules.Move], first: Sequence[str] = ()
) -> Iterator[Line]:
    """Works out every derivative in the line, a rule at a time: the `first` rules, and then from the left."""
    moves: dict[Node, rules.Move] = {}
    while pending := [node for node in line.walk() if node.op == "partial"]:
        moves |= {node: move(node) for node in dict.fromkeys(pending) if node not in moves}
        names = [moves[node][0] for node in pending]
        rule = next(r for r in ("held constant", "from above", *first, *names) if r in names)
        marked = _apply(line, moves, rule)
        line = prune(tree.unmarked(marked))
        if rule in ("held constant", "identity") and any(node.op == "partial" for node in line.walk()):
            marked = _without_idle(marked)  # Or else the next rule would seem to drop them.
        yield rule, marked


def in_fewer_lines(line: Node, move: Callable[[Node], rules.Move]) -> Iterator[Line]:
    """The same, with each run of routine rules as one line."""
    for is_routine, group in groupby(applied_rules(line, move, ROUTINE), key=lambda line: line[0] in ROUTINE):
        run = list(group)
        if is_routine and len(run) > 1:
            yield "linearity", prune(tree.unmarked(run[-1][1]))
        else:
            yield from run


class Backward:
    """The derivatives of a program's output, by the `variables` and by each named quantity on the way.

    >>> from derive.formula.parser import parse_program
    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> w = tree.name("w")
    >>> backward = Backward(specify(), parse_program("z = w*x; yhat = sin(z)"), [w])
    >>> formula_text(backward.slope(w))
    'cos(z)*x'
    """

    def __init__(
        self, spec: Spec, program: Program, variables: Sequence[Node], purpose: Purpose = "board"
    ) -> None:
        self.spec, self.program, self.variables, self.purpose = spec, program, variables, purpose
        self.board = rules.Board(program)
        self.chains: dict[Node, Chain] = {}
        """By the quantity that each is a derivative in, from the output back."""
        self.entry_chains: dict[Node, Chain] = {}
        """For the left side of each chain about an array, the chain about one entry that leads to it."""
        self.named: dict[Node, Node] = {}
        """The results that are long, under the names by which later lines use them."""
        moving = program.degrees([v.text for v in variables])
        for name in reversed(list(program.definitions)[:-1]):
            if name in variables or (self._moves(name, moving) and not self._is_unit(name)):
                self.slope(name)

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.program, self.spec.count)

    @cached_property
    def jacobians(self) -> dict[Node, Chain]:
        """The named quantities whose own derivative has a chain. Among scalars, none needs one."""
        return {}

    def _moves(self, name: Node, degrees: dict[Node, float]) -> bool:
        return bool(degrees[name]) and self.board.depends(self.program.output, name)

    def _is_unit(self, name: Node) -> bool:
        """h = f(z) for a layer z, used once. A textbook passes through it without a line of its own."""
        formula = self.program.definitions[name]
        layer = self.program.definitions.get(formula.args[0]) if formula.op == "call" else None
        return (
            name != tree.YHAT
            and layer is not None
            and layer.op in ("add", "matmul")
            and len(self.program.users[name]) == 1
        )

    def chain(self, left: Node, start: Node) -> Chain:
        """Works out every derivative in `start`, one rule a line."""
        lines = [] if left == start else [("definition", start)]
        lines += applied_rules(start, lambda pending: rules.move(pending, self.board))
        last = tree.unmarked(lines[-1][1])
        lines += last_lines(self.spec, last, self.program.definitions, left == start, self.purpose)
        return Chain(left, start, lines, self.verifier)

    def slope(self, v: Node) -> Node:
        """The output's derivative in v: its formula if that is short, and else its name."""
        left = tree.partial(self.program.output, v)
        if v not in self.chains:
            self.chains[v] = self.chain(left, left)
            self.board.results[left] = self.keep(v, self.chains[v].result)
        return self.board.results[left]

    def keep(self, v: Node, result: Node) -> Node:
        """Notes the result for ∂L/∂v, and gives what later lines write for it."""
        self.verifier.learn(v, result)
        if result.size() <= _LONG:
            return result
        name = tree.slope_name(self.program.output, v)
        self.named[name] = result
        return name

    @cached_property
    def derivative(self) -> Program:
        """The program, followed by a definition of the output's derivative in each variable."""
        slopes = {tree.slope_name(self.program.output, v): self.slope(v) for v in self.variables}
        return self.program.then(self.named | {name: f for name, f in slopes.items() if f != name})

    @property
    def outputs(self) -> list[Node]:
        """The names of those derivatives."""
        return [tree.slope_name(self.program.output, v) for v in self.variables]

    @cached_property
    def direction(self) -> list[Node]:
        """A name for each entry of a step d in the variables."""
        return [tree.data(f"d'{k}") for k in range(len(self.variables))]

    @cached_property
    def second(self) -> "Backward":
        """The same again, for the gradient times d. Its derivatives are the entries of Hd."""
        return self.again(self.derivative)

    def again(self, derivative: Program) -> "Backward":
        """`second`, for any program that gives the `outputs`."""
        product = tree.add(*map(self.along, self.outputs, self.direction))
        name = tree.data(f"{self.program.output.text}'")
        program = derivative.then({name: product}).needed_for(name)
        return type(self)(self.spec, program, self.variables, "second")

    def along(self, slope: Node, step: Node) -> Node:
        """One variable's share of the gradient times d."""
        return tree.mul(slope, step)
