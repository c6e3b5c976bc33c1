"""A problem with its data, read and checked once however many blocks show it."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from derive.kernels.summed import Summed
from derive.problem import Problem
from derive.results import Check
from derive.site.settings import Settings
from numeric.data import Data, from_arrays
from numeric.errors import CheckError, InputError
from numeric.examples import EXAMPLES, example
from numeric.tables.layout import short_key

_PROBLEM = ("model", "loss", "penalty", "target", "constants", "first-index")
_READING = ("sheet", "header", "decimal", "keep-totals")
_DATA = ("data", "x", "y", "scale", *_READING)


class Study:
    def __init__(self, problem: Problem, read: Callable[[], Data]) -> None:
        self.problem, self._read = problem, read

    @cached_property
    def data(self) -> Data:
        return self._read()

    @cached_property
    def agreement(self) -> Check:
        found = self.problem.check(None, self.data)
        if not found.agrees:
            raise CheckError(f"{' '.join(found.diagnosis)}\n{found!r}")
        return found

    @cached_property
    def objective(self) -> Summed:
        """No number is shown before the code that computes it has agreed with the derivation."""
        _ = self.agreement
        return self.problem.objective(self.data)


def _chosen(names: list[str], roles: list[str], x: list[str], y: str | None) -> list[str]:
    """The column for each role: the block's choice, or else one named after the role, or else the next."""
    bound = dict(zip(roles[:-1], x, strict=False))
    if y is not None:
        bound["y"] = y
    for role in roles:
        namesakes = [name for name in names if short_key(name) == role and name not in bound.values()]
        if namesakes and role not in bound:
            bound[role] = role if role in namesakes else namesakes[0]
    unbound = [role for role in roles if role not in bound]
    free = [name for name in names if name not in bound.values()]
    if len(x) >= len(roles) or not set(bound.values()) <= set(names) or len(unbound) not in (0, len(free)):
        raise InputError(
            f"data has the columns {names}, and the formulas need {', '.join(roles)}.\n"
            "  Give one column for each, or name them with both x and y."
        )
    bound.update(zip(unbound, free, strict=False))
    return [bound[role] for role in roles]


def _columns(given: dict[str, Any], inputs: tuple[str, ...], x: list[str], y: str | None) -> Data:
    """Columns written in the block."""
    roles = [*inputs, "y"]
    chosen = _chosen(list(given), roles, x, y)
    columns = [given[name] for name in chosen]
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        raise InputError("each column of data must be a list, and all of one length.")
    data = from_arrays(list(zip(*columns[:-1], strict=True)), columns[-1], inputs)
    return replace(data, columns=dict(zip(roles, chosen, strict=True)))


def _scaled(data: Data) -> Data:
    names = {role: name if role == "y" else f"{name}, scaled" for role, name in data.columns.items()}
    return replace(data, inputs=tuple((x - x.mean()) / (x.std() or 1) for x in data.inputs), columns=names)


def _file(source: object, base: Path) -> Path | None:
    if not isinstance(source, str) or source in EXAMPLES:
        return None
    if not (file := (base / source).resolve()).is_relative_to(base.resolve()):
        raise InputError(f"{source} is outside the base folder. Move it, or set the extension's option base.")
    if not file.is_file():
        raise InputError(
            f"there is no file {source} in {base.resolve()}.\n"
            f"  The built-in examples are {', '.join(EXAMPLES)}."
        )
    return file


def _keywords(given: Settings, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key.replace("-", "_"): given[key] for key in keys if key in given}


def _read(problem: Problem, given: Settings, file: Path | None) -> Data:
    inputs, source, x = problem.spec.inputs, given.get("data"), given.get("x", [])
    x, y = (
        [str(name) for name in (x if isinstance(x, list) else [x])],
        str(given["y"]) if "y" in given else None,
    )
    if isinstance(source, dict):
        data = _columns(source, inputs, x, y)
    elif file:
        data = problem.read(file, x, y, **_keywords(given, _READING))
    elif source:
        data = example(source, inputs, x, y)
    else:
        data = problem.read(None, x, y)
    return _scaled(data) if given.get("scale") else data


@lru_cache(maxsize=256)
def _study(key: str, file: Path | None, stamp: tuple[int, int] | None) -> Study:
    given = json.loads(key)
    problem = Problem(**_keywords(given, _PROBLEM))
    return Study(problem, lambda: _read(problem, given, file))


def study(settings: Settings, base: Path) -> Study:
    """The same object, for as long as the keys and the data file stay the same."""
    file = _file(settings.get("data"), base)
    key = json.dumps({name: settings[name] for name in (*_PROBLEM, *_DATA) if name in settings})
    return _study(key, file, file and (file.stat().st_mtime_ns, file.stat().st_size))
