"""A block's YAML, and the keys that it may hold."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import yaml

from numeric.errors import InputError

Settings = dict[str, Any]

_NUMBER = (int, float, str)  # YAML reads 1e-7 as text.
KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "show": ((str, list), "What to show: one name, or a list of them."),
    "page": ((dict,), "Keys that hold for every block and value on the page."),
    "model": ((str,), "The prediction. Default: w*x + b."),
    "loss": ((str,), "A named loss, or a formula in yhat and y. Default: squared."),
    "likelihood": ((str,), "In place of the loss: p(y | yhat), by name or as a formula."),
    "parameters": ((str, list), "Names outside the model that are fitted too, such as sigma."),
    "cost": ((str,), "A plain function with no data, in place of the model and the loss."),
    "penalty": ((str,), "A formula that is added to the cost."),
    "target": ((str,), "What y may be: real, binary, sign, nonnegative, positive or class."),
    "constants": (
        (dict,),
        "Fixed names with their values, as in {lam: 0.1}. With null, any positive number.",
    ),
    "sizes": ((dict,), "The outputs of a matrix, or the length of a vector, as in {W1: 8}."),
    "inputs": ((str, list), "The names in the formulas that are inputs, if they are not x."),
    "first-index": ((int,), "Where sums start: 1 (the default) or 0."),
    "data": ((str, dict), "A built-in example, a file, or columns such as {x: [1, 2], y: [3, 5]}."),
    "x": ((str, int, list), "The input's column, by name or position; a list for several."),
    "y": ((str, int, list), "The target's column; a list for several outputs."),
    "sheet": ((str,), "A workbook's sheet. Default: the first that has the columns."),
    "header": ((bool,), "Whether a file's first row of numbers names the columns."),
    "decimal": ((str,), "A file's decimal mark, point or comma, where the file leaves it in doubt."),
    "keep-totals": ((bool,), "If true, a file's row that looks like totals is read as an example."),
    "scale": ((bool,), "If true, each input is shifted to mean 0 and divided by its standard deviation."),
    "start": ((dict,), "The point to show, or to descend from, as in {w: 1, b: 0}. Default: zeros."),
    "alpha": (_NUMBER, "The learning rate: a number, or a formula in best and limit. Default: chosen."),
    "update": ((str,), "The update rule, by name or as a formula. Default: gd."),
    "hyper": ((dict,), "Values in the update rule, as in {beta: 0.8}."),
    "steps": ((int,), "How many steps to take. Default: until descent converges."),
    "batch-size": ((int,), "The examples in each step. Default: all."),
    "seed": ((int,), "A whole number that seeds the held-out rows and the mini-batches."),
    "test": (_NUMBER, "A share of the rows to hold out of the fit, such as 0.2."),
    "detail": ((str,), "With brief, routine lines are left out. With folded, only results are in sight."),
    "of": ((str,), "The one parameter or function that the block is about."),
    "tie": ((dict,), "A parameter as a formula in another, as in {b: 5 - 2*w}."),
    "at": ((*_NUMBER, list), "The x of a prediction, as a number or a list; or the y of a loss curve."),
    "range": ((list,), "The two ends of a curve. Default: [-3, 3]."),
    "views": ((list,), "A list of the playground's views."),
    "rules": ((list, dict), "Update rules for the playground to offer, as in {gd: {}, adam: {alpha: 0.1}}."),
    "cases": ((dict,), "Titles, each with the keys that differ in that case."),
    "digits": ((int,), "How many significant digits to print. Default: 4, but 7 in a fit or a descent."),
    "question": ((str,), "Text that makes the block a flashcard."),
    "answer": ((str,), "The flashcard's answer, in Markdown."),
}
_OWN = ("show", "page", "cases", "question", "answer")
_TEXT = (
    "model",
    "loss",
    "likelihood",
    "cost",
    "update",
    "penalty",
    "inputs",
    "data",
    "x",
    "y",
    "sheet",
    "of",
    "question",
    "answer",
)
"""Keys whose values are taken as typed, even if they look like something else: Yes, 1.50, 2024-01-31."""
_TAG = "tag:yaml.org,2002:"


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    names = list(known)
    close = get_close_matches(str(name), names, 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"there is no {kind} {name!r}.{hint}\n  Choose from: {', '.join(names)}.")


def as_key(name: str, value: object) -> str:
    """An option as it is written in a block.

    >>> as_key("keep_totals", True)
    '`keep-totals: true`'
    """
    key = name.replace("_", "-")
    if value is None:
        return f"`{key}:`"
    mapping = yaml.safe_dump({key: value}, default_flow_style=True, allow_unicode=True)
    return f"`{mapping.strip()[1:-1]}`"  # Without its braces.


def _as_text(node: yaml.Node) -> None:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _as_text(item)
    elif node.tag.removeprefix(_TAG) in ("bool", "int", "float", "timestamp", "value"):
        node.tag = _TAG + "str"


def _as_decimal(node: yaml.ScalarNode) -> None:
    """YAML itself reads 010 in base 8, and 1:30 in base 60."""
    if (
        node.tag in (_TAG + "int", _TAG + "str")
        and node.style is None
        and re.fullmatch(r"[-+]?0[0-9_]+", node.value)
    ):
        node.tag, node.value = _TAG + "int", str(int(node.value))
    elif ":" in node.value:
        _as_text(node)


def _correct(node: yaml.Node | None, holds: str = "settings") -> None:
    """Makes YAML read what the author meant. A mapping `holds` "settings", "cases" or other "names"."""
    if isinstance(node, yaml.ScalarNode):
        _as_decimal(node)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _correct(item, "names")
    elif isinstance(node, yaml.MappingNode):
        keys = [key.value for key, _ in node.value]
        for key, value in node.value:
            if keys.count(key.value) > 1:  # YAML itself lets the last one win.
                raise InputError(f"the key {key.value!r} is given twice.")
            _as_text(key)
            if key.tag == _TAG + "null":
                key.tag = _TAG + "str"
            if holds == "settings" and key.value in _TEXT and not isinstance(value, yaml.MappingNode):
                _as_text(value)
            elif holds == "cases" or (holds == "settings" and key.value == "page"):
                _correct(value, "settings")
            elif holds == "settings" and key.value == "cases":
                _correct(value, "cases")
            else:
                _correct(value, "names")


def load(body: str) -> Any:
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(body)):
            raise InputError("a value starts with *, which YAML reads as an alias. Put it in quotes.")
        loader = yaml.SafeLoader(body)
        document = loader.get_single_node()
        _correct(document)
        return document and loader.construct_document(document)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"it is not valid YAML: {error}".replace('in "<unicode string>", ', "at ")) from None


def checked(found: Any, nested: bool = False) -> Settings:
    """Refuses unknown keys, and values of the wrong kind. A null value restores the default."""
    if not isinstance(found, dict):
        raise InputError(f"expected keys with values, as in 'model: w*x + b', not {found!r}.")
    allowed = [key for key in KEYS if not (nested and key in _OWN)]
    for key, value in found.items():
        if key not in allowed:
            raise unknown("shared key" if key in KEYS else "key", key, allowed)
        kinds, meaning = KEYS[key]
        if value is not None and type(value) not in kinds:
            raise InputError(f"{key} cannot be {value!r}.\n  {key}: {meaning}")
    for inner in (found.get("page") or {}, *(found.get("cases") or {}).values()) if not nested else ():
        checked(inner, nested=True)
    return found


def block(body: str) -> Settings:
    found = checked(load(body))
    question, answer, show = (bool(found.get(key)) for key in ("question", "answer", "show"))
    if (answer and not question) or (question and not (answer or show)):
        raise InputError("a flashcard needs a question, and an answer or something to show.")
    if not (show or question or list(found) == ["page"]):
        raise InputError("it shows nothing. Add show: gradient, or put its keys under page.")
    return found
