"""An entry for a cookbook: the block to type, what it ends in, and its steps."""

from collections.abc import Sequence

import yaml

from derive.calculus.differentiation import Chain
from derive.formula import tree
from derive.formula.tree import Node, Statement, say
from derive.site.scene import Scene
from derive.site.typeset import text
from derive.site.writer import Fold, Html, Item, Items
from numeric.errors import InputError


def _formula(item: Item) -> Node | None:
    if isinstance(item, Chain):
        return tree.equal(item.left, item.result)
    return item.formula if isinstance(item, Statement) else None


def _results(scene: Scene, steps: Sequence[Item]) -> list[Node]:
    """Those that solve for a parameter, and the last formula. If that is a bound, its earlier forms too."""
    parameters = list(map(scene.spec.leaf, scene.spec.parameters))
    solved = [item for item in steps if isinstance(item, Chain) and item.left in parameters]
    formulas = list(filter(None, map(_formula, steps)))
    if not formulas:
        raise InputError("a recipe needs a derivation, such as gradient or hessian.")
    last = formulas[-1]
    forms = [one for one in formulas if last.text == one.text == "<" and one.args[0] == last.args[0]]
    return list(dict.fromkeys([*filter(None, map(_formula, solved)), *forms, last]))


def recipe(scene: Scene, name: str, steps: Sequence[Item], results: Sequence[Item] = ()) -> Items:
    keys = {**scene.settings, "show": name}
    line = yaml.safe_dump(keys, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
    yield Html(f'<div class="highlight dd-code dd-typed"><pre><code>{text(line.strip())}</code></pre></div>')
    yield from results or [say(formula=formula) for formula in _results(scene, steps)]
    yield Fold("The steps", steps)
