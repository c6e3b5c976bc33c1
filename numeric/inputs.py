"""The inputs at which to predict, as one array for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.data import Array, from_arrays
from numeric.errors import InputError


def _is_list_of_columns(x: Any, count: int) -> bool:
    if not isinstance(x, list | tuple) or len(x) != count:
        return False
    if count > 1 and all(isinstance(part, list | tuple) and len(part) == count for part in x):
        raise InputError(
            f"x is {count} lists of {count}, which may be examples or inputs.\n"
            "  Give np.array(x) if each is an example, or a list of arrays if each is an input."
        )
    return True


def input_columns(x: Any, roles: Sequence[str]) -> list[Array]:
    """x has a row for each example, as in `fit`; or it is a list with an array for each input."""
    if not roles:
        return []
    if _is_list_of_columns(x, len(roles)):
        return [np.asarray(column, float) for column in x]
    if np.ndim(x) == 0 or (np.ndim(x) == 1 and len(roles) > 1):
        x = [x]  # One example.
    return list(from_arrays(x, np.zeros(len(x)), roles).inputs)
