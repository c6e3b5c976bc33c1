"""What a problem asks of its data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

VECTOR_HINT = "For a weight on each of several columns, write w @ x."


@dataclass(frozen=True)
class Roles:
    scalars: tuple[str, ...]
    """The inputs that take one column each."""
    vector: str | None = None
    """The input that takes any number of columns."""
    outputs: bool = False
    """Whether y is a vector."""
    classes: bool = False
    """Whether y is a class, written one-hot."""
    pair: tuple[int, ...] = ()
    """The two values of y, if it has only two. Two labels may stand for them."""
    predicted: str = "y"
    """The author's name for the target."""
    reconstructs: bool = False
    """Whether the loss compares the prediction with the vector itself, which then serves as y."""

    @staticmethod
    def of(roles: "Roles | Sequence[str]") -> "Roles":
        """Names alone are scalar inputs, for a real y."""
        return roles if isinstance(roles, Roles) else Roles(tuple(roles))

    @property
    def named(self) -> list[str]:
        """The scalar inputs with a name of the author's own, unlike x and x2."""
        return [name for name in self.scalars if not re.fullmatch("x[0-9]*", name)]

    @property
    def takes_labels(self) -> bool:
        return self.classes or bool(self.pair)

    def inputs(self, count: int) -> list[str]:
        """The role of each of so many input columns.

        >>> Roles(("err",), vector="x").inputs(3)
        ['x1', 'x2', 'err']
        """
        entries = count - len(self.scalars) if self.vector else 0
        return [*(f"{self.vector}{j + 1}" for j in range(entries)), *self.scalars]

    def targets(self, count: int) -> list[str]:
        return ["y"] if count == 1 else [f"y{k + 1}" for k in range(count)]
