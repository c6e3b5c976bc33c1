"""How names are spelled: inputs, Greek letters and subscripts."""

import re
from collections.abc import Container
from itertools import chain, count

GREEK = dict(
    pair.split(":")
    for pair in ["alpha:α", "beta:β", "gamma:γ", "delta:δ", "epsilon:ε", "zeta:ζ", "eta:η", "theta:θ", "iota:ι", "kappa:κ", "lambda:λ", "mu:μ", "nu:ν", "xi:ξ", "pi:π", "rho:ρ", "sigma:σ", "tau:τ", "upsilon:υ", "phi:φ", "chi:χ", "psi:ψ", "omega:ω", "Gamma:Γ", "Delta:Δ", "Theta:Θ", "Lambda:Λ", "Xi:Ξ", "Pi:Π", "Sigma:Σ", "Phi:Φ", "Psi:Ψ", "Omega:Ω"]
)
_SPELLED = {ord(letter): word for word, letter in GREEK.items()}


def is_input(name: str) -> bool:
    return bool(re.fullmatch(r"x([1-9][0-9]{0,3})?", name))


def spelled(name: str) -> str:
    """λ and lambda are the same name."""
    return name.translate(_SPELLED)


def split(name: str) -> tuple[str, str, str]:
    """The stem, the subscript and the primes: `theta1` and `theta_1` are θ, 1 and none."""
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
