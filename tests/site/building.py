"""Builds of the project's site, made once for all the tests that read them."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def mkdocs(config, out, **environment):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "-f", str(config), "-d", str(out)]
    return subprocess.run(
        command, cwd=out.parent, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )


def built_site(tmp_path_factory, seed=1):
    """Each seed has its own hash order and its own date."""
    out = tmp_path_factory.getbasetemp() / f"site-{seed}"
    if not (out / "index.html").exists():
        done = mkdocs(ROOT / "mkdocs.yml", out, PYTHONHASHSEED=str(seed), SOURCE_DATE_EPOCH=str(seed * 10**8))
        assert done.returncode == 0, done.stderr
    return out
