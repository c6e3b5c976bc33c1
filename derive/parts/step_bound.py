"""The learning rates at which descent converges."""

from collections.abc import Iterator

from derive.formula.spec import Spec
from derive.formula.updates import Rule
from derive.render import quadratic
from derive.render.document import Item


def items(spec: Spec, rule: Rule) -> Iterator[Item]:
    yield from quadratic.step_bound(spec)
