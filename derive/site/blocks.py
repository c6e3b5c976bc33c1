"""From a block's settings to its HTML. Whatever has not changed is remembered."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from os.path import relpath
from pathlib import Path
from typing import Any

import numpy as np

from derive.formula.tree import Node
from derive.render.document import Heading
from derive.site import values
from derive.site.scene import Scene
from derive.site.settings import Settings, unknown
from derive.site.shows import COMPARISONS, SHOWS
from derive.site.study import Study, study
from derive.site.writer import HtmlWriter, Items
from numeric.errors import InputError
from numeric.examples import EXAMPLES
from numeric.figures import Panel

Show = Callable[[Scene], Items]


def _each_case(show: Show, scene: Scene) -> Items:
    for title, case in scene.cases.items():
        items = list(show(case))
        if all(isinstance(item, Panel) for item in items):
            yield from (
                replace(p, title=title, alt=f"{title}. {p.alt}") for p in items if isinstance(p, Panel)
            )
        else:
            yield from (Heading(title), *items)


def items(scene: Scene, *names: str) -> Items:
    for name in names:
        if not isinstance(name, str) or name not in SHOWS:
            raise unknown("show", name, SHOWS)
        show = SHOWS[name]
        yield from _each_case(show, scene) if scene.cases and show not in COMPARISONS else show(scene)


@lru_cache(maxsize=1024)
def _scene(found: Study, key: str, cases: tuple[tuple[str, Scene], ...], app: Any) -> Scene:
    return Scene(found, json.loads(key), dict(cases), app)


@lru_cache(maxsize=1024)
@np.errstate(all="ignore")
def _html(scene: Scene, *names: str) -> str:
    return f'<div class="dd-block">{HtmlWriter(scene.spec)(items(scene, *names))}</div>'


@dataclass(frozen=True)
class Page:
    """The blocks and values of one page."""

    root: Path
    """The folder of the site's configuration file."""
    base: Path
    app: Any
    shared: Settings
    watched: frozenset[Path] | None = None
    """Under Zensical, the files whose changes it notices. It reuses a built page whatever else changes."""

    def _require_watched(self, source: object) -> None:
        if self.watched is None or not isinstance(source, str) or source in EXAMPLES:
            return
        file = (self.base / source).resolve()
        if file not in self.watched:
            entry = json.dumps(Path(relpath(file, self.root)).as_posix(), ensure_ascii=False)
            raise InputError(
                f"Zensical would keep the old numbers when {source} changes.\n"
                "  List the file, or its folder, under watch:\n"
                f"  in mkdocs.yml:                      watch: [{entry}]\n"
                f"  in zensical.toml, under [project]:  watch = [{entry}]"
            )

    def scene(self, settings: Settings) -> Scene:
        given = {key: value for key, value in (self.shared | settings).items() if value is not None}
        cases = given.pop("cases", {})
        inner = tuple(
            (str(title), self.scene(settings | case | {"cases": None})) for title, case in cases.items()
        )
        try:
            key = json.dumps(given)
        except TypeError:
            raise InputError(
                "it holds a date, or some other value that is neither text nor a number."
            ) from None
        found = study(given, self.base)
        self._require_watched(given.get("data"))
        return _scene(found, key, inner, self.app)

    def block(self, settings: Settings) -> str:
        shown = settings.get("show") or []
        scene = self.scene(
            {k: v for k, v in settings.items() if k not in ("show", "page", "question", "answer")}
        )
        names = [shown] if isinstance(shown, str) else map(str, shown)
        return _html(scene, *names) if shown else ""

    def value(self, name: str, settings: Settings) -> tuple[str | Node, HtmlWriter]:
        scene = self.scene(settings)
        return values.value(scene, name), HtmlWriter(scene.spec)
