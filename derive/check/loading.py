"""A function from the script or notebook that holds it. Only the statements that it needs are run."""

import __future__

import ast
import builtins
import dis
import json
import re
import sys
import tokenize
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from numeric.errors import InputError

_FOR_IPYTHON = re.compile(r"(\s*)([%!?]|\w+\s*=\s*[%!]|[\w.]+\?+\s*$|(pip|conda) install )")
_CHANGING = {"append", "extend", "insert", "update", "add", "setdefault"}
"""Methods that change what they are called on."""


class Statement(NamedTuple):
    """At the top level of the file."""

    code: CodeType
    place: str
    binds: set[str]
    reads: set[str]
    """When it is run."""
    reads_later: set[str]
    """When a function that it defines is called."""


def _parsed(text: str) -> list[ast.stmt]:
    """Without IPython's lines, such as `%matplotlib inline`. A line that is valid Python is never one."""
    lines = text.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines)).body
        except SyntaxError as error:
            k = min(error.lineno or 1, len(lines)) - 1
            magic = _FOR_IPYTHON.match(lines[k])
            if not magic:
                raise
            lines[k] = magic[1] + "pass"


def _names(code: CodeType, *operations: str) -> set[str]:
    return {step.argval for step in dis.get_instructions(code) if step.opname in operations}


def _inner(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _inner(constant)


def _changed(node: ast.stmt) -> set[str]:
    """As by `settings["lam"] = 2` or `sys.path.append(…)`."""
    targets: list[ast.expr] = []
    match node:
        case ast.Assign():
            targets = node.targets
        case ast.AugAssign():
            targets = [node.target]
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _CHANGING:
            targets = [owner]
    names = set()
    for target in targets:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


def _statement(node: ast.stmt, file: str, place: str) -> Statement:
    # Annotations stay text, so they need no imports.
    code = compile(ast.Module([node], []), file, "exec", __future__.annotations.compiler_flag)
    binds, reads = _names(code, "STORE_NAME", "STORE_GLOBAL") | _changed(node), _names(code, "LOAD_NAME")
    later = set[str]().union(*(_names(inner, "LOAD_GLOBAL", "LOAD_NAME") for inner in _inner(code)))
    if not isinstance(node, ast.FunctionDef):
        reads |= later  # As in a comprehension.
    if isinstance(node, ast.If | ast.For | ast.While | ast.Try):
        reads |= binds  # It may leave them as they were.
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        binds.add("*")
    if isinstance(node, ast.Import):
        reads |= {alias.name.partition(".")[0] for alias in node.names if "." in alias.name}
    return Statement(code, f"{place}line {node.lineno}", binds, reads, later)


def _cells(file: str) -> list[tuple[str, str]]:
    """Each piece of code, after the words for its place. A script is one piece."""
    if Path(file).suffix != ".ipynb":
        with tokenize.open(file) as script:
            return [("", script.read())]
    cells = json.loads(Path(file).read_bytes())["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    return [(f"code cell {k}, ", source) for k, source in enumerate(sources, 1)]


def _statements(file: str) -> Iterator[Statement]:
    functions: set[str] = set()
    for place, text in _cells(file):
        try:
            for node in _parsed(text):
                if isinstance(node, ast.FunctionDef):
                    functions.add(node.name)
                if not _is_stray(node, functions):
                    yield _statement(node, file, place)
        except SyntaxError as error:
            where = f"{place}line {error.lineno}"
            if not place:
                raise InputError(f"{file} is not valid Python at {where}: {error.msg}.") from None
            # A broken cell matters only if it would define something that is needed.
            failure = compile(f"raise SyntaxError({error.msg!r})", file, "exec")
            defined = re.findall(r"^(?:def\s+|(?=\w+\s*=))(\w+)", text, re.MULTILINE)
            yield Statement(failure, where, set(defined), set(), set())


def _is_stray(node: ast.stmt, functions: set[str]) -> bool:
    """The main block; or a result that takes a function's name, as in `cost = cost(x, y)`."""
    match node:
        case ast.If(test, orelse=[]):
            return ast.unparse(test) == "__name__ == '__main__'"
        case ast.Assign(targets, ast.Call(args=arguments)):
            names = {part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)}
            wrapped = set(map(ast.unparse, arguments))  # As in `f = jit(f)`.
            return bool(names & functions - wrapped)
    return False


def _needed(statements: Sequence[Statement], name: str) -> list[Statement]:
    """Those that give the name its last value, and whatever they read in turn."""
    end = len(statements)
    chosen: set[int] = set()
    wanted = [(name, end)]  # A name, as it is before a statement.
    while wanted:
        name, before = wanted.pop()
        found = [k for k in range(before) if name in statements[k].binds][-1:]
        if not found and not hasattr(builtins, name):
            found = [k for k in range(before) if "*" in statements[k].binds]
        for k in set(found) - chosen:
            chosen.add(k)
            wanted += [(other, k) for other in statements[k].reads]
            wanted += [(other, end) for other in statements[k].reads_later]
            if _names(statements[k].code, "IMPORT_NAME"):  # It may rely on a change to sys.path.
                wanted.append(("sys", k))
    return [statements[k] for k in sorted(chosen)]


def load(reference: str) -> Callable[..., Any]:
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"--code takes FILE.py:FUNCTION or FILE.ipynb:FUNCTION, not {reference!r}.")
    try:
        statements = list(_statements(file))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} cannot be read: {type(error).__name__}: {error}") from None
    sys.path.insert(0, str(Path(file).parent))
    module = sys.modules["your_gradient"] = ModuleType("your_gradient")  # A dataclass looks itself up there.
    module.__file__, namespace = file, vars(module)
    for statement in _needed(statements, name):
        try:
            exec(statement.code, namespace)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{name} needs {statement.place} of {file}, which raised {type(error).__name__}: {error}"
            ) from None
    if not callable(namespace.get(name)):
        raise InputError(f"{file} has no function {name}.")
    return namespace[name]
