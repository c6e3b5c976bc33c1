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


def sheet(data: Data | None) -> dict[str, Any]:
    """For JSON: the sheet that was read, if the data came from a workbook."""
    return {"sheet": data.sheet} if data and data.sheet else {}


def finish(result: Run | Fit, extra: dict[str, Any] | None, plot: Path | None, excused: bool = False) -> None:
    """Reports a descent or a fit. Any status but "converged" exits 1, unless it is `excused`."""
    data = result.objective.data
    if plot:
        known = "png", "svg", "pdf", "jpg", "jpeg"
        if plot.suffix.lower()[1:] not in known:
            raise InputError(f"--plot needs a file name that ends in one of: {', '.join(known)}.")
        with replacing(plot) as draft:
            result.plot().savefig(draft)
    shared = {"parameters": result.parameters, "cost": result.cost, "status": result.status}
    source = {"reason": result.reason, "rows": data.m, "skipped": data.skipped, "columns": dict(data.columns)}
    if data.is_placeholder:
        source["rows"] = 0
    labels = {"classes": data.classes} if data.classes else {}
    report(result, extra and shared | extra | source | labels | sheet(data))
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
