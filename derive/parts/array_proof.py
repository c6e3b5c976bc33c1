"""Why a cost with arrays is a bowl: vᵀHv as a sum of squares, or else the prover's own argument."""

from collections.abc import Iterator

from derive.calculus.array_hessian import Hessian, array_hessian
from derive.calculus.array_squares import in_layer, in_parameters, ridge, steps_in
from derive.calculus.derivation import derivation
from derive.calculus.design import design
from derive.calculus.entries import AllEntries, array_of, indices_of, letters_in
from derive.calculus.linear_layer import linear_layer
from derive.calculus.textbook import textbook
from derive.convexity import convexity
from derive.convexity.frame import known_at_the_start
from derive.convexity.intervals import Interval
from derive.convexity.prover import attempt
from derive.convexity.ranges import bounds
from derive.formula import tree
from derive.formula.arrays import shape
from derive.formula.spec import Spec, TooLong
from derive.formula.tree import Node, say
from derive.render import shapes
from derive.render.document import Item, headline
from derive.render.matrix_form import column, matrix_name
from derive.render.phrases import joined


def _span(spec: Spec, node: Node) -> Interval:
    """Around all its values, whatever the linear layer is."""
    z = linear_layer(spec)
    program = textbook(spec).without([z] if z else [])
    known = dict(known_at_the_start(spec))

    def any_entry(part: Node) -> Node:
        """Each entry gets a name of its own, and each entry of y lies where y does."""
        if part.op == "entry":
            letters = "".join(index.text for index in indices_of(part))
            name = tree.name(f"{array_of(part).text}[{letters}]")
            if array_of(part) == spec.leaf("y"):
                known[name] = known[tree.Y]
            return name
        return part.map(any_entry)

    whole = AllEntries(spec, letters_in(node)).written_out(node, program)
    return bounds(any_entry(whole), known)


def _with_signs_known(spec: Spec, factors: list[Node]) -> bool:
    return all(_span(spec, factor).lo >= 0 for factor in factors)


def _signs(spec: Spec, factors: list[Node]) -> list[str | Node]:
    signs = [
        tree.compare(factor, ">" if _span(spec, factor).positive else ">=", tree.ZERO)
        for factor in dict.fromkeys(factors)
        if set(factor.names()) - {spec.count}
    ]
    return (
        ["Squares are never negative, and ", *joined(signs), ". "]
        if signs
        else ["Squares are never negative. "]
    )


def _conclusion(spec: Spec) -> list[str | Node]:
    needs = attempt(spec).needs
    scope = [" with ", *joined(needs)] if needs else []
    return [tree.name(spec.cost_name), " is convex for every data set", *scope, ", and for all sizes."]


def _in_parameters(spec: Spec, multiples: dict[Node, Node]) -> list[Item]:
    found = design(spec)
    if found is None or found.curvature == tree.ZERO:
        return []
    steps = steps_in(spec)
    v = column(list(steps.values()))
    name = matrix_name(spec)
    left = tree.matmul(v if shape(v) else tree.transpose(v), tree.matmul(name, v))
    squares = in_parameters(found, multiples, left)
    if not _with_signs_known(spec, squares.factors):
        return []
    words: list[str | Node] = ["Take any direction ", v]
    if spec.parameters[1:]:
        words = ["Take any direction: ", *joined(steps.values()), " for ", *joined(steps), " in turn"]
    words += [". The Hessian ", name, " gives the cost's second derivative along it."]
    items: list[Item] = [say(*words)]
    if found.weight == tree.ONE:
        items.append(shapes.stacking(spec, [squares.chain.result]))
    ending = ["So ", tree.compare(left, ">=", tree.ZERO), ", and ", *_conclusion(spec)]
    if multiples.keys() == steps.keys() and all(_span(spec, m).positive for m in multiples.values()):
        ending += [" The penalty's part is positive in every direction but 0."]
    return [*items, squares.chain, say(*_signs(spec, squares.factors), *ending)]


def _in_layer(spec: Spec, found: Hessian, multiples: dict[Node, Node]) -> list[Item]:
    assert found.z
    squares = in_layer(found)
    if squares is None or not _with_signs_known(spec, [*squares.factors, *multiples.values()]):
        return []
    v = squares.chain.left.args[0]
    words: list[str | Node] = [
        "As the parameters move along a line, ",
        found.z,
        " does too, in some direction ",
        v,
        ".",
    ]
    if squares.mean:
        words += [" Write ", tree.equal(*squares.mean), "."]
    ending: list[str | Node] = ["That is a variance. "] if squares.mean else []
    ending += [*_signs(spec, squares.factors), "So the loss on each example is convex. "]
    for p, multiple in multiples.items():
        sign = tree.compare(multiple, ">" if _span(spec, multiple).positive else ">=", tree.ZERO)
        ending += ["The penalty's Hessian in ", p, " is the identity times ", sign, ". "]
    return [say(*words), squares.chain, say(*ending, "Hence ", *_conclusion(spec))]


def _by_squares(spec: Spec) -> list[Item]:
    """Empty if vᵀHv has no such form, or if it would not be the whole proof, as with a kink."""
    z = linear_layer(spec)
    if z is None or derivation(spec).kinks:
        return []
    try:
        found = array_hessian(spec)
    except TooLong:
        return []
    multiples = ridge(found)
    if multiples is None:
        return []
    return _in_layer(spec, found, multiples) if z.axes else _in_parameters(spec, multiples)


def items(spec: Spec) -> Iterator[Item]:
    found = convexity(spec)
    if found.verdict != "convex":
        yield say(f"{headline(found)}.")
        yield from found.proof
        return
    yield from _by_squares(spec) or found.proof
    yield from found.unique
