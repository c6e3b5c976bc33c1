"""Which derivative is which, in what a user's function returns.

Names decide: of the keys, the fields, or the variables in the `return`. Without names, the derivatives are
in the order of the arguments. The values never decide, or a swap would pass.
"""

import dis
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from derive.check.conventions import Convention
from derive.check.meanings import differentiated, is_cost, meanings, plain
from derive.check.result import Incomparable, WrongShape
from derive.check.roles import Group, groupings
from derive.check.sizes import Sizes
from numeric.errors import InputError

Extra = Literal["first", "last"] | None
"""Where the result holds something besides the derivatives, such as the cost."""


class Unreadable(InputError):
    def __init__(self, convention: Convention, reason: str) -> None:
        kind = "an array" if convention.spec.arrays else "a number"
        names = ", ".join(name for group in convention.groups for name in group)
        super().__init__(
            f"your function's result cannot be read: {reason}.\n"
            f"  It must return {kind} for each of {names}, in that order or by name."
        )


def returned_variables(function: Callable[..., Any]) -> list[str]:
    """Those that the last `return` reads, in order. Bytecode serves, since there may be no source.

    >>> def gradient(dw, db, m):
    ...     slopes = db / m, dw / m
    ...     return slopes
    >>> returned_variables(gradient)
    ['db', 'm', 'dw', 'm', 'slopes']
    """
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    returned: list[str] = []
    read: list[str] = []  # So far in this statement.
    before: list[str] = []
    packed: dict[str, list[str]] = {}  # The variables in each one that was built as a tuple or a list.
    is_packing = False
    for instruction in dis.get_instructions(code) if code else ():
        operation, argument = instruction.opname, instruction.argval
        names = list(argument) if isinstance(argument, tuple) else [argument]  # Some do two things at once.
        if operation.startswith(("STORE_FAST", "STORE_DEREF")):
            packed[names.pop(0)] = read if is_packing else []
        if operation == "RETURN_VALUE":
            returned = read or before  # Leaving a loop or a `with` comes between the value and its return.
        if operation.startswith(("STORE", "POP", "RETURN", "JUMP_BACKWARD")):
            before, read, is_packing = read or before, [], False
        if "LOAD_FAST" in operation or operation == "LOAD_DEREF":
            read = read + [variable for name in names for variable in (*packed.get(name, ()), name)]
        is_packing = is_packing or operation in ("BUILD_TUPLE", "BUILD_LIST")
    return returned


def extra_places(variables: Sequence[str]) -> list[Extra]:
    """A variable that is named for the cost settles it."""
    telling = [is_cost(name) for name in variables if is_cost(name) or differentiated(name)]
    if any(telling) and not all(telling):
        return [None, "last" if telling[-1] else "first"]
    return [None, "first", "last"]


def _group_named(convention: Convention, groups: Sequence[Group], words: Sequence[str]) -> Group | None:
    """The one group that a word names, as the function or the problem does."""
    for word in words:
        arguments = [role.names for name, role in convention.roles.items() if plain(name) == plain(word)]
        if len(arguments) == 1 and arguments[0] in groups:
            return arguments[0]
        names = (meanings(convention.spec, word) or set()) - {convention.spec.count}
        fitting = [group for group in groups if names == set(group)]
        if fitting:
            return fitting[0]
    return None


def named_order(convention: Convention, names: Sequence[str], are_keys: bool = False) -> dict[str, Group]:
    """The names that stand for derivatives, each with its parameters. Empty unless all are named."""
    for groups in (convention.groups, *groupings(convention.spec)):
        found: dict[Group | None, str] = {}
        for name in names:
            words = [name, *differentiated(name)] if are_keys else differentiated(name)
            group = _group_named(convention, groups, words)
            found.pop(group, None)  # One derivative may be worked out from another: its last use counts.
            found[group] = name
        if set(groups) <= set(found):
            return {name: group for group, name in found.items() if group}
    return {}


