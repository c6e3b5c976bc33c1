"""Whole sites, under MkDocs and Zensical: their search indexes, and what a build says."""

import json
import logging
import subprocess
import sys

import pytest
from mkdocs.commands import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from mkdocs.utils import DuplicateFilter

from tests.site.building import mkdocs
from tests.site.reading import Reading, block
from tests.site.tools import require

SHOWN = block("show: [gradient, data, fitted, code, playground, verdict]")
PAGE = f"# Title\n\nFirst $k$ then $\\frac{{\\zeta}}{{2}}$.\n\n$$\\xi^2$$\n\n{SHOWN}\nLast words."


def project(folder, page, config=""):
    (folder / "docs").mkdir()
    (folder / "docs" / "index.md").write_text(page, encoding="utf-8")
    (folder / "mkdocs.yml").write_text(f"site_name: T\nmarkdown_extensions: [derive.markdown]\n{config}")
    return folder / "mkdocs.yml"


def zensical(folder):
    require("zensical")
    subprocess.run([sys.executable, "-m", "zensical", "build"], cwd=folder, check=True)


@pytest.mark.parametrize("builder", ["mkdocs", "material", "zensical"])
def test_the_search_index_holds_only_prose(tmp_path, builder):
    config = project(tmp_path, PAGE, "" if builder == "zensical" else f"theme: {builder}")
    if builder == "zensical":
        zensical(tmp_path)
    else:
        assert mkdocs(config, tmp_path / "site").returncode == 0
    (index,) = (tmp_path / "site").rglob("search*.json")
    text = json.dumps(json.loads(index.read_text(encoding="utf-8")), ensure_ascii=False)
    assert all(words in text for words in ("First", "Last words", "Convex"))
    page = (tmp_path / "site" / "index.html").read_text(encoding="utf-8")
    for gibberish in (
        "--dd-",
        "font-face",
        "addEventListener",
        "zeta",
        "ζ",
        "ξ",
        "∑",
        "✓",
        "dL_dyhat",
        "Play",
    ):
        assert gibberish in page and gibberish not in text, gibberish


def test_zensical_with_its_defaults_shares_a_page_with_arithmatex(tmp_path):
    require("zensical")
    from zensical.config import DEFAULT_MARKDOWN_EXTENSIONS

    config = project(tmp_path, "$$\nm = `derive: m`\n$$\n\n$\\ce{A} = `derive: m`$, <code>`$x$`</code>")
    defaults = [{name: {} if "emoji" in name else keys} for name, keys in DEFAULT_MARKDOWN_EXTENSIONS.items()]
    config.write_text(json.dumps({"site_name": "T", "markdown_extensions": [*defaults, "derive.markdown"]}))
    zensical(tmp_path)
    page = Reading((tmp_path / "site" / "index.html").read_text(encoding="utf-8"))
    assert (
        page.tex == [r"m=\text{8}"] and r'<span class="arithmatex">\(\ce{A} = \text{8}\)</span>' in page.html
    )


def test_raw_tex_fails_a_strict_build_unless_the_site_has_a_typesetter(tmp_path):
    config = project(tmp_path, r"$\nosuch_1 * a_1 *$")
    done = mkdocs(config, tmp_path / "site")
    assert done.returncode and "index.md: in the prose: this TeX cannot be typeset" in done.stderr
    config.write_text(config.read_text() + "extra_javascript: [js/mathjax.js]")
    assert mkdocs(config, tmp_path / "site").returncode == 0
    assert r"$\nosuch_1 * a_1 *$" in (tmp_path / "site" / "index.html").read_text(encoding="utf-8")


def test_a_repeated_mistake_prints_its_reason_each_time(tmp_path, caplog, monkeypatch):
    config = project(tmp_path, block("show: twice-wrong"))
    monkeypatch.setattr(build.log, "filters", [DuplicateFilter()])  # As the command line sets it up.
    for _ in range(3):
        caplog.clear()
        with caplog.at_level(logging.ERROR), pytest.raises(Abort):
            build.build(load_config(str(config)))
        assert caplog.text.count("no show 'twice-wrong'") == 1 and "index.md" in caplog.text
