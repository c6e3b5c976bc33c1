"""What a user may say about a table, where the file alone leaves a doubt."""

from dataclasses import dataclass

from numeric.errors import InputError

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


# Advice for messages, which are read at the command line, in Python and in a site's build.
GIVE_SHEET = "give --sheet NAME (sheet= in Python, sheet: in a block)"
GIVE_HEADER = "give --header or --no-header (header=True or False in Python, header: in a block)"
GIVE_DECIMAL = "give --decimal point or --decimal comma (decimal= in Python, decimal: in a block)"
GIVE_KEEP_TOTALS = "give --keep-totals (keep_totals=True in Python, keep-totals: true in a block)"
