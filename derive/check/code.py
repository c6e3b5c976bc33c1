"""A user's gradient as a function, called and read in one way."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from io import StringIO
from traceback import walk_tb
from typing import Any, Literal

import numpy as np

from derive.check.conventions import Convention
from derive.check.result import Argument, Call, Incomparable
from derive.check.returned import Extra, derivatives, named_order
from derive.check.roles import Group, Slot
from derive.check.sizes import Sizes
from derive.check.symbolic import AnyPoint
from derive.kernels.layouts import layout
from numeric.data import Array, Data
from numeric.errors import InputError


class Raised(InputError):
    """The user's function raised an error."""

    def __init__(self, error: Exception) -> None:
        message = f"your function could not be checked: it raised {type(error).__name__}: {error}"
        if "not aligned" in str(error) or "core dimension" in str(error):  # NumPy's words, for dot and @.
            message += "\n  The shapes in a product do not fit. Likely slip: a missing transpose."
        super().__init__(message)
        self.progress = [frame.f_lasti for frame, _ in walk_tb(error.__traceback__)]
        """How far it got, in each function that was running."""


@dataclass(frozen=True)
class Code:
    function: Callable[..., Any]
    slots: Sequence[Slot]
    variables: Sequence[str]
    """Those in its `return`."""
    convention: Convention
    extra: Extra = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.convention.spec.parameters

    @cached_property
    def order(self) -> list[Group]:
        """Of the derivatives in a result that has no keys."""
        return list(named_order(self.convention, self.variables).values()) or self.convention.groups

    def _result(self, data: Data, theta: Array, sizes: Sizes, overflow: Literal["ignore", "raise"]) -> Any:
        values = {slot.name: slot.default for slot in self.slots} | self.convention.arguments(
            data, theta, sizes
        )
        positional = [values.pop(slot.name) for slot in self.slots if not slot.is_keyword_only]
        try:
            with (
                np.errstate(all="ignore", over=overflow, under=overflow),
                warnings.catch_warnings(action="ignore"),
                redirect_stdout(StringIO()),  # It is called hundreds of times.
            ):
                return self.function(*positional, **values)
        except ArithmeticError:
            raise
        except Exception as error:
            raise Raised(error) from error

    def _slopes(
        self, data: Data, theta: Array, sizes: Sizes, overflow: Literal["ignore", "raise"] = "ignore"
    ) -> dict[Group, Any]:
        """None at all, if its arithmetic fails."""
        try:
            result = self._result(data, theta, sizes, overflow)
        except ArithmeticError:
            return {}
        return derivatives(self.convention, result, self.order, self.extra, sizes)

    def _gradient(self, slopes: dict[Group, Any], sizes: Sizes) -> Array:
        gradient = np.full(layout(self.convention.spec, sizes).size, np.nan)
        for group, slope in slopes.items():
            gradient[self.convention.places(group, sizes).ravel()] = slope.ravel()
        return gradient

    def at(self, point: AnyPoint, overflow: Literal["ignore", "raise"] = "ignore") -> Array:
        """In the order of θ."""
        slopes = self._slopes(point.data, np.asarray(point.theta), point.sizes, overflow)
        return self._gradient(slopes, point.sizes)

    def overflows(self, point: AnyPoint) -> bool:
        return bool(np.isnan(self.at(point, "raise")).any())

    def precision(self, points: Sequence[AnyPoint]) -> np.finfo[Any]:
        """The coarsest kind of float that the function returns, or that it rounds to on the way."""
        results = (self._slopes(point.data, np.asarray(point.theta), point.sizes) for point in points)
        types = {slope.dtype for slopes in results for slope in slopes.values()}
        arguments: list[str | Group] = ["inputs", "y", *self.convention.groups]
        for kind in (np.float16, np.float32):
            eps = float(np.finfo(kind).eps)
            if np.dtype(kind) in types:
                return np.finfo(kind)
            for what in arguments:
                if sum(self._is_stepped(point, what, eps) for point in points) > len(points) / 2:
                    return np.finfo(kind)
        return np.finfo(np.float64)

    def _nudged(self, point: AnyPoint, what: str | Group, factor: float) -> Array:
        data, theta = point.data, np.array(point.theta)
        if what == "inputs":
            data = replace(data, inputs=tuple(factor * x for x in data.inputs))
        elif isinstance(what, str):
            data = replace(data, y=factor * data.y)
        else:
            theta[self.convention.places(what, point.sizes)] *= factor
        return self._gradient(self._slopes(data, theta, point.sizes), point.sizes)

    def _is_stepped(self, point: AnyPoint, what: str | Group, eps: float) -> bool:
        """Whether an argument has no effect when it moves by far less than eps, but has when by more."""
        with suppress(InputError, Incomparable):  # It may insist on a y of 0 or 1.
            still, slightly, clearly = (self._nudged(point, what, 1 + by) for by in (0, eps / 200, 20 * eps))
            return bool(((slightly == still) & (np.abs(clearly - still) > eps * np.abs(still) / 4)).any())
        return False

    def call(self, point: AnyPoint) -> Call:
        """How it is called at this point, for the reader."""
        convention = self.convention
        values = convention.arguments(point.data, np.asarray(point.theta), point.sizes)
        arguments = []
        for name, role in convention.roles.items():
            kind = "labels" if role.kind == "y" and convention.labels else role.kind
            value = values[name] if role.kind in ("constant", "zero") else None
            shape = () if role.kind == "dictionary" else np.shape(values[name])
            arguments.append(Argument(name, kind, role.names, shape, value))
        for slot in self.slots:
            if slot.name not in values:
                arguments.append(Argument(slot.name, "default", (), (), repr(slot.default)))
        try:
            result = self._result(point.data, np.asarray(point.theta), point.sizes, "ignore")
        except (ArithmeticError, Raised):
            result = None
        parts = result if self.extra and isinstance(result, tuple | list) else [result]
        has_keys = any(hasattr(part, "keys") or hasattr(part, "_fields") for part in parts)
        return Call(
            tuple(arguments),
            m=point.data.m,
            examples_are_columns=convention.examples == "columns",
            ones=convention.ones,
            transposed=convention.transposed,
            returns=() if has_keys else tuple(name for group in self.order for name in group),
            extra=self.extra,
        )
