"""Differentiates a line that holds named quantities, each of which follows what it rests on."""

from collections.abc import Callable

from derive.calculus import rules
from derive.calculus.differentiation import Chain, Line, in_fewer_lines
from derive.calculus.simplify import last_lines
from derive.calculus.tidy import factors, product, prune, tidy
from derive.calculus.verify import Checker
from derive.formula import tree
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.tree import Node


def extended(lines: list[Line], *more: Line) -> list[Line]:
    """Without the lines that would change nothing."""
    lines = list(lines)
    for rule, line in more:
        if not lines or line != tree.unmarked(lines[-1][1]):
            lines.append((rule, line))
    return lines


class _Following(rules.Board):
    def depends(self, u: Node, v: Node) -> bool:
        if u in self.program.definitions and u != v:
            return self.depends(self.program.definitions[u], v)
        return u == v or any(self.depends(arg, v) for arg in u.args)


def _in_each_sum(node: Node, change: Callable[[Node], Node]) -> Node:
    if node.op == "sum":
        return node.map(change)
    return node.map(lambda arg: _in_each_sum(arg, change))


def _out_of_cases(node: Node) -> Node:
    """{x if c; 0 otherwise} is {1 if c; 0 otherwise}·x."""
    if node.op == "mul":
        return node.map(_out_of_cases)
    if node.text == "where" and node.args[2] == tree.ZERO:
        return tree.mul(tree.call("where", node.args[0], tree.ONE, tree.ZERO), node.args[1])
    return node


class Forward:
    """
    >>> from derive.formula.parser import parse, parse_program
    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> from derive.calculus.given import Given
    >>> program = parse_program("z = w*x; yhat = sin(z)")
    >>> forward = Forward(specify(), program, Given(program, "m", {}))
    >>> slope = tree.partial(tree.YHAT, parse("w"))
    >>> formula_text(forward.chain(slope, slope).result)
    'cos(z)*x'
    """

    def __init__(self, spec: Spec, program: Program, checker: Checker) -> None:
        self.spec, self.program = spec, program
        self.board, self.checker = _Following(program), checker
        self.chains: dict[Node, Chain] = {}
        """The derivatives of the named quantities that other chains have used, each after those it uses."""

    def _is_stepwise(self, u: Node, v: Node) -> bool:
        """Whether it is constant in each of its cases, as sign(u) is."""
        if u.text == "where":
            return all(self._is_stepwise(case, v) for case in u.args[1:])
        return not self.board.depends(u, v)

    def _move(self, pending: Node) -> rules.Move:
        """A quantity that is linear in the variable needs no chain of its own."""
        u, v = pending.args
        if u.text == "where" and self._is_stepwise(u, v):
            return "cases", tree.ZERO
        if u == v or u not in self.program.definitions or not self.board.depends(u, v):
            return rules.move(pending, self.board)
        defined = tree.partial(self.program.definitions[u], v)
        if self.program.degree(u, [v.text]) == 1:
            return "definition", defined
        if pending not in self.chains:
            self.chains[pending] = self.chain(pending, defined, "definition")
        return "from above", self.chains[pending].result

    def _under_sum(self, node: Node) -> Node:
        """The derivative moved inside each Σ, and past the fixed factors."""
        if node.op == "partial":
            rule, moved = rules.move(node, self.board) if node.args[0].args else ("", node)
            if not tree.has_total(node) and rule != "constant factor":
                return node
            return self._under_sum(moved)
        return node.map(self._under_sum)

    def _inputs_last(self, node: Node) -> Node:
        """ŷ(1 − ŷ)x², with the factors that hold nothing but inputs at the end."""
        scale, above, below = factors(node)
        return product(scale, sorted(above, key=lambda f: set(f.names()) <= set(self.spec.inputs)), below)

    def _without_idle_sums(self, node: Node) -> Node:
        """Σ 1 is m."""
        if node.op == "sum" and all(leaf.op != "data" for leaf in node.leaves()):
            return tree.mul(tree.name(self.spec.count), node.args[0])
        return node.map(self._without_idle_sums)

    def _last_lines(self, lines: list[Line]) -> list[Line]:
        """The algebra after the last derivative. In a line about the whole cost, it is done inside Σ."""
        line = tree.unmarked(lines[-1][1])
        on_one_example = not tree.has_total(line)
        more = last_lines(self.spec, line, self.program.definitions, on_one_example)
        if len(more) == 1 and _symbols(more[0][1]) == _symbols(line):  # Only unseen brackets have gone.
            more = [(lines.pop()[0], more[0][1])]
        lines = [*lines, *more]
        for rule, change in (("factor", _out_of_cases), ("simplify", self._inputs_last)):
            line = tree.unmarked(lines[-1][1])
            changed = tidy(change(line) if on_one_example else _in_each_sum(line, change))
            if changed == line:
                continue
            if rule == "simplify" and lines[-1][0] in ("simplify", "factor", "collect"):
                rule = lines.pop()[0]  # A new order alone is not worth a line.
            lines.append((rule, changed))
        return extended(lines, ("equal terms", tidy(self._without_idle_sums(tree.unmarked(lines[-1][1])))))

    def chain(self, left: Node, first: Node, rule: str = "from above") -> Chain:
        """`first` is the derivative to work out, which the `rule` makes of `left`."""
        lines = [(rule, first)]
        if tree.has_total(first):
            lines = extended(lines, ("linearity", prune(self._under_sum(first))))
        lines += in_fewer_lines(lines[-1][1], self._move)
        return Chain(left, left, self._last_lines(lines), self.checker)


def _symbols(node: Node) -> list[Node]:
    """What is written, from left to right, apart from the way that products nest."""
    return [part._replace(args=()) for part in node.walk() if part.op != "mul"]
