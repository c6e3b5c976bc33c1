"""Where a report may be written. It is one file, which ends in a seal: the digest of all before it."""

from hashlib import sha256
from pathlib import Path

from derive.render.saving import DRAFT_PREFIX, replacing
from numeric.errors import InputError
from numeric.wording import option


def _seal(content: bytes) -> bytes:
    return f"<!-- derive site {sha256(content).hexdigest()} -->\n".encode()


def _is_ours(page: Path) -> bool:
    if page.is_symlink() or not page.is_file():
        return False
    content, size = page.read_bytes(), len(_seal(b""))
    return content[-size:] == _seal(content[:-size])


def _is_empty(out: Path) -> bool:
    """A draft that a killed run left behind does not count."""
    return not out.exists() or all(path.name.startswith(DRAFT_PREFIX) for path in out.iterdir())


def claim(out: Path) -> Path:
    """The page to write, if the folder is new, is empty, or holds a report that nobody has edited."""
    page = out / "index.html"
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists() or path.is_symlink())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Give a new or empty folder with {option('out')}.")
    if not _is_empty(out) and not _is_ours(page):
        raise InputError(
            f"{out} holds files that derive site did not write, or an index.html that was edited since.\n"
            f"  Nothing was changed. Give a new or empty folder with {option('out')}."
        )
    return page


def write(out: Path, html: str) -> Path:
    """Touches no other file. If the write fails, the old report stays whole."""
    page, content = claim(out), html.encode("utf-8", "replace")
    out.mkdir(parents=True, exist_ok=True)
    with replacing(page) as draft:
        draft.write_bytes(content + _seal(content))
    return page
