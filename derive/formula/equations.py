"""Cuts a text into lines, and each line into its left side and its formula."""

from collections.abc import Sequence
from typing import NamedTuple

from derive.formula.functions import function_named
from derive.formula.lexer import BRACKETS, Token, tokens
from derive.formula.names import is_input, layered, standard
from derive.formula.source import Source
from numeric.errors import InputError

MAX_LENGTH = 5000


class Line(NamedTuple):
    names: list[Token]
    """What it defines. ŷ = f(x) = … gives one thing two names."""
    arguments: list[Token]
    """Those of f(x, t) = …, up to any semicolon."""
    formula: list[Token]
    """With a token for its end."""


def _depth_change(token: Token) -> int:
    return token.is_sign(*BRACKETS) - token.is_sign(*BRACKETS.values())


def _with_layers_named(found: Sequence[Token]) -> list[Token]:
    """W^{[1]} is the name W1. On the data, such a label marks an example, as (i) does on anything."""
    named: list[Token] = []
    for token in found:
        is_label = token.kind == "mark" and token.text != "i" and named and named[-1].kind == "name"
        if is_label and not is_input(standard(named[-1].text)) and named[-1].text not in ("y", "yhat"):
            named[-1] = named[-1]._replace(text=layered(named[-1].text, token.text))
        else:
            named.append(token)
    return named


def _after_left_side(found: Sequence[Token], start: int) -> int | None:
    """Where the text goes on, if `name =` or `name(…) =` stands at `start`."""
    if found[start].kind not in ("name", "function"):
        return None
    k, depth = start + 1, 0
    while found[k].kind == "mark":
        k += 1
    while found[k].kind != "end" and (depth or found[k].is_sign("(", "[")):
        depth += _depth_change(found[k])
        k += 1
    return k + 1 if found[k].is_sign("=") else None


def _arguments(source: Source, name: Token, rest: Sequence[Token]) -> list[Token]:
    """`rest` is what stands between the name and =."""
    inside = [token for token in rest if token.kind != "mark"][1:-1]
    if any(token.is_sign("|") for token in inside):  # P(y = 1 | x) only says what is predicted.
        return []
    is_list = all(token.kind == "name" or token.is_sign(",", ";") for token in inside)
    if not is_list or (inside and function_named(name.text)):
        hint = "Solve for the prediction, as in y = exp(w*x + b)."
        raise source.error(name.position, "the left side must be a name, such as y or f(x).", hint)
    end = next((k for k, token in enumerate(inside) if token.is_sign(";")), len(inside))
    return [token for token in inside[:end] if token.kind == "name"]


def _ends_line(found: Sequence[Token], k: int) -> bool:
    """For a token outside all brackets. A line that ends in an operator, or starts with one, goes on."""
    before, token = found[k - 1], found[k]
    if token.is_sign(","):
        return found[k + 1].kind == "end" or _after_left_side(found, k + 1) is not None
    if token.gap == "\n":
        is_complete = before.kind != "sign" or before.is_sign(*BRACKETS.values(), "|", "‖")
        starts_anew = token.kind != "sign" or token.is_sign(*BRACKETS, "|", "‖", "frac", "√", "e")
        if is_complete and starts_anew:
            return True
    return token.is_sign(";")


def lines(source: Source) -> list[Line]:
    """
    >>> [line.names[0].text for line in lines(Source("model", "z = wx + b; f(x) = σ(z)"))]
    ['z', 'f']
    """
    if len(source.text) > MAX_LENGTH:
        raise InputError(
            f"the {source.role} has {len(source.text):,} characters; the limit is {MAX_LENGTH:,}."
        )
    found = _with_layers_named(list(tokens(source.text)))
    if found[0].kind == "end":
        raise InputError(f"the {source.role} is empty.")
    if len(found) > 2 and found[-2].text == ".":  # The full stop of the sentence that it was pasted from.
        del found[-2]
    result, k = [], 0
    while found[k].kind != "end":
        names, arguments = [], []
        while after := _after_left_side(found, k):
            names.append(found[k])
            arguments += _arguments(source, found[k], found[k + 1 : after - 1])
            k = after
        start, depth = k, 0
        while found[k].kind != "end" and (depth or k == start or not _ends_line(found, k)):
            depth += _depth_change(found[k])
            k += 1
        result.append(Line(names, arguments, [*found[start:k], Token("end", "", found[k].position)]))
        if found[k].is_sign(";", ","):
            k += 1
    return result