def _without_extra(convention: Convention, result: Any, extra: Extra) -> Any:
    if extra is None:
        return result
    if not isinstance(result, tuple | list) or len(result) < 2:
        raise Unreadable(convention, "it is only one thing")
    rest = result[1:] if extra == "first" else result[:-1]
    return rest[0] if len(rest) == 1 else rest


def _numbers(convention: Convention, value: Any) -> Any:
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = np.reshape([float(entry) for entry in array.flat], array.shape)
    except (TypeError, ValueError, RuntimeError):
        array = np.array("")
    if array.dtype.kind not in "fiub":
        raise Unreadable(convention, "it does not hold real numbers")
    return array


def _by_key(convention: Convention, result: Mapping[Any, Any]) -> dict[Group, Any]:
    keys = [key for key in result if isinstance(key, str)]
    named = named_order(convention, keys) or named_order(convention, keys, are_keys=True)
    if named:
        return {group: result[key] for key, group in named.items()}
    others = [key for key in keys if not is_cost(key)]
    if len(others) == 1 and isinstance(result[others[0]], Mapping):
        return _by_key(convention, result[others[0]])
    if len(others) == 1 == len(convention.groups):
        return {convention.groups[0]: result[others[0]]}
    raise Unreadable(convention, f"its keys are {', '.join(map(repr, result))}")


def _in_order(convention: Convention, result: Any, order: Sequence[Group], sizes: Sizes) -> dict[Group, Any]:
    """A value for each group, or else all their entries in a row."""
    given = result if isinstance(result, tuple | list) else [result]
    if len(given) == len(order):
        return dict(zip(order, given, strict=True))
    if len(order) == 1 and len({np.shape(_numbers(convention, part)) for part in given}) == 1:
        return {order[0]: result}
    parts = [_numbers(convention, part) for part in given]
    places = [convention.places(group, sizes) for group in order]
    ends = np.cumsum([place.size for place in places])
    has_matrices = any(array.squeeze().ndim > 1 for array in (*parts, *places))
    if has_matrices or sum(part.size for part in parts) != ends[-1]:
        shapes = ", ".join(str(part.shape) for part in parts)
        raise Unreadable(convention, f"it holds {len(parts)} array(s), in shapes {shapes}")
    entries = np.concatenate([part.ravel() for part in parts])
    return dict(zip(order, np.split(entries, ends[:-1]), strict=True))


def _require_shape(convention: Convention, group: Group, slope: Any, places: Any) -> None:
    """A vector may come back as a row or a column, but a column not as a row: `w - dw` would be a table."""
    if slope.ndim == places.ndim == 2:
        fits = slope.shape == places.shape
    else:
        fits = slope.squeeze().shape == places.squeeze().shape
    if fits:
        return
    if len(group) > 1 and slope.size == 1:
        raise Unreadable(convention, "it is one number, as a cost is")
    if len(group) == 1 and convention.spec.arrays:
        raise WrongShape(convention.spec, group[0], slope.shape, places.shape)
    raise Incomparable(
        f"For {', '.join(group)} your function returned shape {slope.shape}, not {places.shape}. "
        "Look for a missing sum, or (m, 1) broadcasting."
    )


def derivatives(
    convention: Convention, result: Any, order: Sequence[Group], extra: Extra, sizes: Sizes
) -> dict[Group, Any]:
    """Arrays in the precision in which they came. `order` is for a result that has no names of its own."""
    if hasattr(result, "_asdict") and named_order(convention, result._fields, are_keys=True):
        result = result._asdict()
    result = _without_extra(convention, result, extra)
    if isinstance(result, Mapping):
        values = _by_key(convention, result)
    else:
        values = _in_order(convention, result, order, sizes)
    slopes = {group: _numbers(convention, value) for group, value in values.items()}
    for group, slope in slopes.items():
        _require_shape(convention, group, slope, convention.places(group, sizes))
    return slopes
