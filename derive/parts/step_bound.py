"""The learning rates at which an update rule converges on a quadratic cost, and the best of them."""

from collections.abc import Iterator
from math import inf

import sympy as sp

from derive.calculus.best_step import Balanced, Damped, best_settings
from derive.calculus.bound import Bound
from derive.calculus.written import hessian_name
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, say
from derive.formula.updates import Rule
from derive.render.document import Item
from derive.render.phrases import equations, listed
from derive.render.quadratic import below, eigenvalue_shown, largest_eigenvalue
from numeric.rounding import rounded_down

Words = list[str | Node]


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
        words += [" Put in ", *equations(bound.values), "."]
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
        " that show in it lie inside the unit circle."
        if rest and not bound.factors[0].is_monomial
        else " lie inside the unit circle.",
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
        words += ["Write it as ", step.general_polynomial(degree), ". "]
    yield say(*words, "By Jury's test, the roots are inside exactly when all of these are positive:")
    yield from bound.conditions


def _while_small(bound: Bound) -> Words:
    """Under what the conditions have been solved."""
    if bound.solved.is_complete and bound.solved.assumed:
        return ["Assume that ", *listed(bound.solved.assumptions()), ". Then they are positive"]
    if bound.is_symbolic and not bound.solved.is_complete:
        return ["With ", *equations(bound.values), ", they are positive"]
    return ["They are positive"]


def _converges(bound: Bound) -> str:
    """Where the cost is flat, most rules stand still. The others need a proviso."""
    if bound.stability.flat_limit == inf and bound.step.rests_at_minimum:
        return "if there is a minimum, descent reaches one from every start"
    return "if every eigenvalue is positive, the run converges from every start"


def _in_symbols(bound: Bound, formula: Node) -> Iterator[Item]:
    small = tree.compare(bound.letters.alpha, ">", tree.ZERO)
    opening = [*_while_small(bound), " for small ", small, ", until "]
    for threshold in bound.binding:
        yield say(*opening, threshold.condition, " reaches 0 at")
        yield threshold.alpha
        opening = ["or until "]
    words: Words = []
    for end, size in (("max", "largest"), ("min", "smallest")):
        if any(threshold.end == end for threshold in bound.binding):
            words += [" and " if words else "The limit is set by ", f"the {size} eigenvalue, "]
            words += [bound.letters.eigenvalue(end)]
    words += [". So " if words else "So ", _converges(bound), " exactly when"]
    yield say(*words, formula=below(bound, formula))
    values = {name: value for name, value in bound.values.items() if name in formula.leaves()}
    if values and not bound.eigenvalues:
        yield say("With ", *equations(values), ", the bound is")
        yield bound.evaluated(formula, values)


def _without_formula(bound: Bound) -> Iterator[Item]:
    alpha, largest = bound.letters.alpha, bound.letters.eigenvalue("max")
    if bound.stability.product_limit is None and not bound.solved.is_complete:
        words: Words = ["So the bound is the first ", tree.compare(alpha, ">", tree.ZERO)]
        yield say(*words, " at which one of them fails, at any eigenvalue. It is found from their values.")
        return
    limit = bound.number([sp.S.One])
    if limit == inf:
        every = tree.compare(alpha, ">", tree.ZERO)
        yield say(*_while_small(bound), " for every ", every, ". So ", _converges(bound), ".")
        return
    digits = Node("number", text=rounded_down(limit))
    words = [*_while_small(bound), " until ", tree.mul(alpha, bound.letters.eigenvalue()), " reaches "]
    words += [digits, ", rounded down. The limit is set by the largest eigenvalue, ", largest, ". So "]
    yield say(*words, _converges(bound), " when", formula=below(bound, tree.div(digits, largest)))


def _in_numbers(spec: Spec, bound: Bound, eigenvalues: list[sp.Expr]) -> Iterator[Item]:
    is_exact = not any(value.has(sp.CRootOf) for value in eigenvalues)
    shown = [eigenvalue_shown(bound, value) for value in eigenvalues]
    verb = "the eigenvalues of " if shown[1:] else "the only eigenvalue of "
    words: Words = ["Here ", verb, hessian_name(spec), " are " if shown[1:] else " is "]
    words += ["" if is_exact else "about ", *listed(shown), "."]
    if bound.unvalued:
        yield say(*words)
        return
    if bound.is_symbolic:
        words += [" For the bound, take ", *equations(bound.values), "."]
    yield say(*words)
    limit = bound.number(eigenvalues)
    so = "So, if there is a minimum, the run converges" if eigenvalues[0] == 0 else "So the run converges"
    if limit == inf:
        yield say(so, " for every ", tree.compare(bound.letters.alpha, ">", tree.ZERO), ".")
        return
    if is_exact and bound.formula is not None and (eigenvalues[0] > 0 or limit < bound.stability.flat_limit):
        curved = [node for node in shown if node != tree.ZERO]
        ends = {bound.letters.eigenvalue("min"): curved[0], bound.letters.eigenvalue("max"): curved[-1]}
        chain = bound.evaluated(bound.formula, bound.values | ends)
        yield chain
        if chain.result.op == "number":
            yield say(so, " exactly when", formula=below(bound, chain.result))
            return
    digits = Node("number", text=rounded_down(limit))
    yield say(so, ", with the bound rounded down, when", formula=below(bound, digits))


def _best(bound: Bound, best: Balanced | Damped) -> Iterator[Item]:
    letters = bound.letters
    low, high, r = letters.eigenvalue("min"), letters.eigenvalue("max"), letters.rate
    words: Words = [
        "For the best settings, let the smallest eigenvalue be ",
        tree.compare(low, ">", tree.ZERO),
    ]
    words += [
        ", and ",
        tree.equal(letters.condition, tree.div(high, low)),
        ". The rate ",
        r,
        " is the largest ",
    ]
    if isinstance(best, Balanced):
        words += [
            tree.call("abs", letters.matrix),
            " at any eigenvalue. It is least when the two ends balance, ",
        ]
        yield say(*words, best.equation, ":")
        yield from (best.alpha, best.rate)
        return
    words += [
        "modulus of a root. The two roots multiply to ",
        best.momentum,
        ", so at best both have modulus ",
    ]
    yield say(*words, tree.call("sqrt", best.momentum), ". They do where the discriminant is not positive:")
    yield best.discriminant
    words = ["The least ", best.momentum, " that covers every eigenvalue has ", *listed(list(best.ends))]
    yield say(*words, ". Dividing one by the other, ", best.ratio, ", so")
    yield from (best.beta, best.alpha, best.rate)


def items(spec: Spec, rule: Rule) -> Iterator[Item]:
    bound = Bound(spec, rule)
    bound.require_convergence()
    yield from _one_step(spec, bound)
    yield from _conditions(bound)
    if bound.formula is None:
        yield from _without_formula(bound)
    else:
        yield from _in_symbols(bound, bound.formula)
    if not bound.eigenvalues and bound.needs_largest:
        yield from largest_eigenvalue(spec, bound)
    best = best_settings(bound.step)
    is_flat = bound.eigenvalues and bound.eigenvalues[0] == 0
    if best is not None and not is_flat:
        yield from _best(bound, best)
    is_number = bound.formula is not None and not bound.formula.names()
    if bound.eigenvalues and not is_number:
        yield from _in_numbers(spec, bound, bound.eigenvalues)
