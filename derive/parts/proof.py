"""Why the cost is a bowl, or why not."""

from collections.abc import Iterator

from derive.convexity import convexity
from derive.formula.spec import Spec
from derive.render.document import Item


def items(spec: Spec) -> Iterator[Item]:
    yield from convexity(spec).proof
