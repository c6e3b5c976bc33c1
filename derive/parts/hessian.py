"""The second derivatives."""

from collections.abc import Iterator

from derive.formula.spec import Spec
from derive.render import hessian
from derive.render.document import Item


def items(spec: Spec) -> Iterator[Item]:
    yield from hessian.statements(spec)
