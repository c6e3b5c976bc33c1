"""The total derivative, when one parameter is tied to another."""

import sympy as sp

from derive.calculus.derivation import derivation
from derive.calculus.differentiation import Chain
from derive.calculus.tidy import factors, product, tidy
from derive.calculus.verify import Verifier
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.program import Program
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import Node, say
from derive.site.scene import Scene
from derive.site.writer import Items
from numeric.errors import InputError


def _d(top: Node, bottom: Node) -> Node:
    return tree.div(*(tree.mul(tree.name("d"), side) for side in (top, bottom)))


def _marked(node: Node) -> Node:
    return Node("mark", (node,))


def total_derivative(scene: Scene) -> Items:
    """The total derivative of the cost when `tie` makes one parameter follow another."""
    spec, steps = scene.spec, derivation(scene.spec)
    ties = [(str(name), parse(str(formula), "tie")) for name, formula in scene["tie"].items()]
    names = [name for tied, formula in ties for name in (*formula.names(), tied)]
    if len(ties) != 1 or len(names) != 2 or names[0] == names[1]:
        raise InputError("tie must give one parameter as a formula in one other, as in {b: 5 - 2*w}.")
    w, b = (tree.name(spec.parameters[scene.position(name)]) for name in names)
    J, tie = tree.name(steps.label.text), ties[0][1]
    pace = from_sympy(to_sympy(tie).diff(symbol(w)), spec.order)
    direct, carried = steps.gradient[w.text], steps.gradient[b.text]

    lines = [
        ("chain", tree.add(direct.left, tree.mul(carried.left, _d(b, w)))),
        ("definition", tree.add(direct.left, tree.mul(carried.left, _marked(pace)))),
        ("from above", tree.add(_marked(direct.result), tree.mul(pace, _marked(carried.result)))),
    ]
    if not spec.penalty:
        term = tidy(steps.example_term(w.text)), tidy(steps.example_term(b.text))
        coefficient, above, below = factors(term[1])
        if set(above) <= set(factors(term[0])[1]):  # The terms share a factor, such as the error.
            rest = sp.cancel(to_sympy(term[0]) / to_sympy(term[1])) + to_sympy(pace)
            shared = product(coefficient, [*above, from_sympy(rest, spec.order)], below)
            mean = tree.mul(tree.div(tree.ONE, tree.name(spec.count)), tree.total(shared))
            lines.append(("simplify", mean))

    class Tied(Verifier):
        """Reads each line with the tie put in, after its partial derivatives are taken."""

        def meaning(self, node: Node) -> sp.Expr:
            if node == _d(J, w):
                return plain.meaning(tree.partial(steps.spelled_out(steps.cost).substitute({b: tie}), w))
            spelled = steps.spelled_out(node.replace({_d(b, w): pace, J: steps.cost}))
            return plain.meaning(spelled).subs(symbol(b), to_sympy(tie))

    plain = Verifier(Program({}), spec.count)
    yield say("With ", tree.equal(b, tie), ":")
    yield Chain(_d(J, w), _d(J, w), lines, Tied(Program({}), spec.count))
