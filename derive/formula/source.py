"""The text of a formula, for pointing at a place in it."""

from dataclasses import dataclass, field

from derive.formula.tree import Node
from numeric.errors import InputError


class FormulaError(InputError):
    """A mistake at one place in a formula."""

    def __init__(self, role: str, text: str, position: int, problem: str, hint: str = "") -> None:
        start = max(0, position - 50)
        excerpt = "".join(c if c.isprintable() else " " for c in text[start : position + 25])
        lines = [f"in the {role}, at character {position + 1}: {problem}", f"  {excerpt}"]
        lines += [f"  {' ' * (position - start)}^", hint]
        super().__init__("\n  ".join(lines).rstrip())


@dataclass(frozen=True)
class Source:
    """The parser fills in all but the role and the text."""

    role: str
    """Names it in messages: model, loss or penalty."""
    text: str
    places: dict[Node, tuple[int, ...]] = field(default_factory=dict)
    """For each operation, where each of its arguments starts."""
    names: dict[str, int] = field(default_factory=dict)
    """Where each name is first used, in that order."""
    calls: set[str] = field(default_factory=set)
    """The names that are used as functions, as they were typed."""
    bold: set[str] = field(default_factory=set)
    """The names that are typeset as arrays."""

    def error(self, position: int, problem: str, hint: str = "") -> FormulaError:
        return FormulaError(self.role, self.text, position, problem, hint)

    def at_name(self, name: str, problem: str, hint: str = "") -> FormulaError:
        return self.error(self.names.get(name, 0), problem, hint)

    def refusal(self, node: Node, k: int, problem: str, hint: str = "") -> FormulaError:
        """Points at argument k of the node."""
        return self.error(self.places[node][k] if node in self.places else 0, problem, hint)
