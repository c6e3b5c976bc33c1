"""What to suggest after a mistake. A hint never leads to a formula that the author did not mean."""

import re
from collections.abc import Iterable

from derive.formula.arrays import ARRAY_FUNCTIONS
from derive.formula.functions import FUNCTIONS, function_named
from derive.formula.names import LETTER
from derive.formula.printing import ATOM, formula_text
from derive.formula.tree import Node

_WRITTEN_OUT = {
    "erfc": "(1 - erf(u))",
    "cot": "cos(u)/sin(u)",
    "sec": "1/cos(u)",
    "sech": "1/cosh(u)",
    "logit": "log(u/(1 - u))",
}
_CASES = "Write cases as where(condition, a, b)."
_SIGNS = dict.fromkeys(("<", "<=", ">", ">=", "if"), _CASES) | {
    "=": "A left side is a name, as in y = w*x + b or f(x) = w*x + b.",
    ",": "Put ; between definitions, as in z = w*x + b; yhat = sigmoid(z). Write decimals with a point.",
    ":": "Define a name with =, as in z = w*x + b; yhat = sigmoid(z).",
    "[": "Write x1, x2, ... for several inputs, and round brackets in a product.",
    "'": "Write ^T for a transpose. A name cannot hold a prime.",
}


def _letters(word: str) -> list[str]:
    word = re.sub("[-_ ]", "", word.lower())
    if len(word) > 5:  # In a short name one more letter makes another function: rrelu is not relu.
        word = re.sub(r"([a-z])\1", r"\1", word)
    return sorted(word)


def misspelt(word: str, names: Iterable[str]) -> str | None:
    """The name with the same letters. One that is merely close, as tanh is to tan, means something else."""
    return next((name for name in names if _letters(name) == _letters(word)), None)


def held(node: Node) -> str:
    """A part of a formula, in brackets if it needs them."""
    return formula_text.held(node, ATOM)


def for_sign(text: str) -> str:
    return _SIGNS.get(text, "")


def is_function_elsewhere(word: str) -> bool:
    """Whether `word x` may mean word(x). The letter σ is as often a factor."""
    return word in _WRITTEN_OUT or (len(word) > 1 and function_named(word) is not None)


def _known(word: str) -> str:
    if meant := misspelt(word, [*FUNCTIONS, *ARRAY_FUNCTIONS]):
        return f"Did you mean {meant}?"
    if word.lower() in _WRITTEN_OUT:
        return f"For {word}(u), write {_WRITTEN_OUT[word.lower()]}."
    return f"The functions are: {' '.join([*FUNCTIONS, *ARRAY_FUNCTIONS])}."


def for_function(word: str) -> tuple[str, str]:
    """The problem and the hint, for a name before a bracket that is no function of ours."""
    if word == "sigma":
        return "there is no function sigma.", "Write σ(...) for the sigmoid, or put * before the bracket."
    if word == "gamma" or not re.fullmatch(LETTER, word):
        return f"there is no function {word}.", f"If it is a factor, put * after it. {_known(word)}"
    hint = f"For a product, write {word}*(...). For a function, use its own name, such as sigmoid(...)."
    return f"{word}(...) has two readings: {word} may be a factor or a function.", hint


def for_command(word: str) -> tuple[str, str]:
    """The same, for a TeX command or a library's function."""
    if word == "sum":
        return "a sum takes no index.", "Write w @ x for the sum of wⱼxⱼ, and sum(v) for that of v's entries."
    return f"there is no function or command {word}.", _known(word)
