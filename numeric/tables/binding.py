"""Which column plays which role."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from numeric.errors import InputError
from numeric.tables.cells import is_text, quoted
from numeric.tables.layout import Layout, key, short_key
from numeric.wording import option

_LISTED = 30

Column = TypeVar("Column")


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


def _named(layout: Layout, name: str) -> list[int]:
    """The one column, if any, with this name or, failing that, with this name and a unit."""
    for form in (key, short_key):
        found = [j for j, title in enumerate(layout.header) if form(title) == key(name) != ""]
        if len(found) > 1:
            raise InputError(
                f"columns {found[0] + 1} and {found[1] + 1} are both named {quoted(name)}.\n"
                f"  Choose by position, with {option('x')} and {option('y')}."
            )
        if found:
            return found
    return []


def _chosen(layout: Layout, name: str) -> int:
    found = _named(layout, name) or [j for j in range(layout.width) if str(j + 1) == name.strip()]
    if not found:
        raise _Absent(f"there is no column {quoted(name)}.\n  {_listing(layout)}")
    return found[0]


def assign(
    inputs: Sequence[str],
    x: Sequence[Column],
    y: Column | None,
    namesakes: Callable[[str], Sequence[Column]],
    numeric: Sequence[Column],
) -> dict[str, Column]:
    """The user's choices first, then columns named after a role, then the other numeric ones in order.

    Unless exactly one of those is left for each open role, the open roles are left out.

    >>> assign(["x1", "x2"], ["rooms"], None, lambda role: [], ["size", "rooms", "price"])
    {'x1': 'rooms', 'x2': 'size', 'y': 'price'}
    """
    roles = [*inputs, "y"]
    bound = dict(zip(inputs, x, strict=False))
    if y is not None:
        bound["y"] = y
    for role in roles:
        if role not in bound:
            unused = [column for column in namesakes(role) if column not in bound.values()]
            if unused:
                bound[role] = unused[0]
    open_roles = [role for role in roles if role not in bound]
    free = [column for column in numeric if column not in bound.values()]
    if len(open_roles) == len(free):
        bound.update(zip(open_roles, free, strict=True))
    return {role: bound[role] for role in roles if role in bound}


def _unclear(layout: Layout, bound: dict[str, int], open_roles: list[str]) -> InputError:
    free = [j for j in layout.numeric if j not in bound.values()]
    other = "other " if bound else ""
    columns = "column" if len(free) == 1 else "columns"
    options = dict.fromkeys(option("y" if role == "y" else "x") for role in open_roles)
    advice = f"Choose with {' and '.join(options)}, by name or position."
    _, first_row = layout.data[0]
    if layout.width == 1 and "," in str(first_row[0]):
        advice = "If the commas separate columns, put a header such as x,y above them."
    refusal = _Absent if len(free) < len(open_roles) else InputError
    return refusal(
        f"found {len(free)} {other}numeric {columns} for {', '.join(open_roles)}.\n"
        f"  {_listing(layout)}\n  {advice}"
    )


def bind(layout: Layout, inputs: Sequence[str], x: Sequence[str], y: str | None) -> dict[str, int]:
    """The table's column for each role. `x` and `y` are names or positions."""
    if len(x) > len(inputs):
        raise InputError(
            f"too many {option('x')} columns: the model reads {', '.join(inputs) or 'no input'}.\n"
            "  Give one for each input, as in the model w1*x1 + w2*x2 + b with two."
        )
    x_columns = [_chosen(layout, name) for name in x]
    y_column = None if y is None else _chosen(layout, y)
    bound = assign(inputs, x_columns, y_column, lambda role: _named(layout, role), layout.numeric)
    open_roles = [role for role in (*inputs, "y") if role not in bound]
    if open_roles:
        raise _unclear(layout, bound, open_roles)
    return bound


def has_columns(layout: Layout, inputs: Sequence[str], x: Sequence[str], y: str | None) -> bool:
    """True also if it has so many that the user must choose."""
    try:
        bound = bind(layout, inputs, x, y)
    except InputError as error:
        return not isinstance(error, _Absent)
    return all(j in layout.numeric for j in bound.values())
