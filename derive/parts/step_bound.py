"""The learning rates at which an update rule converges on a quadratic cost, and the best of them."""

from collections.abc import Iterator
from math import inf

import sympy as sp

from derive.calculus import update
from derive.calculus.best_step import Balanced, Damped, best_settings
from derive.calculus.bound import Bound
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.formula.updates import Rule
from derive.render.document import Item
from derive.render.hessian import hessian_name
from derive.render.means import Means
from derive.render.phrases import joined
from numeric.rounding import rounded_down

Words = list[str | Node]


def _listed(nodes: list[Node]) -> Words:
    return [*joined(nodes[:-1]), " and ", nodes[-1]] if nodes[1:] else [*nodes]


def _equations(values: dict[Node, Node]) -> Words:
    return _listed([tree.equal(*pair) for pair in values.items()])


def _about(value: float | sp.Expr) -> Node:
    return Node("number", text=f"{float(value):.6g}")


def _one_step(spec: Spec, bound: Bound) -> Iterator[Item]:
    step, letters = bound.step, bound.letters
    e, eigenvalue = letters.distance, letters.eigenvalue()
    slope = tree.equal(tree.name("g"), tree.mul(eigenvalue, e))
    words: Words = [
        "Take an eigenvector of the Hessian ",
        hessian_name(spec),
        ", with eigenvalue ",
        eigenvalue,
    ]
    if step.rests_at_minimum:
        words += [". Along it, at a distance ", e, " from the minimum, the gradient is ", slope, "."]
        if not step.state_rests_at_zero:
            words += [" Measure the state from its value at rest, too."]
    else:
        words += [". This rule does not rest at the minimum, so measure the distance ", e, " along it, the"]
        words += [" gradient and any state from their values at rest. Then ", slope, "."]
    if bound.values and not bound.is_symbolic:
        words += [" Put in ", *_equations(bound.values), "."]
    yield say(*words, " With a prime for a new value, one step gives")
    yield from step.new_values


def _conditions(bound: Bound) -> Iterator[Item]:
    step, letters = bound.step, bound.letters
    if len(step.names) == 1:
        factor = tree.equal(letters.matrix, step.matrix.args[0].args[0])
        ending = ". It shrinks exactly when both of these are positive:"
        yield say("So each step multiplies ", letters.distance, " by ", factor, ending)
        yield from bound.conditions
        return
    vector = tree.transpose(tree.matrix([step.names]))
    yield say("So each step multiplies ", vector, " by", formula=tree.equal(letters.matrix, step.matrix))
    whole, *rest = (tree.call(name.text, letters.root) for name in bound.polynomial_names)
    shifted = tree.add(tree.mul(letters.root, tree.name("I")), tree.neg(letters.matrix))
    yield say(
        "The run converges exactly when the roots of ",
        tree.equal(whole, tree.call("det", shifted)),
        " that show in it lie inside the unit circle." if rest else " lie inside the unit circle.",
    )
    yield step.characteristic(whole, bound.factors)
    words: Words = []
    if rest and bound.factors[0].is_monomial:
        words = ["A root at 0 is inside, so call the last factor ", rest[0], ". "]
    elif rest:
        words = [
            "With the state starting at 0, the first factor leaves no lasting trace in ",
            letters.distance,
        ]
        words += [", so call the last one ", rest[0], ". "]
    degree = bound.factors[-1].degree()
    if degree > 1:
        powers = tree.power(letters.root, tree.name("k"))
        words += ["Write ", letters.free("a c q", "k"), " for the coefficient of ", powers, ". "]
    yield say(*words, "By Jury's test, the roots are inside exactly when all of these are positive:")
    yield from bound.conditions


def _assumptions(bound: Bound) -> Iterator[Statement]:
    write, solved = bound.step.write, bound.solved
    if solved.assumed:
        signs = [tree.compare(write.collected(expr), ">", tree.ZERO) for expr in solved.assumed]
        yield say("Assume that ", *_listed(signs), ".")


