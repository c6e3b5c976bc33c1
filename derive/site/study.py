"""A problem with its data, read and checked once however many blocks show it."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.kernels.summed import Summed
from derive.problem import Problem
from derive.results import Check
from derive.site.memory import Memory
from derive.site.settings import Settings
from numeric.data import Data, from_arrays
from numeric.errors import CheckError, InputError
from numeric.examples import EXAMPLES, example
from numeric.tables.binding import assign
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


def _columns(given: dict[str, Any], inputs: tuple[str, ...], x: list[str], y: str | None) -> Data:
    """Columns written in the block. Unlike a file's, T and t are two names."""
    names, roles = list(given), [*inputs, "y"]

    def namesakes(role: str) -> list[str]:
        found = [name for name in names if short_key(name) == role]
        return sorted(found, key=lambda name: name != role)  # The exact spelling first.

    bound = assign(inputs, x, y, namesakes, names)
    if len(x) > len(inputs) or any(bound.get(role) not in names for role in roles):
        raise InputError(
            f"data has the columns {names}, and the formulas need {', '.join(roles)}.\n"
            "  Give one column for each, or name them with both x and y."
        )
    columns = [given[bound[role]] for role in roles]
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        raise InputError("each column of data must be a list, and all of one length.")
    data = from_arrays(list(zip(*columns[:-1], strict=True)), columns[-1], inputs)
    return replace(data, columns=bound)


def _scaled(data: Data) -> Data:
    names = {role: name if role == "y" else f"{name}, scaled" for role, name in data.columns.items()}
    return replace(data, inputs=tuple((x - x.mean()) / (x.std() or 1) for x in data.inputs), columns=names)


def data_file(source: object, base: Path) -> Path | None:
    if not isinstance(source, str) or source in EXAMPLES:
        return None
    file = (base / source).resolve()
    if not file.is_relative_to(base.resolve()):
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
    inputs, source = problem.spec.inputs, given.get("data")
    x = given.get("x", [])
    x = [str(name) for name in x] if isinstance(x, list) else [str(x)]
    y = str(given["y"]) if "y" in given else None
    if isinstance(source, dict):
        data = _columns(source, inputs, x, y)
    elif file:
        data = problem.read(file, x, y, **_keywords(given, _READING))
    elif source:
        data = example(source, inputs, x, y)
    else:
        data = problem.read(None, x, y)
    return _scaled(data) if given.get("scale") else data


def study(settings: Settings, base: Path, memory: Memory) -> Study:
    file = data_file(settings.get("data"), base)
    keywords = _keywords(settings, _PROBLEM)
    problem = memory.recall(json.dumps(keywords), lambda: Problem(**keywords))
    return Study(problem, lambda: _read(problem, settings, file))


def study_key(settings: Settings) -> str:
    """The same for all settings that give the same problem and data."""
    return json.dumps(_keywords(settings, (*_PROBLEM, *_DATA)))
