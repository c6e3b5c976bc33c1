"""An entry for a cookbook: the block to type, what it ends in, and its steps."""

from collections.abc import Sequence

import yaml

from derive.calculus.differentiation import Chain
from derive.formula import tree
from derive.formula.tree import Node, Statement, say
from derive.site.scene import Scene
from derive.site.typeset import text
from derive.site.writer import Fold, Html, Item, Items


def _formula(item: Item) -> Node | None:
    if isinstance(item, Chain):
        return tree.equal(item.left, item.result)
    return item.formula if isinstance(item, Statement) else None


def _results(scene: Scene, steps: Sequence[Item]) -> list[Node]:
    """The last formula, and any before it that solves for a parameter."""
    parameters = list(map(scene.spec.leaf, scene.spec.parameters))
    solved = [item for item in steps if isinstance(item, Chain) and item.left in parameters]
    last = [item for item in steps if _formula(item)][-1:]
    return list(dict.fromkeys(filter(None, map(_formula, solved + last))))


def recipe(scene: Scene, name: str, steps: Sequence[Item], results: Sequence[Item] = ()) -> Items:
    keys = {**scene.settings, "show": name}
    line = yaml.safe_dump(keys, default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
    yield Html(f'<div class="highlight dd-code dd-typed"><pre><code>{text(line.strip())}</code></pre></div>')
    yield from results or [say(formula=formula) for formula in _results(scene, steps)]
    yield Fold("The steps", steps)
