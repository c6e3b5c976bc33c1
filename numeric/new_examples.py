"""The examples that a fit is asked to predict, however they are given."""

from typing import Any

import numpy as np

from numeric.data import Array, Data, floats
from numeric.errors import InputError
from numeric.roles import Roles
from numeric.tables.inline import named_columns
from numeric.tables.layout import key, short_key


def _find(given: dict[str, Any], names: list[str]) -> str | None:
    """The column with one of these names: as spelled, or else in any case and with any unit."""
    for form in (str, key, short_key):
        for name in names:
            found = [title for title in given if form(title) == form(name)]
            if len(found) == 1:
                return found[0]
    return None


def _by_name(given: dict[str, Any], roles: list[str], fitted: Data) -> list[Array] | None:
    """None if the fit knows no names, so that only the columns' order can tell."""
    names = [[fitted.columns.get(role, role), role] for role in roles]
    titles = [_find(given, spellings) for spellings in names]
    for title, role in zip(titles, roles, strict=True):
        if title is None and role in fitted.columns:
            raise InputError(f"x has no column {fitted.columns[role]!r}, which the model was fitted on.")
    if None in titles:
        return None
    columns = [np.atleast_1d(floats(title, given[title])) for title in titles if title is not None]
    if len({column.shape for column in columns} - {(1,)}) > 1 or any(c.ndim > 1 for c in columns):
        raise InputError("each column of x must be a number or a list, and all the lists of one length.")
    return list(np.broadcast_arrays(*columns))


def _table(x: Any, roles: list[str], width: int) -> Array:
    """With a column for each role, or `width` columns. A flat list is one example if there are several."""
    table = floats("x", x)
    given = table.shape
    if table.ndim < 2:
        table = table.reshape(-1, 1) if len(roles) < 2 else table.reshape(1, -1)
    if table.ndim != 2 or not len(table) or (roles and table.shape[1] not in (len(roles), width)):
        names = ", ".join(roles if len(roles) < 10 else [roles[0], "…", roles[-1]])
        raise InputError(
            f"x has shape {given}, but the model reads {names}.\n"
            f"  Give x the shape (m, {len(roles)}): a row for each example."
        )
    return table


def examples_in(x: Any, roles: Roles, fitted: Data, needed: list[str]) -> tuple[list[Array], int]:
    """A column for each input that was `fitted`, and the number of examples.

    x has a row for each example, or names its columns. Only those that are `needed` must be there.

    >>> fitted = Data((np.zeros(1), np.zeros(1)), np.zeros(1), {"x": "size"})
    >>> examples_in({"Size": [2, 3]}, Roles(("x", "err")), fitted, ["x"])
    ([array([2., 3.]), array([1., 1.])], 2)
    """
    if isinstance(x, Data):
        return list(x.inputs), x.m
    every = roles.inputs(len(fitted.inputs))
    is_row = getattr(x, "ndim", 0) == 1 and hasattr(x, "iloc") and all(isinstance(n, str) for n in x.index)
    given = named_columns(dict(x) if is_row and len(needed) > 1 else x)
    columns = _by_name(given, needed, fitted) if given and needed else None
    if columns is None:
        table = _table(x, needed, len(every))
        if table.shape[1] == len(every):
            return list(table.T), len(table)
        columns = list(table.T)
    known, count = dict(zip(needed, columns, strict=False)), len(columns[0])
    return [known.get(role, np.ones(count)) for role in every], count
