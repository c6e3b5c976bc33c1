"""The second derivatives of a problem with arrays: each entry of the gradient, differentiated again.

Where the loss sees the parameters only through one linear z, it is differentiated twice in z first, and
every block then follows by the chain rule.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

from derive.calculus import rules
from derive.calculus.array_backward import ArrayBackward, EntryRules
from derive.calculus.contraction import contracted
from derive.calculus.derivation import derivation, parameter_slopes, penalty_slopes
from derive.calculus.diagonals import added, with_diagonals
from derive.calculus.differentiation import Backward, Chain, Line, in_fewer_lines
from derive.calculus.entries import Entries, Indices, array_of, indices_of, letters_in, relettered, summed
from derive.calculus.linear_layer import linear_layer
from derive.calculus.matrix_checks import totals
from derive.calculus.rewrites import factored
from derive.calculus.simplify import last_lines
from derive.calculus.textbook import textbook
from derive.calculus.tidy import prune, tidy
from derive.formula import tree
from derive.formula.arrays import is_array_operation, varies
from derive.formula.spec import Spec, TooLong, per_problem
from derive.formula.tree import Node

_MOST_PARAMETERS = 6
"""They have 21 blocks."""
_LONGEST = 120
"""The most symbols in a gradient that is differentiated written out. Its lines are then a page wide."""
_SLOPE, _CURVATURE = "slope'", "curvature'"
"""Stand-ins for ∂L/∂z and ∂²L/∂z², which keep the rules from looking inside them."""


class _Following(rules.Board):
    """Every named quantity moves with whatever it rests on."""

    def depends(self, u: Node, v: Node) -> bool:
        leaves = {*u.leaves(), *self.program.needed_for(u).users}
        return array_of(v) in leaves or _SLOPE in u.names()


class _Rules(EntryRules):
    """The rules for entries, with each name differentiated through its definition."""

    def __init__(self, spec: Spec, *lines: Node) -> None:
        engine = parameter_slopes(spec)
        assert isinstance(engine, ArrayBackward)
        super().__init__(engine, Entries(spec, letters_in(*lines)))
        self.board, self.z = _Following(engine.program.then(engine.named)), linear_layer(spec)
        self.definitions = self.board.program.definitions

    def __call__(self, pending: Node) -> rules.Move:
        u, v = pending.args
        name = array_of(u)
        if self.z and name.text == _SLOPE:
            at = self.entries.indices(self.z.axes)
            curvature = tree.entry(tree.data(_CURVATURE, self.z.axes * 2), *indices_of(u), *at)
            return "chain", summed(at, tree.mul(curvature, tree.partial(tree.entry(self.z, *at), v)))
        if name in self.definitions and name != array_of(v) and self.board.depends(u, v):
            return self.direct(u, v)
        return super().__call__(pending)


def _one_term(spec: Spec, line: Node, at: Indices) -> list[Line]:
    """The line with no δ left under a Σ, if it has any."""

    def bound_first(node: Node) -> Node:
        if node.op == "delta" and node.args[0] in at and node.args[1] not in at:
            return tree.delta(*node.args[::-1])
        return node.map(bound_first)

    picked = contracted(bound_first(line))
    if picked == bound_first(line):
        return []
    ones = {tree.delta(j, j): tree.ONE for j in at}
    return [("one term", relettered(spec, prune(picked.replace(ones)), at))]


def _worked(spec: Spec, start: Node, at: Indices) -> list[Line]:
    """Every derivative worked out, and no δ left under a Σ."""
    lines = list(in_fewer_lines(start, _Rules(spec, start, *at)))
    return [*lines, *_one_term(spec, prune(tree.unmarked(lines[-1][1])), at)]


def entry_chain(engine: Backward, chain: Chain) -> Chain:
    """The chain about one entry of the variable. For a scalar, that is the chain itself."""
    return engine.entry_chains.get(chain.left, chain)


def places(chain: Chain) -> Indices:
    """The indices on a derivative's left side."""
    return tuple(index for v in chain.left.args[1:] for index in indices_of(v))


def _result_at(spec: Spec, chain: Chain, at: Indices, taken: Indices = ()) -> Node:
    """An entry's formula in other letters. Its own Σs keep clear of them, and of those `taken`."""
    apart = relettered(spec, chain.result, (*places(chain), *at, *taken))
    return apart.substitute(dict(zip(places(chain), at, strict=True)))


def _curvature_first(node: Node) -> Node:
    if node.op == "mul":
        node = tree.mul(*sorted(node.args, key=lambda factor: array_of(factor).text != _CURVATURE))
    return node.map(_curvature_first)


