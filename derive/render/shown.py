"""How a result or a derivation displays itself, at a prompt and in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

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


class Typeset(str):
    """A string, which a notebook displays as the Markdown that it is given."""

    _markdown: Callable[[], str]

    def __new__(cls, text: str, markdown: Callable[[], str]) -> "Typeset":
        made = super().__new__(cls, text)
        made._markdown = markdown
        return made

    @classmethod
    def source(cls, text: str, language: str) -> "Typeset":
        """Code is there to be copied."""
        return cls(text, lambda: f"```{language}\n{text.rstrip()}\n```")

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def _repr_markdown_(self) -> str:
        return self._markdown()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython in a terminal would otherwise show it in quotes, on one line."""
        printer.text(str(self))
