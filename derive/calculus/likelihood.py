"""From the likelihood of the data to the cost, and on to the best value of a parameter outside the model."""

from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from derive.calculus import rules
from derive.calculus.derivation import cost_formula
from derive.calculus.differentiation import Chain, in_fewer_lines
from derive.calculus.entries import Entries
from derive.calculus.likelihood_checks import Logarithms, Outputs
from derive.calculus.means import varies
from derive.calculus.tidy import tidy
from derive.formula import tree
from derive.formula.arrays import is_call
from derive.formula.logarithms import PRODUCT, Likelihood
from derive.formula.losses import on_one_output
from derive.formula.program import Program
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy, symbol, to_sympy
from derive.formula.tree import Node


def on_the_board(spec: Spec, node: Node) -> Node:
    """With Σⱼ for each `sum`, and Πⱼ for each `prod`."""
    if is_call(node, "sum", "prod"):
        opened = Entries(spec).opened(node._replace(text="sum"))
        return opened._replace(text="Π") if node.text == "prod" else opened
    return node.map(lambda arg: on_the_board(spec, arg))


def probability(spec: Spec) -> Node:
    """p(y | ŷ)"""
    return tree.call(spec.fresh("p P q"), tree.compare(spec.leaf("y"), "|", spec.model.output))


def log_likelihood(spec: Spec, given: Likelihood) -> tuple[Chain, Chain]:
    """The logarithm of the product over the examples, and the same divided by −m.

    >>> from derive.formula.spec import specify
    >>> spec = specify("exp(w*x)", likelihood="poisson")
    >>> [step.rule for step in log_likelihood(spec, spec.likelihood)[0].steps][2:]
    ['log of a quotient', 'log of a product', 'log of a power', 'log of exp']
    """
    p, density = probability(spec), on_the_board(spec, given.density)
    checker = Logarithms(spec, p, density)
    left = tree.call("log", tree.total(p)._replace(text="Π"))
    lines = [(PRODUCT, tree.call("log", p)), ("definition", tree.call("log", density))]
    lines += [(rule, on_the_board(spec, line)) for rule, line in given.lines]
    logarithm = Chain(left, left, [(rule, tree.total(line)) for rule, line in lines], checker)

    share = tree.div(tree.ONE, tree.name(spec.count))
    start = tree.neg(tree.mul(share, logarithm.result))
    mean = tree.mul(share, tree.total(on_the_board(spec, given.whole)))
    return logarithm, Chain(tree.neg(tree.mul(share, left)), start, [("from above", mean)], checker)


def cost(spec: Spec) -> Node:
    return on_the_board(spec, cost_formula(spec, spec.loss))


class Solved(NamedTuple):
    slope: Chain
    """∂J/∂s, ending in a product with one factor that can be 0."""
    value: Chain
    """A power of s, where that factor is 0."""
    term: Node
    """The value is the mean of this."""


def _by_power(slope: sp.Expr, s: sp.Symbol) -> dict[sp.Expr, sp.Expr] | None:
    """The coefficient of each power of s, if the slope is a sum of such terms."""
    found: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(slope):
        coefficient, exponent = sp.powsimp(term).as_coeff_exponent(s)
        if coefficient.has(s) or not exponent.is_Rational:
            return None
        found[exponent] = found.get(exponent, sp.S.Zero) + coefficient
    return found


def _move(pending: Node) -> rules.Move:
    """The prediction is held fixed, as the model is not on the board."""
    u, s = pending.args
    if u.op == "over":
        return "sum", tree.over(u.args[0], tree.partial(u.args[1], s))
    return rules.move(pending, rules.Board(Program({})))


def solved(spec: Spec, name: str) -> Solved | None:
    """∂J/∂s = 0, if each example's slope is B·sᵇ + A·sᵃ with no data in B. Then sᵇ⁻ᵃ is the mean of −A/B."""
    leaf, loss = tree.name(name), on_one_output(spec.loss)
    if loss is None or (spec.penalty and name in spec.penalty.names()):
        return None
    s = symbol(leaf)
    powers = _by_power(to_sympy(loss).diff(s), s)
    if not powers or sorted(map(varies, powers.values())) != [False, True]:
        return None
    (b, fixed), (a, varying) = sorted(powers.items(), key=lambda pair: varies(pair[1]))

    def shown(expr: sp.Expr) -> Node:
        as_typed = {to_sympy(part): part for part in loss.walk() if part.op == "add" or is_call(part, "abs")}
        return from_sympy(expr, spec.order, as_typed.get)

    power, term, factor = shown(s ** (b - a)), shown(-varying / fixed), shown(fixed * s**a)
    count, total = tree.name(spec.count), term
    outputs = spec.model.output.axes if any(is_call(part, "sum") for part in spec.loss.walk()) else ()
    if outputs:
        entries = term.substitute({leaf._replace(axes=()): leaf for leaf in spec.loss.leaves()})
        total = on_the_board(spec, tree.call("sum", entries))
        count, factor = tree.mul(count, tree.name(outputs[0])), tidy(tree.mul(tree.name(outputs[0]), factor))
    mean = tree.mul(tree.div(tree.ONE, count), tree.total(total))

    left = tree.partial(tree.name(spec.cost_name), leaf)
    start = tree.partial(cost(replace(spec, penalty=None)), leaf)
    lines = [("definition", start), *in_fewer_lines(start, _move)]
    last = tree.unmarked(lines[-1][1])
    if tidy(last) != last:
        lines.append(("simplify", tidy(last)))
    factored = tree.mul(factor, tree.add(power, tree.neg(mean)))
    checker = Outputs(spec)
    slope = Chain(left, start, [*lines, ("factor", factored)], checker)
    return Solved(slope, Chain(power, power, [("solve", mean)], checker.where_zero(start, factor)), term)
