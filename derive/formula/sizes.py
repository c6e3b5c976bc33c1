"""The sizes of a problem's arrays: those that are given, and those that the data decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from numbers import Integral

from derive.formula.inference import FEATURES, OUTPUTS, Shaped, Typed, infer
from derive.formula.names import spelled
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
        arrays = (self.leaves[name] for name in self.typed.parameters if name in self.leaves)
        entries = sum(prod(sizes[axis] for axis in array.axes) for array in arrays)
        if entries > MAX_ENTRIES:
            raise InputError(f"the parameters have {entries:,} entries; the limit is {MAX_ENTRIES:,}.")
        return sizes


def checked_sizes(sizes: Mapping[str, int], shaped: Shaped, defined: Mapping[str, Node]) -> dict[str, int]:
    """Under the names as the formulas spell them."""
    if not isinstance(sizes, Mapping):
        raise InputError('sizes must map names to whole numbers, as in {"W1": 8}.')
    arrays = {spelled(name): name for name in shaped.outputs if name not in (*defined, "x", "y")}
    arrays |= {spelled(name): leaf.text for name, leaf in defined.items() if leaf.text in shaped.outputs}
    found: dict[str, int] = {}
    for name, size in sizes.items():
        if spelled(str(name)) not in arrays:
            raise InputError(f"{name} has no size to give. These do: {', '.join(arrays.values()) or 'none'}.")
        if isinstance(size, bool) or not isinstance(size, Integral) or not 0 < int(size) <= MAX_ENTRIES:
            raise InputError(
                f"the size of {name} must be a whole number from 1 to {MAX_ENTRIES:,}, not {size!r}."
            )
        found[arrays[spelled(str(name))]] = int(size)
    return found
