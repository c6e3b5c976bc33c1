"""The search for the way to call a user's function. It only proposes: `trials.compare` decides."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from derive.check.code import Code, Raised
from derive.check.conventions import conventions
from derive.check.meanings import is_strength, meanings
from derive.check.result import Incomparable
from derive.check.returned import Unreadable, extra_places, returned_variables
from derive.check.roles import Slot, assignments, slots_of
from derive.check.slips import likely_slips
from derive.check.symbolic import flat
from derive.check.trials import Comparison, Trial, compare
from derive.formula.spec import Spec
from numeric.data import Array
from numeric.errors import InputError

Prepared = Callable[[str], Comparison]
"""The derived side, for a function that computes in this kind of float, such as "float32"."""

_MOST_ASSIGNMENTS = 150
"""Five arguments whose names say nothing have 120. With more, only the usual one is tried."""
_MOST_DIAGNOSED = 6


class _Search:
    """Tries each convention on a few probes, and keeps the failure that got furthest."""

    def __init__(self, spec: Spec, function: Callable[..., Any], trials: Sequence[Trial]) -> None:
        self.spec, self.function = spec, function
        self.slots, self.variables = slots_of(spec, function), returned_variables(function)
        # With three numbers of examples, no product fits by luck in all. The longest is least likely to.
        by_length = {trial.point.data.m: trial for trial in reversed(trials) if not trial.is_own}
        made_up = [by_length[m] for m in sorted(by_length, reverse=True)]
        self.probes = made_up[:3] if len(made_up) > 1 else list(trials[:3])
        self.assignments = list(islice(assignments(spec, self.slots), _MOST_ASSIGNMENTS + 1))
        self.is_thorough = len(self.assignments) <= _MOST_ASSIGNMENTS
        self.failures: list[tuple[list[int], Code, InputError | Incomparable]] = []

    def _tried(self, code: Code) -> Iterator[tuple[Code, list[Trial]]]:
        """With each way in which the result can be read."""
        for place in extra_places(self.variables):
            reading = replace(code, extra=place)
            try:
                yield reading, [probe._replace(claimed=reading.at(probe.point)) for probe in self.probes]
            except Raised as error:
                self.failures.append(([0, *error.progress], reading, error))
                return
            except Unreadable as error:
                self.failures.append(([1], reading, error))
            except Incomparable as error:
                self.failures.append(([2], reading, error))

    def running(self) -> Iterator[tuple[Code, list[Trial]]]:
        """Each way in which the function runs and gives a gradient, with its values at the probes."""
        for roles in self.assignments if self.is_thorough else self.assignments[:1]:
            for ranks in conventions(self.spec, roles):
                for rank in ranks:
                    has_run = False
                    for convention in rank:
                        code = Code(self.function, self.slots, self.variables, convention)
                        for found in self._tried(code):
                            has_run = True
                            yield found
                    if has_run:
                        break

    def failure(self) -> InputError | Incomparable:
        """Why nothing ran."""
        if not self.failures:
            data = () if self.spec.is_plain else (*self.spec.inputs, "y")
            return InputError(
                f"cannot tell how to call your function, which takes "
                f"({', '.join(slot.name for slot in self.slots)}).\n"
                f"  It must take {', '.join((*data, *self.spec.parameters))}. "
                "Any other argument needs a default, or a constant of its name in the problem."
            )
        _, code, error = max(self.failures, key=lambda failure: failure[0])
        if isinstance(error, Incomparable):
            _refuse_if_guessed(code)
        return _with_call(error, code, self.probes[0])

    def _with_default(self, code: Code, slot: Slot, default: object) -> list[Trial]:
        """The probes with another default. Empty if the function fails with that."""
        slots = [slot._replace(default=default) if other is slot else other for other in self.slots]
        with suppress(InputError, Incomparable):
            return [t._replace(claimed=replace(code, slots=slots).at(t.point)) for t in self.probes]
        return []

    def _is_doubtful(self, code: Code, slot: Slot) -> bool:
        """Whether its default is a switch that is set the other way, or may be a constant of the cost."""
        if isinstance(slot.default, bool):
            switched = self._with_default(code, slot, not slot.default)
            return bool(switched) and all(t.agrees.all() and t.derived.any() for t in switched)
        given = [role for role in code.convention.roles.values() if role.kind == "constant"]
        may_be_a_constant = is_strength(slot.name) or len(given) < len(self.spec.constants)
        if not (may_be_a_constant and isinstance(slot.default, int | float | None)):
            return False
        changed = self._with_default(code, slot, 2 * slot.default if slot.default else 1)
        return any((abs(t.claimed - code.at(t.point)) > t.slack).any() for t in changed)

    def refuse_if_in_doubt(self, code: Code) -> None:
        """A function is not called wrong if it may not have been given what it needs."""
        for slot in self.slots:
            if slot.name not in code.convention.roles and self._is_doubtful(code, slot):
                raise InputError(
                    f"your function disagrees, but {slot.name} is left at {slot.default}, which may not "
                    "suit this problem.\n  Set it with functools.partial, or name a constant after it."
                )
        if not self.is_thorough:
            _refuse_if_guessed(code)


def _refuse_if_guessed(code: Code) -> None:
    guessed = [name for name in code.convention.roles if meanings(code.convention.spec, name) is None]
    if guessed:
        raise InputError(
            f"your function disagrees, but the role of {', '.join(guessed)} had to be guessed.\n"
            "  Name its arguments as in the problem, so that it is called as you mean."
        )


def _with_call(error: InputError | Incomparable, code: Code, trial: Trial) -> InputError | Incomparable:
    call = code.call(trial.point)
    if isinstance(error, Incomparable):
        error.call = call
        return error
    refusal = InputError(f"{error}\n  {str(call).partition(' Its result')[0]}")
    refusal.__cause__ = error.__cause__
    return refusal


def _likeness(probes: Sequence[Trial]) -> float:
    """The mean |cosine| between the two gradients. It is 1 if only a sign, a factor or the order is off."""

    def cosine(a: Array, b: Array) -> float:
        return float(np.nan_to_num(abs(a @ b) / (np.linalg.norm(a) * np.linalg.norm(b))))

    as_given = np.mean([cosine(t.claimed, t.derived) for t in probes])
    in_any_order = np.mean([cosine(np.sort(t.claimed), np.sort(t.derived)) for t in probes])
    return round(float(max(as_given, in_any_order)), 4)  # Rounding must not outrank a plainer call.


def _compared(spec: Spec, code: Code, prepared: Prepared) -> Comparison:
    """In the function's own precision."""
    try:
        found = compare(spec, code, prepared("float64"))
        if not found.failed:
            return found
        telling = [trial.point for trial in found.trials if trial.claimed.any() and not trial.is_strained]
        precision = code.precision(telling[:12] or [trial.point for trial in found.trials[:12]])
        return found if precision.bits == 64 else compare(spec, code, prepared(precision.dtype.name))
    except (Raised, Unreadable, Incomparable) as error:
        raise _with_call(error, code, prepared("float64").trials[0]) from error.__cause__


