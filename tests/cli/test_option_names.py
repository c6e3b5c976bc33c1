"""A message names an option as its reader would type it. All the data is made up."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from derive import InputError, Problem
from derive.cli import main
from tests.site.reading import block, read


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "totals.csv").write_text("a,b\n1.5,20\n2.25,31\n4,47\n7.75,98\n")
    (tmp_path / "doubt.csv").write_text("a;b\n1,234;7\n")
    (tmp_path / "years.csv").write_text("land,2019,2020\nA,1,2\nB,3,5\n")
    (tmp_path / "odd.csv").write_text("--x,--alpha,c\n1,2,3\n4,5,7\n")


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["derive", *arguments])
        with pytest.raises(SystemExit):
            main()
        return capsys.readouterr().err

    return run


def refusal(function, *arguments, **keywords):
    with pytest.raises(InputError) as caught:
        function(*arguments, **keywords)
    return str(caught.value)


@pytest.mark.parametrize(
    ("file", "flag", "keyword", "key"),
    [
        ("totals.csv", "--keep-totals", "keep_totals=True", "keep-totals: true"),
        ("doubt.csv", "--decimal comma", "decimal='comma'", "decimal: comma"),
        ("years.csv", "--no-header", "header=False", "header: false"),
        ("years.csv", "--x 2019", "x='2019'", "x: '2019'"),
    ],
)
def test_each_reader_gets_their_own_spelling_and_no_other(command, file, flag, keyword, key):
    messages = {
        flag: command("fit", "--data", file),
        key: refusal(read, block("show: fit", f"data: {file}")),
        keyword: refusal(Problem().read, file),
    }
    for spelling, message in messages.items():
        assert [one for one in messages if one in message] == [spelling]


def test_a_constant_is_asked_for_in_each_readers_terms(command):
    assert "--const lam=1" in command("show", "--penalty", "lam*w^2")
    assert "constants: {lam: 1}" in refusal(read, block("show: cost", "penalty: lam*w^2"))
    assert "constants={'lam': 1}" in refusal(Problem, penalty="lam*w^2")


def test_so_is_the_reason_of_a_result(command):
    assert "Leave --alpha out" in command("descend", "--alpha", "9")
    assert "Leave `alpha:` out" in read(block("show: descent", "alpha: 9")).text
    assert "Leave `alpha=` out" in Problem().descend([1, 2], [3, 5], alpha=9).reason


def test_a_page_that_is_built_in_another_thread_names_keys_too():
    with ThreadPoolExecutor(1) as pool:
        message = pool.submit(refusal, read, block("show: fit", "data: doubt.csv")).result()
    assert "decimal: comma" in message


def test_a_column_that_looks_like_a_flag_keeps_its_name():
    for message in (refusal(Problem().read, "odd.csv"), refusal(read, block("show: fit", "data: odd.csv"))):
        assert "1 '--x', 2 '--alpha'" in message
        assert message.count("--") == 2
