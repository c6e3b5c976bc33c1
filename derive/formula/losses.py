"""The named losses and the target domains. Adding a loss is one entry in `LOSSES`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sympy import Pow

from derive.formula import hints, tree
from derive.formula.arrays import is_array_operation, is_call
from derive.formula.parser import Vocabulary, read_formula
from derive.formula.source import Source
from derive.formula.symbolic import to_sympy
from derive.formula.tree import Node
from numeric.errors import InputError


@dataclass(frozen=True)
class Loss:
    formula: str
    target: str = "real"
    constants: Mapping[str, str] = field(default_factory=dict)
    on_vectors: "Loss | None" = None
    """What it means if the prediction is a vector, unless that is its sum over the outputs."""


LOSSES = {
    "squared": Loss("(yhat - y)^2/2"),
    "absolute": Loss("abs(yhat - y)"),
    "huber": Loss(
        "where(abs(yhat - y) <= delta, (yhat - y)^2/2, delta*(abs(yhat - y) - delta/2))",
        constants={"delta": "1"},
    ),
    "quantile": Loss("max(tau*(y - yhat), (tau - 1)*(y - yhat))", constants={"tau": "1/2"}),
    "logcosh": Loss("log(cosh(yhat - y))"),
    "cross-entropy": Loss(
        "-y*log(yhat) - (1 - y)*log(1 - yhat)", "binary", on_vectors=Loss("-sum(y*log(yhat))", "class")
    ),
    "hinge": Loss("max(0, 1 - y*yhat)", "sign"),
    "poisson": Loss("yhat - y*log(yhat)", "nonnegative"),
}

_OTHER_NAMES = {"mae": "absolute", "l1": "absolute", "log-cosh": "logcosh", "pinball": "quantile"}
_OTHER_NAMES |= {
    "mean-absolute-error": "absolute",
    "mean-squared-error": "mse",
    "binary-cross-entropy": "bce",
}
_OTHER_NAMES |= dict.fromkeys(("log-loss", "logloss", "crossentropy"), "cross-entropy")


def named_loss(text: str) -> Loss:
    """The loss of that name, or else the formula that the text is."""
    libraries = {"mse": Loss("(yhat - y)^2"), "bce": Loss(LOSSES["cross-entropy"].formula, "binary")}
    known = libraries | LOSSES
    known = {name: known[meant] for name, meant in _OTHER_NAMES.items()} | known
    key = re.sub("[_ ]", "-", text.strip().lower())
    if key not in known and re.fullmatch("[a-z][a-z0-9-]+", key) and not re.search("y-?hat", key):
        close = hints.misspelt(key, known)
        raise InputError(
            f"there is no loss called {text.strip()[:40]!r}.{f' Did you mean {close}?' if close else ''}\n"
            f"  Give a formula in yhat and y, or one of: {', '.join(LOSSES | libraries)}."
        )
    return known.get(key, Loss(text))


_SHORT = 30
"""No named loss has more symbols."""


def on_one_output(loss: Node) -> Node | None:
    """What a loss charges for each output, in scalars. None if it is no such sum."""
    if loss.op == "neg":
        inside = on_one_output(loss.args[0])
        return inside and tree.neg(inside)
    entry = loss.args[0] if is_call(loss, "sum") else loss
    if any(map(is_array_operation, entry.walk())):
        return None
    return entry.substitute({leaf: leaf._replace(axes=()) for leaf in entry.leaves()})


def same_loss(a: Node, b: Node) -> bool:
    """Whether the two plainly charge the same for each output."""
    entries = on_one_output(a), on_one_output(b)
    if entries[0] is None or entries[1] is None:
        return False
    first, second = to_sympy(entries[0]), to_sympy(entries[1])
    if first.free_symbols != second.free_symbols or max(a.size(), b.size()) > _SHORT:
        return False
    if any(power.exp.is_number and abs(power.exp) > 2 for power in (first - second).atoms(Pow)):
        return False  # No named loss has one, and it could take long to multiply out.
    return (first - second).expand() == 0


def loss_called(loss: Node) -> tuple[str, Loss] | None:
    """The named loss that this one is, if there is one.

    >>> from derive.formula.parser import parse
    >>> loss_called(parse("-log(yhat)*y + yhat"))[0]
    'poisson'
    """
    has_vectors = any(leaf.axes for leaf in loss.leaves())
    for name, named in LOSSES.items():
        for entry in filter(None, (named, named.on_vectors if has_vectors else None)):
            formula = read_formula(Source("loss", entry.formula), Vocabulary())
            if same_loss(loss, formula):
                return name, entry
    return None


@dataclass(frozen=True)
class Target:
    words: str
    """Completes "y must be …"."""
    values: tuple[int, ...] = ()
    """Every value, if there are only a few."""
    assumption: str = "real"
    """What SymPy may assume of y."""
    holds: Callable[[Any], Any] | None = None
    """The test, for a number or an array, if not every real number passes."""


TARGETS = {
    "real": Target("a real number"),
    "binary": Target("0 or 1", (0, 1), "nonnegative", lambda y: (y == 0) | (y == 1)),
    "sign": Target("-1 or 1", (-1, 1), "nonzero", lambda y: abs(y) == 1),
    "nonnegative": Target("0 or more", (), "nonnegative", lambda y: y >= 0),
    "positive": Target("more than 0", (), "positive", lambda y: y > 0),
    "class": Target("1 for the example's class, and 0 for the others", (), "nonnegative"),
}
