"""Comments, units, encodings, and files that can be read in two ways. All the data is made up."""

import pickle

import numpy as np
import pandas as pd
import pytest

from derive import InputError, Problem
from derive.cli.options import as_flag
from numeric.wording import options_as

X, Y = [2, 5, 7], [1.5, 4.25, 9]


@pytest.fixture
def read(tmp_path):
    def read(content, model="w*x + b", **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Problem(model).read(path, **options)

    return read


def numbers(data):
    return [column.tolist() for column in [*data.inputs, data.y]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["fee €", "€", "£", "t °C", "µ", "m²", "±", "Größe", "‰"])
def test_a_short_file_keeps_its_symbols(read, name, encoding):
    assert read(f"n,{name}\n2,1\n".encode(encoding), y=name).columns["y"] == name


@pytest.mark.parametrize("sign", ["#", "# ", "## ", "  # ", "% ", "//"])
@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("header", ["", "a,b\n"])
def test_comments_are_passed_over_wherever_they_stand(read, sign, separator, header):
    text = f'@rig 4,8,15,16\n@gain,3\n{header}2,1.5\n@6,100\n5,4.25\n@a 5" bolt,"loose\n7,9\n@end; 3 rows\n'
    data = read(text.replace(",", separator).replace("@", sign))
    assert (numbers(data), data.skipped) == ([X, Y], 0)
    assert data.place(2) == f"line {8 if header else 7}"


@pytest.mark.parametrize(
    ("top", "separator", "names"),
    [
        ("# two words\n# Columns: time depth\n#----\n", " ", ["time", "depth"]),
        ("#time depth\n", " ", ["time", "depth"]),
        ("# two words\n# and then some more\n", " ", ["column 1", "column 2"]),
        ("# one, two\ntime,depth\n", ",", ["time", "depth"]),
        ('% fat,"mass, dry"\n', ",", ["% fat", "mass, dry"]),
        ("time,depth\ns,cm\n", ",", ["time", "depth"]),
        ("time;depth\n[turns];(fathoms)\n", ";", ["time", "depth"]),
        ("time\tdepth\n-\tkg/m³\n", "\t", ["time", "depth"]),
        ("time depth\n1/s °C\n---- -----\n", " ", ["time", "depth"]),
        ("Depths, by time\ntime,depth\n", ",", ["time", "depth"]),
        ("Cell test\nt V\n", " ", ["t", "V"]),
        ("```csv\ntime,depth\n", ",", ["time", "depth"]),
        ("x,y\nturns,fathoms\n", ",", ["x", "y"]),
    ],
)
def test_the_header_is_told_from_comments_and_units(read, top, separator, names):
    data = read(top + "2,1.5\n5,4.25\n7,9\n".replace(",", separator))
    assert (numbers(data), list(data.columns.values())) == ([X, Y], names)


def test_a_header_in_a_comment_gives_the_roles(read):
    assert numbers(read("#y,x\n# first, run\n1.5,2\n4.25,5\n9,7\n")) == [X, Y]


@pytest.mark.parametrize("labels", [("#1", "#2", "#3"), ("#f00", "blue", "#0f0"), ("a", '"% of b"', "c")])
@pytest.mark.parametrize("header", ["", "id,a,b\n", "#,a,b\n", "Sizes, again\n# id,a,b\n"])
def test_a_label_that_starts_like_a_comment_is_kept(read, labels, header):
    rows = [f"{label},{x},{y}\n" for label, x, y in zip(labels, X, Y, strict=True)]
    assert numbers(read(header + "# a remark\n".join(rows))) == [X, Y]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,a,b\np,1,2\n# of q,3,4\nr,5,7\n", "line 3 may be a comment"),
        ("a,b\n1,2\n#DIV/0!,4\n5,7\n", "line 3.*not a number"),
        ("a,b\n1,2\n####,4\n5,7\n", "line 3.*not a number"),
        ("x,y\n<0.1,<0.1\n1,2\n5,7\n", "line 2.*not a number"),
    ],
)
def test_an_example_is_not_dropped_as_a_comment_or_as_units(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_a_missing_value_is_no_comment(read):
    assert read("a,b\n1,2\n#N/A,4\n5,7\n").skipped == 1


@options_as(as_flag)
def test_the_header_that_pandas_writes_is_in_doubt_until_settled(read, tmp_path):
    frame = pd.DataFrame([[4, 9], [6, 11], [7, 18]])
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    for content in [frame.to_csv(index=False), (tmp_path / "book.xlsx").read_bytes()]:
        with pytest.raises(InputError, match=r"(?s)pandas.*--header or --no-header"):
            read(content)
        assert numbers(read(content, header=True)) == [[4, 6, 7], [9, 11, 18]]
        assert numbers(read(content, header=False)) == [[0, 4, 6, 7], [1, 9, 11, 18]]


@pytest.mark.parametrize("text", ["0,1\n1,4\n2,7\n3,10\n", "0,1\n1,2.5\n2,4\n", "0.0,1.0\n1.0,2.5\n"])
def test_data_may_start_with_0_and_1(read, text):
    assert read(text).m == text.count("\n")


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("a\tb\n1.300\t7\n2.450\t9\n", [[1.3, 2.45], [7, 9]], [[1300, 2450], [7, 9]]),
        ("a b\n1.300 7.123\n2.450 9.871\n", [[1.3, 2.45], [7.123, 9.871]], [[1300, 2450], [7123, 9871]]),
        ("a\tb\n1.000\t7\n3.000\t9\n", [[1, 3], [7, 9]], [[1000, 3000], [7, 9]]),
        ("a\tb\n875\t7\n2.451\t9\n", [[875, 2.451], [7, 9]], [[875, 2451], [7, 9]]),
        ("a;b\n1,234;7\n", [[1234], [7]], [[1.234], [7]]),
        ("3,2 150.275\n6,1 410.033\n", [[3, 6], [2150.275, 1410.033]], [[3.2, 6.1], [150275, 410033]]),
    ],
)
@options_as(as_flag)
def test_a_doubtful_decimal_mark_is_refused_until_settled(read, text, point, comma):
    with pytest.raises(InputError, match=r"(?s)line \d.*ambiguous.*--decimal"):
        read(text)
    assert numbers(read(text, decimal="point")) == point
    assert numbers(read(text, decimal="comma")) == comma


