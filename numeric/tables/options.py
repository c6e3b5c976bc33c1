"""What a user may say about a table, where the file alone leaves a doubt."""

from dataclasses import dataclass

from numeric.errors import InputError
from numeric.wording import option

_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


@dataclass(frozen=True)
class Options:
    sheet: str | None = None
    header: bool | None = None
    """Whether a first row of numbers names the columns."""
    decimal: str | None = None
    keep_totals: bool = False

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal not in _MARKS:
            raise InputError(f"decimal must be point or comma, not {self.decimal!r}.")

    @property
    def mark(self) -> str:
        """The decimal mark, or nothing if it is left to the file."""
        return _MARKS[self.decimal] if self.decimal else ""


def give_header() -> str:
    return f"give {option('header', True)} or {option('header', False)}"


def give_decimal() -> str:
    return f"give {option('decimal', 'point')} or {option('decimal', 'comma')}"
