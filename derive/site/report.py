"""The report that `derive site` writes: one page that opens from disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.fitting.spectrum import Spectrum, bowl
from derive.formula.printing import program_text
from derive.formula.tree import say
from derive.kernels.batched import MOST_FOR_HESSIAN
from derive.problem import Problem
from derive.render import bowl as bowl_words
from derive.render import document, quadratic, reports
from derive.render.document import Heading
from derive.site import folder, page, playground
from derive.site.blocks import items
from derive.site.scene import Scene
from derive.site.study import Study
from derive.site.typeset import text
from derive.site.writer import Fold, HtmlWriter, Item, Items
from numeric.data import Data
from numeric.errors import InputError
from numeric.figures.marks import axis_names

_MOST_CHAINS = 6
_MOST_CONDITION = 1000
"""Beyond this ratio of the eigenvalues, one fixed step size takes too many steps."""
_WORK = 100_000_000
"""The most steps × examples × parameters to spend on a descent whose steps read the data."""


def _possible(scene: Scene, *names: str) -> Items:
    """What the rest of the report can do without."""
    for name in names:
        try:
            yield from list(items(scene, name))
        except InputError as error:
            yield say(f"Not shown ({name}): {error}")


def _problem(scene: Scene) -> Items:
    if scene.spec.is_plain:
        yield from items(scene, "cost")
        return
    if not derivation(scene.spec).definitions:
        yield from items(scene, "model")
    yield from items(scene, "cost")
    yield from reports.data(scene.study.data)
    yield Fold("The examples", list(items(scene, "data")))


def _outcome(scene: Scene, name: str) -> list[Item]:
    """Without the opening words on the data, which the report has said."""
    return list(items(scene, name))[len(list(reports.data(scene.study.data))) :]


def _fit(scene: Scene) -> Items:
    yield from _outcome(scene, "fit")
    if not scene.spec.is_plain:
        yield from _possible(scene, "fitted")
        if scene.minimum is not None and scene.objective.threshold is None:
            yield from _possible(scene, "residual-plot")
    if scene.minimum is not None and len(scene.minimum) <= 2:
        yield from _possible(scene, "contours" if len(scene.minimum) == 2 else "profile")


def _gradient(scene: Scene) -> Items:
    yield from items(scene, "partials")
    yield Heading("Step by step")
    yield say("Each line uses one rule and is checked against the line before. What changed is highlighted.")
    yield from items(scene, "backward")
    chains = list(derivation(scene.spec).gradient.values())
    if scene.spec.arrays:
        yield from document.partial_derivatives(scene.spec)
        yield Heading("All the examples at once")
        yield from items(scene, "stacked")
    elif len(chains) <= _MOST_CHAINS:
        yield from chains
    else:
        yield from (chains[0], chains[-1], say("The others were checked too. derive show prints them all."))


def _shape(scene: Scene) -> Items:
    found = scene.study.problem.convexity()
    yield from items(scene, "verdict", "curvature" if found.squares else "proof")
    if found.witness:
        yield from items(scene, "chord")
    if found.verdict == "convex":
        yield from items(scene, "minima")
        if solved := bowl_words.minimum(scene.spec):
            yield Heading("Where is it?")
            yield from solved


def _bowl(scene: Scene) -> Spectrum | None:
    return bowl(scene.objective) if scene.objective.layout.size <= MOST_FOR_HESSIAN else None


def _descending(scene: Scene, found: Spectrum | None) -> Scene:
    """The textbook loop where it is quick. Otherwise a chosen step, for as long as a reader would wait."""
    if found and found.condition < _MOST_CONDITION:
        return Scene(scene.study, scene.settings | {"alpha": float(f"{found.limit / 4:.2g}")})
    most = max(10, _WORK // (scene.study.data.m * scene.objective.layout.size))
    for steps in (10, 30, 100, 1000) if most >= 1000 else (min(most, 100),):
        trial = Scene(scene.study, scene.settings | {"steps": steps})
        if trial.run.status != "unfinished" or scene.fit.status == "no minimum":
            break
    return trial


def _opening(scene: Scene) -> Scene:
    """The steps in which the textbook loop makes nearly all its gain, so that its curve is not a cliff."""
    if scene.alpha is None:
        return scene
    left = scene.run.costs - scene.run.cost
    steps = max(20, 2 * int(np.argmax(left <= left[0] / 1000)))
    return Scene(scene.study, scene.settings | {"steps": min(steps, scene.run.steps)})


def _descent(scene: Scene) -> Items:
    yield from items(scene, "update")
    try:
        found = _bowl(scene)
        moving = _descending(scene, found)
        yield from _outcome(moving, "descent")
    except InputError as error:
        yield say(f"Descent was not run: {error}")
        return
    if scene.objective.layout.size <= 2:
        yield from _possible(moving, "path")
    yield from _possible(_opening(moving), "cost-curve")
    yield Fold("The steps", list(items(moving, "history")))
    if found:
        yield Fold("The learning rate", [*quadratic.step_bound(scene.spec), *items(scene, "eigenvalues")])


def _sections(scene: Scene) -> Iterator[tuple[str, Items]]:
    yield "The problem", _problem(scene)
    if scene.spec.likelihood:
        yield "The likelihood", items(scene, "likelihood")
    yield "The minimum" if scene.spec.is_plain else "The fit", _fit(scene)
    yield "The gradient", _gradient(scene)
    yield "Is it a bowl?", _shape(scene)
    yield "Gradient descent", _descent(scene)
    if playground.applies(scene.spec):
        yield "Playground", _possible(scene, "playground")
    yield "The code", items(Scene(scene.study, {"of": "script"}), "code")
    yield "Do they agree?", items(scene, "agreement")


def _title(data: Data) -> str:
    if data.is_placeholder:
        return "Minimising a function"
    *inputs, target = axis_names(data)
    return f"Predicting {target}" + (f" from {' and '.join(inputs)}" if 0 < len(inputs) < 3 else "")


@np.errstate(all="ignore")
def write_site(problem: Problem, data: Data, start: dict[str, Any], out: Path) -> Path:
    """Writes the report into `out`, and returns its index.html."""
    folder.claim(out)
    scene, write = Scene(Study(problem, lambda: data), {"start": start}), HtmlWriter(problem.spec)
    links = body = ""
    for k, (title, content) in enumerate(_sections(scene), 1):
        links += f'<a href="#part-{k}">{title}</a>'
        body += f'<h2 id="part-{k}">{title}</h2><div class="dd-block">{write(content)}</div>\n'
    title = text(_title(data))
    dark = f"@media screen and (prefers-color-scheme:dark){{body{{{page.colours(True)}}}}}"
    return folder.write(
        out,
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{title} - Derive &amp; Descend</title>"
        f"<style>{page.asset('report.css')}{dark}</style></head>\n"
        f"<body>{page.needs(body)}<header><p>Derive &amp; Descend</p><h1>{title}</h1>"
        f"<p><code>{text(program_text(problem.spec.model))}</code></p><nav>{links}</nav></header>\n"
        f"<main>{body}</main></body></html>\n",
    )
