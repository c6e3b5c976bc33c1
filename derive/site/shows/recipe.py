"""A derivation as its results, with the steps folded away."""

from collections.abc import Sequence

import yaml

from derive.calculus.differentiation import Chain
from derive.formula import tree
from derive.formula.tree import Node, Statement, say
from derive.parts import in_detail
from derive.site.scene import Scene
from derive.site.shows import formulas
from derive.site.typeset import text
from derive.site.writer import Fold, Html, Item, Items


def _formula(item: Item) -> Node | None:
    if isinstance(item, Chain):
        return tree.equal(item.left, item.result)
    return item.formula if isinstance(item, Statement) else None


def _is_result(scene: Scene, item: Item) -> bool:
    """Whether it solves for a parameter, or bounds α."""
    if isinstance(item, Chain):
        return item.left in map(scene.spec.leaf, scene.spec.parameters)
    formula = _formula(item)
    return formula is not None and formula.text == "<"


def _results(scene: Scene, name: str, steps: Sequence[Item]) -> Items:
    if name == "gradient":
        yield from formulas.partials(scene)
        return
    chosen = [item for item in steps if _formula(item)]
    if name == "proof":
        yield from formulas.verdict(scene)
        chosen = [item for item in steps if isinstance(item, Chain)]
    elif name != "matrix-form":
        chosen = [item for item in chosen[:-1] if _is_result(scene, item)] + chosen[-1:]
    yield from (say(formula=formula) for formula in dict.fromkeys(map(_formula, chosen)))


def folded(scene: Scene, name: str, items: Items) -> Items:
    """What has no steps stays as it is."""
    steps = list(map(in_detail("brief"), items))
    if name == "proof" or any(isinstance(item, Chain) for item in steps):
        yield from (*_results(scene, name, steps), Fold("The steps", steps))
    else:
        yield from steps


def typed(scene: Scene, name: str) -> Html:
    """The block that shows this, on one line."""
    keys = {**scene.settings, "show": name}
    line = yaml.safe_dump(keys, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
    return Html(f'<div class="highlight dd-code dd-typed"><pre><code>{text(line.strip())}</code></pre></div>')
