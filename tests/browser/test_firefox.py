"""Firefox lays MathML out by its own rules. Playwright cannot drive a stock one, so this reads a picture."""

import shutil
import subprocess

import numpy as np
from matplotlib.image import imread

from tests.site.reading import read
from tests.site.tools import require

FIREFOX = shutil.which("firefox-esr")


def test_a_bar_in_a_denominator_stands_clear_of_the_fraction_line(tmp_path):
    require("firefox-esr")
    fraction = read(r"$$\frac{1}{\overline{xyxyx^2}}$$").html
    (tmp_path / "page.html").write_text(
        f'<!doctype html><meta charset="utf-8"><body style="font-size:40px">{fraction}', encoding="utf-8"
    )
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # It stays offline.
    picture = tmp_path / "picture.png"
    options = ["--headless", "--no-remote", "--profile", tmp_path, "--window-size", "500,300"]
    page = (tmp_path / "page.html").as_uri()
    subprocess.run([FIREFOX, *options, "--screenshot", picture, page], check=True, timeout=120)
    ink = (imread(picture)[..., 0] < 0.5).sum(axis=1)
    rows = np.flatnonzero(ink > 0.8 * ink.max())
    line, bar = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    assert bar[0] - line[-1] > 6  # In pixels: 0.15 em, which still shows at the size of text.
