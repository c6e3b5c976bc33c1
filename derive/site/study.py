"""A problem with its data, read and checked once however many blocks show it."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.choosing import Choice, listed, real
from derive.fitting.testing import training
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed
from derive.problem import Problem, problem_for
from derive.results import Check
from derive.site.memory import Memory
from derive.site.settings import Settings
from numeric.data import Data
from numeric.errors import CheckError, InputError
from numeric.examples import EXAMPLES
from numeric.tables import Options

_PROBLEM = (
    "model",
    "loss",
    "likelihood",
    "parameters",
    "cost",
    "penalty",
    "target",
    "constants",
    "first-index",
    "sizes",
    "inputs",
)
_READING = ("sheet", "header", "decimal", "keep-totals")
_DATA = ("data", "x", "y", "scale", "test", *_READING)


class Study:
    def __init__(self, problem: Problem, read: Callable[[], Data]) -> None:
        self.problem, self._read = problem, read

    @cached_property
    def data(self) -> Data:
        return self._read()

    def agreement_at(self, start: dict[str, Any] | None) -> Check:
        found = self.problem.check(None, self.data, start=start)
        if not found.agrees:
            raise CheckError(f"{' '.join(found.diagnosis)}\n{found!r}")
        return found

    @cached_property
    def agreement(self) -> Check:
        return self.agreement_at(None)

    @cached_property
    def objective(self) -> Summed | Batched:
        """No number is shown before the code that computes it has agreed with the derivation."""
        _ = self.agreement
        return self.problem.objective(self.data)


def _scaled(data: Data, like: Data) -> Data:
    """By the means and spreads of `like`, so that held-out rows have no say in them."""
    roles = list(data.columns)[: len(data.inputs)]
    names = {role: f"{name}, scaled" if role in roles else name for role, name in data.columns.items()}
    pairs = zip(data.inputs, like.inputs, strict=True)
    inputs = tuple((x - seen.mean()) / (seen.std() or 1) for x, seen in pairs)
    return replace(data, inputs=inputs, columns=names, test=data.test and _scaled(data.test, like))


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


def _choice(given: Settings, base: Path) -> Choice:
    source = given.get("data")
    file = data_file(source, base)
    options = Options(**_keywords(given, _READING)) if file else Options()
    return Choice(
        file or source or None, listed(given.get("x")), listed(given.get("y")), options, only_examples=True
    )


def study(settings: Settings, base: Path, memory: Memory) -> Study:
    choice, keywords = _choice(settings, base), _keywords(settings, _PROBLEM)

    def remembered(**given: Any) -> Problem:
        return memory.recall(json.dumps(given), lambda: Problem(**given))

    problem = problem_for(choice, keywords, remembered)

    def read() -> Data:
        share = real("test", settings.get("test", 0))
        data = training(problem.spec, choice.data(problem.spec), share, settings.get("seed", 0))
        return _scaled(data, data) if settings.get("scale") else data

    return Study(problem, read)


def study_key(settings: Settings) -> str:
    """The same for all settings that give the same problem and data."""
    seed = ("seed",) if settings.get("test") else ()
    return json.dumps(_keywords(settings, (*_PROBLEM, *_DATA, *seed)))
