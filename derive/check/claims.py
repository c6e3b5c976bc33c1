"""A user's gradient, as formulas or as code, in one shape: a point in, a number for each name out."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.check.symbolic import Point
from derive.formula.names import spelled, split
from derive.formula.parser import parse, tokens
from derive.formula.spec import Spec
from derive.formula.tree import Node
from numeric.errors import InputError


class WrongShape(Exception):
    """The function's result is not one number for each parameter."""


@dataclass(frozen=True)
class Claim:
    names: tuple[str, ...]
    at: Callable[[Point], list[float]]
    is_code: bool


def from_formulas(spec: Spec, formulas: Mapping[str, str]) -> Claim:
    """Each formula is the term inside (1/m) Σ. It may use yhat and the derivation's other names."""
    labels = {label.text: label for label in list(derivation(spec).definitions)[:-1]}
    known = {spelled(name): name for name in (*spec.order, spec.count, "pi", *labels)}
    terms: dict[str, Node] = {}
    for key, text in formulas.items():
        name = known.get(spelled(next(tokens(str(key))).text), key)
        if name not in spec.parameters:
            raise InputError(f"{key} is not a parameter. The parameters are {', '.join(spec.parameters)}.")
        term = parse(str(text), f"gradient of {name}")
        if strange := [n for n in term.names() if spelled(n) not in known]:
            raise InputError(
                f"the gradient of {name} uses {strange[0]}. It may use {', '.join(known.values())}."
            )
        leaves = (leaf for leaf in term.walk() if leaf.op == "name")
        terms[name] = term.replace(
            {n: labels.get(n.text, n._replace(text=known[spelled(n.text)])) for n in leaves}
        )
    if not terms:
        raise InputError('give a formula for at least one parameter, as in {"w": "(yhat - y)*x"}.')

    def mean(point: Point, term: Node) -> float:
        try:
            return float(sum(point.terms(term)) / point.data.m)
        except ArithmeticError:
            return np.nan

    return Claim(tuple(terms), lambda point: [mean(point, term) for term in terms.values()], False)


def _groups(spec: Spec, function: Callable[..., Any]) -> list[str | list[str]]:
    """What to pass after x and y: a parameter by itself, or several as one array."""
    try:
        slots = list(inspect.signature(function).parameters.values())[2:]
    except ValueError:
        return list(spec.parameters)
    stems: dict[str, list[str]] = {}
    for name in spec.parameters:
        stems.setdefault(spelled(split(name)[0]), []).append(name)
    singles: dict[str, str | list[str]] = {spelled(name): name for name in spec.parameters}
    grouped: dict[str, str | list[str]] = {s: n[0] if n == [s] else n for s, n in stems.items()}
    needed = [s.name for s in slots if s.default is s.empty and s.kind <= s.POSITIONAL_OR_KEYWORD]
    for ways in (singles, grouped):
        leading = [spelled(slot.name) for slot in slots[: len(ways)]]
        if set(leading) == set(ways):
            return [ways[name] for name in leading]
    if len(needed) == len(grouped) != len(singles):
        return list(grouped.values())
    return [list(spec.parameters)] if len(needed) == 1 < len(singles) else list(spec.parameters)


def from_code(spec: Spec, function: Callable[..., Any]) -> Claim:
    """`function(x, y, w, b)` returns the derivatives in the order of its arguments, or by name."""
    groups = _groups(spec, function)
    names = tuple(name for group in groups for name in ([group] if isinstance(group, str) else group))
    shown = ", ".join(["x", "y", *(g if isinstance(g, str) else f"[{', '.join(g)}]" for g in groups)])

    def at(point: Point) -> list[float]:
        data, theta = point.data, dict(zip(spec.parameters, map(float, point.theta), strict=True))
        x = (
            np.column_stack(data.inputs)
            if len(data.inputs) > 1
            else np.array([*data.inputs, np.ones(data.m)][0])
        )
        arguments = [
            theta[g] if isinstance(g, str) else np.array([theta[name] for name in g]) for g in groups
        ]
        try:
            with np.errstate(all="ignore"):
                result = function(x, data.y.copy(), *arguments)
        except ArithmeticError:
            return [np.nan] * len(names)
        except Exception as error:
            raise InputError(
                f"your function raised {type(error).__name__}: {error}\n"
                f"  It was called with ({shown}), x of shape {x.shape} and y of shape {data.y.shape}."
            ) from error
        if isinstance(result, Mapping):
            result = [result.get(name) for name in names]
        parts = result if isinstance(result, tuple | list) else [result]
        try:
            values = [float(value) for part in parts for value in np.ravel(part)]
        except (TypeError, ValueError):
            raise WrongShape(f"Your function must return a number for each of {', '.join(names)}.") from None
        if len(values) != len(names):
            shapes = ", ".join(str(np.shape(part)) for part in parts)
            slip = " Look for a missing sum, or (m, 1) broadcasting." if len(values) >= data.m else ""
            raise WrongShape(
                f"With m = {data.m}, your function returned shapes {shapes}, not {len(names)} numbers.{slip}"
            )
        return values

    return Claim(names, at, True)
