"""The script of a report. It repeats the report's descent on the report's data."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from derive.formula.names import is_input
from derive.formula.spec import Spec
from derive.render.python import function
from derive.render.rule_script import PACKING
from derive.render.script import Script, script
from derive.site.worked import Columns, Worked
from numeric.data import Array, Data

_MOST_PASTED = 1000
"""Numbers. They fill about a printed page."""
_WIDTH = 80


class Origin(NamedTuple):
    """How to read the data again: the keywords of `Problem`, and those of its `read`."""

    problem: Mapping[str, Any]
    read: Mapping[str, Any]


def origin_of(
    spec: Spec, keywords: Mapping[str, Any], file: str | None, reading: Mapping[str, Any]
) -> Origin:
    """From what the command was given. A report names the file, but never its folder."""
    problem = {key: value for key, value in keywords.items() if value and key != "first_index"}
    if not all(map(is_input, spec.inputs)):  # The file's header may have told which names are inputs.
        problem["inputs"] = list(spec.inputs)
    read = {"file": file and Path(file).name, **reading}
    return Origin(problem, {key: value for key, value in read.items() if value not in (None, [], ())})


def is_pasted(data: Data) -> bool:
    return data.m * len(data.inputs) + data.y.size <= _MOST_PASTED


def _wrapped(opening: str, items: list[str], closing: str) -> list[str]:
    """On one line if they fit. A line breaks only between items."""
    whole = f"{opening}{', '.join(items)}{closing}"
    if len(whole) <= _WIDTH:
        return [whole]
    lines = ["   "]
    for item in items:
        if len(lines[-1]) + len(item) > _WIDTH - 2 and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    return [opening, *lines, closing]


def _literal(values: Array) -> str:
    """With every digit."""
    if values.ndim:
        return f"[{', '.join(map(_literal, values))}]"
    return repr(float(values)).removesuffix(".0")


def _array(name: str, values: Array) -> list[str]:
    if not values.ndim:
        return [f"{name} = {float(values)!r}"]
    if not values.any():
        return [f"{name} = np.zeros({values.shape})"]
    return _wrapped(f"{name} = np.array([", list(map(_literal, values)), "], float)")


def _call(name: str, keywords: Mapping[str, Any]) -> list[str]:
    return _wrapped(f"{name}(", [f"{key}={value!r}" for key, value in keywords.items()], ")")


def _data(data: Data, has_vector: bool, origin: Origin | None) -> list[str]:
    if data.is_placeholder:
        return []
    is_table = has_vector or len(data.inputs) > 1
    if is_pasted(data):
        x = ["x = None"]
        if data.inputs:
            x = _array("x", np.column_stack(data.inputs) if is_table else data.inputs[0])
        if data.classes and data.y.ndim > 1:
            classes = list(map(str, data.y.argmax(axis=1)))
            return [*x, *_wrapped(f"y = np.eye({data.y.shape[1]})[[", classes, "]]  # one-hot")]
        return [*x, *_array("y", data.y)]
    if origin is None:
        return ['x, y = np.load("x.npy"), np.load("y.npy")  # Too many to list: save them with np.save.']
    inputs = "np.column_stack(_data.inputs)" if is_table else "_data.inputs[0]"
    return [
        "from derive import Problem  # Only to read the examples, which are too many to list.",
        "",
        *_call("_problem = Problem", origin.problem),
        *_call("_data = _problem.read", origin.read),
        f"x, y = {inputs if data.inputs else None}, _data.y",
    ]


def _scaled(columns: Columns, data: Data) -> tuple[str, list[str]]:
    """A function, and the lines that call it."""
    centring = ["values = values - values.mean(axis=0)"] if columns.centred else []
    helper = function(
        "_scaled(values)",
        *centring,
        "size = np.sqrt(np.mean(values**2, axis=0))",
        "return values / np.where(size > 0, size, 1)",
    )
    x = "x" if columns.count == len(data.inputs) else f"x[:, :{columns.count}]"
    return helper, [f"{x} = _scaled({x})", *(["y = _scaled(y)"] if columns.y_too else [])]


def _scaled_descend(source: Script) -> str:
    """θ is one vector here, as T acts on all of it."""
    if source.spec.arrays:
        first = [f"_like = [{source.names}]", "theta = flat(_like)"]
        parameters = "*shaped(theta, _like)"
        gradient = f"gradient(x, y, {parameters})"
        gradient = f"flat({gradient if source.slopes[1:] else f'[{gradient}]'})"
    else:
        first, parameters = [f"theta = np.array([{source.names}])"], "*theta"
        gradient = "np.ravel(gradient(x, y, *theta))"
    loop = function(
        f"descend({source.arguments}, alpha, steps)",
        *first,
        f"costs = [cost(x, y, {parameters})]",
        "for _ in range(steps):",
        f"    dJ_du = _T.T @ {gradient}",
        "    theta = theta - alpha * (_T @ dJ_du)  # the step in u, as theta = T u",
        f"    costs.append(cost(x, y, {parameters}))",
        f"return {parameters}, costs",
    )
    return f"{PACKING}\n\n\n{loop}" if source.spec.arrays else loop


def _start(source: Script, found: Worked) -> list[str]:
    lines = ["rng = np.random.default_rng(0)"] if found.drawn else []
    values = found.run.objective.layout.parameters(found.run.path[0])
    for symbol, (name, value) in zip(source.spec.symbols, values.items(), strict=True):
        shape, variable = np.shape(value), source.print(symbol)
        if name in found.drawn:
            lines.append(f"{variable} = rng.normal(size={shape}) / np.sqrt({max(shape)})")
        else:
            lines += _array(variable, np.asarray(value))
    return lines


def report_script(found: Worked, data: Data, origin: Origin | None) -> str:
    """`data` is as it was given, before any scaling."""
    spec, run = found.scene.spec, found.run
    source = script(spec, run.rule)
    main = _data(data, bool(spec.arrays), origin)
    descend = source.descend()
    if found.scaling is not None:
        rows = "".join(f"    {_literal(row)},\n" for row in found.scaling)
        descend = f"_T = np.array([\n{rows}])\n\n\n{_scaled_descend(source)}"
    if found.columns:
        helper, calls = _scaled(found.columns, data)
        descend += f"\n\n\n{helper}"
        main += calls
    main += _start(source, found)
    main.append(
        f"{source.names}, costs = descend({source.arguments}, alpha={run.alpha!r}, steps={run.steps})"
    )
    for symbol in spec.symbols:
        digits = "" if spec.leaf(symbol.name).axes else ":.7g"
        main.append(f'print(f"{{{source.print(symbol)} = {digits}}}")')
    main.append('print(f"cost = {costs[-1]:.7g}")')
    return source.file(source.functions(descend), textwrap.indent("\n".join(main), "    "))
