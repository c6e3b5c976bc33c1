"""What to say about a quadratic cost. Each function says nothing where its result does not apply."""

import sympy as sp

from derive.calculus import update
from derive.calculus.written import Means, hessian_name
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node, Statement, say


def _eigenvalue(show: Means, value: sp.Expr | update.LargerRoot) -> Node:
    if not isinstance(value, update.LargerRoot):
        return show.with_sums(value)
    under_root = []
    if value.difference != 0:
        under_root.append(tree.power(show.with_bars(value.difference), tree.TWO))
    if value.coupling != 0:
        under_root.append(show.with_bars(value.coupling))
    return tree.div(tree.add(show.with_bars(value.trace), tree.call("sqrt", tree.add(*under_root))), tree.TWO)


def step_bound(spec: Spec) -> list[Statement]:
    found = update.step_bound(spec)
    if found is None:
        return []
    alpha, largest = from_sympy(found.alpha), from_sympy(found.eigenvalue)
    multiplier = from_sympy(found.multiplier, (alpha.text, largest.text))
    bound = tree.compare(tree.ZERO, "<", tree.compare(alpha, "<", from_sympy(found.limit)))
    words = [
        say("Let ", largest, " be the largest eigenvalue of ", hessian_name(spec), "."),
        say("Along its eigenvector, each step multiplies the distance to the minimum by ", multiplier, "."),
        say("So if there is a minimum, descent reaches one from every start exactly when", formula=bound),
    ]
    if found.largest is not None:
        words.append(say("Here", formula=tree.equal(largest, _eigenvalue(Means(spec), found.largest))))
    return words
