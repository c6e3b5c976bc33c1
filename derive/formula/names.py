"""How names are spelled: inputs, Greek letters and subscripts."""

import re
from collections.abc import Collection, Container
from itertools import chain, count

_WORDS = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_WORDS += " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
GREEK = dict(zip(_WORDS.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True))
_SPELLED = {ord(letter): word for word, letter in GREEK.items()}

LETTER = f"(?:{'|'.join(GREEK)}|[A-Za-zΑ-Ωα-ω])(?:_?[0-9]+)?"
"""A pattern for one letter, with any number below it."""
_NUMBERED = "[xX]_?[1-9][0-9]{0,3}"
_FUNCTION_LETTERS = "σfghφψΓΦ"
"""Before a bracket, a reader takes one of these for a function."""


def is_input(name: str) -> bool:
    return bool(re.fullmatch(r"x([1-9][0-9]{0,3})?", name))


def standard(name: str) -> str:
    """X is the input x, and x_1 is x1."""
    return name.lower().replace("_", "") if re.fullmatch(f"X|{_NUMBERED}", name) else name


def factors_in(word: str, inputs: Collection[str] = ()) -> list[str]:
    """A word is a product only if it is one letter before an input. `inputs` are any besides x.

    >>> factors_in("w_1x_1"), factors_in("kt", ["t"]), factors_in("vmax")
    (['w_1', 'x1'], ['k', 't'], ['vmax'])
    """
    if re.fullmatch(LETTER, word):  # As mu is, though u may be an input.
        return [standard(word)]
    named = (re.escape(name) for name in inputs)
    match = re.fullmatch(f"({LETTER}|yhat)({'|'.join([f'(?:{_NUMBERED})+|[xX]', *named])})", word)
    if not match:
        return [word]
    rest = [match[2]] if match[2] in inputs else map(standard, re.findall("[xX][_0-9]*", match[2]))
    return [standard(match[1]), *rest]


def layered(name: str, layer: str) -> str:
    """The name for W with the superscript [1]."""
    return name + layer if name.isalpha() and layer.isdigit() else f"{name}_{layer}"


def looks_like_function(name: str) -> bool:
    stem = split(name)[0]
    return len(stem) > 1 or stem in _FUNCTION_LETTERS


def alike(a: str, b: str) -> bool:
    """Whether two names are printed the same, as w1 and w_1 are."""
    return split(spelled(a)) == split(spelled(b))


def spelled(name: str) -> str:
    """λ and lambda are the same name."""
    return name.translate(_SPELLED)


def split(name: str) -> tuple[str, str, str]:
    """The stem, the subscript and the primes: `theta1` and `theta_1` are θ, 1 and none."""
    if name.endswith("]"):  # An entry of an array that is written out.
        array, _, position = name[:-1].partition("[")
        stem, subscript, primes = split(array)
        return stem, f"{subscript},{position}".lstrip(","), primes
    bare = name.rstrip("'")
    match = re.fullmatch(r"([^_0-9]+)([0-9]+)|([^_]{1,7})_([^_]+)", bare)
    stem, subscript = filter(None, match.groups()) if match else (bare, "")
    if "_" in bare and len(GREEK.get(stem, stem)) > 1:
        stem, subscript = bare, ""
    return GREEK.get(stem, stem), subscript, name[len(bare) :]


def fresh(choices: str, taken: Container[str]) -> str:
    """The first of the space-separated choices that is free, or else one made from the first."""
    options = choices.split()
    return next(stem for stem in chain(options, (options[0] * n for n in count(2))) if stem not in taken)