def _counted(spec: Spec, node: Node) -> Node:
    """A sum of m equal terms is m times one of them."""
    if node.op == "sum" and not varies(node):
        return tree.mul(tree.name(spec.count), node.args[0])
    return node.map(lambda arg: _counted(spec, arg))


def _factored(node: Node) -> Node:
    """Each bracket, from the inside out. The loss's part and the penalty's stay apart."""
    if is_array_operation(node):
        return node
    node = node.map(_factored)
    return node if tree.has_total(node) else factored(node)


class Second(NamedTuple):
    """A second derivative."""

    entry: Chain
    whole: Chain | None
    """The same, collected. None for a scalar and for 0, and where that would take more than two axes."""

    @property
    def last(self) -> Chain:
        return self.whole or self.entry


@dataclass(frozen=True)
class Hessian:
    """
    >>> from derive.formula.spec import specify
    >>> from derive.render.text import Text
    >>> spec = specify("softmax(W @ x)", "cross-entropy")
    >>> Text(spec)(array_hessian(spec).in_z.last.result)
    'diag(ŷ) − ŷŷᵀ'
    """

    spec: Spec
    z: Node | None

    @property
    def parameters(self) -> list[Node]:
        return [self.spec.leaf(name) for name in self.spec.parameters]

    @property
    def is_matrix(self) -> bool:
        """Whether every block has at most two axes."""
        return all(len(p.axes) < 2 for p in self.parameters)

    @property
    def goes_through_z(self) -> bool:
        """A cost that fits on one line is differentiated as it stands."""
        return bool(self.z and derivation(self.spec).definitions)

    def in_parameters(self, node: Node) -> Node:
        """With each name that rests on the parameters written out."""
        program = derivation(self.spec).known
        fixed = [name for name, degree in program.degrees(self.spec.parameters).items() if not degree]
        return prune(program.without(fixed).written_out(node))

    @cached_property
    def slope(self) -> Chain:
        """∂L/∂z, for one entry."""
        assert self.z
        engine = parameter_slopes(self.spec)
        return entry_chain(engine, engine.chains[self.z])

    def _second(self, of: Node, meaning: Node, variables: list[Node], lines: list[Line]) -> Second:
        """Tidies the last line, and collects it. `of` is the name of what is differentiated."""
        spec, engine, last = self.spec, parameter_slopes(self.spec), tree.unmarked(lines[-1][1])
        assert isinstance(engine, ArrayBackward)
        names = engine.definitions_in_entries(last)
        lines = lines + last_lines(spec, last, names, on_one_example=of == meaning)
        last = tree.unmarked(lines[-1][1])
        if _counted(spec, last) != last:
            lines.append(("equal terms", tidy(_counted(spec, last))))
        elif _factored(last) != last:
            lines.append(("factor", tidy(_factored(last))))
        entry = Chain(tree.partial(of, *variables), tree.partial(meaning, *variables), lines, totals(spec))
        if len(places(entry)) not in (1, 2) or entry.result == tree.ZERO:
            return Second(entry, None)
        arrays = [array_of(v) for v in variables]
        whole = [("collected", with_diagonals(spec, entry.result, places(entry)))]
        return Second(
            entry, Chain(tree.partial(of, *arrays), tree.partial(meaning, *arrays), whole, totals(spec))
        )

    def _again(self, first: Chain, q: Node) -> tuple[list[Node], Node]:
        """The two variables, and the first derivative's result about to be differentiated in the second."""
        at = Entries(self.spec, places(first)).indices(q.axes)
        v = tree.entry(q, *at)
        return [first.left.args[1], v], tree.partial(_result_at(self.spec, first, places(first), at), v)

    @cached_property
    def in_z(self) -> Second:
        """The second derivative of the loss on one example."""
        assert self.z
        loss, (variables, start) = self.slope.left.args[0], self._again(self.slope, self.z)
        lines = [("from above", start), *_worked(self.spec, start, tuple(letters_in(*variables)))]
        return self._second(loss, loss, variables, lines)

    def rate(self, of: Node, v: Node) -> Node:
        """A derivative of something linear, which needs no steps of its own."""
        return tidy(tree.unmarked(_worked(self.spec, tree.partial(of, v), tuple(letters_in(v)))[-1][1]))

    def _gradient_by_slope(self, v: Node) -> Node:
        """∂J/∂v as (1/m) Σ ∂L/∂z ∂z/∂v plus the penalty's, with the stand-in for ∂L/∂z."""
        assert self.z
        spec, z = self.spec, self.z
        at = Entries(spec, indices_of(v)).indices(z.axes)
        path = tree.mul(tree.entry(tree.data(_SLOPE, z.axes), *at), self.rate(tree.entry(z, *at), v))
        mean = tree.div(tree.total(prune(contracted(summed(at, path)))), tree.name(spec.count))
        return added(tidy(mean), self.penalty_slope(v))

    def penalty_slope(self, v: Node) -> Node:
        engine = penalty_slopes(self.spec)
        if not self.spec.penalty or array_of(v) not in self.spec.penalty.leaves():
            return tree.ZERO
        engine.slope(array_of(v))
        return _result_at(self.spec, entry_chain(engine, engine.chains[array_of(v)]), indices_of(v))

    def _by_chain_rule(self, v: Node, u: Node, at: Indices) -> list[Line]:
        assert self.z
        spec, z, loss = self.spec, self.z, self.slope.left.args[0]

        def shown(node: Node, is_last: bool = False) -> Node:
            name, own = array_of(node).text, indices_of(node)
            if name == _SLOPE:
                return _result_at(spec, self.slope, own, at)
            if name == _CURVATURE and is_last:
                return _result_at(spec, self.in_z.entry, own, at)
            if name == _CURVATURE:
                return tree.partial(loss, tree.entry(z, *own[:1]), tree.entry(z, *own[1:]))
            return node.map(lambda arg: shown(arg, is_last))

        lines = _worked(spec, tree.partial(relettered(spec, self._gradient_by_slope(v), at), u), at)
        last = prune(tree.unmarked(lines[-1][1]))
        lines = [(rule, shown(line)) for rule, line in lines]
        if _CURVATURE in last.names():
            lines.append(("from above", prune(shown(_curvature_first(last), is_last=True))))
            lines += _one_term(spec, lines[-1][1], at)
        return lines

    def _block(self, p: Node, q: Node) -> Second:
        steps = derivation(self.spec)
        first = entry_chain(steps.engine, steps.gradient[p.text])
        variables, start = self._again(first, q)
        at = tuple(letters_in(*variables))
        if self.goes_through_z:
            lines = self._by_chain_rule(variables[0], variables[1], at)
        else:
            lines = _worked(self.spec, start, at)
        return self._second(first.left.args[0], steps.cost, variables, [("from above", start), *lines])

    @cached_property
    def blocks(self) -> dict[tuple[Node, Node], Second]:
        """On and above the diagonal."""
        return {(p, q): self._block(p, q) for p, q in combinations_with_replacement(self.parameters, 2)}

    def entry(self, u: Node, v: Node) -> Node:
        """∂²J/∂u∂v, for any two entries of the parameters."""
        if (array_of(u), array_of(v)) not in self.blocks:
            return self.entry(v, u)
        chain = self.blocks[array_of(u), array_of(v)].entry
        return _result_at(self.spec, chain, (*indices_of(u), *indices_of(v)))

    def of_penalty(self, p: Node, q: Node) -> Node:
        """The penalty's part of a block's entry."""
        v, u = self.blocks[p, q].entry.left.args[1:]
        slope = relettered(self.spec, self.penalty_slope(v), tuple(letters_in(v, u)))
        return self.rate(slope, u)


