"""How a result displays itself, at a prompt and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.formula.spec import Spec
from derive.render.document import Item
from derive.render.writers import MarkdownWriter, TextWriter


class Shown(ABC):
    if TYPE_CHECKING:  # In a result, it is a field or a property.

        @property
        def spec(self) -> Spec: ...

    @abstractmethod
    def items(self) -> Iterator[Item]: ...

    def __repr__(self) -> str:
        return TextWriter(self.spec)(self.items())

    def _repr_markdown_(self) -> str:
        return MarkdownWriter(self.spec)(self.items())
