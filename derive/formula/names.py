"""How names are spelled: inputs, Greek letters and subscripts."""

import re
from collections.abc import Container
from itertools import chain, count

_WORDS = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_WORDS += " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
GREEK = dict(zip(_WORDS.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", strict=True))
_SPELLED = {ord(letter): word for word, letter in GREEK.items()}


def is_input(name: str) -> bool:
    return bool(re.fullmatch(r"x([1-9][0-9]{0,3})?", name))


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
