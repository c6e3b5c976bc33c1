"""The sizes of a problem's arrays: those that are given, and those that the data decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from numbers import Integral

from derive.formula import tree
from derive.formula.arrays import is_call, shape
from derive.formula.equations import lines
from derive.formula.inference import FEATURES, OUTPUTS, Shaped, Typed, infer
from derive.formula.lexer import name_in
from derive.formula.names import alike, fresh, is_input, spelled, split
from derive.formula.parser import shows_arrays
from derive.formula.program import Program
from derive.formula.reading import Reading
from derive.formula.tree import Node
from numeric.errors import InputError
from numeric.wording import option

MAX_ENTRIES = 10_000_000
"""In all the parameters together: 80 MB for one copy of them."""


@dataclass(frozen=True)
class Arrays:
    typed: Typed
    given: Mapping[str, int]
    """The sizes that the author gave, by the array's name."""
    leaves: Mapping[str, Node]
    """Each array and named quantity, with its axes."""
    outputs: Mapping[str, str]
    """For each array, the axis that its size sets."""

    @property
    def vector(self) -> str | None:
        """The input that is a vector. It is the first."""
        return self.typed.vector

    @property
    def axes(self) -> list[str]:
        return list(dict.fromkeys(axis for leaf in self.leaves.values() for axis in leaf.axes))

    def known(self) -> dict[str, int]:
        """The size of each axis that needs no data."""
        return infer(self.typed, self.given).sizes

    def sizes(self, features: int, outputs: int) -> dict[str, int]:
        """Of every axis, on data with so many entries in x and in y."""
        sizes = infer(self.typed, {**self.given, FEATURES: features, OUTPUTS: outputs}).sizes
        for name, axis in self.outputs.items():
            if axis not in sizes:
                cure = f"Give it, as in {option('sizes', {name: 8})}."
                raise InputError(f"the data does not tell the size of {name}.\n  {cure}")
        for axis in (axis for axis in self.axes if axis not in sizes):
            name = next(name for name, leaf in self.leaves.items() if axis in leaf.axes)
            cure = "Name the vector that has this size, on a line of its own, and give its size."
            raise InputError(f"the data does not tell the size {axis} of {name}.\n  {cure}")
        arrays = (self.leaves[name] for name in self.typed.parameters if name in self.leaves)
        entries = sum(prod(sizes[axis] for axis in array.axes) for array in arrays)
        if entries > MAX_ENTRIES:
            raise InputError(f"the parameters have {entries:,} entries; the limit is {MAX_ENTRIES:,}.")
        return sizes


def _checked_sizes(sizes: Mapping[str, int], shaped: Shaped, reading: Reading) -> dict[str, int]:
    """Under the names as the formulas spell them."""
    if not isinstance(sizes, Mapping):
        raise InputError('sizes must map names to whole numbers, as in {"W1": 8}.')
    arrays = {name: name for name in shaped.outputs if name not in (*reading.inputs, "y")}
    arrays |= {name: leaf.text for name, leaf in reading.known.defined.items() if leaf.text in shaped.outputs}
    found: dict[str, int] = {}
    for name, size in sizes.items():
        array = next((arrays[typed] for typed in arrays if alike(typed, name_in(str(name)))), None)
        if array is None:
            why = "takes its size from the data" if name in shaped.outputs else "has no size to give"
            raise InputError(f"{name} {why}. A size can be given for: {', '.join(arrays) or 'none'}.")
        if isinstance(size, bool) or not isinstance(size, Integral) or not 0 < int(size) <= MAX_ENTRIES:
            raise InputError(
                f"the size of {name} must be a whole number from 1 to {MAX_ENTRIES:,}, not {size!r}."
            )
        found[array] = int(size)
    return found


def _typed(reading: Reading) -> Typed:
    stems = {spelled(split(name)[0]) for name in reading.used}
    count = fresh("m n N M", [*reading.sources["model"].names, *reading.constants, *reading.parameters])
    letters = fresh("n d p", {*stems, count}), fresh("K C Q", stems)
    inputs = [name for name in reading.inputs if name in reading.sources["model"].names]
    vector = None
    if reading.known.has_arrays and "x" in inputs:
        vector = "x"
    elif reading.known.has_arrays and len(inputs) == 1 and not is_input(inputs[0]):
        vector = inputs[0]
    return Typed(reading.model, reading.others, reading.sources, reading.parameters, vector, letters)


def with_shapes(
    reading: Reading, sizes: Mapping[str, int] | None
) -> tuple[Program, dict[str, Node], Arrays | None]:
    """The model, the other formulas by role, and their arrays if they have any."""
    model, others, arrays = reading.model, reading.others, None
    has_product = any(is_call(part, "prod") for part in others["loss"].walk())
    if has_product or any(shows_arrays(lines(source)) for source in reading.sources.values()):
        typed = _typed(reading)
        given = _checked_sizes(sizes or {}, infer(typed, {}), reading)
        shaped = infer(typed, given)
        model, others = shaped.model, shaped.others
        # Outputs are independent: their losses add, and their likelihoods multiply.
        if shape(others["loss"]):
            others["loss"] = tree.call("prod" if reading.is_likelihood else "sum", others["loss"])
        if shaped.outputs:
            arrays = Arrays(typed, given, shaped.leaves, shaped.outputs)
    if sizes and not arrays:
        raise InputError(f"{option('sizes')} is for a model with vectors or matrices, and this has none.")
    return model, others, arrays
