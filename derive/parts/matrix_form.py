"""The cost and its derivatives for all the examples at once."""

from collections.abc import Iterator

from derive.calculus import matrix_form as least_squares
from derive.formula.spec import Spec
from derive.render import document
from derive.render import matrix_form as matrix_words
from derive.render.document import Item
from numeric.errors import InputError


def items(spec: Spec) -> Iterator[Item]:
    if spec.arrays:
        yield from document.stacked(spec)
        return
    found = least_squares.matrix_form(spec)
    if isinstance(found, least_squares.Obstacle):
        obstacle = matrix_words.OBSTACLES[found]
        raise InputError(
            f"matrix-form is derived only for plain least squares, and here {obstacle}.\n"
            "  show: [partials, hessian] gives this cost's own derivatives."
        )
    yield from matrix_words.statements(spec, found)
