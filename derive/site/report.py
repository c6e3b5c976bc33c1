"""The report that `derive site` writes: one page that opens from disk."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from derive.calculus.derivation import derivation
from derive.formula import tree
from derive.formula.printing import formula_text, program_text
from derive.formula.tree import say
from derive.problem import Problem
from derive.render import bowl as bowl_words
from derive.render import document, reports
from derive.render.document import Heading
from derive.render.phrases import joined
from derive.results import Fit
from derive.site import folder, page, playground
from derive.site.blocks import items
from derive.site.listing import Origin, is_pasted, report_script
from derive.site.report_descent import descent
from derive.site.scene import Scene
from derive.site.shows import tables
from derive.site.shows.formulas import listing
from derive.site.study import Study
from derive.site.typeset import text
from derive.site.worked import Worked, worked
from derive.site.writer import Fold, Html, HtmlWriter, Item, Items
from numeric.data import Data
from numeric.errors import InputError
from numeric.figures.marks import axis_names

_MOST_CHAINS = 6
_MOST_EXAMPLES = 30
"""So many rows fit on a printed page."""
_PLAYGROUND = "Playground"


def _possible(name: str, content: Items) -> Items:
    """What the rest of the report can do without."""
    try:
        yield from list(content)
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
    yield Fold("The examples", list(tables.data(scene, _MOST_EXAMPLES)))


def _fit(scene: Scene) -> Items:
    said = len(list(reports.data(scene.study.data)))  # The opening words, on the data.
    yield from list(items(scene, "fit"))[said:]
    pictures = [] if scene.spec.is_plain else ["fitted"]
    if pictures and scene.objective.threshold is None and scene.fit.status != "no minimum":
        pictures.append("residual-plot")
    if scene.minimum is not None and len(scene.minimum) <= 2:
        pictures.append("contours" if len(scene.minimum) == 2 else "profile")
    for name in pictures:
        yield from _possible(name, items(scene, name))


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


def _held(scene: Scene) -> dict[str, float]:
    """The parameters beyond the playground's two, at their fitted values."""
    return {name: float(value) for name, value in list(scene.fit.parameters.items())[2:]}


def _playground(scene: Scene) -> Items:
    spec, held = scene.spec, _held(scene)
    if held:
        values = [tree.equal(spec.leaf(name), scene.number(value)) for name, value in held.items()]
        yield say("Two parameters move here. The rest stay as fitted: ", *joined(values, " and "), ".")
        problem = Problem(
            program_text(spec.model.map(spec.valued)),
            formula_text(spec.valued(spec.loss)),
            formula_text(spec.valued(spec.penalty)) if spec.penalty else None,
            spec.target,
            held,
            inputs=spec.inputs,
        )
        objective = problem.objective(scene.study.data)
        yield Html(playground.playground(problem.spec, objective, scene.fit.theta[:2]))
    else:
        yield from items(scene, "playground")


def _has_playground(scene: Scene) -> bool:
    spec = scene.spec
    if len(spec.parameters) <= 2 and not spec.arrays:
        return True
    # A polynomial's coefficients are so entangled that two of them alone make a poor picture.
    is_curve = not spec.arrays and len(spec.inputs) == 1
    return is_curve and scene.minimum is not None and not scene.objective.quadratic


def _code(found: Worked, data: Data, origin: Origin | None) -> Items:
    where = "" if is_pasted(data) else " Run it in the folder that holds the data."
    yield say(f"This script repeats the descent above, and prints where it ends.{where}")
    yield listing(report_script(found, data, origin))


def _sections(scene: Scene, origin: Origin | None) -> Iterator[tuple[str, Iterable[Item]]]:
    yield "The problem", _problem(scene)
    if scene.spec.likelihood:
        yield "The likelihood", items(scene, "likelihood")
    yield "The minimum" if scene.spec.is_plain else "The fit", _fit(scene)
    yield "The gradient", _gradient(scene)
    yield "Is it a bowl?", _shape(scene)
    try:
        found = worked(scene)
    except InputError as error:
        steps: Iterable[Item] = [say(f"Descent was not run: {error}")]
        code = items(Scene(scene.study, {"of": "script"}), "code")
    else:
        steps, code = descent(scene, found), _code(found, scene.study.data, origin)
    yield "Gradient descent", [*items(scene, "update"), *steps]
    if _has_playground(scene):
        yield _PLAYGROUND, _possible("playground", _playground(scene))
    yield "The code", code
    yield "Do they agree?", items(scene, "agreement")


def _title(data: Data) -> str:
    if data.is_placeholder:
        return "Minimising a function"
    *inputs, target = axis_names(data)
    return f"Predicting {target}" + (f" from {' and '.join(inputs)}" if 0 < len(inputs) < 3 else "")


@np.errstate(all="ignore")
def write_site(
    problem: Problem,
    data: Data,
    start: dict[str, Any],
    out: Path,
    origin: Origin | None = None,
    on_fit: Callable[[Fit], None] | None = None,
) -> Path:
    """Writes the report into `out`, and returns its index.html. `on_fit` is told how the fit ended."""
    folder.claim(out)
    scene, write = Scene(Study(problem, lambda: data), {"start": start}), HtmlWriter(problem.spec)
    links = body = ""
    for k, (title, content) in enumerate(_sections(scene, origin), 1):
        links += f'<a href="#part-{k}">{title}</a>'
        opening = '<section class="dd-screen">' if title == _PLAYGROUND else "<section>"
        body += (
            f'{opening}<h2 id="part-{k}">{title}</h2><div class="dd-block">{write(content)}</div></section>\n'
        )
    if on_fit:
        on_fit(scene.fit)
    title = text(_title(data))
    header = (
        f"<header><p>Derive &amp; Descend</p><h1>{title}</h1>"
        f"<p><code>{text(program_text(problem.spec.model))}</code></p><nav>{links}</nav></header>"
    )
    return folder.write(out, page.whole(title, f"{header}\n<main>{body}</main>"))
