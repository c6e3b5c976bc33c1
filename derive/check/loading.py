"""A function from the file that holds it."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numeric.errors import InputError


def load(reference: str) -> Callable[..., Any]:
    file, _, name = reference.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"--code takes FILE.py:FUNCTION, not {reference!r}.")
    sys.path.insert(0, str(Path(file).parent))
    try:
        found = runpy.run_path(file).get(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"running {file} raised {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InputError(f"{file} has no function {name}.")
    return found
