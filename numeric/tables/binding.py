"""Which column plays which role."""

from collections.abc import Sequence

from numeric.errors import InputError
from numeric.tables.cells import is_text, quoted
from numeric.tables.layout import Layout, key, short_key
from numeric.wording import option

_LISTED = 30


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


def _named(layout: Layout, name: str) -> int | None:
    """The column with this name or, failing that, with this name and a unit."""
    for form in (key, short_key):
        found = [j for j, title in enumerate(layout.header) if form(title) == key(name) != ""]
        if len(found) > 1:
            raise InputError(
                f"columns {found[0] + 1} and {found[1] + 1} are both named {quoted(name)}.\n"
                f"  Choose by position, with {option('x')} and {option('y')}."
            )
        if found:
            return found[0]
    return None


def _chosen(layout: Layout, name: str) -> int:
    j = _named(layout, name)
    if j is None:
        j = {str(j + 1): j for j in range(layout.width)}.get(name.strip())
    if j is None:
        raise _Absent(f"there is no column {quoted(name)}.\n  {_listing(layout)}")
    return j


def bind(layout: Layout, inputs: Sequence[str], x: Sequence[str], y: str | None) -> dict[str, int]:
    """The user's choices first, then columns named after a role, then the other numeric ones in order."""
    if len(x) > len(inputs):
        raise InputError(
            f"too many {option('x')} columns: the model reads {', '.join(inputs) or 'no input'}.\n"
            "  Give one for each input, as in the model w1*x1 + w2*x2 + b with two."
        )
    roles = [*inputs, "y"]
    choices = dict(zip(inputs, x, strict=False)) | ({} if y is None else {"y": y})
    bound = {role: _chosen(layout, name) for role, name in choices.items()}
    for role in roles:
        if role not in bound and (j := _named(layout, role)) is not None and j not in bound.values():
            bound[role] = j
    unbound = [role for role in roles if role not in bound]
    free = [j for j in layout.numeric if j not in bound.values()]
    if unbound and len(unbound) != len(free):
        options = " and ".join(dict.fromkeys(option("y" if role == "y" else "x") for role in unbound))
        advice = f"Choose with {options}, by name or position."
        if layout.width == 1 and "," in str(layout.data[0][1][0]):
            advice = "If the commas separate columns, put a header such as x,y above them."
        refusal = _Absent if len(free) < len(unbound) else InputError
        raise refusal(
            f"found {len(free)} {'other ' * bool(bound)}numeric column{'s' * (len(free) != 1)} "
            f"for {', '.join(unbound)}.\n  {_listing(layout)}\n  {advice}"
        )
    bound |= dict(zip(unbound, free, strict=False))
    return {role: bound[role] for role in roles}


def has_columns(layout: Layout, inputs: Sequence[str], x: Sequence[str], y: str | None) -> bool:
    """True also if it has so many that the user must choose."""
    try:
        bound = bind(layout, inputs, x, y)
    except InputError as error:
        return not isinstance(error, _Absent)
    return all(j in layout.numeric for j in bound.values())
