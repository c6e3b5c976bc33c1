"""Results to the terminal, and the exit code."""

from __future__ import annotations

import json
import math
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from typer import Exit

from derive.render.saving import replacing
from numeric.errors import InputError

if TYPE_CHECKING:
    from derive.formula.spec import Spec
    from derive.results import Check, Convexity, Fit, Run
    from numeric.data import Data
    from numeric.descent import Progress

_FAILURES = {"diverged": "descent diverged", "unfinished": "unfinished", "no minimum": "no minimum"}


def width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 140)


def _strict(value: Any) -> Any:
    """As JSON can hold it: arrays are nested lists, and a number that is not finite is null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_strict, value))
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(payload: dict[str, Any]) -> None:
    print(json.dumps(_strict(payload), indent=2, allow_nan=False, ensure_ascii=False))


def report(result: Run | Fit | Convexity | Check, payload: dict[str, Any] | None) -> None:
    """The payload, if JSON was asked for, or else the result's own words."""
    from derive.render.writers import TextWriter

    if payload:
        print_json(payload)
    else:
        print(TextWriter(result.spec, width())(result.items()))


def describe(spec: Spec, data: Data) -> None:
    from derive.render import reports, writers

    print(writers.TextWriter(spec, width())(reports.data(data)))


def warn_unless_converged(fit: Fit) -> None:
    if fit.status != "converged":
        print(f"warning: the fit did not converge ({fit.status}): {fit.reason}", file=sys.stderr)


def sheet(data: Data | None) -> dict[str, Any]:
    """For JSON: the sheet that was read, if the data came from a workbook."""
    return {"sheet": data.sheet} if data and data.sheet else {}


def to_predict(spec: Spec, data: Data, examples: list[list[float]]) -> list[list[float]]:
    """Refuses a wrong number of inputs before the fit is waited for."""
    from derive.kernels.layouts import model_inputs

    if examples and spec.is_plain:
        raise InputError("a plain function has no input, and so nothing to predict.")
    names = [data.columns.get(role, role) for role in model_inputs(spec, data)]
    for example in examples:
        if len(example) != max(1, len(names)):
            raise InputError(
                f"--predict has {len(example)} number(s), but the model reads {', '.join(names)}.\n"
                "  Put commas between one example's inputs, and repeat --predict for each example."
            )
    return examples


def _payload(result: Run | Fit, extra: dict[str, Any], examples: list[list[float]]) -> dict[str, Any]:
    data = result.objective.data
    payload = {"parameters": result.parameters, "cost": result.cost, "status": result.status} | extra
    payload |= {"r2": result.r2, "accuracy": result.accuracy, "test_cost": result.test_cost}
    if data.test:
        payload |= {
            "test_r2": result.test_r2,
            "test_accuracy": result.test_accuracy,
            "test_rows": data.test.m,
        }
    if examples:
        payload["predictions"] = result.predict(examples)
    payload |= {"reason": result.reason, "rows": 0 if data.is_placeholder else data.m}
    payload |= {"skipped": data.skipped, "columns": dict(data.columns)}
    if data.classes:
        payload["classes"] = data.classes
    return payload | sheet(data)


def _save_plot(result: Run | Fit, plot: Path) -> None:
    known = "png", "svg", "pdf", "jpg", "jpeg"
    if plot.suffix.lower()[1:] not in known:
        raise InputError(f"--plot needs a file name that ends in one of: {', '.join(known)}.")
    with replacing(plot) as draft:
        result.plot().savefig(draft)


def finish(
    result: Run | Fit,
    extra: dict[str, Any] | None,
    examples: list[list[float]],
    plot: Path | None,
    excused: bool = False,
) -> None:
    """Reports a descent or a fit. Any status but "converged" exits 1, unless it is `excused`."""
    from derive.render import outcomes, writers

    if plot:
        _save_plot(result, plot)
    report(result, extra and _payload(result, extra, examples))
    if examples and not extra:
        print(f"\n{writers.TextWriter(result.spec, width())(outcomes.predictions(result, examples))}")
    if result.status != "converged" and not excused:
        sys.stdout.flush()
        if extra or not sys.stdout.isatty():  # On a terminal, the reason has just been read.
            print(f"error: {_FAILURES[result.status]}: {result.reason}", file=sys.stderr)
        raise Exit(1)


@contextmanager
def progress() -> Iterator[Progress | None]:
    """A bar on a terminal, once a run has lasted half a second."""
    began, bars = monotonic(), list[Any]()

    def update(taken: int, most: int, cost: float) -> None:
        if not bars and monotonic() - began > 0.5:
            from rich.console import Console
            from rich.progress import Progress as Bar

            bars.append(stack.enter_context(Bar(console=Console(stderr=True), transient=True)))
            bars[0].add_task("", total=most)
        for bar in bars:
            bar.update(0, completed=taken, description=f"step {taken:,}, cost {cost:.6g}")

    with ExitStack() as stack:
        yield update if sys.stderr.isatty() else None