def _below(bound: Bound, limit: Node) -> Node:
    return tree.compare(tree.ZERO, "<", tree.compare(bound.letters.alpha, "<", limit))


def _converges(bound: Bound) -> str:
    """Where the cost is flat, most rules stand still. The others need a proviso."""
    if bound.stability.flat_limit == inf and bound.step.rests_at_minimum:
        return "if there is a minimum, descent reaches one from every start"
    return "if every eigenvalue is positive, the run converges from every start"


def _in_symbols(bound: Bound, formula: Node) -> Iterator[Item]:
    alpha = bound.letters.alpha
    small: Words = ["They are positive for small ", tree.compare(alpha, ">", tree.ZERO)]
    if bound.solved.is_complete:
        yield from _assumptions(bound)
        opening = [*small, ". As ", alpha, " grows, " if bound.binding[1:] else " grows, only "]
    else:
        given = [" when ", *_equations(bound.values)] if bound.is_symbolic else []
        opening = [
            *small,
            *given,
            ". Comparing their roots, the first to fail is ",
        ]
    for threshold in bound.binding:
        yield say(*opening, threshold.condition, " reaches 0, at" if bound.solved.is_complete else ", at")
        yield threshold.alpha
        opening = ["Also, "]
    words: Words = []
    for end, size in (("max", "largest"), ("min", "smallest")):
        if any(threshold.end == end for threshold in bound.binding):
            words += [" and " if words else "The limit is tightest at ", f"the {size} eigenvalue, "]
            words += [bound.letters.eigenvalue(end)]
    yield say(
        *words,
        ". So " if words else "So ",
        _converges(bound),
        " exactly when",
        formula=_below(bound, formula),
    )
    if (
        bound.is_symbolic
        and not bound.unvalued
        and set(formula.leaves()) & set(bound.values)
        and not bound.eigenvalues
    ):
        yield say("With ", *_equations(bound.values), ", the bound is")
        yield bound.evaluated(_limit_name(bound), formula, bound.values)


def _limit_name(bound: Bound) -> Node:
    return tree.name(f"{bound.letters.alpha.text}_max")


def _without_formula(bound: Bound) -> Iterator[Item]:
    alpha, eigenvalue = bound.letters.alpha, bound.letters.eigenvalue()
    given = ["With ", *_equations(bound.values), ", they"] if bound.is_symbolic else ["They"]
    limit = None if bound.stability.product_limit is None else bound.number([sp.S.One])
    if bound.solved.is_complete or limit == inf:
        bound.number([sp.S.One])
        if bound.solved.is_complete:
            yield from _assumptions(bound)
            given = ["They"]
        every = tree.compare(alpha, ">", tree.ZERO)
        yield say(*given, " are positive for every ", every, ". So ", _converges(bound), ".")
    elif limit is not None:
        digits, largest = Node("number", text=rounded_down(limit)), bound.letters.eigenvalue("max")
        words = [
            *given,
            " depend only on ",
            tree.mul(alpha, eigenvalue),
            ", and are positive until that is about ",
        ]
        words += [digits, ". So with ", largest, " the largest eigenvalue, and ", _converges(bound), " when"]
        yield say(*words, formula=_below(bound, tree.div(digits, largest)))
    else:
        words = ["No formula in the largest eigenvalue solves these. The bound is the first ", alpha]
        yield say(*words, " above 0 at which one of them is not positive, for any eigenvalue.")


def _larger_root(show: Means, value: update.LargerRoot) -> Node:
    under_root = []
    if value.difference != 0:
        under_root.append(tree.power(show.with_bars(value.difference), tree.TWO))
    if value.coupling != 0:
        under_root.append(show.with_bars(value.coupling))
    return tree.div(tree.add(show.with_bars(value.trace), tree.call("sqrt", tree.add(*under_root))), tree.TWO)


