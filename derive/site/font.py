"""The maths font, cut down to what a page can need. Without one, brackets do not stretch."""

import base64
import io
import re
from functools import lru_cache
from importlib.metadata import distribution

from fontTools import subset
from fontTools.ttLib import TTFont

_RANGES = [(0x20, 0x7E), (0x391, 0x3C9), (0x1D434, 0x1D467), (0x1D6FC, 0x1D71B)]
_USUAL = {chr(code) for low, high in _RANGES for code in range(low, high + 1)}
_USUAL |= set("\xa0ℎ∑√∂∇−×⋅·±≤≥≠≈←→⊤′″…⋯⋮‖∞ˆ¯\u0302\u0304\u2061ϕϵ𝐰𝐱")
_BOLD = {chr(code) for code in (*range(0x1D400, 0x1D434), *range(0x1D736, 0x1D74F))}
_FOR_ARRAYS = _BOLD | set("⊙∏∣𝟎𝟏")
"""A page that needs more than the usual gets all of these, so that such pages share a second cut."""


@lru_cache(maxsize=16)
def _face(extra: frozenset[str]) -> str:
    file = distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")
    font = TTFont(str(file), recalcTimestamp=False)
    # Names 0 and 13 are the font's copyright and licence.
    options = subset.Options(hinting=False, layout_features=["ssty", "dtls"], name_IDs=[0, 1, 2, 13])
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=sorted(map(ord, _USUAL | extra)))
    cutter.subset(font)
    font.flavor = "woff2"
    packed = io.BytesIO()
    font.save(packed)
    source = f"url(data:font/woff2;base64,{base64.b64encode(packed.getvalue()).decode()})"
    return f'@font-face{{font-family:"Derive Math";src:{source}}}'


def face(html: str) -> str:
    """The CSS that embeds STIX Two Math for this HTML. Most pages share one cut, which takes a second."""
    extra = set("".join(re.findall("<m[ion](?: [^>]*)?>([^<]*)", html))) - _USUAL
    return _face(frozenset(extra and extra | _FOR_ARRAYS))
