"""The rules of differentiation. Each rewrites one ∂u/∂v by one move."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from derive.calculus.tidy import prune, tidy
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.parser import fill
from derive.formula.tree import ONE, ZERO, Node

Move = tuple[str, Node]
"""The rule's name and what it gives."""

MEANINGS = {
    "definition": "Put in what the name stands for.",
    "held constant": "What does not depend on the variable has derivative 0.",
    "constant factor": "A factor that does not depend on the variable moves outside.",
    "sum": "The derivative of a sum is the sum of the derivatives.",
    "product": "(uv)′ = u′v + uv′.",
    "quotient": "(u/v)′ = (u′v − uv′)/v².",
    "power": "The derivative of vⁿ is n·vⁿ⁻¹; for v itself it is 1.",
    "chain": "The outer derivative, times the derivative of what is inside.",
    "known derivative": "The function's derivative, from the table.",
    "cases": "Differentiate each case by itself.",
    "from above": "Use the result of an earlier line.",
    "simplify": "Tidy up.",
}


@dataclass(frozen=True)
class Board:
    """What is already written down: the named quantities, and the derivatives found so far."""

    definitions: Mapping[Node, Node]
    results: dict[Node, Node] = field(default_factory=dict)

    @cached_property
    def _sources(self) -> dict[Node, set[Node]]:
        sources: dict[Node, set[Node]] = {}
        for label, formula in self.definitions.items():
            sources[label] = {
                s for leaf in formula.walk() if not leaf.args for s in (leaf, *sources.get(leaf, ()))
            }
        return sources

    def depends(self, u: Node, v: Node) -> bool:
        return any(part == v or v in self._sources.get(part, ()) for part in u.walk() if not part.args)

    def users(self, v: Node) -> list[Node]:
        return [label for label, formula in self.definitions.items() if v in formula.walk()]


def _named(u: Node, v: Node, board: Board) -> Move:
    if tree.partial(u, v) in board.results:
        return "from above", board.results[tree.partial(u, v)]
    user, *others = board.users(v)
    if user != u and not others:
        return "chain", tree.mul(tree.partial(u, user), tree.partial(user, v))
    return "definition", tree.partial(board.definitions[u], v)


def _sum(u: Node, v: Node, board: Board) -> Move:
    if u.op == "sum":
        return "sum", tree.total(tree.partial(u.args[0], v))
    if len(u.args) > 5 and not all(board.depends(term, v) for term in u.args):
        return "held constant", tree.partial(
            tree.add(*(term for term in u.args if board.depends(term, v))), v
        )
    terms = (tree.neg(tree.partial(t.args[0], v)) if t.op == "neg" else tree.partial(t, v) for t in u.args)
    return "sum", tree.add(*terms)


def _product(u: Node, v: Node, board: Board) -> Move:
    moving = [factor for factor in u.args if board.depends(factor, v)]
    if fixed := [factor for factor in u.args if factor not in moving]:
        return "constant factor", tree.mul(*fixed, tree.partial(tree.mul(*moving), v))
    terms = (tree.mul(*u.args[:k], *u.args[k + 1 :], tree.partial(f, v)) for k, f in enumerate(u.args))
    return "product", tree.add(*terms)


def _quotient(u: Node, v: Node, board: Board) -> Move:
    top, bottom = u.args
    parts = {"u": top, "v": bottom, "du": tree.partial(top, v), "dv": tree.partial(bottom, v)}
    if not board.depends(bottom, v):
        return "constant factor", fill("1/v*du", **parts)
    if not board.depends(top, v):
        return "quotient", fill("-u/v^2*dv", **parts)
    return "quotient", fill("(v*du - u*dv)/v^2", **parts)


def _power(u: Node, v: Node, board: Board) -> Move:
    base, n = u.args
    parts = {"u": base, "n": n, "du": tree.partial(base, v), "dn": tree.partial(n, v)}
    if board.depends(n, v):
        return "chain", fill(
            "u^n*(log(u)*dn + n/u*du)" if board.depends(base, v) else "u^n*log(u)*dn", **parts
        )
    lower = tidy(tree.add(n, tree.neg(ONE)))
    outer = [n, base if lower == ONE else tree.power(base, lower)]
    return ("power", tree.mul(*outer)) if base == v else ("chain", tree.mul(*outer, parts["du"]))


def _function(u: Node, v: Node, board: Board) -> Move:
    function = FUNCTIONS[u.text]
    parts = dict(zip(function.arguments, u.args, strict=True))
    parts |= {f"d{key}": ONE if arg == v else tree.partial(arg, v) for key, arg in parts.items()}
    rule = "cases" if function.kink else "known derivative" if u.args == (v,) else "chain"
    result = fill(function.derivative, **parts)
    return rule, prune(result) if u.args == (v,) else result


RULES = {
    "data": _named,
    "sum": _sum,
    "add": _sum,
    "neg": lambda u, v, board: ("constant factor", tree.neg(tree.partial(u.args[0], v))),
    "mul": _product,
    "div": _quotient,
    "pow": _power,
    "call": _function,
}


def move(pending: Node, board: Board) -> Move:
    u, v = pending.args
    if not board.depends(u, v):
        return "held constant", ZERO
    return ("power", ONE) if u == v else RULES[u.op](u, v, board)
