"""The shapes in which a user's function may take the data and the parameters.

A convention only rearranges numbers. Each parameter's argument is θ[places], and its derivative is read
back through the same `places`, so no convention can move a derivative to another parameter or entry.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np

from derive.check.meanings import biases, meanings
from derive.check.roles import Group, Role, Roles
from derive.check.search import Indices
from derive.check.sizes import Sizes
from derive.formula.spec import Spec
from derive.formula.symbolic import to_sympy
from derive.kernels.layouts import by_input, layout
from numeric.data import Array, Data

Form = Literal["as it is", "flat", "column", "row"]
"""Of a number or a vector. A flat number has shape (1,)."""

_SHAPES = {"flat": (-1,), "column": (-1, 1), "row": (1, -1)}


def _formed(array: Any, form: Form) -> Any:
    return array if form == "as it is" or array.ndim > 1 else array.reshape(_SHAPES[form])


class _Parameters(dict[str, Any]):
    """They answer to their usual names too, such as "bias" for b."""

    def __init__(self, spec: Spec, values: dict[Group, Any]) -> None:
        super().__init__({group[0]: value for group, value in values.items() if len(group) == 1})
        self.spec, self.by_group = spec, values

    def __missing__(self, key: object) -> Any:
        names = meanings(self.spec, key) if isinstance(key, str) else None
        found = [value for group, value in self.by_group.items() if names == set(group)]
        if not found:
            raise KeyError(key)
        return found[0]


@dataclass(frozen=True)
class Convention:
    spec: Spec
    roles: Roles
    ones: Literal["first", "last"] | None = None
    """Where x has a column of ones."""
    labels: bool = False
    """Whether classes are 0, 1, 2, …, and not one-hot."""
    transposed: bool = False
    """All the matrices are, or none: one alone would be a slip."""
    examples: Literal["flat", "rows", "columns"] = "flat"
    y: Form = "as it is"
    weights: Form = "as it is"
    biases: Form = "as it is"

    @property
    def groups(self) -> list[Group]:
        """The parameters, in the order in which the function takes them."""
        groups: list[Group] = []
        for role in self.roles.values():
            groups += [role.names] if role.kind == "parameters" else role.entries
        return groups

    def places(self, group: Group, sizes: Sizes) -> Indices:
        """Where in θ each entry of the group's array is."""
        positions = layout(self.spec, sizes).positions
        parts = [positions[name] for name in group]
        if len(parts) == 1:
            places = parts[0]
        elif sorted(part.ndim for part in parts) == [1, 2] and len(parts[0]) == len(parts[1]):
            places = np.column_stack(parts)  # A layer, with its biases as one more column.
        else:
            places = np.concatenate([(part.T if self.transposed else part).ravel() for part in parts])
        if self.transposed:
            places = places.T
        is_bias = len(group) == 1 and group[0] in biases(self.spec)
        return _formed(places, self.biases if is_bias else self.weights)

    def _x(self, role: Role, data: Data) -> Array:
        inputs = dict(zip(self.spec.inputs, by_input(self.spec, data.inputs), strict=True))
        columns = [inputs.get(name, np.ones(data.m)) for name in role.names]
        if self.ones:
            columns.insert(0 if self.ones == "first" else len(columns), np.ones(data.m))
        if self.examples == "flat" and len(columns) == 1:
            return columns[0].copy()
        table = np.column_stack(columns)
        return table.T if self.examples == "columns" else table

    def _y(self, data: Data) -> Array:
        y = data.y.argmax(axis=1) if self.labels else data.y.copy()
        return _formed(y.T if self.examples == "columns" else y, self.y)

    def _value(self, role: Role, data: Data, theta: Array, sizes: Sizes) -> Any:
        match role.kind:
            case "x":
                return self._x(role, data)
            case "y":
                return self._y(data)
            case "table":
                return np.column_stack([*data.inputs, data.y])
            case "count":
                return data.m
            case "constant":
                return float(to_sympy(dict(self.spec.constants)[role.names[0]]))
            case "zero":
                return 0.0
            case "parameters":
                return theta[self.places(role.names, sizes)]
            case "dictionary":
                return _Parameters(self.spec, {g: theta[self.places(g, sizes)] for g in role.entries})

    def arguments(self, data: Data, theta: Array, sizes: Sizes) -> dict[str, Any]:
        """New arrays each time, since the function may write into them."""
        return {name: self._value(role, data, theta, sizes) for name, role in self.roles.items()}


def _contents(spec: Spec, roles: Roles) -> Iterator[Convention]:
    """What the arrays may hold. A column of ones stands where the bias does in a packed array."""
    ones: list[Literal["first", "last"] | None] = [None]
    if sum(role.kind == "x" for role in roles.values()) == 1:
        for group in Convention(spec, roles).groups:
            if len(group) > 1 and group[0] in biases(spec):
                ones.append("first")
            if len(group) > 1 and group[-1] in biases(spec):
                ones.append("last")
    labels = [False, True] if spec.target == "class" else [False]
    has_matrices = any(len(spec.leaf(name).axes) == 2 for name in spec.parameters)
    for choice in product(ones, labels, [False, True] if has_matrices else [False]):
        yield Convention(spec, roles, *choice)


def _shapes(plain: Convention) -> list[list[Convention]]:
    """In ranks, from the plainest."""
    spec = plain.spec
    weights: list[Form] = ["as it is", "flat", "column"]
    ys: list[Form] = ["as it is", "column"]
    if spec.is_plain:
        return [[replace(plain, weights=form) for form in weights]]
    flat = [plain, replace(plain, weights="flat")]
    rows = [replace(plain, examples="rows", y=y, weights=form) for y, form in product(ys, weights)]
    rows += [replace(convention, y="column") for convention in flat]

    ys, weights = ["as it is", "row", "column"], [*weights, "row"]
    added: list[Form] = ["as it is", "flat", "column", "row"]
    others = [
        replace(plain, examples=examples, y=y, weights=weight, biases=bias)
        for examples in ("columns", "rows")
        for y, weight, bias in product(ys, weights, added)
    ]
    x = next((name for name, role in plain.roles.items() if role.kind == "x"), "x")
    is_table = len(spec.inputs) > 1 or spec.arrays or plain.ones or x[0].isupper()
    return [flat + rows, others] if is_table else [flat, rows, others]


def conventions(spec: Spec, roles: Roles) -> Iterator[list[list[Convention]]]:
    """For each content of the arrays, their shapes in ranks.

    A function that runs in one rank must not be tried in the next. Given x as (1, m), `len(x)` is 1,
    and a division too many by it would pass. Given x as (m, 1), so would `w*x - y[:, None]`.
    """
    return map(_shapes, _contents(spec, roles))
