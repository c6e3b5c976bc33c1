"""The rules of differentiation. Each rewrites one ∂u/∂v by one move."""

from dataclasses import dataclass, field
from functools import cached_property

from derive.calculus.tidy import prune, tidy
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.parser import fill
from derive.formula.program import Program
from derive.formula.tree import ONE, ZERO, Node

Move = tuple[str, Node]
"""The rule's name and what it gives."""

MEANINGS = {
    "definition": "Put in what the name stands for.",
    "by name": "Write a formula by its name: that of a named quantity, or of a known function.",
    "held constant": "What does not depend on the variable has derivative 0.",
    "constant factor": "A factor that does not depend on the variable moves outside.",
    "sum": "The derivative of a sum is the sum of the derivatives.",
    "product": "(uv)′ = u′v + uv′.",
    "quotient": "(u/v)′ = (u′v − uv′)/v².",
    "identity": "A variable's derivative in itself is 1. For entries it is δ: 1 for the same one, else 0.",
    "linearity": "Sums go term by term, fixed factors stay, and a variable's derivative in itself is 1.",
    "power": "The derivative of vⁿ is n·vⁿ⁻¹.",
    "general power": "uⁿ is exp(n log u), so (uⁿ)′ = uⁿ(n′ log u + nu′/u).",
    "exponential": "The derivative of aᵛ is aᵛ log a.",
    "chain": "The outer derivative, times the derivative of what is inside.",
    "total derivative": "Add up the routes: the direct one, and the one through the parameter that follows.",
    "known derivative": "The function's derivative, from the table.",
    "cases": "Differentiate each case by itself.",
    "from above": "Use the result of an earlier line.",
    "cancel": "A factor above the line cancels the same factor below it.",
    "entries": "Write the arrays out in their entries.",
    "one term": "δ is 0 unless its two indices are equal, so the sum keeps one term.",
    "one-hot": "The entries of y add up to 1: one is 1, and the rest are 0.",
    "collected": "Read the entries as those of one vector or matrix.",
    "stacked": "Put each example in a row. A sum over the examples is then a product of matrices.",
    "common denominator": "Put the fractions over one denominator.",
    "factor": "Write a sum as a product, as by taking out a shared factor.",
    "expand": "Multiply out, or split a fraction term by term.",
    "collect": "Add up like terms.",
    "powers": "Join powers and roots: (√u)² = u, and √u √v = √(uv).",
    "condition": "Write the condition of a case more plainly.",
    "log of a product": "The log of a product is the sum of the logs.",
    "log of a quotient": "log(u/v) = log u − log v.",
    "log of a power": "log uⁿ = n log u.",
    "log of exp": "log undoes exp.",
    "substitute": "Put in a value, or a formula that is equal to what it replaces.",
    "solve": "Do the same to both sides, until the unknown stands alone.",
    "symmetry": "The order of two derivatives does not matter, so the Hessian is symmetric.",
    "transpose": "(AB)ᵀ = BᵀAᵀ.",
    "one sum": "Take the fixed factors inside, and write the sums over the examples as one.",
    "equal terms": "A sum of m equal terms is m times one of them.",
    "shares add to 1": "The entries of a softmax add up to 1.",
    "errors add to 0": "The intercept makes the errors add up to 0, so a multiple of their sum may go.",
    "means": "Split the sum term by term, and write each part as a mean.",
    "covariance": "The mean of a product, less the product of the means, is the covariance.",
    "add and subtract": "Add a term and take it away again.",
    "determinant": "Multiply out the determinant. For two rows it is ad − bc.",
    "square": "Write the terms as a square.",
    "simplify": "Drop 1s and 0s, work out numbers and signs, and put things in order.",
}


@dataclass(frozen=True)
class Board:
    """What is already written down: the named quantities, and the output's derivatives found so far.

    In a derivative, the output follows every name that it rests on. Any other name is held fixed.
    """

    program: Program
    results: dict[Node, Node] = field(default_factory=dict)

    @cached_property
    def _output(self) -> Node | None:
        return self.program.output if self.program.definitions else None

    @cached_property
    def _sources(self) -> set[Node]:
        return set(self.program.needed_for(self.program.output).users)

    def depends(self, u: Node, v: Node) -> bool:
        if v.op == "entry":
            return self.depends(u, v.args[0])
        if u.args:
            return any(self.depends(arg, v) for arg in u.args)
        return u == v or (u == self._output and v in self._sources)


def _output(u: Node, v: Node, board: Board) -> Move:
    """The chain rule: v reaches the output through each quantity that uses it."""
    if tree.partial(u, v) in board.results:
        return "from above", board.results[tree.partial(u, v)]
    users = board.program.users[v]
    if users == [u]:
        return "definition", tree.partial(board.program.definitions[u], v)
    paths = (
        tree.direct(u, v) if user == u else tree.mul(tree.partial(u, user), tree.direct(user, v))
        for user in users
    )
    return "chain", tree.add(*paths)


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
        if board.depends(base, v):
            return "general power", fill("u^n*(log(u)*dn + n/u*du)", **parts)
        if n == v:
            return "exponential", fill("u^n*log(u)", **parts)
        return "chain", fill("u^n*log(u)*dn", **parts)
    lower = tidy(tree.add(n, tree.neg(ONE)))
    outer = [n, base if lower == ONE else tree.power(base, lower)]
    return ("power", tree.mul(*outer)) if base == v else ("chain", tree.mul(*outer, parts["du"]))


def _function(u: Node, v: Node, board: Board) -> Move:
    function = FUNCTIONS[u.text]
    parts = dict(zip(function.arguments, u.args, strict=True))
    parts |= {f"d{key}": ONE if arg == v else tree.partial(arg, v) for key, arg in parts.items()}
    rule, result = "chain", fill(function.derivative, **parts)
    if u.args == (v,):
        rule, result = "known derivative", prune(result)
    return "cases" if function.kink else rule, result


RULES = {
    "data": _output,
    "sum": _sum,
    "add": _sum,
    "neg": lambda u, v, board: ("constant factor", tree.neg(tree.partial(u.args[0], v))),
    "mul": _product,
    "div": _quotient,
    "pow": _power,
    "call": _function,
}


def move(pending: Node, board: Board) -> Move:
    """
    >>> from derive.formula.parser import parse
    >>> move(tree.partial(parse("3*w"), parse("w")), Board(Program({})))[0]
    'constant factor'
    """
    u, v = pending.args
    if pending.text == "direct":
        return "definition", tree.partial(board.program.definitions[u], v)
    if not board.depends(u, v):
        return "held constant", ZERO
    return ("identity", ONE) if u == v else RULES[u.op](u, v, board)
