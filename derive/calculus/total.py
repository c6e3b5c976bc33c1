"""The total derivative, when one parameter is tied to another."""

import sympy as sp

from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain
from derive.calculus.tidy import factors, product, tidy
from derive.calculus.verify import Verifier
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import Node


def _d(top: Node, bottom: Node) -> Node:
    d = tree.name("d")
    return tree.div(tree.mul(d, top), tree.mul(d, bottom))


def _marked(node: Node) -> Node:
    return Node("mark", (node,))


class _Tied(Verifier):
    """Reads each line with the tie put in. `derivatives` says what each derivative in a line stands for."""

    def __init__(self, spec: Spec, tie: dict[Node, Node], derivatives: dict[Node, Node]) -> None:
        self.tie, self.derivatives = tie, derivatives
        steps = derivation(spec)
        super().__init__(steps.program.map(lambda formula: formula.substitute(tie)), spec.count)
        for chain in steps.backward:  # A derivative in a named quantity is the same with the tie as without.
            self.learn(chain.left.args[1], chain.result)

    def meaning(self, node: Node) -> sp.Expr:
        return super().meaning(self.derivatives.get(node) or self.tie.get(node) or node)


def _as_one_mean(spec: Spec, w: Node, b: Node, pace: Node) -> Node | None:
    """∂J/∂w + pace·∂J/∂b under one Σ, if the two terms share a factor, such as the error."""
    by_w, by_b = (tidy(derivation(spec).example_term(p.text)) for p in (w, b))
    coefficient, above, below = factors(by_b)
    if spec.penalty or coefficient == 0 or not set(above) <= set(factors(by_w)[1]):
        return None
    rest = sp.cancel(to_sympy(by_w) / to_sympy(by_b)) + to_sympy(pace)
    term = product(coefficient, [*above, from_sympy(rest, spec.order)], below)
    return tree.mul(tree.div(tree.ONE, tree.name(spec.count)), tree.total(term))


def total_derivative(spec: Spec, w: Node, b: Node, tie: Node) -> Chain:
    """dJ/dw, where the parameter b is `tie`, a formula in w.

    >>> from derive.formula.parser import parse
    >>> from derive.formula.printing import formula_text
    >>> from derive.formula.spec import specify
    >>> chain = total_derivative(specify("w*x + b"), parse("w"), parse("b"), parse("5 - 2*w"))
    >>> formula_text(chain.result.args[-1].args[0])
    '(w*x + b - y)*(x - 2)'
    """
    steps = derivation(spec)
    left = _d(tree.name(steps.label.text), w)
    pace = from_sympy(to_sympy(tie).diff(symbol(w)), spec.order)
    direct, carried = steps.gradient[w.text], steps.gradient[b.text]
    lines = [
        ("total derivative", tree.add(direct.left, tree.mul(carried.left, _d(b, w)))),
        ("definition", tree.add(direct.left, tree.mul(carried.left, _marked(pace)))),
        ("from above", tree.add(_marked(direct.result), tree.mul(pace, _marked(carried.result)))),
    ]
    if mean := _as_one_mean(spec, w, b, pace):
        lines.append(("factor", mean))
    derivatives = {
        left: tree.partial(steps.cost, w),
        _d(b, w): tree.partial(tie, w),
        direct.left: direct.result,
        carried.left: carried.result,
    }
    return Chain(left, left, lines, _Tied(spec, {b: tie}, derivatives))