def _obstacle(spec: Spec) -> str | None:
    if len(spec.parameters) > _MOST_PARAMETERS:
        return f"it has blocks for each pair of {len(spec.parameters)} parameters"
    program, z, steps = textbook(spec), linear_layer(spec), derivation(spec)
    if z:
        if any(program.definitions[u].args != (z,) for u in parameter_slopes(spec).jacobians):
            return "a softmax that is not of the linear layer itself makes each entry a sum over pairs"
        slopes, names = (
            [parameter_slopes(spec).chains[z].result],
            parameter_slopes(spec).derivative.without([z]),
        )
    elif any(name.axes and degree for name, degree in program.degrees(spec.parameters).items()):
        return "the parameters are not all in one linear layer, so each entry sums over pairs of units"
    else:
        slopes, names = [chain.result for chain in steps.gradient.values()], steps.known
    if any(names.size(slope) > _LONGEST for slope in slopes):
        return f"written out, the first derivative alone has more than {_LONGEST} symbols"
    return None


@per_problem
def array_hessian(spec: Spec) -> Hessian:
    obstacle = _obstacle(spec)
    if obstacle:
        raise TooLong(
            f"this Hessian is too long to write out: {obstacle}.\n"
            "  In Python, objective(x, y).hessian(theta) gives it in numbers."
        )
    return Hessian(spec, linear_layer(spec))
