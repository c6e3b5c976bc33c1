"""Large tables, junk, and files from public tutorials."""

import io
import json
import os
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numeric.errors import InputError
from numeric.roles import Roles
from numeric.tables import Options, plain, read_table
from numeric.tables.columns import read_columns

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def read(content, inputs=("x",), x=(), y=None):
    content = content.encode() if isinstance(content, str) else content
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(content))):
        return read_table("-", inputs, x, y)


def outcome(*arguments):
    try:
        data = read(*arguments)
    except InputError as error:
        return str(error)
    columns = [*data.inputs, data.y]
    assert all(c.dtype == np.float64 and c.shape == (data.m,) and np.isfinite(c).all() for c in columns)
    return [c.tolist() for c in columns], data.columns, data.skipped, list(map(data.place, range(data.m)))


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (" ", "."), ("   ", ".")])
def test_a_large_table_is_correctly_rounded(separator, mark):
    rng = np.random.default_rng(0)
    cells = [[f"{a}.{b}" for a, b in row] for row in rng.integers(10**12, size=(3000, 2, 2))]
    lines = [separator.join(row).replace(".", mark) for row in [["a", "b"], *cells]]
    lines[1000:1000] = ["", f"1{separator}NA"]
    data = read("Prices\n" + "\n".join(lines))
    assert np.column_stack([*data.inputs, data.y]).tolist() == [
        [float(Fraction(c)) for c in r] for r in cells
    ]
    assert (data.skipped, data.place(2999)) == (1, "line 3004")


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("p;1;oops", "'oops' is not a number"),
        ("p;1;inf", "'inf' is not a number"),
        ("p;1;1.234", "ambiguous"),
        ("p;1;2;3", "4 values"),
        ('p;1;"7"1', "quotation mark"),
        ("Total;1;2", "totals"),
        ("p;20000;40000", "totals"),
    ],
)
def test_a_fault_at_the_end_of_a_large_table_is_found(last, words):
    with pytest.raises(InputError, match=f"(?s)line 20002.*{words}"):
        read("n;a;b\n" + "p;1;2\n" * 20_000 + last)


CELLS = st.sampled_from(
    [
        *["1", "2", "30", "-4.5", "0.25", "1e3"] * 4,
        *[
            "",
            " ",
            "NA",
            "nan",
            "NAN(1)",
            "inf",
            "1e999",
            "1e308",
            "1,5",
            "1.234",
            '"1,234"',
            "$5",
            "(5)",
            "+1",
        ],
        *[
            "x",
            "y",
            "Total",
            "mean",
            '"',
            '"7"',
            "#",
            "#1",
            "% a",
            "mm",
            "---",
            "2019",
            "2020",
            ".5",
            "5.",
            "0x1",
            "١",
            "\0",
            "\r",
        ],
    ]
)
GRIDS = st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=7)
CHOICES = st.sampled_from([((), (), None), (("x",), (), None), (("x",), ("1",), "2"), (("x",), ("y",), "")])


@seeded
@given(st.binary(max_size=60) | st.text('0123456789.,;\t \n\r"-$ex', max_size=60) | st.text(), CHOICES)
def test_junk_gives_a_result_or_an_input_error(content, choice):
    outcome(content, *choice)


@seeded
@given(GRIDS, st.sampled_from(",;\t |"), CHOICES)
def test_the_fast_reader_agrees_with_the_general_one_on_junk(grid, separator, choice):
    text = "\n".join(map(separator.join, grid))
    expected = outcome(text, *choice)
    with mock.patch.object(plain, "MIN_CHARACTERS", 0):
        assert outcome(text, *choice) == expected


def both_readings(text, roles, options=None):
    """The fast reader's outcome, the general reader's, and whether the fast one declined."""

    def reading():
        with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()))):
            try:
                data = read_table("-", roles, ["a"], "b", options)
            except InputError as error:
                return str(error)
        columns = [column.tobytes() for column in [*data.inputs, data.y]]
        return columns, data.classes, data.skipped, list(map(data.place, range(data.m)))

    with mock.patch("numeric.tables.read_plain", return_value=None):
        expected = reading()
    with (
        mock.patch.multiple(plain, MIN_CHARACTERS=0, BLOCK_CHARACTERS=10),
        mock.patch("numeric.tables.read_columns", wraps=read_columns) as general,
    ):
        return reading(), expected, general.called


