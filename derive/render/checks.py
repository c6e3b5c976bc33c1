"""What to say about a check."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from derive.formula.tree import Node, say
from derive.render.document import Item, Table
from derive.render.reports import figure

if TYPE_CHECKING:
    from derive.check.result import Argument, Call, Check


def _argument(argument: "Argument", how: "Call") -> str:
    name, role, holds, shape, value = argument
    if role == "default":
        return f"{name} left at {value}"
    if role == "zero":
        return f"{name} = 0, as there is no penalty"
    if role == "constant":
        return f"{name} = {value:.15g}"
    if role == "count":
        return f"{name} = {how.m}"
    if role == "dictionary":
        return f"{name} as a dictionary of {', '.join(holds)}"
    if role == "x" and how.ones:
        holds = ("1", *holds) if how.ones == "first" else (*holds, "1")
    words = name
    if len(holds) > 1:
        words += f" = [{', '.join(holds)}]"
    elif holds[0].lower() != name.lower().rstrip("_"):
        words += f" = {holds[0]}"
    if shape:
        words += f" of shape {shape}"
    if role == "labels":
        words += ", as labels from 0"
    if role == "x" and how.ones:
        words += f", with the ones {how.ones}"
    return words


def call(how: "Call") -> str:
    opening = f"For {how.m} examples, it was" if how.m > 1 else "It was"
    sentences = [f"{opening} called with {'; '.join(_argument(each, how) for each in how.arguments)}."]
    if how.examples_are_columns:
        sentences.append("The examples are columns.")
    if how.transposed:
        sentences.append("The matrices are the transposes of the problem's.")
    result = f"as the derivatives by {', '.join(how.returns)}" if how.returns else "by its keys"
    if how.extra:
        result += f", without its {how.extra} part, which is not checked"
    return " ".join([*sentences, f"Its result was read {result}."])


def check(found: "Check") -> Iterator[Item]:
    if found.call:
        yield say(call(found.call))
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
    payload = {"agrees": found.agrees, "diagnosis": found.diagnosis, "unreached": found.unreached}
    if found.call:
        arguments = [argument._asdict() for argument in found.call.arguments]
        payload["call"] = {"text": call(found.call), **vars(found.call), "arguments": arguments}
    return payload
