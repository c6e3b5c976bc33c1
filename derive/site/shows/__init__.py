"""What a block can show. Each is a function from a scene to items, and its docstring is its manual."""

from collections.abc import Callable
from dataclasses import replace

from derive.site.scene import Scene
from derive.site.settings import KEYS, unknown
from derive.site.shows import formulas, noise, pictures, reference, tables
from derive.site.shows.recipe import folded, typed
from derive.site.values import VALUES
from derive.site.writer import Items


def _index(scene: Scene) -> Items:
    """These tables. `of` chooses keys, shows or values."""
    meanings = {
        "keys": {key: meaning for key, (_, meaning) in KEYS.items()},
        "shows": {name: show.__doc__ or "" for name, show in SHOWS.items()},
        "values": {name: meaning for name, (_, meaning) in VALUES.items()},
    }
    if scene["of"] not in meanings:
        raise unknown("index of", scene["of"], meanings)
    yield reference.glossary(meanings[scene["of"]].items())


def _recipe(scene: Scene) -> Items:
    """The derivation that `of` names, for a cookbook: its block on one line, its result, its steps folded."""
    name = scene["of"]
    if name not in SHOWS:
        raise unknown("show", name, SHOWS)
    own = replace(scene, settings={key: value for key, value in scene.settings.items() if key != "of"})
    yield typed(own, name)
    yield from folded(own, name, SHOWS[name](own))


SHOWS: dict[str, Callable[[Scene], Items]] = {
    "model": formulas.model,
    "cost": formulas.cost,
    "likelihood": formulas.likelihood,
    "gradient": formulas.gradient,
    "backward": formulas.backward,
    "partials": formulas.partials,
    "stacked": formulas.stacked,
    "total-derivative": formulas.total_derivative,
    "update": formulas.update,
    "hessian": formulas.hessian,
    "curvature": formulas.curvature,
    "determinant": formulas.determinant,
    "closed-form": formulas.solution,
    "step-bound": formulas.step_bound,
    "matrix-form": formulas.matrix_form,
    "verdict": formulas.verdict,
    "proof": formulas.proof,
    "minima": formulas.minima,
    "code": formulas.code,
    "data": tables.data,
    "errors": tables.errors,
    "sum": tables.written_out,
    "fit": tables.fit,
    "descent": tables.descent,
    "history": tables.history,
    "race": tables.race,
    "sequential": tables.sequential,
    "eigenvalues": tables.eigenvalues,
    "agreement": tables.agreement,
    "playground": pictures.play,
    "residuals": pictures.residuals,
    "fitted": pictures.fitted,
    "residual-plot": pictures.residual_plot,
    "noise": noise.noise,
    "standard-error": noise.standard_error,
    "profile": pictures.profile,
    "contours": pictures.contours,
    "surface": pictures.surface,
    "slice": pictures.tangent,
    "arrows": pictures.arrows,
    "shapes": pictures.shapes,
    "path": pictures.path,
    "cost-curve": pictures.cost_curve,
    "rates": pictures.rates,
    "valleys": pictures.valleys,
    "chord": pictures.chord,
    "loss-curve": pictures.loss_curve,
    "penalty-curve": pictures.penalty_curve,
    "differences": pictures.difference_errors,
    "recipe": _recipe,
    "commands": reference.commands,
    "api": reference.api,
    "index": _index,
}
COMPARISONS = (
    tables.race,
    pictures.shapes,
    pictures.cost_curve,
    pictures.rates,
    pictures.valleys,
    noise.standard_error,
)
"""These put all the `cases` in one picture or table. Any other is repeated for each case."""
