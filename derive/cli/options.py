"""The options that commands share."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from numeric.errors import InputError

Model = Annotated[
    str, Argument(metavar="MODEL", help="The prediction, in x (or x1, x2, ...) and parameters.")
]
Loss = Annotated[
    str,
    Option(metavar="NAME|FORMULA", help="A formula in yhat and y, or a name such as cross-entropy or huber."),
]
Penalty = Annotated[str | None, Option(metavar="FORMULA", help="Added to the cost, as in 'lam*w^2'.")]
Constants = Annotated[
    list[str] | None, Option("--const", metavar="NAME=VALUE", help="A fixed name. Repeatable.")
]
Target = Annotated[
    str | None,
    Option(
        metavar="DOMAIN",
        help="What y may be: real, binary, sign, nonnegative or positive. A named loss has its own.",
    ),
]
FirstIndex = Annotated[int, Option(metavar="0|1", help="Where printed sums start.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
DataFile = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="CSV, TSV, text, .xlsx, - for standard input, or a built-in example such as engel.",
    ),
]
X = Annotated[
    list[str] | None,
    Option("--x", metavar="COLUMN", help="An input's column: a name, or a position from 1. Repeatable."),
]
Y = Annotated[str | None, Option("--y", metavar="COLUMN", help="The target's column.")]
Sheet = Annotated[
    str | None, Option(metavar="NAME", help="A workbook's sheet. Default: the first that has the columns.")
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a first row of numbers names the columns.")
]
Decimal = Annotated[
    str | None, Option(metavar="point|comma", help="The decimal mark, where the file leaves it in doubt.")
]
KeepTotals = Annotated[bool, Option("--keep-totals", help="Read a row that looks like totals as an example.")]
Start = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="A parameter's starting value. Repeatable.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the result to a .png, .svg or .pdf file.")]
Format = Annotated[str, Option(metavar="KIND", help="text, markdown, latex, or python for a NumPy script.")]
Alpha = Annotated[float | None, Option(metavar="A", help="The learning rate. Default: chosen, with scaling.")]
Steps = Annotated[int | None, Option(metavar="N", help="Take exactly N steps. Default: until converged.")]
BatchSize = Annotated[int | None, Option(metavar="N", help="Examples in each step. Default: all.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds the order of the mini-batches.")]
Grad = Annotated[
    list[str] | None, Option(metavar="NAME=FORMULA", help="Your term inside (1/m) Σ. Repeatable.")
]
Code = Annotated[
    str | None, Option(metavar="FILE.py:FUNCTION", help="Your function (x, y, w, b). The file is run.")
]
Out = Annotated[Path, Option(metavar="DIR", help="A new or empty folder, or one that this command made.")]


def as_flag(name: str, value: object) -> str:
    """An option as it is typed at the command line.

    >>> as_flag("constants", {"lam": 1}), as_flag("header", False)
    ('--const lam=1', '--no-header')
    """
    flag = {"constants": "const", "sizes": "size"}.get(name, name.replace("_", "-"))
    if value is None or value is True:
        return f"--{flag}"
    if value is False:
        return f"--no-{flag}"
    if isinstance(value, Mapping):
        return " ".join(f"--{flag} {key}={item}" for key, item in value.items())
    return f"--{flag} {shlex.quote(str(value))}"


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given or []:
        name, sign, value = (part.strip() for part in text.partition("="))
        if not (name and sign and value):
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
        if name in found:
            raise InputError(f"{option} gives {name} twice.")
        found[name] = value
    return found


def start_values(given: list[str] | None) -> dict[str, float]:
    from derive.formula.spec import constant
    from derive.formula.symbolic import to_sympy

    return {name: float(to_sympy(constant(name, text))) for name, text in pairs("--start", given).items()}
