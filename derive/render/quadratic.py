"""What to say about the learning rate on a quadratic cost, without the steps."""

from collections.abc import Iterator

import sympy as sp

from derive.calculus import update
from derive.calculus.bound import Bound
from derive.calculus.written import Means, hessian_name
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.formula.updates import update_rule
from numeric.errors import InputError


def below(bound: Bound, limit: Node) -> Node:
    return tree.compare(tree.ZERO, "<", tree.compare(bound.letters.alpha, "<", limit))


def _larger_root(show: Means, value: update.LargerRoot) -> Node:
    if value.coupling == 0:
        diagonal = dict.fromkeys((value.trace + sign * value.difference) / 2 for sign in (1, -1))
        first, *second = map(show.with_bars, diagonal)
        return tree.call("max", first, *second) if second else first
    under_root = [show.with_bars(value.coupling)]
    if value.difference != 0:
        under_root.insert(0, tree.power(show.with_bars(value.difference), tree.TWO))
    return tree.div(tree.add(show.with_bars(value.trace), tree.call("sqrt", tree.add(*under_root))), tree.TWO)


def largest_eigenvalue(spec: Spec, bound: Bound) -> Iterator[Statement]:
    value = update.largest_eigenvalue(spec)
    if value is not None:
        show = Means(spec)
        node = _larger_root(show, value) if isinstance(value, update.LargerRoot) else show.with_sums(value)
        yield say("Here", formula=tree.equal(bound.letters.eigenvalue("max"), node))


def eigenvalue_shown(bound: Bound, value: sp.Expr) -> Node:
    """To six digits, if it has no formula."""
    return (
        Node("number", text=f"{float(value):.6g}") if value.has(sp.CRootOf) else bound.step.write.plain(value)
    )


def step_bound(spec: Spec) -> list[Statement]:
    """For plain descent. It is empty unless the cost is quadratic and can be a bowl."""
    try:
        bound = Bound(spec, update_rule())
    except InputError:
        return []
    assert bound.formula
    largest = bound.letters.eigenvalue("max")
    words = [
        say("Let ", largest, " be the largest eigenvalue of the Hessian ", hessian_name(spec), "."),
        say(
            "If there is a minimum, descent reaches one from every start exactly when",
            formula=below(bound, bound.formula),
        ),
    ]
    if bound.eigenvalues:
        return [
            *words,
            say("Here ", tree.equal(largest, eigenvalue_shown(bound, bound.eigenvalues[-1])), "."),
        ]
    return [*words, *largest_eigenvalue(spec, bound)]
