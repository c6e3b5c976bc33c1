"""The cost and its gradient, as chains of checked steps."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from derive.calculus import rules
from derive.calculus.definitions import definitions
from derive.calculus.simplify import simplify
from derive.calculus.tidy import factors, product, prune, tidy
from derive.calculus.verify import Checked, Verifier
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.spec import Spec
from derive.formula.tree import YHAT, Node


class Step(NamedTuple):
    rule: str
    formula: Node
    """The part that this step changed is marked."""
    checked: Checked


class Chain(NamedTuple):
    """`left` equals the formula of each step."""

    left: Node
    steps: tuple[Step, ...]

    @property
    def result(self) -> Node:
        return tree.unmarked(self.steps[-1].formula)


def cost_formula(spec: Spec, loss: Node) -> Node:
    """A fixed divisor of the loss goes in front, as in 1/(2m)."""
    coefficient = Fraction(1)
    if loss.op == "div" and not any(factors(loss.args[1])[1:]):
        coefficient, loss = 1 / factors(loss.args[1])[0], loss.args[0]
    average = product(coefficient, [tree.total(loss)], [tree.name(spec.count)])
    if not spec.penalty:
        return average
    return tree.add(average, *(spec.penalty.args if spec.penalty.op == "add" else [spec.penalty]))


def _apply(line: Node, moves: dict[Node, rules.Move], rule: str) -> Node:
    def rewrite(node: Node) -> Node:
        if node.op != "partial":
            return node.map(rewrite)
        return Node("mark", (moves[node][1],)) if moves[node][0] == rule else node

    return rewrite(line)


@dataclass(frozen=True)
class Derivation:
    spec: Spec
    definitions: dict[Node, Node]
    """The named quantities on one example, in the order of the forward pass."""
    label: Node
    """J(w, b)"""
    cost: Node

    @cached_property
    def _board(self) -> rules.Board:
        return rules.Board(self.definitions)

    @cached_property
    def _verifier(self) -> Verifier:
        return Verifier(self.definitions)

    def _chain(self, left: Node, meaning: Node) -> Chain:
        """Works out `meaning`, one rule a line."""
        lines = [] if left == meaning else [("definition", meaning)]
        line = meaning
        while pending := [node for node in line.walk() if node.op == "partial"]:
            moves = {node: rules.move(node, self._board) for node in pending}
            names = [rule for rule, _ in moves.values()]
            rule = next(r for r in ("held constant", "from above", *names) if r in names)
            lines.append((rule, _apply(line, moves, rule)))
            line = prune(tree.unmarked(lines[-1][1]))
        result = simplify(self.spec, line, self.definitions, on_one_example=left == meaning)
        if result != tree.unmarked(lines[-1][1]):
            lines.append(("simplify", result))
        before = [meaning, *(formula for _, formula in lines)]
        checks = (self._verifier.check(a, b, rule) for a, (rule, b) in zip(before, lines, strict=False))
        return Chain(left, tuple(Step(*line, checked) for line, checked in zip(lines, checks, strict=True)))

    @cached_property
    def backward(self) -> tuple[Chain, ...]:
        """∂L/∂ŷ, then ∂L by each earlier named quantity. The gradient reuses them."""
        *inner, loss = self.definitions or [tree.ZERO]
        chains = []
        for label in reversed(inner):
            if label == YHAT or self.definitions[label].op == "add":
                chains.append(chain := self._chain(tree.partial(loss, label), tree.partial(loss, label)))
                self._board.results[chain.left] = chain.result
        return tuple(chains)

    @cached_property
    def gradient(self) -> dict[str, Chain]:
        _ = self.backward
        J = tree.name(self.label.text)
        parameters = {name: tree.name(name) for name in self.spec.parameters}
        return {
            name: self._chain(tree.partial(J, v), tree.partial(self.cost, v))
            for name, v in parameters.items()
        }

    def spelled_out(self, node: Node) -> Node:
        """With no named quantities, and values for the constants."""
        for label, formula in reversed(self.definitions.items()):
            node = node.replace({label: formula})
        return self.spec.valued(node)

    def example_gradient(self, name: str) -> Node:
        return self.spelled_out(self.example_term(name))

    def example_term(self, name: str) -> Node:
        """The loss's derivative on one example: the term inside (1/m) Σ."""
        result = self.gradient[name].result
        terms = result.args if result.op == "add" else [result]
        summed = [term for term in terms if any(part.op == "sum" for part in term.walk())]
        if not summed:
            return tree.ZERO
        coefficient, above, _ = factors(summed[0])
        return tidy(tree.mul(tree.number(coefficient), above[0].args[0]))

    @property
    def kinks(self) -> list[str]:
        """Which subgradient is used, for each function with a kink that the steps went through."""
        cases = any(
            s.rule == "cases" for chain in (*self.backward, *self.gradient.values()) for s in chain.steps
        )
        calls = (n for f in (self.cost, *self.definitions.values()) for n in f.walk() if n.op == "call")
        moving = (n for n in calls if any(self._board.depends(n, tree.name(p)) for p in self.spec.parameters))
        return list(dict.fromkeys(kink for n in moving if cases and (kink := FUNCTIONS[n.text].kink)))


@lru_cache(maxsize=64)
def derivation(spec: Spec) -> Derivation:
    named = definitions(spec)
    loss = list(named)[-1] if named else prune(spec.loss.replace({YHAT: spec.model}))
    shown = spec.parameters if len(spec.parameters) < 7 else ()
    label = tree.call(spec.cost_name, *map(tree.name, shown))
    return Derivation(spec, named, label if shown else tree.name(label.text), cost_formula(spec, loss))
