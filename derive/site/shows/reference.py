"""The reference, drawn from the signatures, docstrings and help texts in the source."""

import inspect
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from derive import results
from derive.fitting.usable import Usable
from derive.problem import Problem
from derive.site.scene import Scene
from derive.site.settings import unknown
from derive.site.typeset import text
from derive.site.writer import Html, Items


def _prose(words: str | None) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", text(inspect.cleandoc(words or "")))


def glossary(entries: Iterable[tuple[str, str | None]]) -> Html:
    rows = "".join(f"<dt><code>{text(term)}</code></dt><dd>{_prose(words)}</dd>" for term, words in entries)
    return Html(f'<dl class="dd-glossary">{rows}</dl>')


def _title(name: str, words: str | None) -> Html:
    return Html(f'<p class="dd-heading"><code>{text(name)}</code></p><p>{_prose(words)}</p>')


def commands(scene: Scene) -> Items:
    """The command line's reference. `of` picks one command, or "shared" for the options that all take."""
    first, *others = scene.commands
    shared = [option for option in first.options if all(option in other.options for other in others)]
    names = ["shared", *(command.name for command in scene.commands)]
    chosen = scene.settings.get("of")
    if chosen and chosen not in names:
        raise unknown("command", chosen, names)
    if chosen in (None, "shared"):
        yield from (Html("<p>Every command takes:</p>"), glossary(shared))
    for command in scene.commands:
        if chosen is None:
            yield _title(f"derive {command.name}", command.summary)
        elif chosen == command.name:
            yield Html(f"<p>{_prose(command.summary)}</p>")
        else:
            continue
        yield glossary(option for option in command.options if option not in shared)


def _call(name: str, function: Any) -> str:
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    return f"{name}({', '.join(str(p.replace(annotation=p.empty)) for p in parameters)})"


def api(scene: Scene) -> Items:
    """The Python reference: Problem, and the results that it returns."""
    for kind in (Problem, results.Run, results.Fit, Usable, results.Convexity, results.Check):
        yield _title(_call("Problem", kind) if kind is Problem else kind.__name__, kind.__doc__)
        yield glossary(
            (_call(name, member) if callable(member) else name, member.__doc__)
            for name, member in vars(kind).items()
            if isinstance(member, property | cached_property) or inspect.isfunction(member)
            if not name.startswith("_") and member.__doc__
        )
