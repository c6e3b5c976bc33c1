"""Names the intermediate quantities where a textbook would: z, h, ŷ and the loss L."""

from functools import lru_cache

from derive.calculus.indices import degree
from derive.formula import tree
from derive.formula.spec import Spec
from derive.formula.tree import YHAT, Node

_SHORT = 16


def _core(node: Node, spec: Spec) -> Node:
    """What is left of an argument without its sign and its fixed factors."""
    moving = [arg for arg in node.args if degree(arg, spec.parameters)]
    scaled = node.op in ("neg", "mul") or (node.op == "div" and moving == [node.args[0]])
    return _core(moving[0], spec) if scaled and len(moving) == 1 else node


def _is_layer(node: Node, spec: Spec) -> bool:
    """A sum with a parameter as a term, or as a factor of a term."""
    tops = [part for term in node.args for part in (term, *(term.args if term.op in ("mul", "neg") else ()))]
    return node.op == "add" and any(top.op == "name" and top.text in spec.parameters for top in tops)


def _layers(spec: Spec) -> dict[Node, Node]:
    calls = [node for node in spec.model.walk() if node.op == "call" and node.text != "where"]
    cores = (_core(arg, spec) for node in calls for arg in node.args)
    sums = list(dict.fromkeys(core for core in cores if _is_layer(core, spec)))
    sums = sorted(sums, key=lambda node: sum(part in sums for part in node.walk()))  # Inner layers first.
    z, h = spec.fresh("z u s t"), spec.fresh("h a g q")
    names = {}
    for k, node in enumerate(sums, 1):
        suffix = str(k) * (len(sums) > 1)
        names[node] = tree.data(z + suffix)
        unit = next((call for call in calls if call.args == (node,)), None)
        if unit and degree(spec.model.replace({unit: tree.ONE}), spec.parameters):
            names[unit] = tree.data(h + suffix)
    return {label: node.map(lambda arg: arg.replace(names)) for node, label in names.items()} | {
        YHAT: spec.model.replace(names)
    }


@lru_cache(maxsize=64)
def definitions(spec: Spec) -> dict[Node, Node]:
    """Each name and its formula, in the order of the forward pass, ending with the loss.

    Empty where the whole cost reads best on one line, as for the straight line.
    """
    uses = sum(node == YHAT for node in spec.loss.walk())
    plain = uses == 1 and not any(node.op == "call" for node in spec.loss.walk())
    if plain and degree(spec.model, spec.parameters) < 2 and spec.model.size() <= _SHORT:
        return {}
    return _layers(spec) | {tree.data(spec.fresh("L F G")): spec.loss}
