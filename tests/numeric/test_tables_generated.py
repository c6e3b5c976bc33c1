"""Large tables, junk, and files from public tutorials."""

import io
import json
import os
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from unittest import mock

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numeric.errors import InputError
from numeric.tables import plain, read_table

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
