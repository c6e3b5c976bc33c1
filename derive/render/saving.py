"""Writes a file whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

DRAFT_PREFIX = ".derive-draft-"
"""The start of the name of a draft's folder. One is left behind only if the process is killed."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to. It takes the place of `path` once it is complete, and is deleted otherwise."""
    target = path.resolve()
    try:
        # Beside the target, because a rename is a single step only within one file system.
        with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=target.parent) as folder:
            draft = Path(folder) / path.name
            draft.touch()
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
    except OSError as error:  # The user knows the file by its own name, not the draft's.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
