"""Which data a problem gets: a file, columns written out, a built-in example, or made-up numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.check.samples import made_up
from derive.formula.names import is_input, spelled
from derive.formula.plain import refuse_others
from derive.formula.spec import Spec, constant
from derive.formula.symbolic import to_sympy
from derive.kernels.layouts import roles_of
from numeric.data import Data
from numeric.errors import InputError
from numeric.examples import EXAMPLES, credited, example
from numeric.tables import Options, open_table, read_table, table_data
from numeric.tables.inline import inline_data
from numeric.tables.layout import Layout, Table, hits, key, without_unit
from numeric.wording import option

_ARRAY_ROWS = 200
"""Enough made-up examples for the classes to overlap."""

_DECIMAL = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,30})?(e-?[0-9]{1,2})?")
"""It needs no parser, which counts in a long list. Longer numbers may be out of range."""


def listed(columns: object) -> list[str]:
    """A choice of columns is none, one or several, and each is a name or a position."""
    if columns is None:
        return []
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        return [str(columns)]
    return list(map(str, columns))


def real(name: str, value: object, depth: int = 2) -> Any:
    """A float, from a number or from text such as 1e-7 or 1/3. Lists stay lists, two deep at most."""
    if isinstance(value, float) or (isinstance(value, str) and _DECIMAL.fullmatch(value.strip())):
        return float(value)
    if not isinstance(value, list):
        return float(to_sympy(constant(name, value)))
    if not depth:
        raise InputError(f"{name} must be a number, a list of numbers, or a list of such lists.")
    return [real(name, entry, depth - 1) for entry in value]


def words(formula: str) -> list[str]:
    """All that may be a name in it. Which are inputs is not known before the columns are."""
    return list(dict.fromkeys(re.findall(r"[^\W\d]\w*", formula)))


@dataclass
class Choice:
    """What the user said about the data."""

    source: str | Path | Mapping[str, Any] | None = None
    """A file, a built-in example's name, or lists by name."""
    x: Sequence[str] = ()
    y: Sequence[str] = ()
    options: Options = field(default_factory=Options)
    only_examples: bool = False
    """Whether a built-in example's name means it even if there is a file of that name."""
    _table: Table | None = None
    """Once opened for its header. Standard input can be read only once."""

    @cached_property
    def _example(self) -> str | None:
        if not isinstance(self.source, str | Path) or str(self.source) not in EXAMPLES:
            return None
        return str(self.source) if self.only_examples or not Path(self.source).exists() else None

    def _header(self, names: Sequence[str]) -> Sequence[str]:
        if self.source is None or isinstance(self.source, Mapping):
            return list(self.source or ())

        def suits(layout: Layout) -> bool:
            chosen = [name for name in (*self.x, *self.y) if not name.isdecimal()]
            return hits(layout.header, names) > 0 and all(hits(layout.header, [name]) for name in chosen)

        file = EXAMPLES[self._example].path if self._example else self.source
        self._table = open_table(file, [*names, "y", *self.x, *self.y], self.options, suits)
        return self._table.layout.header

    def columns(self, model: str, loss: str) -> list[str]:
        """The names in the formulas that are columns too, or that `x` chooses. The target is not one.

        Letter case counts, so that a parameter `a` is not taken for a column `A`. Words such as `size`,
        which are too long for that accident, match in any case.
        """
        names = words(f"{model} {loss}")
        header = self._header(names)
        targets = {without_unit(name) for name in self.y}
        targets |= {without_unit(title) for j, title in enumerate(header) if str(j + 1) in self.y}
        titles = {spelled(without_unit(title)) for title in (*header, *self.x)} - set(map(spelled, targets))
        loose = {key(title) for title in titles if len(title) > 2} - set(map(key, targets))
        return [name for name in names if spelled(name) in titles or key(name) in loose]

    def data(self, spec: Spec) -> Data:
        if spec.is_plain:
            refuse_others({"data": self.source, "x": self.x, "y": self.y})
            return Data.placeholder()
        roles = roles_of(spec)
        # A named input finds its own column, so only the other choices go by their order.
        x = [name for name in self.x if is_input(name) or name not in roles.scalars]
        if isinstance(self.source, Mapping):
            return inline_data(self.source, roles, x, self.y)
        if self._table:
            data = table_data(self._table, roles, x, self.y, self.options)
            return credited(data, self._example) if self._example else data
        if self.source is not None and not self._example:
            return read_table(self.source, roles, x, self.y, self.options)
        if self.options.sheet is not None:
            raise InputError(f"there is no sheet {self.options.sheet!r}, as no workbook is given.")
        name = self._example or _suitable(spec)
        if name is None:
            if x or self.y:
                raise InputError(
                    f"{option('x')} and {option('y')} choose columns of a file, and none is given."
                )
            return made_up(spec, _ARRAY_ROWS if spec.arrays else 20 * len(spec.parameters), 0)
        data = example(name, roles, x, self.y)
        if roles.pair and not self._example:
            return replace(data, y=data.y + (1 - data.y) * roles.pair[0])
        return data


def _suitable(spec: Spec) -> str | None:
    """The built-in example that fits the problem, if one does."""
    roles = roles_of(spec)
    if roles.vector and spec.arrays:
        known = spec.arrays.known()
        (features,), outputs = spec.leaf(roles.vector).axes, spec.leaf("y").axes
        if roles.scalars or roles.pair or features in outputs or known.get(features, 2) != 2:
            return None
        if roles.classes:
            return "fruit" if known.get(outputs[0], 3) == 3 else None
        return None if roles.outputs else "houses-rooms"
    if roles.outputs:
        return None
    if roles.pair:
        return "exams" if len(roles.scalars) < 2 else None
    return {0: "houses", 1: "houses", 2: "houses-rooms"}.get(len(roles.scalars))
