"""What to say about the Hessian."""

from derive.calculus.hessian import hessian, written_size
from derive.calculus.naming import structure
from derive.formula import tree
from derive.formula.spec import MAX_SIZE, Spec
from derive.formula.symbolic import from_sympy
from derive.formula.tree import Node, Statement, say
from derive.render.means import Means
from derive.render.phrases import joined

_MOST_SPELLED = 3
"""The most parameters for which every entry is written out."""


def hessian_name(spec: Spec) -> Node:
    return tree.name(spec.fresh("H K"))


def features_name(spec: Spec) -> Node:
    return tree.data(spec.fresh("a f g"))


def _loss_name(spec: Spec) -> str:
    return spec.fresh("phi psi ell")


def _penalty_name(spec: Spec) -> Node:
    return tree.name(spec.fresh("P R Q"))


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


def _with_penalty(spec: Spec, total: Node, letters: Statement) -> tuple[Node, list[Statement]]:
    show, penalty = Means(spec), hessian(spec).penalty_hessian
    if not any(penalty):
        return total, [letters]
    name = _penalty_name(spec)
    if penalty.is_diagonal():
        diagonal = show.matrix(penalty.diagonal())
        words = say("The penalty's Hessian ", name, " is 0 but for its diagonal,", formula=diagonal)
    else:
        words = say("The penalty's Hessian is", formula=tree.equal(name, show.matrix(penalty)))
    return tree.add(total, name), [letters, words]


def in_one_index(spec: Spec, weight: Node | None = None) -> tuple[Node, list[Statement]]:
    """H as a mean of aaᵀ, and what the letters mean. `weight` is the second derivative's name, if any."""
    show, found, a = Means(spec), hessian(spec), features_name(spec)
    if weight:
        total = show.averaged(tree.mul(weight, a, tree.transpose(a)))
    else:
        total = show.weighted(found.second_derivatives[0], a, tree.transpose(a))
    features = tree.equal(a, show.vector(list(found.features)))
    letters = say("The factors of the parameters on one example are", formula=features)
    return _with_penalty(spec, total, letters)


def _in_several_indices(spec: Spec) -> tuple[Node, list[Statement]]:
    """H as a mean of AᵀGA, and what the letters mean."""
    a, g, total = _mean_of_products(spec)
    letters = say(
        "Row by row, ", a, " holds the factor of each parameter in each argument, and ", g,
        " holds the second derivatives of ", tree.name(_loss_name(spec)), " in them.",
    )  # fmt: skip
    return _with_penalty(spec, total, letters)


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
        penalty = _penalty_name(spec)
        words.append(say(penalty, " is the penalty's Hessian."))
        total = tree.add(total, penalty)
    return [*words, say("Wherever it exists, the Hessian is", formula=tree.equal(hessian_name(spec), total))]


def statements(spec: Spec) -> list[Statement]:
    """Entry by entry for a few parameters, and compactly for more."""
    if written_size(spec) > MAX_SIZE:
        return _in_outline(spec)
    show, found = Means(spec), hessian(spec)
    spelled = len(spec.parameters) <= _MOST_SPELLED or not found.indices
    one_index = len(found.indices) == 1
    varies = found.columns.reveal(found.second_derivatives).has(*found.indices)

    words = []
    if varies or not (spelled or one_index):
        words.append(_introduction(spec))
    weight, names = None, {}
    if varies and one_index:
        second = found.second_derivatives[0]
        weight = tree.call(f"{_loss_name(spec)}''", show.with_sums(found.indices[0]))
        words.append(say("Its second derivative is", formula=tree.equal(weight, show.with_sums(second))))
        if second in found.columns.symbols.values():  # Only a lone symbol stays whole in a product.
            names[second] = weight

    if spelled:
        total = Means(spec, names).matrix(found.matrix)
    else:
        total, letters = in_one_index(spec, weight) if one_index else _in_several_indices(spec)
        words += letters
    opening = "Away from the kinks, the" if found.has_kinks else "The"
    order = joined(map(tree.name, spec.parameters))
    return [
        *words,
        say(opening, " Hessian in ", *order, " is", formula=tree.equal(hessian_name(spec), total)),
    ]
