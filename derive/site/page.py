"""What a page needs once: the style, the maths font and the scripts."""

from pathlib import Path

from derive.site import font, playground
from numeric.figures import COLOURS

_DARK = '[data-md-color-scheme="slate"],html[data-bs-theme="dark"]'


def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


def colours(dark: bool) -> str:
    return "".join(f"--dd-{name}:{pair[dark]};" for name, pair in COLOURS.items())


def needs(html: str) -> str:
    """The elements that this HTML relies on."""
    style = f":root{{{colours(False)}}}{_DARK}{{{colours(True)}}}"
    style += asset("blocks.css") + (asset("maths.css") + font.face(html) if "<math" in html else "")
    script = f"<script>{asset('copy.js')}{asset('shrink.js')}</script>" if 'class="dd-copy"' in html else ""
    games = playground.assets() if 'class="dd-playground"' in html else ""
    return f'<div hidden class="dd-needs" data-search-exclude><style>{style}</style>{script}{games}</div>'


def whole(title: str, body: str) -> str:
    """A page that opens from disk. Both arguments are HTML."""
    dark = f"@media screen and (prefers-color-scheme:dark){{body{{{colours(True)}}}}}"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{title} - Derive &amp; Descend</title><style>{asset('report.css')}{dark}</style></head>\n"
        f"<body>{needs(body)}{body}</body></html>\n"
    )
