"""The update rule."""

from collections.abc import Iterator

from derive.formula.spec import Spec
from derive.formula.updates import Rule
from derive.render import document
from derive.render.document import Item


def items(spec: Spec, rule: Rule) -> Iterator[Item]:
    yield from document.update(spec)