def _slips_needed(slips: dict[str, str]) -> tuple[int, int]:
    """The derivatives that no slip explains, and the slips in the others."""
    return list(slips.values()).count(""), sum(len(slip.split("; ")) for slip in slips.values())


def best_call(spec: Spec, function: Callable[..., Any], prepared: Prepared) -> tuple[Code, Comparison]:
    """The first call that agrees on every trial; or else the one that the fewest slips explain."""
    search = _Search(spec, function, prepared("float64").trials)
    distinct: dict[bytes, tuple[float, Code]] = {}
    for code, probes in search.running():
        if all(probe.agrees.all() for probe in probes):
            with suppress(InputError, Incomparable):
                found = compare(spec, code, prepared("float64"))
                if not found.failed:
                    return code, found
        values = flat(*(probe.claimed for probe in probes)).astype(np.float32)  # Alike but for rounding.
        distinct.setdefault(values.tobytes(), (_likeness(probes), code))
    if not distinct:
        raise search.failure()

    likeliest = [code for _, code in sorted(distinct.values(), key=lambda pair: -pair[0])[:_MOST_DIAGNOSED]]
    compared = [(likeliest[0], _compared(spec, likeliest[0], prepared))]
    for code in likeliest[1:]:
        with suppress(InputError, Incomparable):
            compared.append((code, _compared(spec, code, prepared)))
    agreeing = [(code, found) for code, found in compared if not found.failed]
    if agreeing:
        return agreeing[0]
    search.refuse_if_in_doubt(likeliest[0])
    diagnosed = [(likely_slips(spec, code, found.trials), code, found) for code, found in compared]
    slips, code, found = min(diagnosed, key=lambda entry: _slips_needed(entry[0]))
    if list(slips.values()) == [""] * len(spec.parameters):  # Nothing bears out a guess.
        _refuse_if_guessed(code)
    return code, found
