"""From labels to a y of numbers: one-hot for classes, or one of two values."""

import math
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from numeric.errors import InputError
from numeric.roles import Roles
from numeric.wording import option

Label = str | int | float | bool
Where = Callable[[int], str]
"""Names an example's row."""
T = TypeVar("T", bound=Hashable)

MAX_CLASSES = 1000
MAX_ONE_HOT = 250_000_000
"""Examples times classes: 2 GB of floats."""
_MANY = 20
"""More labels than this are classes only if they repeat, and are not fractions."""
_SEVERAL = 5
"""More numbers than this are classes only if they repeat, or count on in steps of 1."""


@dataclass(frozen=True)
class Labelled:
    """A column of labels."""

    labels: Sequence[Label]
    """Sorted, and each one once."""
    codes: NDArray[np.intp]
    """For each example, its label's position."""

    @property
    def is_boolean(self) -> bool:
        return all(isinstance(label, bool) for label in self.labels)

    def first(self, label: Label) -> int:
        return int(np.argmax(self.codes == self.labels.index(label)))

    def truths(self) -> NDArray[np.bool_]:
        return np.array(self.labels, bool)[self.codes]


def coded(values: Iterable[T]) -> tuple[list[T], NDArray[np.intp]]:
    """The distinct values, and each value's position among them."""
    positions: dict[T, int] = {}
    codes = np.array([positions.setdefault(value, len(positions)) for value in values], np.intp)
    return list(positions), codes


def _label(value: object) -> Label | None:
    """As a value that JSON can hold. None if it is missing."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number):
            return None
        return int(number) if number.is_integer() else number
    if not isinstance(value, str) and str(value) in ("None", "<NA>", "NaT"):
        return None
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return " ".join(unicodedata.normalize("NFC", text).split()) or None


def labelled(distinct: Sequence[object], codes: NDArray[np.intp], where: Where) -> Labelled:
    """Example i has the label `distinct[codes[i]]`. Numbers among text count as text.

    >>> labelled(["dog", "cat", " dog"], np.array([0, 1, 2]), str)
    Labelled(labels=['cat', 'dog'], codes=array([1, 0, 1]))
    """
    present = np.flatnonzero(np.bincount(codes)).tolist()
    labels: dict[int, Any] = {k: _label(distinct[k]) for k in present}
    for k, label in labels.items():
        if label is None:
            row = where(int(np.argmax(codes == k)))
            raise InputError(f"y has no label in {row}. Remove or fill in that example.")
    if any(isinstance(label, str) for label in labels.values()):
        labels = {k: str(label) for k, label in labels.items()}
    ordered, positions = coded(sorted(labels.values()))
    recode = np.zeros(len(distinct), np.intp)
    recode[sorted(labels, key=labels.__getitem__)] = positions
    return Labelled(ordered, recode[codes])


def from_values(values: NDArray[Any], where: Where) -> Labelled:
    if values.dtype.kind in "biufU" and not np.ma.is_masked(values):
        # Without the counts it is several times slower.
        distinct, _ = np.unique(np.asarray(values), return_counts=True)
        return labelled(distinct.tolist(), np.searchsorted(distinct, values), where)
    try:
        return labelled(*coded(values.tolist()), where)
    except TypeError:
        raise InputError("y must hold one label for each example: text, a number or a boolean.") from None


def _listed(labels: Sequence[Label]) -> str:
    shown = [repr(label[:40] if isinstance(label, str) else label) for label in labels[:_SEVERAL]]
    return ", ".join(shown) + (", …" if len(labels) > _SEVERAL else "")


def _require_one_spelling(column: Labelled, name: str, where: Where) -> None:
    """`Cat` and `cat` are more often a slip than two classes, but `A` and `a` may be two letters."""
    seen: dict[str, Label] = {}
    for label in column.labels:
        visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", str(label))))
        other = seen.setdefault(visible.casefold().rstrip("."), label)
        if other != label:
            raise InputError(
                f"{name} has {other!r} in {where(column.first(other))} and {label!r} in "
                f"{where(column.first(label))}, which differ only in letter case, a full stop or the like.\n"
                "  Spell them alike if they are one class, or rename one if they are two."
            )


def _is_measurement(column: Labelled) -> bool:
    count = len(column.labels)
    rarely_repeats = 2 * count > len(column.codes)
    numbers = [label for label in column.labels if not isinstance(label, str)]
    has_fractions = any(isinstance(number, float) for number in numbers)
    if count > _MANY:
        return rarely_repeats or has_fractions
    has_gaps = bool(numbers) and numbers[-1] - numbers[0] != count - 1
    return count > _SEVERAL and rarely_repeats and (has_fractions or has_gaps)


def _one_hot(column: Labelled, name: str) -> NDArray[np.float64]:
    m, count = len(column.codes), len(column.labels)
    if _is_measurement(column):
        raise InputError(
            f"{name} looks like a measurement or a name, not a class: it has {count:,} different values "
            f"in {m:,} rows ({_listed(column.labels)}).\n"
            f"  Choose the column of classes with {option('y')}, or choose another loss and target."
        )
    if count > MAX_CLASSES or m * count > MAX_ONE_HOT:
        raise InputError(
            f"{name} has {count:,} classes in {m:,} rows. The limits are {MAX_CLASSES:,} classes, "
            f"and {MAX_ONE_HOT:,} for rows times classes."
        )
    return np.equal.outer(np.arange(count), column.codes).astype(float).T


def encoded(
    column: Labelled, roles: Roles, name: str, where: Where
) -> tuple[NDArray[np.float64], tuple[Label, ...]]:
    """y, and the classes. `name` is what messages call the column."""
    if roles.pair and column.is_boolean:
        return np.array(roles.pair, float)[column.truths().astype(int)], (False, True)
    _require_one_spelling(column, name, where)
    if len(column.labels) == 1:
        raise InputError(f"{name} has only one class, {_listed(column.labels)}. It needs at least two.")
    if roles.classes:
        return _one_hot(column, name), tuple(column.labels)
    if len(column.labels) > 2:
        raise InputError(
            f"{name} has {len(column.labels):,} labels ({_listed(column.labels)}), but the target takes two."
            "\n  For more classes, use a model such as softmax(W @ x + b) with the loss cross-entropy."
        )
    return np.array(roles.pair, float)[column.codes], tuple(column.labels)


def require_one_hot(y: NDArray[np.float64], where: Where) -> None:
    fine = ((y == 0) | (y == 1)).all(axis=1) & (np.count_nonzero(y, axis=1) == 1)
    if not fine.all():
        row = int(fine.argmin())
        raise InputError(
            f"y has {y.shape[1]} columns, so each row must hold one 1 and otherwise 0, "
            f"but {where(row)} holds {_listed(y[row].tolist())}.\n"
            "  Correct it, or give the classes as one column of labels."
        )
    if y[:, y[0].argmax()].all():
        raise InputError("y has only one class: its 1 is always in the same column. It needs at least two.")
