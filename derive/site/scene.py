"""What one block is about: a study, a point, a descent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from derive.choosing import real
from derive.fitting import starts
from derive.fitting.spectrum import spectrum
from derive.formula import tree
from derive.formula.parser import parse
from derive.formula.spec import Spec
from derive.formula.symbolic import to_sympy
from derive.formula.tree import Node
from derive.formula.updates import Rule, update_rule
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed
from derive.render import reports
from derive.results import Fit, Run
from derive.site.settings import Settings, unknown
from derive.site.study import Study
from numeric.data import Array
from numeric.errors import InputError
from numeric.wording import option


def one_number(name: str, value: object) -> float:
    if isinstance(value, list):
        raise InputError(f"{name} must be one number here, not a list.")
    return float(real(name, value))


class Command(NamedTuple):
    name: str
    summary: str
    options: tuple[tuple[str, str], ...]
    """How each is typed, and what it means."""


@dataclass(frozen=True, eq=False)
class Scene:
    study: Study
    settings: Settings
    cases: Mapping[str, "Scene"] = field(default_factory=dict)
    commands: tuple[Command, ...] = ()
    """For the command reference. The site may not import the command line, which imports it."""

    def __getitem__(self, key: str) -> Any:
        if key not in self.settings:
            raise InputError(f"this needs the key {key}.")
        return self.settings[key]

    @property
    def spec(self) -> Spec:
        return self.study.problem.spec

    @property
    def objective(self) -> Summed | Batched:
        return self.study.objective

    @property
    def compared(self) -> Mapping[str, "Scene"]:
        return self.cases or {"": self}

    def parameter(self, name: str | None = None) -> str:
        """This one, or the one that `of` names, or the first."""
        names = self.spec.parameters
        name = name or self.settings.get("of", names[0])
        if name not in names:
            raise unknown("parameter", name, names)
        return name

    def position(self, name: str | None = None) -> int:
        """In θ, of a parameter or an entry such as W[1,2]: this, or the one that `of` names, or the first."""
        names = self.objective.names
        name = str(name or self.settings.get("of", names[0])).replace(" ", "")
        if name in names:
            return names.index(name)
        first = names[self.objective.layout.places[self.parameter(name.partition("[")[0])].start]
        raise InputError(f"{name} is not one number. Name an entry, counting from 1, as in {first}.")

    def require_data(self) -> None:
        if self.spec.is_plain:
            raise InputError("this is about a model and its data, and a plain function has neither.")

    def require_scalars(self) -> None:
        if self.spec.arrays:
            raise InputError("this is shown only for a model with no vectors or matrices, such as w*x + b.")

    @cached_property
    def start(self) -> dict[str, Any]:
        return {name: real(name, value) for name, value in self.settings.get("start", {}).items()}

    @cached_property
    def point(self) -> Array:
        theta = starts.from_zeros(self.objective, starts.given(self.objective, self.start))
        if not self.objective.is_defined(theta):
            raise InputError(f"the cost is undefined at the start. Give another with {option('start')}.")
        return theta

    @cached_property
    def alpha(self) -> float | None:
        given = self.settings.get("alpha")
        if not isinstance(given, str):
            return given
        formula = parse(given, "alpha")
        for name in {"best", "limit"} & set(formula.names()):
            value = getattr(spectrum(self.objective, self.rule), name)
            formula = formula.replace({tree.name(name): reports.decimal(value, 17)})
        if formula.names():
            raise InputError(f"alpha must be a number, or a formula in best and limit, not {given!r}.")
        return float(to_sympy(formula)) if to_sympy(formula).is_real else np.nan

    @cached_property
    def rule(self) -> Rule:
        return update_rule(self.settings.get("update"), self.settings.get("hyper"))

    @cached_property
    def run(self) -> Run:
        steps, size, seed = map(self.settings.get, ("steps", "batch-size", "seed"))
        return self.study.problem.descend(
            self.objective.data,
            None,
            self.alpha,
            steps,
            self.start,
            size,
            seed or 0,
            update=self.settings.get("update"),
            hyper=self.settings.get("hyper"),
        )

    @cached_property
    def fit(self) -> Fit:
        return self.study.problem.fit(self.objective.data, start=self.start)

    @property
    def minimum(self) -> Array | None:
        return self.fit.theta if self.fit.status == "converged" else None

    @property
    def digits(self) -> int:
        digits = self.settings.get("digits", 4)
        if not 0 < digits < 18:
            raise InputError(f"digits must be from 1 to 17, not {digits}.")
        return digits

    def _digits(self, value: float) -> int:
        """Whole digits are never rounded away, short of ten million."""
        return max(self.digits, len(f"{abs(value):.0f}")) if abs(value) < 1e7 else self.digits

    def figure(self, value: float) -> str:
        return reports.figure(value, self._digits(value)).replace("inf", "∞")

    def number(self, value: float) -> Node:
        if not np.isfinite(value):
            raise InputError(f"this value is {value}, not a number that can be shown.")
        return reports.decimal(value, self._digits(value))
