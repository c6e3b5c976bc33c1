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

_PROBLEM = ("model", "loss", "penalty", "target", "constants", "first-index")
_DATA = ("data", "x", "y", "scale")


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
    """Columns written in the block. Their own names bind them; failing that, their order does."""
    roles, names = [*inputs, "y"], list(given)
    chosen = [*x, y or ""] if x or y else roles if set(roles) <= set(names) else names
    if len(chosen) != len(roles) or not set(chosen) <= set(names):
        raise InputError(
            f"data has the columns {names}, and the formulas need {', '.join(roles)}.\n"
            "  Give one column for each, or name them with both x and y."
        )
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


def _read(problem: Problem, given: Settings, file: Path | None) -> Data:
    inputs, source, x = problem.spec.inputs, given.get("data"), given.get("x", [])
    x, y = (
        [str(name) for name in (x if isinstance(x, list) else [x])],
        str(given["y"]) if "y" in given else None,
    )
    if isinstance(source, dict):
        data = _columns(source, inputs, x, y)
    else:
        data = example(source, inputs, x, y) if source and not file else problem.read(file, x, y)
    return _scaled(data) if given.get("scale") else data


@lru_cache(maxsize=256)
def _study(key: str, file: Path | None, stamp: tuple[int, int] | None) -> Study:
    given = json.loads(key)
    problem = Problem(**{name.replace("-", "_"): given[name] for name in _PROBLEM if name in given})
    return Study(problem, lambda: _read(problem, given, file))


def study(settings: Settings, base: Path) -> Study:
    """The same object, for as long as the keys and the data file stay the same."""
    file = _file(settings.get("data"), base)
    key = json.dumps({name: settings[name] for name in (*_PROBLEM, *_DATA) if name in settings})
    return _study(key, file, file and (file.stat().st_mtime_ns, file.stat().st_size))
