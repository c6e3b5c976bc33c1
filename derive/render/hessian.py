"""What to say about the Hessian."""

from derive.calculus.derivation import derivation
from derive.calculus.hessian import hessian, symbolic, written_size
from derive.calculus.naming import structure
from derive.calculus.second import (
    MOST_SPELLED,
    SecondDerivatives,
    averaged,
    borders,
    one_index,
    second_derivatives,
    slope_of_cost,
)
from derive.calculus.written import Means, features_name, hessian_name, penalty_name
from derive.formula import tree
from derive.formula.functions import FUNCTIONS
from derive.formula.spec import MAX_SIZE, Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node, Statement, say
from derive.render.phrases import joined

_LONGEST_ROW = 70
"""In symbols. A matrix with a longer row holds its entries' names instead."""
_MOST_BORDERS = 3


def _loss_name(spec: Spec) -> str:
    return spec.fresh("phi psi ell")


def _mean_of_products(spec: Spec) -> tuple[Node, Node, Node]:
    """The names of A and G, and (1/m) Σ AᵀGA."""
    a, g = tree.data(spec.fresh("A F B")), tree.data(spec.fresh("G D E"))
    total = tree.total(tree.mul(tree.transpose(a), g, a))
    return a, g, tree.mul(tree.div(tree.ONE, tree.name(spec.count)), total)


def _introduction(spec: Spec) -> Statement:
    """The loss as φ of the quantities that are linear in the parameters."""
    show, found = Means(spec), structure(spec)
    arguments, definitions = [], []
    for index in found.indices:
        letter, formula = show.with_sums(index.symbol), show.with_sums(index.linear)
        arguments.append(letter)
        if letter != formula:
            definitions.append(tree.equal(letter, formula))
    used = [name for name in spec.loss.leaves() if name in spec.model.definitions]
    meanings = {name: show.with_sums(found.meaning(found.body, name)) for name in used}
    loss = tree.equal(tree.call(_loss_name(spec), *arguments), spec.valued(spec.loss).substitute(meanings))
    if definitions:
        return say("With ", *joined(definitions), ", the loss on one example is", formula=loss)
    return say("The loss on one example is", formula=loss)


def about_features(spec: Spec) -> Statement:
    features = Means(spec).vector(list(hessian(spec).features))
    words = "The factors of the parameters on one example are"
    return say(words, formula=tree.equal(features_name(spec), features))


def about_penalty(spec: Spec) -> list[Statement]:
    show, name, penalty = Means(spec), penalty_name(spec), hessian(spec).penalty_hessian
    if not any(penalty):
        return []
    if penalty.is_diagonal():
        diagonal = show.matrix(penalty.diagonal())
        return [say("The penalty's Hessian ", name, " is 0 but for its diagonal,", formula=diagonal)]
    return [say("The penalty's Hessian is", formula=tree.equal(name, show.matrix(penalty)))]


def _with_penalty(spec: Spec, total: Node, *letters: Statement) -> tuple[Node, list[Statement]]:
    penalty = about_penalty(spec)
    return tree.add(total, penalty_name(spec)) if penalty else total, [*letters, *penalty]


def _in_several_indices(spec: Spec) -> tuple[Node, list[Statement]]:
    """H as a mean of AᵀGA, and what the letters mean."""
    a, g, total = _mean_of_products(spec)
    letters = say(
        "Row by row, ", a, " holds the factor of each parameter in each argument, and ", g,
        " holds the second derivatives of ", tree.name(_loss_name(spec)), " in them.",
    )  # fmt: skip
    return _with_penalty(spec, total, _introduction(spec), letters)


def _in_outline(spec: Spec) -> list[Statement]:
    """Where the second derivatives are too long to write out: H as a mean of AᵀGA, with only A given."""
    a, g, total = _mean_of_products(spec)
    indices = structure(spec).indices
    words = []
    for index in indices:
        formula = from_sympy(index.linear + index.offset, spec.order)
        if formula != index.name:
            words.append(say(formula=tree.equal(index.name, formula)))
    letters = say(
        "The loss on one example is a function of ", *joined(index.name for index in indices),
        ". Row by row, ", a, " holds the factor of each parameter in each of these, and ", g,
        " holds the loss's second derivatives in them, which are too long to write out.",
    )  # fmt: skip
    words.append(letters)
    if spec.penalty:
        penalty = penalty_name(spec)
        words.append(say(penalty, " is the penalty's Hessian."))
        total = tree.add(total, penalty)
    return [*words, say("Wherever it exists, the Hessian is", formula=tree.equal(hessian_name(spec), total))]


def _in_entries(spec: Spec, second: SecondDerivatives) -> Node:
    theta = [tree.name(name) for name in spec.parameters]
    places = range(len(theta))
    rows = [[second.entry(j, k).result for k in places] for j in places]
    if len(theta) == 1:
        return rows[0][0]
    if any(sum(entry.size() for entry in row) > _LONGEST_ROW for row in rows):
        rows = [[slope_of_cost(spec, p, q) for q in theta] for p in theta]
    return tree.matrix(rows)


def _where_it_holds(problem: Spec) -> list[Statement]:
    """The kinks are named if they are few."""
    if not hessian(symbolic(problem)).has_kinks:
        return []
    slopes = [chain.result for chain in derivation(problem).gradient.values()]
    found = list(dict.fromkeys(border for slope in slopes for border in borders(problem, slope)))
    is_complete = second_derivatives(symbolic(problem)) and not any(map(_hides_kink, slopes))
    if is_complete and 0 < len(found) <= _MOST_BORDERS:
        return [say("This holds away from the kinks, which are where ", *joined(found, " or "), ".")]
    return [say("This holds away from the kinks.")]


def _hides_kink(node: Node) -> bool:
    """Whether a value, and not only a condition, holds a function such as abs or max."""
    if node.text == "where":
        return any(map(_hides_kink, node.args[1:]))
    is_kinked = node.op == "call" and node.text in FUNCTIONS and FUNCTIONS[node.text].kink
    return bool(is_kinked) or any(map(_hides_kink, node.args))


def is_too_long(spec: Spec) -> bool:
    return written_size(symbolic(spec)) > MAX_SIZE


def statements(problem: Spec) -> list[Statement]:
    """H as a matrix: entry by entry for a few parameters, and compactly for more."""
    spec = symbolic(problem)
    if is_too_long(spec):
        return _in_outline(spec)
    found = hessian(spec)
    words: list[Statement] = []
    second = second_derivatives(spec) if len(spec.parameters) <= MOST_SPELLED else None
    if second:
        total = _in_entries(spec, second)
    elif spec.is_plain or not found.indices:
        total = Means(spec).matrix(found.matrix)
    elif form := one_index(spec):
        a = features_name(spec)
        total, words = _with_penalty(
            spec, averaged(spec, form.weight, a, tree.transpose(a)), about_features(spec)
        )
    else:
        total, words = _in_several_indices(spec)
    order = joined(map(tree.name, spec.parameters))
    matrix = say("The Hessian in ", *order, " is", formula=tree.equal(hessian_name(spec), total))
    return [*words, matrix, *_where_it_holds(problem)]
