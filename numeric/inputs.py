"""The inputs at which to predict, as one array for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.data import Array, Data, from_arrays
from numeric.errors import InputError
from numeric.roles import Roles


def _is_list_of_columns(x: Any, count: int, vector: bool) -> bool:
    if not isinstance(x, list | tuple) or len(x) != count:
        return False
    if vector:
        return all(isinstance(part, np.ndarray) for part in x)
    if count > 1 and all(isinstance(part, list | tuple) and len(part) == count for part in x):
        raise InputError(
            f"x is {count} lists of {count}, which may be examples or inputs.\n"
            "  Give np.array(x) if each is an example, or a list of arrays if each is an input."
        )
    return True


def input_columns(x: Any, roles: Roles | Sequence[str], fitted: Data | None = None) -> list[Array]:
    """x has a row for each example, as in `fit`; or it is a list with an array for each input.

    A vector needs the data that was `fitted`, for the number of its entries and the names of their columns.

    >>> input_columns([[1, 2], [3, 4]], Roles((), "x"), from_arrays([[0, 0]], [0], Roles((), "x")))
    [array([1., 3.]), array([2., 4.])]
    """
    roles = Roles.of(roles)
    names = roles.inputs(len(fitted.inputs) if fitted else 0)
    if not names:
        return []
    if _is_list_of_columns(x, len(names), bool(roles.vector)):
        return [np.asarray(column, float) for column in x]
    titles = [fitted.columns.get(name) for name in names] if fitted else []
    if titles and set(titles) <= set(getattr(x, "columns", ())):
        x = x[titles].to_numpy()
    elif roles.vector and hasattr(x, "columns"):
        x = np.column_stack(from_arrays(x, np.zeros(len(x)), Roles(roles.scalars, roles.vector)).inputs)
    dimensions = np.asarray(x, object).ndim if isinstance(x, list | tuple) else np.ndim(x)
    if dimensions == 0 or (dimensions == 1 and len(names) > 1):
        x = [x]  # One example.
    if roles.vector and dimensions == 2 and np.shape(x)[1] != len(names):
        raise InputError(f"x has {np.shape(x)[1]} columns, but the model was given {len(names)}.")
    return list(from_arrays(x, np.zeros(len(x)), names).inputs)
