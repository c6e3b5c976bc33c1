"""The options that commands share."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from numeric.errors import InputError

Model = Annotated[
    str | None,
    Argument(
        metavar="MODEL",
        help="A formula for the prediction, such as a*exp(k*x) or softmax(W @ x + b). Default: w*x + b.",
    ),
]
Loss = Annotated[
    str | None,
    Option(
        metavar="NAME|FORMULA",
        help="squared (the default), absolute, huber, quantile, logcosh, cross-entropy, hinge, poisson, "
        "or a formula in yhat and y.",
    ),
]
Likelihood = Annotated[
    str | None,
    Option(
        metavar="NAME|FORMULA",
        help="In place of --loss: normal, laplace, bernoulli, poisson, categorical, or a formula for p.",
    ),
]
Parameters = Annotated[
    list[str] | None,
    Option(
        "--parameter", metavar="NAME", help="A name outside the model to fit too, such as sigma. Repeatable."
    ),
]
Cost = Annotated[
    str | None,
    Option(metavar="FORMULA", help="In place of a model and data: a plain function, such as 'x^2 + 3*y^2'."),
]
Parts = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="What to derive: gradient (the default), hessian, proof, closed-form, matrix-form, "
        "likelihood, update or step-bound. Repeatable.",
    ),
]
Detail = Annotated[str, Option(metavar="full|brief", help="Show every step, or merge the routine ones.")]
Update = Annotated[
    str | None,
    Option(
        metavar="NAME|FORMULA",
        help="The update rule: gd (the default), momentum, nesterov, adagrad, rmsprop, adam, newton, "
        "or a formula.",
    ),
]
Hyper = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A value in the update rule, such as beta=0.8. Repeatable."),
]
Penalty = Annotated[str | None, Option(metavar="FORMULA", help="Added to the cost, as in '0.1*w^2'.")]
Constants = Annotated[
    list[str] | None,
    Option(
        "--const",
        metavar="NAME=VALUE",
        help="Fix a name, as in delta=2. With no value, it is any positive number. Repeatable.",
    ),
]
Sizes = Annotated[
    list[str] | None,
    Option(
        "--size",
        metavar="NAME=N",
        help="A layer's size, as in W1=8: a matrix's outputs or a vector's length. Repeatable.",
    ),
]
_INPUT = "An input that is not called x, such as t in a*t + b. Repeatable."
Inputs = Annotated[list[str] | None, Option("--input", "--inputs", metavar="NAME", help=_INPUT)]
InputsOrX = Annotated[list[str] | None, Option("--input", "--inputs", "--x", metavar="NAME", help=_INPUT)]
Target = Annotated[
    str | None,
    Option(
        metavar="DOMAIN",
        help="What y may be: real, binary, sign, nonnegative, positive or class. A named loss has its own.",
    ),
]
FirstIndex = Annotated[int, Option(metavar="0|1", help="The number of the first example in printed sums.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
DataFile = Annotated[
    str | None,
    Option(
        metavar="FILE",
        help="A CSV, text or .xlsx file, - for standard input, or a built-in example such as engel. "
        "Default: an example that suits the problem.",
    ),
]
X = Annotated[
    list[str] | None,
    Option("--x", metavar="COLUMN", help="An input's column: a name, or a position from 1. Repeatable."),
]
Y = Annotated[
    list[str] | None,
    Option("--y", metavar="COLUMN", help="The target's column. Repeat it for several outputs."),
]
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
    list[str] | None,
    Option(
        metavar="NAME=VALUE", help="A parameter's starting value, such as 1 or [[1,0],[0,1]]. Repeatable."
    ),
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the result to a .png, .svg or .pdf file.")]
Format = Annotated[str, Option(metavar="KIND", help="text, markdown, latex, or python for a NumPy script.")]
Alpha = Annotated[
    float | None,
    Option(metavar="A", help="The learning rate. Default: chosen for gd, or else the rule's usual one."),
]
Steps = Annotated[int | None, Option(metavar="N", help="Take exactly N steps. Default: until converged.")]
BatchSize = Annotated[int | None, Option(metavar="N", help="Examples in each step. Default: all.")]
Seed = Annotated[
    int, Option(metavar="N", help="The seed for held-out rows, and in descend for batches and random starts.")
]
Test = Annotated[
    float | None, Option(metavar="SHARE", help="Hold out this share of the rows, such as 0.2, as a test.")
]
Predict = Annotated[
    list[str] | None,
    Option(metavar="VALUES", help="Predict at this x, with commas between several inputs. Repeatable."),
]
Grad = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=FORMULA", help="Your derivative on one example, as in 'w=(yhat - y)*x'. Repeatable."
    ),
]
Code = Annotated[
    str | None,
    Option(
        metavar="FILE.py:FUNCTION", help="Your gradient function, in a script or a notebook. It will be run."
    ),
]
Out = Annotated[
    Path, Option(metavar="DIR", help="The report's folder: new, empty, or one that this command made.")
]


def as_flag(name: str, value: object) -> str:
    """An option as it is typed at the command line.

    >>> as_flag("constants", {"lam": 1}), as_flag("header", False)
    ('--const lam=1', '--no-header')
    """
    singular = {"constants": "const", "sizes": "size", "inputs": "input", "parameters": "parameter"}
    flag = singular.get(name, name.replace("_", "-"))
    if value is None or value is True:
        return f"--{flag}"
    if value is False:
        return f"--no-{flag}"
    if isinstance(value, Mapping):
        return " ".join(
            as_flag(name, key if item is None else f"{key}={item}") for key, item in value.items()
        )
    if isinstance(value, list):
        return " ".join(as_flag(name, item) for item in value)
    return f"--{flag} {shlex.quote(str(value))}"


def pairs(option: str, given: list[str] | None, may_be_bare: bool = False) -> dict[str, str]:
    """A bare name has the empty value."""
    found: dict[str, str] = {}
    for text in given or []:
        name, sign, value = (part.strip() for part in text.partition("="))
        is_bare = may_be_bare and name.isidentifier() and not sign
        if not (name and value) and not is_bare:
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
        if name in found:
            raise InputError(f"{option} gives {name} twice.")
        found[name] = value
    return found


def _names(given: list[str] | None) -> list[str]:
    return [name.strip() for names in given or () for name in names.split(",")]


def keywords(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `Problem`, from a command's arguments."""
    sizes = pairs("--size", given["size"])
    as_typed = "model", "loss", "likelihood", "cost", "penalty", "target", "first_index"
    return {name: given[name] for name in as_typed} | {
        "constants": {name: value or None for name, value in pairs("--const", given["const"], True).items()},
        "sizes": {name: int(n) if re.fullmatch("[0-9]{1,18}", n) else n for name, n in sizes.items()},
        "inputs": _names(given["inputs"]),
        "parameters": _names(given["parameters"]),
    }


def _nested(name: str, text: str) -> Any:
    """Lists with text for their entries, which may be such as 1/3."""
    quoted = re.sub(r"[^\[\],\s][^\[\],]*", lambda entry: json.dumps(entry[0]), text)
    try:
        return json.loads(quoted)
    except (ValueError, RecursionError):
        raise InputError(
            f"--start takes an array as {name}=[1,0] or {name}=[[1,0],[0,1]], not {text[:40]!r}."
        ) from None


def start_values(given: list[str] | None) -> dict[str, Any]:
    """
    >>> start_values(["b=2", "W=[[1, 0], [0, 1/2]]"])
    {'b': 2.0, 'W': [[1.0, 0.0], [0.0, 0.5]]}
    """
    from derive.choosing import real

    texts = pairs("--start", given)
    return {name: real(name, _nested(name, text) if "[" in text else text) for name, text in texts.items()}


def examples(given: list[str] | None) -> list[list[float]]:
    """
    >>> examples(["1.5, 3", "[2,1/2]"])
    [[1.5, 3.0], [2.0, 0.5]]
    """
    from derive.choosing import real

    return [[real("--predict", part) for part in text.strip("[] ").split(",")] for text in given or []]