@pytest.mark.parametrize("x", [np.arange(1, 13), np.arange(12) / 4, np.sqrt(np.arange(2, 14))])
def test_measurements_to_three_places_are_in_no_doubt(read, x):
    table = np.column_stack([x, np.random.default_rng(0).uniform(1, 99, 12)]).round(3)
    assert numbers(read("".join(f"{a:.3f}\t{b:.3f}\n" for a, b in table))) == table.T.tolist()


def test_a_decimal_mark_that_the_file_contradicts_is_refused(read):
    with pytest.raises(InputError, match=r"line 2.*'2\.5' is not a number with the decimal mark ','"):
        read("a;b\n1;2.5\n", decimal="comma")
    with pytest.raises(InputError, match="point or comma"):
        read("a;b\n1;2.5\n", decimal="dot")


@pytest.mark.parametrize("text", ["a,b\n2,6\n3,9\n5,15\n10,30\n", "n,a,b\np,1,2\nq,2,5\nSum,7,1\nr,4,4\n"])
def test_a_row_that_looks_like_totals_can_be_kept(read, text):
    with pytest.raises(InputError, match="keep_totals=True"):
        read(text)
    assert read(text, keep_totals=True).m == 4


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("odd", ["p,0,0", "", "p,,1", "# a remark", "#5,1,1"])
def test_a_large_table_pickles_small_and_still_names_its_lines(read, end, odd):
    rows = [f"{k},{k}.000000000000,{k % 7}.000000000000" for k in range(4000)]
    rows.insert(1000, odd)
    text = end.join(["Title", "n,x,y", *rows, "", ""])
    lines = text.splitlines()
    stored = pickle.dumps(read(text))
    data = pickle.loads(stored)
    assert len(stored) < 25 * data.m
    assert data.m == 4000 + (odd == "p,0,0")
    for part in [data, data.take(slice(-3500, None, 3)), data.thinned(900).take(np.array([800, 2]))]:
        for i in (0, part.m - 1):
            line = int(part.place(i).removeprefix("line "))
            assert float(lines[line - 1].split(",")[1]) == part.inputs[0][i]
