"""What to say about a check."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from derive.formula.tree import Node, say
from derive.render.document import Item, Table
from derive.render.reports import figure

if TYPE_CHECKING:
    from derive.check.result import Check


def check(found: "Check") -> Iterator[Item]:
    yield say(found.setting)
    if found.rows:
        used = [k for k in range(len(found.ways)) if any(row.values[k] is not None for row in found.rows)]
        rows: list[list[str | Node]] = []
        for row in found.rows:
            values = (row.values[k] for k in used)
            cells = ("" if value is None else figure(value, 12) for value in values)
            rows.append([row.quantity, *cells, "yes" if row.agrees else "NO"])
        yield Table(("", *(found.ways[k] for k in used), "agree"), rows)
    agreement = "It agrees in every case that was reached." if found.unreached else "Everything agrees."
    yield from map(say, found.diagnosis or [agreement])


def check_payload(found: "Check") -> dict[str, Any]:
    return {"agrees": found.agrees, "diagnosis": found.diagnosis, "unreached": found.unreached}
