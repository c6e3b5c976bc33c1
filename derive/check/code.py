"""A user's gradient as a function: how to call it, and how to read what it returns."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from derive.check.result import Incomparable, WrongShape
from derive.check.symbolic import AnyPoint, flat
from derive.formula.names import spelled, split
from derive.formula.spec import Spec
from derive.kernels.layouts import layout
from numeric.data import Array
from numeric.errors import InputError

Group = str | list[str]
"""One argument: a parameter by itself, or several as an array."""


class WrongCount(InputError):
    """The result does not hold one number for each parameter."""

    def __init__(self, message: str, count: int) -> None:
        super().__init__(message)
        self.count = count


def _slots(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:
        return []


def _groups(spec: Spec, slots: Sequence[inspect.Parameter]) -> list[Group]:
    """What to pass in these slots, which follow x and y."""
    stems: dict[str, list[str]] = {}
    for name in spec.parameters:
        stems.setdefault(spelled(split(name)[0]), []).append(name)
    singles: dict[str, Group] = {spelled(name): name for name in spec.parameters}
    grouped: dict[str, Group] = {s: n[0] if n == [s] else n for s, n in stems.items()}
    needed = [s.name for s in slots if s.default is s.empty and s.kind <= s.POSITIONAL_OR_KEYWORD]
    if spec.arrays:  # Arrays are not packed into further arrays.
        grouped = singles
    for ways in (singles, grouped):
        leading = [spelled(slot.name) for slot in slots[: len(ways)]]
        if set(leading) == set(ways):
            return [ways[name] for name in leading]
    if len(needed) == len(grouped) != len(singles):
        return list(grouped.values())
    if len(needed) == 1 < len(singles) and not spec.arrays:
        return [list(spec.parameters)]
    return list(spec.parameters)


class Code:
    """`function(x, y, w, b)` returns the derivatives in the order of its arguments, or by name."""

    def __init__(self, spec: Spec, function: Callable[..., Any]) -> None:
        self.spec, self.function = spec, function
        self.slots = _slots(function)
        self.groups = _groups(spec, self.slots[2:])
        self.names = tuple(n for group in self.groups for n in ([group] if isinstance(group, str) else group))
        shown = [group if isinstance(group, str) else f"[{', '.join(group)}]" for group in self.groups]
        self.call = f"(x, y, {', '.join(shown)})"

    def arguments(self, point: AnyPoint) -> list[Any]:
        data, theta = point.data, layout(self.spec, point.sizes).parameters(np.asarray(point.theta))
        x = np.column_stack(data.inputs or [np.ones(data.m)])
        values = [theta[g] if isinstance(g, str) else np.array([theta[n] for n in g]) for g in self.groups]
        is_table = len(data.inputs) > 1 or (self.spec.arrays and self.spec.arrays.vector)
        return [x if is_table else x[:, 0], data.y.copy(), *values]

    def result(
        self, arguments: list[Any], overflow: Literal["ignore", "raise"] = "ignore", **more: Any
    ) -> Any:
        """What the function returns; NaN for each parameter if its arithmetic fails."""
        try:
            with np.errstate(all="ignore", over=overflow, under=overflow):
                return self.function(*arguments, **more)
        except ArithmeticError:
            return [np.full(np.shape(argument), np.nan) for argument in arguments[2:]]
        except Exception as error:
            x, y = map(np.shape, arguments[:2])
            raise InputError(
                f"your function could not be checked: it raised {type(error).__name__}: {error}\n"
                f"  It was called with {self.call}, x of shape {x} and y of shape {y}."
            ) from error

    def parts(self, result: Any) -> list[Array]:
        """The result as arrays, each in the precision in which it came."""
        kind = "an array" if self.spec.arrays else "a number"
        wanted = f"It must return {kind} for each of {', '.join(self.names)}, in that order or by name."
        if isinstance(result, Mapping):
            named = {spelled(str(key)): value for key, value in result.items()}
            if not all(spelled(name) in named for name in self.names):
                keys = ", ".join(map(repr, result))
                raise InputError(f"your function's result cannot be read: its keys are {keys}.\n  {wanted}")
            result = [named[spelled(name)] for name in self.names]
        given = result if isinstance(result, tuple | list) else [result]
        if self.spec.arrays and len(self.names) == 1 and isinstance(result, list) and len(result) > 1:
            given = [result]  # The one array, as a list.
        try:
            parts = [np.asarray(part) for part in given]
            count = len([float(value) for part in parts for value in part.ravel().tolist()])
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"your function's result cannot be read as real numbers.\n  {wanted}") from None
        unit = "number(s)"
        if self.spec.arrays:
            count, unit = len(parts), "array(s)"
        if count != len(self.names):
            shapes = ", ".join(str(np.shape(part)) for part in given)
            raise WrongCount(
                f"your function's result cannot be read: it holds {count} {unit}, in shapes {shapes}.\n"
                f"  {wanted} It must not return the cost too.",
                count,
            )
        return parts

    def read(self, result: Any) -> Array:
        return flat(*self.parts(result))

    def _in_shape(self, point: AnyPoint) -> Array:
        parts, shapes = self.parts(self.result(self.arguments(point))), layout(self.spec, point.sizes).shapes
        for name, part in zip(self.names, parts, strict=True):
            is_one_number = part.size == 1 and not shapes[name]
            if part.shape != shapes[name] and not is_one_number:
                raise WrongShape(self.spec, name, part.shape, shapes[name])
        return flat(*parts)

    def at(self, point: AnyPoint) -> Array:
        if self.spec.arrays:
            return self._in_shape(point)
        try:
            return self.read(self.result(self.arguments(point)))
        except WrongCount as wrong:
            x, y, *parameters = self.arguments(point)
            twice = self.result([np.concatenate([x, x]), np.concatenate([y, y]), *parameters])
            if sum(map(np.size, twice if isinstance(twice, tuple | list) else [twice])) > wrong.count:
                raise Incomparable(
                    f"With m = {len(y)}, your function returned {wrong.count} numbers, "
                    f"not {len(self.names)}. Look for a missing sum, or (m, 1) broadcasting."
                ) from None
            raise

    def overflows(self, point: AnyPoint) -> bool:
        return bool(np.isnan(self.read(self.result(self.arguments(point), "raise"))).any())

    def precision(self, points: Sequence[AnyPoint]) -> np.finfo[Any]:
        """The coarsest kind of float that the function returns, or that it rounds to on the way."""
        types = {part.dtype for point in points for part in self.parts(self.result(self.arguments(point)))}
        for kind in (np.float16, np.float32):
            eps = float(np.finfo(kind).eps)
            if np.dtype(kind) in types:
                return np.finfo(kind)
            for k in range(2 + len(self.groups)):
                if sum(self._is_stepped(point, k, eps) for point in points) > len(points) / 2:
                    return np.finfo(kind)
        return np.finfo(np.float64)

    def _is_stepped(self, point: AnyPoint, k: int, eps: float) -> bool:
        """Whether argument k has no effect when it moves by far less than eps, but has when by more."""
        results = []
        for nudge in (0, eps / 200, 20 * eps):
            arguments = self.arguments(point)
            arguments[k] = arguments[k] * (1 + nudge)
            try:
                results.append(self.read(self.result(arguments)))
            except InputError:  # It may insist on a y of 0 or 1.
                return False
        still, slightly, clearly = results
        return bool(((slightly == still) & (np.abs(clearly - still) > eps * np.abs(still) / 4)).any())
