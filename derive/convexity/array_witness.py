"""A witness for a problem with arrays: found with the arrays written out at small sizes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import prod

from derive.calculus.textbook import textbook
from derive.convexity.indices import array_of
from derive.convexity.search import witnesses
from derive.convexity.witness import Witness, exactly, target_names
from derive.convexity.wording import listed
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import Node, Statement, say
from derive.formula.unrolled import Position, unrolled
from numeric.wording import entry_name

_SIZES = (2, 3)
"""Some costs are convex with two entries and not with three."""
_MOST_SEARCHED, _MOST_CONFIRMED = 300, 20_000
"""Entries of the parameters. Either takes a few seconds at its limit."""
_LONGEST_PRINTED = 6
"""Along one axis. Of larger arrays, only the entries that are not 0 are named."""


@dataclass(frozen=True, kw_only=True)
class ArrayWitness(Witness):
    """`spec` is `problem` written out at `sizes`, so the values go by the entries' names, such as W[1,2]."""

    problem: Spec = field(repr=False)
    sizes: Mapping[str, int]

    def as_json(self) -> dict[str, object]:
        return super().as_json() | {"sizes": dict(self.sizes)}

    def _in_json(self, values: dict[str, Fraction]) -> dict[str, object]:
        def nested(array: Node, at: Position) -> object:
            if len(at) == len(array.axes):
                return str(values[entry_name(array.text, at)])
            return [nested(array, (*at, k)) for k in range(self.sizes[array.axes[len(at)]])]

        return {array.text: nested(array, ()) for array in self._arrays(values)}

    def _arrays(self, values: dict[str, Fraction]) -> list[Node]:
        return [self.problem.leaf(name) for name in dict.fromkeys(map(array_of, values))]

    def _in_words(self, values: dict[str, Fraction]) -> Iterator[str | Node]:
        if max(self.sizes.values()) > _LONGEST_PRINTED:
            yield from super()._in_words(values)
            return
        for k, array in enumerate(self._arrays(values)):
            if k > 0:
                yield ", "
            entries = [exactly(value) for name, value in values.items() if array_of(name) == array.text]
            width = self.sizes[array.axes[1]] if array.axes[1:] else 1
            rows = [entries[start : start + width] for start in range(0, len(entries), width)]
            yield tree.equal(array, tree.matrix(rows) if array.axes else entries[0])

    def explanation(self) -> tuple[Statement, ...]:
        sizes = [tree.equal(tree.name(axis), tree.number(size)) for axis, size in self.sizes.items()]
        return say("Take the sizes ", *listed(sizes), "."), *super().explanation()


def _in_scalars(spec: Spec, sizes: Mapping[str, int]) -> Spec:
    """Layer by layer, since a network in one formula would double in length with each."""
    program = textbook(spec)
    layered = replace(spec, model=program.without([program.output]), loss=program.definitions[program.output])
    return unrolled(layered, sizes)


def _entries(spec: Spec, sizes: Mapping[str, int]) -> int:
    return sum(prod(sizes[axis] for axis in spec.leaf(name).axes) for name in spec.parameters)


def _padded(found: Witness, scalars: Spec, problem: Spec, sizes: Mapping[str, int]) -> ArrayWitness:
    """With 0 for each entry that it lacks, or 1 where y may not be 0. It is yet to be confirmed."""
    allowed = problem.domain.holds
    y = Fraction(1 if allowed and not allowed(0) else 0)
    example = dict.fromkeys(scalars.inputs, Fraction(0)) | dict.fromkeys(target_names(scalars), y)
    a, b = (dict.fromkeys(scalars.parameters, Fraction(0)) | end for end in (found.a, found.b))
    example |= found.example
    return ArrayWitness(example, a, b, found.m, scalars, found.constants, problem=problem, sizes=sizes)


def find_array_witness(spec: Spec) -> Witness | None:
    """It is confirmed at the sizes that the author gave, and at small ones for the other axes.

    >>> from derive.formula.spec import specify
    >>> find_array_witness(specify("w @ tanh(W @ x)", sizes={"W": 8})).as_json()["sizes"]
    {'n': 2, 'n1': 8}
    """
    assert spec.arrays
    for size in _SIZES:
        sizes = dict.fromkeys(spec.arrays.axes, size) | spec.arrays.known()
        if _entries(spec, sizes) > _MOST_CONFIRMED:
            return None
        scalars, small = _in_scalars(spec, sizes), {axis: min(n, size) for axis, n in sizes.items()}
        searched = [_in_scalars(spec, small)]
        if small != sizes and _entries(spec, sizes) <= _MOST_SEARCHED:
            searched.append(scalars)
        for found in (found for problem in searched for found in witnesses(problem)):
            padded = _padded(found, scalars, spec, sizes)
            if padded.confirmed():
                return padded
    return None
