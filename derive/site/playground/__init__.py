"""The playground: linked views of a small problem, for a reader to work by hand."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from derive.formula.spec import Spec
from derive.formula.updates import update_rule
from derive.kernels.batched import Batched
from derive.kernels.summed import Summed
from derive.site.playground import markup
from derive.site.playground.setting import settings, source
from derive.site.playground.stage import Stage
from derive.site.playground.views import VIEWS
from numeric import figures
from numeric.objective import Vector

__all__ = ["VIEWS", "assets", "playground"]

_ASSETS = Path(__file__).parents[1] / "assets" / "playground"


def assets() -> str:
    """The style and script that a page needs once, before or after its playgrounds."""
    # The files are modules, which a page opened from disk may not load, so they become one function.
    files = sorted(_ASSETS.glob("*.js"), key=lambda file: (file.stem == "main", file.stem))
    script = "".join(file.read_text(encoding="utf-8") for file in files)
    script = re.sub(r"^import [^;]*;\n|^export |^ *//.*\n|^ +|^\n", "", script, flags=re.MULTILINE)
    style = figures.css() + (_ASSETS / "playground.css").read_text(encoding="utf-8").replace("\n\n", "\n")
    return f'<style>{style}</style><script>(() => {{\n"use strict";\n{script}}})();</script>'


def playground(
    spec: Spec,
    objective: Summed | Batched,
    minimum: Vector | None,
    *,
    views: Sequence[str] | None = None,
    start: Vector | None = None,
    alpha: float | None = None,
    update: str | None = None,
    hyper: Mapping[str, object] | None = None,
    rules: Mapping[str, Mapping[str, Any]] | None = None,
) -> str:
    """The HTML of one playground. `minimum` is None where there is none, or it is not known.

    `rules` has several update rules to choose from, each with its own values.
    """
    choices = [update_rule(update, hyper, alpha)]
    if rules:
        choices = [update_rule(name, own, None if "alpha" in own else alpha) for name, own in rules.items()]
    stage = Stage(spec, objective, minimum, choices, views, start)
    literal = re.sub("[<>&$]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(settings(stage)))
    return (
        f'<div class="dd-playground"><div class="dd-still">{markup.still(stage)}</div>{markup.live(stage)}'
        "<script>(window.ddPlaygrounds ??= []).push("
        f"[document.currentScript.parentNode, {source(stage)}, {literal}]);</script></div>"
    )
