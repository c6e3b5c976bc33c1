"""The parts of the argument, from the likelihood to the learning rate.

Each is a function that yields what to show, or raises `InputError` to say why it does not apply.
"""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from derive.calculus.brief import brief
from derive.calculus.differentiation import Chain
from derive.formula import hints
from derive.formula.spec import Spec
from derive.formula.updates import Rule
from derive.render import document
from derive.render.document import Heading, Item
from numeric.errors import InputError
from numeric.wording import option


class Part(NamedTuple):
    title: str
    module: str
    """In this package. It is loaded when asked for, since a proof needs much that a gradient does not."""
    in_arrays: str = ""
    """Another, for a model with vectors or matrices."""
    takes_rule: bool = False


PARTS = {
    "likelihood": Part("From the likelihood to the loss", "likelihood"),
    "gradient": Part("", "gradient"),
    "matrix-form": Part("In matrices", "matrix_form"),
    "hessian": Part("The Hessian", "hessian", "array_hessian"),
    "proof": Part("Is it a bowl?", "proof", "array_proof"),
    "closed-form": Part("The minimum", "closed_form", "array_closed_form"),
    "update": Part("The update rule", "update", takes_rule=True),
    "step-bound": Part("The learning rate", "step_bound", takes_rule=True),
}
DETAILS = ("full", "brief")


def part_names(names: str | Sequence[str] | None) -> list[str]:
    """In their standard spelling, each once. None means the gradient."""
    if isinstance(names, str):
        names = [names]
    given = [name for text in names or () for name in str(text).split(",")]
    found = ["-".join(name.lower().replace("_", " ").split()) for name in given]
    for name in found:
        if name not in PARTS:
            close = hints.misspelt(name, PARTS)
            hint = f" Did you mean {close}?" if close else ""
            raise InputError(f"there is no part {name!r}.{hint}\n  Choose from: {', '.join(PARTS)}.")
    return list(dict.fromkeys(found)) or ["gradient"]


def in_detail(detail: str) -> Callable[[Any], Any]:
    """What to show for each item."""
    if detail not in DETAILS:
        raise InputError(f"{option('detail')} must be {' or '.join(DETAILS)}, not {detail!r}.")
    return lambda item: brief(item) if detail == "brief" and isinstance(item, Chain) else item


def part(spec: Spec, name: str, rule: Rule) -> Iterator[Item]:
    """With no title, and without the cost that it is about."""
    entry = PARTS[name]
    module = import_module(f"derive.parts.{(spec.arrays and entry.in_arrays) or entry.module}")
    items: Callable[..., Iterator[Item]] = module.items
    return items(spec, rule) if entry.takes_rule else items(spec)


def argument(spec: Spec, names: Sequence[str], rule: Rule) -> Iterator[Item]:
    """The parts in the order asked for. The cost is stated once, before the first that uses it."""
    is_stated = False
    for name in names:
        body = list(part(spec, name, rule))
        if name != "likelihood" and not is_stated:
            yield from (Heading("The cost"), *document.cost(spec))
            is_stated = True
        if PARTS[name].title:
            yield Heading(PARTS[name].title)
        yield from body
