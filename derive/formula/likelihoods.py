"""The named likelihoods, in the language that users write. Adding one is one entry in `LIKELIHOODS`."""

import re
from collections.abc import Collection
from dataclasses import replace

from derive.formula import hints
from derive.formula.losses import Loss
from derive.formula.names import alike, fresh
from numeric.errors import InputError
from numeric.wording import option

LIKELIHOODS = {
    "normal": Loss("1/(sigma*sqrt(2*pi))*exp(-(yhat - y)^2/(2*sigma^2))", constants={"sigma": "1"}),
    "laplace": Loss("1/(2*scale)*exp(-abs(yhat - y)/scale)", constants={"scale": "1"}),
    "bernoulli": Loss("yhat^y*(1 - yhat)^(1 - y)", "binary"),
    "poisson": Loss("exp(-yhat)*yhat^y/y!", "nonnegative"),
    "categorical": Loss("prod(yhat^y)", "class"),
}
"""Each formula is p(y | ŷ). Its loss is derived from it: see `logarithms`."""

_OTHER_NAMES = {"gaussian": "normal", "gauss": "normal"}
_OTHER_NAMES |= {"laplacian": "laplace", "double-exponential": "laplace"}
_OTHER_NAMES |= {"multinomial": "categorical", "multinoulli": "categorical"}

_PRODUCT_SIGN = re.compile(
    r"(?:\\prod(?:\\limits)?|[∏Π])\s*_(?:(?P<bare>[a-z])|\{\s*(?P<braced>[a-z])[^{}]*\})(?:\^(?:\w|\{[^{}]*\}))?"
)


def likelihood_name(text: str) -> str | None:
    """The table's name for this text, or None if it is a formula.

    >>> likelihood_name("Gaussian"), likelihood_name("exp(-yhat)")
    ('normal', None)
    """
    key = re.sub("[_ ]", "-", text.strip().lower())
    key = _OTHER_NAMES.get(key, key)
    if key in LIKELIHOODS:
        return key
    if re.fullmatch("[a-z][a-z0-9'-]+", key) and not re.search("y-?hat", key):
        close = hints.misspelt(key, [*LIKELIHOODS, *_OTHER_NAMES])
        hint = f" Did you mean {close}?" if close else ""
        raise InputError(
            f"there is no likelihood called {text.strip()[:40]!r}.{hint}\n"
            f"  Give p(y | yhat) as a formula in yhat and y, or one of: {', '.join(LIKELIHOODS)}."
        )
    return None


def _without_index(text: str) -> str:
    r"""\prod_k \hat{y}_k^{y_k} is prod(\hat{y}^{y}): the sign takes in all that follows it."""
    sign = _PRODUCT_SIGN.search(text)
    if not sign:
        return text
    k = sign["bare"] or sign["braced"]
    factor = re.sub(rf"_{k}(?![A-Za-z0-9])|_\{{{k}\}}", "", text[sign.end() :].rstrip("$. \n"))
    return f"{text[: sign.start()]} prod({factor})"


def named_likelihood(text: str, in_model: Collection[str], given: Collection[str]) -> Loss:
    """The likelihood of that name, or else the formula that the text is.

    A constant whose name the model has taken gets another. `given` has the names that options mention.
    """
    name = likelihood_name(text)
    if name is None:
        return Loss(_without_index(text))
    named = LIKELIHOODS[name]
    for old in named.constants:
        if not any(alike(old, word) for word in in_model):
            continue
        new = fresh(f"{old}_y {old}_noise", in_model)
        if any(alike(old, word) for word in given) and not any(alike(new, word) for word in given):
            raise InputError(
                f"{old} has two readings: the model uses that name, so the likelihood's is called {new}.\n"
                f"  Say what {new} is, as in {option('constants', {new: 1})} or {option('parameters', new)}."
            )
        constants = {new if key == old else key: value for key, value in named.constants.items()}
        named = replace(named, formula=re.sub(rf"\b{old}\b", new, named.formula), constants=constants)
    return named
