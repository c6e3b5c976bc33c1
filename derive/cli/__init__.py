"""The command line: arguments in, results out."""

import atexit
import gc
import re
import sys

from derive.cli.commands import app
from derive.cli.options import as_flag
from numeric.errors import CheckError, InputError
from numeric.wording import options_as


def main() -> None:
    # Collecting the libraries' objects, while they load and at exit, takes a fifth of a short run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # A model such as "-w*x" is not an option.
    arguments = sys.argv[1:]
    if len(arguments) > 1 and re.fullmatch("-[^-].+", arguments[1]):
        arguments[1] = f" {arguments[1]}"
    try:
        with options_as(as_flag):
            app(arguments, prog_name="derive")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except CheckError as error:
        print(f"error: a check failed, which is a fault in derive itself: {error}", file=sys.stderr)
        sys.exit(1)
