"""Where one step of a rule that solves with H lands, on a quadratic cost."""

from collections.abc import Mapping

import sympy as sp

from derive.calculus.differentiation import Chain
from derive.calculus.naming import is_quadratic
from derive.calculus.tidy import prune
from derive.calculus.verify import Checked, Checker
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import combine, from_sympy, to_sympy
from derive.formula.tree import Node
from derive.formula.update_shapes import with_inverses
from derive.formula.updates import ALPHA, GRADIENT, HESSIAN, THETA, Rule

LOWEST, NEXT = tree.name("θ lowest"), tree.name("θ next")
"""No author can spell these."""
_LONGEST = 40
"""Symbols. A longer step is not Newton's."""


class _InMatrices(Checker):
    """Multiplies out, with no two factors changing places. So what it finds holds for every size."""

    def __init__(self, definitions: Mapping[Node, Node]) -> None:
        self.definitions = definitions

    def meaning(self, node: Node) -> sp.Expr:
        if node.op == "name":
            return sp.Symbol(node.text, commutative=False)
        return combine(node, [self.meaning(arg) for arg in node.args])

    def compare(self, before: Node, after: Node) -> Checked | None:
        gap = tree.add(before, tree.neg(after)).substitute(self.definitions)
        return "proved" if sp.expand(self.meaning(gap)) == 0 else None


def landing(spec: Spec, rule: Rule, letters: Mapping[Node, Node]) -> tuple[Node, Chain] | None:
    """g in terms of the minimum, and the chain from a step with α = 1 to that minimum. None if it misses.

    >>> from derive.formula.spec import specify
    >>> from derive.formula.updates import update_rule
    >>> _, chain = landing(specify(), update_rule("newton"), {})
    >>> [step.rule for step in chain.steps], chain.result == LOWEST
    (['definition', 'substitute', 'cancel', 'collect'], True)
    """
    program, after = rule.step()
    if not is_quadratic(spec) or program.size(after[THETA]) > _LONGEST:
        return None
    step = prune(program.written_out(after[THETA]).substitute({ALPHA: tree.ONE}))
    distance = tree.add(THETA, tree.neg(LOWEST))
    gradient = tree.mul(HESSIAN, distance)
    cancelled = step.replace({tree.call("solve", HESSIAN, GRADIENT): distance})
    is_arithmetic = all(node.op not in ("call", "matmul") for node in cancelled.walk())
    if (
        not is_arithmetic
        or cancelled.leaves() != [THETA, LOWEST]
        or from_sympy(to_sympy(cancelled)) != LOWEST
    ):
        return None
    start = with_inverses(step)
    substituted = prune(start.substitute({GRADIENT: gradient}))
    lines = [("definition", start), ("substitute", substituted), ("cancel", cancelled), ("collect", LOWEST)]
    gradient, start = gradient.substitute(letters), start.substitute(letters)
    shown = [(name, line.substitute(letters)) for name, line in lines]
    checker = _InMatrices({GRADIENT.substitute(letters): gradient})
    return gradient, Chain(NEXT.substitute(letters), start, shown, checker)
