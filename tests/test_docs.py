"""Runs the examples in the README and the manual. `...` in an example's output stands for anything."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from derive.formula.functions import FUNCTIONS
from derive.formula.losses import LOSSES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/manual/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def fences(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def page(request, tmp_path, monkeypatch):
    """A folder with the files that the page lists, and no others."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for name, source in fences(request.param, r'(?:python|text) title="([\w.]+)"'):
        Path(name).write_text(source, encoding="utf-8")
    tables = [(table, dict(table)) for table in (FUNCTIONS, LOSSES)]
    yield request.param
    for table, before in tables:
        table.clear()
        table.update(before)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if fences(p, "pycon")], indirect=True, ids=lambda p: p.name
)
def test_python_examples_give_what_they_show(page):
    examples = doctest.DocTestParser().get_doctest("\n".join(fences(page, "pycon")), {}, page.name, None, 0)
    result = doctest.DocTestRunner(optionflags=FLAGS).run(examples)
    assert result.attempted > 0 == result.failed


@pytest.mark.skipif(os.name == "nt", reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if fences(p, "console")], indirect=True, ids=lambda p: p.name
)
def test_commands_give_what_they_show(page):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "COLUMNS": "100",
    }
    for example in re.split(r"^\$ ", "".join(fences(page, "console")), flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8", env=environment)
        assert done.returncode == (2 if shown.startswith("error") else "is wrong" in shown), done.stderr
        assert doctest.OutputChecker().check_output(shown or "...", done.stdout + done.stderr, FLAGS), (
            done.stdout
        )


def test_ci_runs_the_readmes_test_command():
    assert fences(PAGES[0], "sh")[1].strip() in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize("path", [p for p in PAGES[1:] if p.name != "speed.md"], ids=lambda p: p.name)
def test_a_table_follows_an_example_and_fits_a_phone(path):
    text = re.sub(r"(?ms)^(`{3,}).*?^\1$", "<example>", path.read_text(encoding="utf-8"))
    for section in re.split(r"(?m)^#+ ", text):
        for rule in re.finditer(r"(?m)^\|( --- \|)+$", section):
            assert "<example>" in section[: rule.start()], section
            assert rule[0].count("---") <= 3, section


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [p.name for p in PAGES[1:] if f"(docs/manual/{p.name}) |" not in readme] == []
