"""From a block's settings to its HTML. Whatever has not changed is remembered."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os.path import relpath
from pathlib import Path

import numpy as np

from derive.parts import in_detail
from derive.render.document import Heading
from derive.site.memory import Memory
from derive.site.scene import Command, Scene
from derive.site.settings import Settings, unknown
from derive.site.shows import COMPARISONS, SHOWS
from derive.site.shows.recipe import folded
from derive.site.study import Study, data_file, study, study_key
from derive.site.writer import HtmlWriter, Items
from numeric.errors import CheckError, InputError
from numeric.figures import Panel

Show = Callable[[Scene], Items]


_READINGS: tuple[Callable[[Scene], object], ...] = (
    lambda scene: scene.objective,
    lambda scene: scene.point,
    lambda scene: scene.parameter(),
    lambda scene: scene.rule,
    lambda scene: scene.alpha,
    lambda scene: scene.run,
)
"""Between them, these read the keys that make a problem, its data and a descent."""


class PageKeyError(InputError):
    """A mistake in the keys under `page`, which came to light where they were used."""


def _is_about(message: str, key: str, value: object) -> bool:
    """Whether the message opens with this key, or refuses its value by name."""
    if re.match(rf"`?{key}\b", message):
        return True
    if isinstance(value, list):
        return repr(value) in message or any(_is_about(message, key, part) for part in value)
    names = value if isinstance(value, dict) else [value]
    return any(re.match(rf"there is no \w+ {re.escape(repr(name))}", message) for name in names)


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
        found = _each_case(show, scene) if scene.cases and show not in COMPARISONS else show(scene)
        detail = scene.settings.get("detail", "full")
        yield from folded(scene, name, found) if detail == "folded" else map(in_detail(detail), found)


@np.errstate(all="ignore")
def _html(scene: Scene, *names: str) -> str:
    if not names:
        return ""
    return f'<div class="dd-block">{HtmlWriter(scene.spec)(items(scene, *names))}</div>'


def _text(settings: Settings) -> str:
    try:
        return json.dumps(settings)
    except TypeError:
        raise InputError("it holds a date, or some other value that is neither text nor a number.") from None


@dataclass(frozen=True)
class Page:
    """The blocks and values of one page, while it is converted."""

    root: Path
    """The folder of the site's configuration file."""
    base: Path
    commands: tuple[Command, ...]
    memory: Memory
    watched: frozenset[Path] | None = None
    """Under Zensical, the files whose changes it notices. It reuses a built page whatever else changes."""
    shared: Settings = field(default_factory=dict)
    studies: dict[str, Study] = field(default_factory=dict)
    scenes: dict[str, Scene] = field(default_factory=dict)

    def _stamp(self, source: object) -> tuple[Path, int, int, int] | None:
        """Changes whenever the data file does, even if a copy keeps its size and date."""
        file = data_file(source, self.base)
        if file is None:
            return None
        self._require_watched(file, source)
        status = file.stat()
        return file, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _require_watched(self, file: Path, source: object) -> None:
        if self.watched is not None and file not in self.watched:
            entry = json.dumps(Path(relpath(file, self.root)).as_posix(), ensure_ascii=False)
            raise InputError(
                f"Zensical would keep the old numbers when {source} changes.\n"
                "  List the file, or its folder, under watch:\n"
                f"  in mkdocs.yml:                      watch: [{entry}]\n"
                f"  in zensical.toml, under [project]:  watch = [{entry}]"
            )

    def _completed(self, settings: Settings) -> Settings:
        """With the page's keys filled in, also in each case. A null key is left out."""
        given = {key: value for key, value in (self.shared | settings).items() if value is not None}
        if "cases" in given:
            given["cases"] = {
                str(title): self._completed(settings | case | {"cases": None})
                for title, case in given["cases"].items()
            }
        return given

    def _scene(self, given: Settings) -> Scene:
        """Blocks with the same problem and data share a study, and those with the same keys a scene."""
        key = _text(given)
        if key not in self.scenes:
            problem = study_key(given)
            if problem not in self.studies:
                self.studies[problem] = study(given, self.base, self.memory)
            cases = {title: self._scene(case) for title, case in given.get("cases", {}).items()}
            own = {name: value for name, value in given.items() if name != "cases"}
            self.scenes[key] = Scene(self.studies[problem], own, cases, self.commands)
        return self.scenes[key]

    def _fails_alone(self, reason: str) -> bool:
        """Whether the page's keys are refused for this reason with no block's help."""
        for read in _READINGS:
            try:
                read(self._scene(self._completed({})))
            except (InputError, CheckError) as error:
                if str(error) == reason:
                    return True
        return False

    def _is_to_blame(self, reason: str, own: Settings) -> bool:
        overridden = set(own).union(*(own.get("cases") or {}).values())
        inherited = {key: value for key, value in self.shared.items() if key not in overridden}
        headline = reason.partition("\n")[0]
        if any(_is_about(headline, key, value) for key, value in inherited.items()):
            return True
        return bool(inherited) and self._fails_alone(reason)

    def _recalled(self, write: Callable[..., str], settings: Settings, names: tuple[str, ...]) -> str:
        given = self._completed(settings)
        stamps = tuple(self._stamp(one.get("data")) for one in (given, *given.get("cases", {}).values()))
        key = write, names, _text(given), stamps
        return self.memory.recall(key, lambda: write(self._scene(given), *names))

    def written(self, write: Callable[..., str], settings: Settings, *names: str) -> str:
        """`write(scene, *names)`, which is only called if the keys or a data file have changed."""
        try:
            return self._recalled(write, settings, names)
        except InputError as error:
            if self._is_to_blame(str(error), settings):
                raise PageKeyError(str(error)) from None
            raise

    def block(self, settings: Settings) -> str:
        shown = settings.get("show") or []
        names = [shown] if isinstance(shown, str) else map(str, shown)
        own = {k: v for k, v in settings.items() if k not in ("show", "page", "question", "answer")}
        return self.written(_html, own, *names)
