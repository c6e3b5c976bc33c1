"""What to suggest after a mistake. A hint never leads to a formula that the author did not mean."""

import re
from collections.abc import Iterable

from derive.formula.functions import FUNCTIONS
from derive.formula.names import GREEK, split

_SYNONYMS = {
    "ln": "log",
    "σ": "sigmoid",
    "expit": "sigmoid",
    "logistic": "sigmoid",
    "arctan": "atan",
    "maximum": "max",
    "minimum": "min",
    "fabs": "abs",
}
_WRITTEN_OUT = {
    "tan": "sin(u)/cos(u)",
    "sinh": "(exp(u) - exp(-u))/2",
    "log10": "log(u)/log(10)",
    "log2": "log(u)/log(2)",
    "log1p": "log(1 + u)",
    "expm1": "(exp(u) - 1)",
    "erfc": "(1 - erf(u))",
}
_FACTOR = re.compile(r"[a-ei-zA-Eθβα](_?[0-9]+)?")
"""Names that are seldom those of functions, as f, g, h, H and φ are."""


def _letters(word: str) -> list[str]:
    word = re.sub("[-_ ]", "", word.lower())
    if len(word) > 5:  # In a short name one more letter makes another function: rrelu is not relu.
        word = re.sub(r"([a-z])\1", r"\1", word)
    return sorted(word)


def misspelt(word: str, names: Iterable[str]) -> str | None:
    """The name with the same letters. One that is merely close, as tanh is to tan, means something else."""
    return next((name for name in names if _letters(name) == _letters(word)), None)


def for_function(word: str) -> str:
    """For a name before a bracket that is not in `FUNCTIONS`."""
    meant = _SYNONYMS.get(word.lower()) or misspelt(word, FUNCTIONS)
    if meant:
        return f"Did you mean {meant}?"
    if word.lower() in _WRITTEN_OUT:
        return f"For {word}(u), write {_WRITTEN_OUT[word.lower()]}."
    known = f"The functions are: {' '.join(FUNCTIONS)}."
    if _FACTOR.fullmatch(word):
        return f"If {word} is a factor, write {word}*(...). {known}"
    return known


def for_product(before: str, left: str, right: str) -> str:
    """For two things side by side. `before` is the text that leads up to them."""
    if left.lower() in _SYNONYMS or left.lower() in _WRITTEN_OUT:
        return f"A function's argument goes in brackets. {for_function(left)}"
    if right[0].isdigit() and left != ")":
        return "Put an operator between the two, or take the space away."
    if re.search(r"(/|\^|\*\*)[\s\-−]*$", before):
        return f"Write ({left}*{right}) if the two belong together, and else {left}*{right}."
    if len(left) > 2 and left[0].isalpha() and split(left)[0] not in (*GREEK.values(), left[0], "yhat"):
        return f"Put an operator between the two. If {left} is a function, its argument goes in brackets."
    return f"To multiply, write {left}*{right}."