def _largest_eigenvalue(spec: Spec, bound: Bound) -> Iterator[Statement]:
    value = update.largest_eigenvalue(spec)
    if value is not None:
        show = Means(spec)
        node = _larger_root(show, value) if isinstance(value, update.LargerRoot) else show.with_sums(value)
        yield say("Here", formula=tree.equal(bound.letters.eigenvalue("max"), node))


def _in_numbers(spec: Spec, bound: Bound, eigenvalues: list[sp.Expr]) -> Iterator[Item]:
    is_exact = not any(value.has(sp.CRootOf) for value in eigenvalues)
    shown = [bound.step.write.plain(value) if is_exact else _about(value) for value in eigenvalues]
    verb = "the eigenvalues of " if shown[1:] else "the only eigenvalue of "
    words: Words = ["Here ", verb, hessian_name(spec), " are " if shown[1:] else " is "]
    words += ["" if is_exact else "about ", *_listed(shown), "."]
    limit = inf if bound.unvalued else bound.number(eigenvalues)
    if limit == inf:
        yield say(*words)
        return
    if bound.values and bound.is_symbolic:
        words += [" Take ", *_equations(bound.values), "."]
    yield say(*words)
    digits = Node("number", text=rounded_down(limit))
    if is_exact and bound.formula is not None and (eigenvalues[0] > 0 or limit < bound.stability.flat_limit):
        curved = [node for node in shown if node != tree.ZERO]
        ends = {bound.letters.eigenvalue("min"): curved[0], bound.letters.eigenvalue("max"): curved[-1]}
        chain = bound.evaluated(_limit_name(bound), bound.formula, bound.values | ends)
        if chain.lines[0][1] != bound.formula:
            yield chain
        if chain.result.op == "number":
            yield say("So the run converges exactly when", formula=_below(bound, chain.result))
            return
    yield say("So, with the bound rounded down, the run converges when", formula=_below(bound, digits))


def _best(bound: Bound, best: Balanced | Damped) -> Iterator[Item]:
    letters = bound.letters
    low, high, r = letters.eigenvalue("min"), letters.eigenvalue("max"), letters.rate
    kappa = tree.equal(letters.condition, tree.div(high, low))
    opening: Words = [
        "For the best settings, let the smallest eigenvalue be ",
        tree.compare(low, ">", tree.ZERO),
    ]
    opening += [", and ", kappa, ". The rate ", r, " is the largest size of "]
    if isinstance(best, Balanced):
        ending = ". It is least when the two ends balance, "
        yield say(*opening, letters.matrix, ending, best.equation, ":")
        yield from (best.alpha, best.rate)
        return
    yield say(
        *opening,
        "a root. The two roots multiply to ",
        best.momentum,
        ", so at best ",
        tree.equal(best.momentum, tree.power(r, tree.TWO)),
        ". That is so as long as the discriminant is not positive:",
    )
    yield best.discriminant
    words = ["The least ", r, " that covers every eigenvalue has ", *_listed(list(best.ends))]
    yield say(*words, ". Dividing one by the other, ", best.ratio, ", so")
    yield from (best.rate, best.beta, best.alpha)


def items(spec: Spec, rule: Rule) -> Iterator[Item]:
    bound = Bound(spec, rule)
    bound.require_convergence()
    yield from _one_step(spec, bound)
    yield from _conditions(bound)
    if bound.formula is None:
        yield from _without_formula(bound)
    else:
        yield from _in_symbols(bound, bound.formula)
    if bound.eigenvalues:
        yield from _in_numbers(spec, bound, bound.eigenvalues)
    elif bound.formula is None or bound.letters.eigenvalue("max") in bound.formula.leaves():
        yield from _largest_eigenvalue(spec, bound)
    best = best_settings(bound.step)
    is_flat = bound.eigenvalues and bound.eigenvalues[0] == 0
    if best is not None and not is_flat:
        yield from _best(bound, best)
