"""The minimum as a formula."""

from collections.abc import Iterator

from derive.formula.spec import Spec
from derive.render import quadratic
from derive.render.document import Item


def items(spec: Spec) -> Iterator[Item]:
    yield from quadratic.solution(spec)
