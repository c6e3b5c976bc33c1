"""Which column plays which role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from numeric.errors import InputError
from numeric.roles import VECTOR_HINT, Roles
from numeric.tables.cells import is_missing, is_text, quoted
from numeric.tables.layout import Layout, hits, key, short_key, without_unit
from numeric.tables.row_numbers import is_row_number
from numeric.wording import option

_LISTED = 30
_AMOUNT = re.compile(r"[-+<>~]?\d[\d.,]*(\D{1,10}[23]?)?")


@dataclass(frozen=True)
class Bound:
    """Columns by position."""

    inputs: Sequence[int]
    targets: Sequence[int]
    names: dict[str, str]
    """For each role, its column's name."""
    left_out: tuple[str, ...]
    """The names of the columns that a vector did not take, if it took all that it could."""

    @property
    def used(self) -> list[int]:
        return sorted({*self.inputs, *self.targets})


class _Absent(InputError):
    """The table lacks a column that is needed."""


def _listing(layout: Layout) -> str:
    numeric = set(layout.numeric)
    shown = [j for j in range(layout.width) if j in numeric or not layout.header or layout.header[j]]
    entries = [
        f"{j + 1}"
        + (f" {quoted(layout.header[j])}" if layout.header and layout.header[j] else "")
        + ("" if j in layout.numeric else f" ({_why_not_numeric(layout, j)})")
        for j in shown[:_LISTED]
    ]
    more = f" and {len(shown) - _LISTED} more" if len(shown) > _LISTED else ""
    return f"The columns{'' if layout.header else ' have no header and'} are {', '.join(entries)}{more}."


def _why_not_numeric(layout: Layout, j: int) -> str:
    texts = (f"text: {quoted(r[j])} on line {i}" for i, r in layout.data if j < len(r) and is_text(r[j]))
    return next(texts, "empty")


def _filled(layout: Layout) -> list[int]:
    """The columns that hold numbers or text."""
    return sorted(
        {j for _, row in layout.data for j, cell in enumerate(row[: layout.width]) if not is_missing(cell)}
    )


def _holds_amounts(layout: Layout, j: int) -> bool:
    cells = [str(row[j]) for _, row in layout.data if j < len(row) and not is_missing(row[j])]
    return 2 * sum(bool(_AMOUNT.fullmatch(cell)) for cell in cells) > len(cells)


