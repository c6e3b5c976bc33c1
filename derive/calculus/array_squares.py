"""vᵀHv as a sum of squares, for a model with one linear layer. The signs are the prover's business."""

from collections.abc import Callable
from typing import NamedTuple

from derive.calculus.array_hessian import Hessian, places
from derive.calculus.collecting import collected
from derive.calculus.contraction import term
from derive.calculus.derivation import derivation
from derive.calculus.design import Design, applied
from derive.calculus.diagonals import added, scaled, split_diagonal
from derive.calculus.differentiation import Chain
from derive.calculus.entries import free_indices
from derive.calculus.matrix_checks import AllExamples, FromDerivative, Totals
from derive.calculus.textbook import textbook
from derive.calculus.tidy import prune, tidy
from derive.formula import tree
from derive.formula.arrays import barred, is_call, shape
from derive.formula.spec import Spec
from derive.formula.tree import Node


class Squares(NamedTuple):
    chain: Chain
    factors: list[Node]
    """What multiplies each square."""
    mean: tuple[Node, Node] | None = None
    """If the sum is a variance: the name of its mean, and the formula."""


def _squared(u: Node) -> Node:
    return tree.power(tree.call("norm", u) if shape(u) else u, tree.TWO)


def _times(u: Node, v: Node) -> Node:
    """uᵀv, if both are vectors."""
    if shape(u) and shape(v):
        return tree.matmul(u, v)
    return _squared(u) if u == v else prune(tree.mul(u, v))


def _between(u: Node, block: Node, v: Node) -> Node:
    """uᵀAv, for a block of any shape."""
    if shape(u) and shape(v):
        return tree.matmul(u, tree.matmul(block, v))
    if shape(u):
        return tree.mul(v, tree.matmul(u, block))
    if shape(v):
        return tree.mul(u, tree.matmul(v, block))
    return prune(tree.mul(_times(u, v), block) if block.args else tree.mul(block, _times(u, v)))


def steps_in(spec: Spec) -> dict[Node, Node]:
    """Each parameter's part of a direction: v for the weights and v₀ for an intercept, or else numbered."""
    v, parameters = spec.fresh("v u d"), [spec.leaf(name) for name in spec.parameters]
    if sorted(len(p.axes) for p in parameters) in ([1], [0, 1]):
        return {p: tree.name(v if p.axes else f"{v}0", p.axes) for p in parameters}
    return {p: tree.name(f"{v}{k}", p.axes) for k, p in enumerate(parameters, 1)}


def ridge(found: Hessian) -> dict[Node, Node] | None:
    """The multiple of I that is the penalty's Hessian in each parameter, if that is all there is to it."""
    multiples = {}
    for (p, q), block in found.blocks.items():
        entry, at = found.of_penalty(p, q), places(block.entry)
        if entry == tree.ZERO:
            continue
        for pair in zip(at[: len(p.axes)], at[len(p.axes) :], strict=False):
            entry, rest = split_diagonal(entry, pair)
            if rest != tree.ZERO:
                return None
        if p != q or free_indices(entry):
            return None
        multiples[p] = collected(entry, ())
    return multiples


def in_parameters(found: Design, multiples: dict[Node, Node], left: Node) -> Squares:
    """For a scalar z.

    >>> from derive.calculus.design import design
    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("w @ x + b")
    >>> Text(spec)(in_parameters(design(spec), {}, tree.ZERO).chain.result)
    '(1/m) ‖Xv + v₀ 𝟏‖²'
    """
    spec, v, blocks = found.spec, steps_in(found.spec), found.hessian.blocks
    penalty = [scaled(multiple, _squared(v[p])) for p, multiple in multiples.items()]

    def pairs(part: Callable[[Node, Node], Node]) -> Node:
        """A block off the diagonal counts for its mirror image too."""
        return added(*(part(p, q) if p == q else prune(tree.mul(tree.TWO, part(p, q))) for p, q in blocks))

    def whole(of_loss: Node) -> Node:
        return added(scaled(found.scale, of_loss), *penalty)

    def stacked(p: Node, q: Node) -> Node:
        if len(p.axes) < len(q.axes):
            return stacked(q, p)
        return _between(v[p], found.gram(found.columns[p], found.columns[q]), v[q])

    start = pairs(lambda p, q: _between(v[p], tree.partial(derivation(spec).cost, p, q), v[q]))
    lines = [("from above", pairs(lambda p, q: _between(v[p], blocks[p, q].last.result, v[q])))]
    if found.weight == tree.ONE:
        change = added(*(applied(column, v[p]) for p, column in found.columns.items()))
        lines.append(("stacked", whole(pairs(stacked))))
        lines.append(("factor" if len(v) > 1 else "transpose", whole(tree.matmul(change, change))))
        lines.append(("square", whole(_squared(change))))
    else:
        changes = {p: _times(feature, v[p]) for p, feature in found.features.items()}

        def mean(of_changes: Node) -> Node:
            return whole(tree.total(prune(tree.mul(found.weight, of_changes))))

        lines.append(("one sum", mean(pairs(lambda p, q: _times(changes[p], changes[q])))))
        if len(changes) > 1:
            lines.append(("square", mean(_squared(added(*changes.values())))))
    checker = FromDerivative(start, lines[0][1], AllExamples(spec, {}))
    return Squares(Chain(left, start, lines, checker), [found.curvature, *multiples.values()])


def in_layer(found: Hessian) -> Squares | None:
    """For a vector z whose Hessian is diagonal, or is diag(p) − ppᵀ for a softmax p."""
    if not found.z or not found.in_z.whole:
        return None
    spec, whole, (j, k) = found.spec, found.in_z.whole, places(found.in_z.entry)
    v, program = tree.name(spec.fresh("v u d"), found.z.axes), textbook(spec)
    diagonal, rest = split_diagonal(found.in_z.entry.result, (j, k))
    left, step = _between(v, whole.left, v), tree.entry(v, j)
    lines = [("from above", _between(v, whole.result, v))]
    if rest == tree.ZERO:
        lines.append(("entries", tree.over(j, prune(tree.mul(diagonal, _squared(step))))))
        return Squares(Chain(left, left, lines, whole.verifier), [diagonal])

    share = term(diagonal).holding(lambda factor: j in free_indices(factor)).node
    scale = tidy(tree.div(diagonal, share))
    if share.op != "entry" or not is_call(program.definitions.get(share.args[0], share), "softmax"):
        return None
    if whole.verifier.compare(rest, tree.neg(tree.mul(diagonal, tree.entry(share.args[0], k)))) is None:
        return None

    def expected(u: Node) -> Node:
        return tree.over(j, prune(tree.mul(share, u)))

    bar, mean, squares = barred(v.text), expected(step), expected(_squared(step))
    twice = tree.neg(tree.mul(tree.TWO, bar, mean))
    forms = [
        ("entries", tree.add(squares, tree.neg(_squared(mean)))),
        ("by name", tree.add(squares, tree.neg(_squared(bar)))),
        ("shares add to 1", tree.add(squares, twice, tree.mul(_squared(bar), expected(tree.ONE)))),
        ("square", expected(_squared(tree.add(step, tree.neg(bar))))),
    ]
    lines += [(rule, scaled(scale, form)) for rule, form in forms]
    return Squares(Chain(left, left, lines, Totals(spec, {bar: mean})), [diagonal], (bar, mean))
