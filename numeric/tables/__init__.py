"""Tables as people save them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from numeric.data import Data
from numeric.errors import InputError

__all__ = ["read_table"]


def read_table(
    source: str | Path, inputs: Sequence[str], x: Sequence[str] = (), y: str | None = None
) -> Data:
    """Read the columns that play the roles `inputs` and y."""
    names = Path(source).read_text(encoding="utf-8").splitlines()[0].split(",")
    table = np.loadtxt(source, delimiter=",", skiprows=1, ndmin=2)
    given = {**dict(zip(inputs, x, strict=False)), **({"y": y} if y else {})}
    bound = {role: int(c) - 1 if c.isdigit() else names.index(c) for role, c in given.items()}
    free = [j for j in range(len(names)) if j not in bound.values()]
    roles = [role for role in [*inputs, "y"] if role not in bound]
    if roles and len(roles) != len(free):
        raise InputError(f"Choose columns with --x and --y: {', '.join(names)}.")
    bound |= dict(zip(roles, free, strict=False))
    *xs, target = (table[:, bound[role]].copy() for role in [*inputs, "y"])
    return Data(tuple(xs), target, {r: names[bound[r]] for r in [*inputs, "y"]}, source=Path(source).name)