class _Binder:
    """The user's choices first, then columns named after a role, then the other numeric ones in order."""

    def __init__(self, layout: Layout, roles: Roles, x: Sequence[str], y: Sequence[str]) -> None:
        self.layout, self.roles = layout, roles
        self.spellings = {*roles.named, roles.predicted, *x, *y} - {"y"}
        self.scalars: dict[str, int] = {}
        self.entries: list[int] = []
        if roles.vector:
            self.entries = [self.chosen(name) for name in x]
        else:
            self.choose_scalars(x)
        self.targets = [self.chosen(name) for name in y]

    def named(self, name: str) -> list[int]:
        """The one column, if any, with this name or, failing that, with this name and a unit."""
        header = self.layout.header
        # If the user writes both T and t, each keeps its own column.
        twins = {other for other in self.spellings - {name} if key(other) == key(name)}
        for form in (key, short_key):
            found = [j for j, title in enumerate(header) if form(title) == key(name) != ""]
            found = [j for j in found if without_unit(header[j]) not in twins]
            if self.layout.cased:
                found = [j for j in found if header[j] == name] or found
            if len(found) > 1:
                raise InputError(
                    f"columns {found[0] + 1} and {found[1] + 1} are both named {quoted(name)}.\n"
                    f"  Choose by position, with {option('x')} and {option('y')}."
                )
            if found:
                return found
        return []

    def chosen(self, name: str) -> int:
        layout = self.layout
        found = self.named(name) or [j for j in range(layout.width) if str(j + 1) == name.strip()]
        if found:
            return found[0]
        advice = ""
        if not layout.header and hits(layout.data[0][1], [name]):
            advice = f"\n  If the first row is the header, give {option('header', True)}."
        raise _Absent(f"there is no column {quoted(name)}.\n  {_listing(layout)}{advice}")

    def choose_scalars(self, x: Sequence[str]) -> None:
        """In order. Too few choices go first to the inputs that no column is named after."""
        inputs = self.roles.scalars
        if len(x) > len(inputs):
            raise InputError(
                f"too many {option('x')} columns: the model reads {', '.join(inputs) or 'no input'}.\n"
                f"  Give one for each input, as in the model w1*x1 + w2*x2 + b with two. {VECTOR_HINT}"
            )
        if 0 < len(x) < len(inputs) and self.roles.named:
            inputs = tuple(sorted(inputs, key=lambda role: bool(self.named(role))))
        self.scalars = dict(zip(inputs, map(self.chosen, x), strict=False))

    def free(self, columns: Sequence[int]) -> list[int]:
        taken = {*self.entries, *self.scalars.values(), *self.targets}
        return [j for j in columns if j not in taken]

    def features(self) -> list[int]:
        """A column of amounts such as `7 cm` is one too, so that it is refused and not lost."""
        layout = self.layout
        amounts = [j for j in range(layout.width) if j in layout.numeric or _holds_amounts(layout, j)]
        return [j for j in self.free(amounts) if not is_row_number(layout, j)]

    @property
    def open_inputs(self) -> list[str]:
        return [role for role in self.roles.scalars if role not in self.scalars]

    def by_name(self) -> None:
        for role in self.open_inputs:
            for j in self.free(self.named(role)):
                self.scalars[role] = j
        for name in (self.roles.predicted, "y"):
            self.targets = self.targets or self.free(self.named(name))
        if self.roles.outputs and not self.targets:
            titles = map(short_key, self.layout.header)
            self.targets = self.free([j for j, title in enumerate(titles) if re.fullmatch(r"y_?\d+", title)])

    def last_is_text(self) -> bool:
        last = _filled(self.layout)[-1]
        return last not in self.layout.numeric and bool(self.free([last]))

    def scalars_in_order(self) -> None:
        """Only if exactly one column is left for each open role."""
        inputs, free = self.open_inputs, self.free(self.layout.numeric)
        open_roles = inputs if self.targets else [*inputs, "y"]
        if self.roles.takes_labels and self.last_is_text() and not self.targets:
            is_short = len(free) < len(open_roles) or len(self.features()) == len(inputs) < len(free)
            if is_short or self.roles.classes:
                self.targets, open_roles, free = _filled(self.layout)[-1:], inputs, self.features()
        if open_roles and len(open_roles) != len(free):
            raise self.unclear(open_roles, free)
        self.scalars.update(zip(inputs, free, strict=False))
        self.targets = self.targets or free[-1:]

    def unclear(self, open_roles: list[str], free: list[int]) -> InputError:
        layout = self.layout
        other = "other " if self.scalars or self.targets else ""
        columns = "column" if len(free) == 1 else "columns"
        options = dict.fromkeys(option("y" if role == "y" else "x") for role in open_roles)
        advice = f"Choose with {' and '.join(options)}, by name or position."
        if "x" in open_roles and len(free) > len(open_roles):
            advice += f" {VECTOR_HINT}"
        _, first_row = layout.data[0]
        if layout.width == 1 and "," in str(first_row[0]):
            advice = "If the commas separate columns, put a header such as x,y above them."
        refusal = _Absent if len(free) < len(open_roles) else InputError
        return refusal(
            f"found {len(free)} {other}numeric {columns} for {', '.join(open_roles)}.\n"
            f"  {_listing(layout)}\n  {advice}"
        )

    def last_as_target(self) -> None:
        layout = self.layout
        self.targets = self.free(_filled(layout))[-1:]
        if not self.targets:
            raise self.unclear(["y"], [])
        if self.targets[0] not in layout.numeric and not self.roles.takes_labels:
            raise _Absent(
                f"the last column, {quoted(layout.name(self.targets[0]))}, is text, but y must be a number.\n"
                f"  {_listing(layout)}\n"
                f"  Choose it with {option('y')}. For a class, use {option('loss', 'cross-entropy')}."
            )

    def vector(self, name: str) -> tuple[str, ...]:
        """Takes the columns that are left, unless some were chosen. Returns the names of those it leaves."""
        if self.open_inputs:
            raise _Absent(f"there is no column {quoted(self.open_inputs[0])}.\n  {_listing(self.layout)}")
        if not self.targets and not self.roles.reconstructs:
            self.last_as_target()
        left_out: list[int] = []
        if not self.entries:
            self.entries = self.features()
            titled = [j for j, title in enumerate(self.layout.header) if title]
            left_out = self.free(sorted({*_filled(self.layout), *titled}))
        if not self.entries:
            raise self.unclear([name], [])
        self.targets = self.targets or self.entries
        return tuple(map(self.layout.name, left_out))


def bind(layout: Layout, roles: Roles, x: Sequence[str], y: Sequence[str]) -> Bound:
    """The table's column for each role. `x` and `y` are names or positions.

    >>> layout = Layout(["id", "size", "rooms", "price"], 1, 4, [(2, ["1", "80", "3", "250"])], range(4))
    >>> bind(layout, Roles((), vector="x"), [], []).names
    {'x1': 'size', 'x2': 'rooms', 'y': 'price'}
    """
    if len(y) > 1 and not roles.outputs:
        raise InputError(
            f"too many {option('y')} columns: the model predicts one number.\n"
            "  For several outputs, use a matrix, as in W @ x + b."
        )
    binder = _Binder(layout, roles, x, y)
    binder.by_name()
    left_out: tuple[str, ...] = ()
    if roles.vector:
        left_out = binder.vector(roles.vector)
    else:
        binder.scalars_in_order()
    inputs, targets = [*binder.entries, *(binder.scalars[role] for role in roles.scalars)], binder.targets
    pairs = zip([*roles.inputs(len(inputs)), *roles.targets(len(targets))], [*inputs, *targets], strict=True)
    return Bound(inputs, targets, {role: layout.name(j) for role, j in pairs}, left_out)


def label_columns(layout: Layout, roles: Roles, bound: Bound) -> list[int]:
    """The targets that may hold text. Among the zeros and ones of a binary target, text is a mistake."""
    targets = [j for j in bound.targets if j not in bound.inputs]
    if roles.classes:
        return targets
    return [j for j in targets if roles.pair and j not in layout.numeric]


def has_columns(layout: Layout, roles: Roles, x: Sequence[str], y: Sequence[str]) -> bool:
    """True also if it has so many that the user must choose."""
    try:
        bound = bind(layout, roles, x, y)
    except InputError as error:
        return not isinstance(error, _Absent)
    return set(bound.used) <= {*layout.numeric, *label_columns(layout, roles, bound)}
