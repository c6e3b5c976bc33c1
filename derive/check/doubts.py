"""Reasons to think that a function which disagrees was called or read in a way that it did not expect."""

import dis
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from derive.check.code import Code
from derive.check.symbolic import AnyPoint
from derive.formula.names import spelled, split
from derive.formula.symbolic import to_sympy
from numeric.data import Array
from numeric.errors import InputError

_MOST_PERMUTED = 5
_USUAL_NAMES = {"b": ["bias", "intercept"], "w": ["weights?", "slope", "coef"]}


class Evidence(NamedTuple):
    point: AnyPoint
    derived: Array
    slack: Array


def _plain(name: str) -> str:
    return spelled(name).lower().replace("_", "")


def _labels(code: Code) -> list[str]:
    """The name of each argument that is passed: its parameter's, or the stem of an array's first."""
    return ["x", "y", *(_plain(g if isinstance(g, str) else split(g[0])[0]) for g in code.groups)]


def _misnamed(code: Code) -> Iterator[str]:
    """An argument that is named for one thing, and was given another."""
    known = {*_labels(code), *(_plain(name) for name, _ in code.spec.constants)}
    for slot, label in zip(code.slots, _labels(code), strict=False):
        name = _plain(slot.name)
        is_whole = len(code.groups) == 1 and slot is code.slots[min(2, len(code.slots) - 1)]
        if name in known and name != label and not (is_whole and name in map(_plain, code.names)):
            taken = ", ".join(slot.name for slot in code.slots)
            yield f"it takes ({taken}), but it is called with {code.call}."


def _variables(function: Callable[..., Any]) -> Iterator[str]:
    """The local variables that the function reads, in order. Bytecode serves where there is no source."""
    with suppress(TypeError):
        for instruction in dis.get_instructions(inspect.unwrap(getattr(function, "func", function))):
            if "LOAD_FAST" in instruction.opname or instruction.opname == "LOAD_DEREF":
                names = instruction.argval
                yield from [names] if isinstance(names, str) else names


def _returned_in_another_order(code: Code, result: Any) -> Iterator[str]:
    """As in `return dj_db, dj_dw`."""
    if isinstance(result, dict):
        return
    variables = list(getattr(result, "_fields", None) or _variables(code.function))
    own_names = dict(enumerate(_plain(slot.name) for slot in code.slots[2:]))
    last_uses = []
    for k, label in enumerate(_labels(code)[2:]):
        name = "|".join([label, own_names.get(k, label), *_USUAL_NAMES.get(label, [])])
        pattern = f"(d|d.*d|g|grad.*|deriv.*|partial)({name})|({name})(grad|deriv).*"
        uses = [n for n, variable in enumerate(variables) if re.fullmatch(pattern, _plain(variable))]
        last_uses += uses[-1:]
    if last_uses != sorted(last_uses):
        returned = ", ".join(variables[n] for n in sorted(last_uses))
        yield f"it seems to return {returned}, but its result is read in the order {', '.join(code.names)}."


def _own_constants(code: Code, evidence: Sequence[Evidence]) -> Iterator[str]:
    """An argument left at a default that matters, and is not known to be the problem's value."""
    constants = {_plain(name): float(to_sympy(value)) for name, value in code.spec.constants}
    for slot in code.slots[2 + len(code.groups) :]:
        default, name = slot.default, _plain(slot.name)
        if isinstance(default, bool) or not (default is None or isinstance(default, Real)):
            continue
        meant = [value for key, value in constants.items() if key.startswith(name) or name.startswith(key)]
        if meant == [default] or slot.name in getattr(code.function, "keywords", ()):
            continue
        other: dict[str, Any] = {slot.name: 2 * default if default else 1}
        for point, _, slack in evidence:
            with suppress(InputError):
                changed = code.result(code.arguments(point), **other)
                if (np.abs(code.read(changed) - code.at(point)) > slack).any():
                    yield f"its argument {slot.name} is left at {default}, which may not suit this problem."


def _orders(count: int) -> list[tuple[int, ...]]:
    """Every other order of a few things; of many, the reverse and the rotations."""
    usual = tuple(range(count))
    if count <= _MOST_PERMUTED:
        return list(permutations(usual))[1:]
    return [usual[::-1], *(usual[k:] + usual[:k] for k in range(1, count))]


def _right_in_another_order(code: Code, evidence: Sequence[Evidence]) -> Iterator[str]:
    """Where the arguments' names do not say what they are, a call in another order may agree."""
    labels = _labels(code)
    named = [k for k, slot in enumerate(code.slots[: len(labels)]) if _plain(slot.name) == labels[k]]

    def agrees(claimed: Callable[[AnyPoint], Array]) -> bool:
        with suppress(InputError):
            return all(
                (np.abs(claimed(point) - derived) <= slack).all() for point, derived, slack in evidence
            )
        return False

    def arguments_moved(order: Sequence[int]) -> Callable[[AnyPoint], Array]:
        def claimed(point: AnyPoint) -> Array:
            arguments = code.arguments(point)
            widths = [0, 0, *map(np.size, arguments[2:])]
            owners = np.repeat(order, [widths[k] for k in order])
            values = code.read(code.result([arguments[k] for k in order]))
            return (
                values[np.argsort(owners, kind="stable")] if len(values) == len(owners) else np.array(np.nan)
            )

        return claimed

    def entries_moved(order: Sequence[int]) -> Callable[[AnyPoint], Array]:
        def claimed(point: AnyPoint) -> Array:
            x, y, theta = code.arguments(point)
            return code.read(code.result([x, y, theta[list(order)]]))[np.argsort(order)]

        return claimed

    for order in _orders(len(labels)):
        if all(order[k] == k for k in named) and agrees(arguments_moved(order)):
            taken = ", ".join(labels[k] for k in order)
            yield f"it agrees if it takes ({taken}), but it is called with {code.call}."
    if code.groups == [list(code.names)]:
        for order in _orders(len(code.names)):
            if agrees(entries_moved(order)):
                entries = ", ".join(code.names[k] for k in order)
                yield f"it agrees if its array holds [{entries}], but it is called with {code.call}."


def _doubts(code: Code, evidence: Sequence[Evidence]) -> Iterator[str]:
    yield from _misnamed(code)
    if code.spec.arrays and not evidence:  # Another order shows as a wrong shape.
        yield from _returned_in_another_order(code, None)
    if evidence:
        yield from _returned_in_another_order(code, code.result(code.arguments(evidence[0].point)))
        yield from _own_constants(code, evidence)
        yield from _right_in_another_order(code, evidence)


def refuse_if_in_doubt(code: Code, evidence: Sequence[Evidence] = ()) -> None:
    """`evidence` holds points at which the function disagrees, and some others."""
    doubt = next(_doubts(code, evidence), None)
    if doubt:
        raise InputError(
            f"cannot tell how to use your function: {doubt}\n"
            f"  Wrap it in one that takes just {code.call} and returns the derivatives by "
            f"{', '.join(code.names)}, in that order."
        )