NUMBERS = Roles.of(["x"])
CLASSES = replace(NUMBERS, classes=True)
USUAL = {
    "text beside": ("n,a,b\n", "Ann Lee,1.5,2\nAverage,3,4\n", NUMBERS),
    "labels": ("a,b\n", "1.5,cat\n2, dog\n3,\n", CLASSES),
    "quotes": ('"n","a","b"\n', '"Lee, ""Al""","1.5",2\n"",3,4\n', NUMBERS),
    "CRLF and blank lines": ("a,b\r\n", "1.5,2\r\n\r\n3,4\r\n \r\n,\r\n", NUMBERS),
    "gaps": ("a\tb\n", "1.5\t2\n\t3\nNA\t4\n5\tnan\n", NUMBERS),
    "comments": ("a,b\n", '1.5,2\n# 5" off, or 6\n3,4\n', NUMBERS),
    "comments under dates": ("day,a,b\n", "2024-01-02,1.5,2\n# moved\n", NUMBERS),
    "decimal commas": ("day;a;b\n", "01.02.2024;1,5;2\n02.02.2024;3,25;1.250,5\n", NUMBERS),
    "whole numbers": ("n;a;b\n", "Dr. No;1;2\n", NUMBERS),
    "prices": ("a,b\n", '1.5,"$1,250.00"\n2,-$3.10\n', NUMBERS),
    "aligned": ("  a    b\n", "1.5    2\n  3   40\n", NUMBERS),
}


@pytest.mark.parametrize("form", USUAL)
def test_the_fast_reader_takes_the_usual_forms(form):
    header, rows, roles = USUAL[form]
    found, expected, declined = both_readings(header + rows * 20, roles)
    assert not isinstance(expected, str)
    assert (found, declined) == (expected, False)


ODD_CELLS = CELLS | st.sampled_from(
    [
        *["1_000", "-nan", "Infinity", "-0", "1.e2", "0,250", "0.250", "1,250", "1.250,5", "1,250.5", "."],
        *["$1,500", "£2", "3€", "-", "none", "#N/A", "#REF!", "// a", "1\xa0", "\x0c", "1\x1c", "1 000"],
        *['"a,"b', ' "7"', '"7" ', '""', '"a""b"', '"1\n2"', 'a"b', '"1,5"', '"0,250.5"', "\n", "\r\n"],
    ]
)


@settings(seeded, max_examples=600)
@given(
    st.sampled_from([",", ";", "\t", " ", "  ", "|"]),
    st.sampled_from(["1.5", "7", "2,5", "1.125", "$4"]),
    st.sampled_from(["ab", "nab", "abn"]),
    st.sampled_from([NUMBERS, CLASSES]),
    st.sampled_from([None, ".", ","]),
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 2), ODD_CELLS), max_size=3),
)
def test_the_fast_reader_agrees_on_odd_cells_below_the_sample(separator, usual, names, roles, mark, odd):
    usual = f'"{usual}"' if separator in usual else usual
    targets = ["cat", "dog"] if roles.classes else ["3", usual]
    grid = [[{"a": usual, "b": targets[i % 2], "n": "p"}[n] for n in names] for i in range(12)]
    for i, j, cell in odd:
        grid[i][j % len(names)] = cell
    text = "\n".join(map(separator.join, [names, *grid]))
    with mock.patch("numeric.tables.text.SAMPLE_ROWS", 4):
        found, expected, _ = both_readings(text, roles, Options(decimal=mark))
        with mock.patch("numeric.tables.columns.read_by_shape", return_value=None):
            _, cell_by_cell, _ = both_readings(text, roles, Options(decimal=mark))
    assert found == expected == cell_by_cell


@settings(seeded, max_examples=50)
@given(st.integers(4, 4000), st.binary(max_size=8))
def test_a_damaged_workbook_gives_a_result_or_an_input_error(at, junk):
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    book.save(content := io.BytesIO())
    content.seek(at)
    content.write(junk)
    with suppress(InputError):
        assert read(content.getvalue()).y.tolist() == [2]


def test_files_from_public_tutorials_give_their_row_count_and_line():
    if not os.environ.get("DERIVE_REFERENCE"):
        pytest.skip("DERIVE_REFERENCE is not set")
    folder = Path(os.environ["DERIVE_REFERENCE"]) / "tables"
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        data = read_table(folder / case["file"], ["x"], [case["x"]], case["y"])
        assert data.m == case["rows"], case["file"]
        assert np.polyfit(*data.inputs, data.y, 1) == pytest.approx([case["w"], case["b"]], rel=1e-9)
