"""The bytes of a local file or of standard input."""

import sys
from pathlib import Path

from numeric.errors import InputError

MAX_BYTES = 500_000_000


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"the table is larger than the limit of {MAX_BYTES / 1e6:g} MB.\n"
            "  Keep only the columns you need, or pass arrays to Problem.fit in Python."
        )


def read_bytes(source: str | Path) -> bytes:
    try:
        if str(source) == "-":
            content = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
        else:
            require_size(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                content = file.read(MAX_BYTES + 1)  # A pipe states no size.
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{reason.lower()}.\n  Check the path {str(source)!r}.") from None
    require_size(len(content))
    return content


def is_workbook(content: bytes) -> bool:
    """By its first bytes, as standard input has no extension: a zip archive, or Excel's older container."""
    return content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
