"""A block's YAML, and the keys that it may hold."""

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
    "penalty": ((str,), "A formula that is added to the cost."),
    "target": ((str,), "What y may be: real, binary, sign, nonnegative or positive."),
    "constants": ((dict,), "Fixed names with their values, as in {lam: 0.1}."),
    "first-index": ((int,), "Where sums start: 1 (the default) or 0."),
    "data": ((str, dict), "A built-in example, a file, or columns such as {x: [1, 2], y: [3, 5]}."),
    "x": ((str, int, list), "The input's column, by name or position; a list for several."),
    "y": ((str, int), "The target's column."),
    "scale": ((bool,), "If true, each input is shifted to mean 0 and divided by its standard deviation."),
    "start": ((dict,), "The point to show, or to descend from, as in {w: 1, b: 0}. Default: zeros."),
    "alpha": (_NUMBER, "The learning rate: a number, or a formula in best and limit. Default: chosen."),
    "steps": ((int,), "How many steps to take. Default: until descent converges."),
    "batch-size": ((int,), "The examples in each step. Default: all."),
    "seed": ((int,), "A whole number that seeds the order of the mini-batches."),
    "of": ((str,), "The one parameter or function that the block is about."),
    "tie": ((dict,), "A parameter as a formula in another, as in {b: 5 - 2*w}."),
    "at": (_NUMBER, "A number: the x of a prediction, or the y of a loss curve."),
    "range": ((list,), "The two ends of a curve. Default: [-3, 3]."),
    "views": ((list,), "A list of the playground's views."),
    "cases": ((dict,), "Titles, each with the keys that differ in that case."),
    "digits": ((int,), "How many significant digits to print. Default: 4."),
    "question": ((str,), "Text that makes the block a flashcard."),
    "answer": ((str,), "The flashcard's answer, in Markdown."),
}
_OWN = ("show", "page", "cases", "question", "answer")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    close = get_close_matches(str(name), names := list(known), 1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"there is no {kind} {name!r}.{hint}\n  Choose from: {', '.join(names)}.")


def _refuse_repeats(body: str) -> None:
    """YAML itself lets the last of two equal keys win."""
    if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(body)):
        raise InputError("a value starts with *, which YAML reads as an alias. Put it in quotes.")
    pending = [yaml.compose(body)]
    while pending:
        if isinstance(node := pending.pop(), yaml.MappingNode):
            keys = [key.value for key, _ in node.value]
            if twice := [key for key in keys if keys.count(key) > 1]:
                raise InputError(f"the key {twice[0]!r} is given twice.")
            pending += [value for _, value in node.value]


def load(body: str) -> Any:
    try:
        _refuse_repeats(body)
        return yaml.safe_load(body)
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
