"""One small table in many forms, and what must be refused."""

import datetime
import io
import subprocess
import sys

import openpyxl
import pytest

from derive.cli.options import as_flag
from numeric.errors import InputError
from numeric.tables import read_table, source
from numeric.wording import options_as

SIZES = [1250.5, 980.25, 2100.0, 1.125]
PRICES = [310000.0, 245500.0, 1512000.0, -430250.0]
BODY = "1250.5,310000\n980.25,245500\n2100,1512000\n1.125,-430250\n"
CSV = "size,price\n" + BODY
GERMAN = "size;price\n1.250,5;310.000\n980,25;245.500\n2.100;1.512.000\n1,125;-430.250\n"
ROWS = [["size", "price"], *map(list, zip(SIZES, PRICES, strict=True))]


@pytest.fixture
def read(tmp_path):
    def read(content, inputs=("x",), x=(), y=None, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, inputs, x, y)

    return read


def numbers(data):
    return [column.tolist() for column in [*data.inputs, data.y]]


def each_line(form, text=CSV):
    return "".join(form.format(*line.split(",")) + "\n" for line in text.splitlines())


def workbook(*sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for i, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{i + 1}")
        sheet.sheet_state = "hidden" if i in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


FORMS = {
    "plain": CSV,
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.replace(",", "\t").encode("utf-16"),
    "Windows code page": each_line("Größe é;{};{}").replace("00\n", "00 €\n").encode("cp1252"),
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "doubled carriage returns": CSV.replace("\n", "\r\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "tabs": each_line("{}\t{}"),
    "semicolons": each_line("{};{}"),
    "bars": each_line("{}|{}"),
    "one space": each_line("{} {}"),
    "aligned": each_line("{:>9} {:>9}  "),
    "aligned, with spaces in the text": each_line("Elm Court  {:>9}  {:>9}"),
    "comma and space": each_line("{}, {}"),
    "comma and tab": each_line("{},\t{}"),
    "quoted": each_line('"{}","{}"'),
    "trailing separator": each_line("{},{},"),
    "trailing separator below the header": "size,price\n" + each_line("{},{},", BODY),
    "text with numbers and separators": "a,size,price\n" + each_line('"12345678 Elm; b, c",{},{}', BODY),
    "text over two lines": "a,size,price\n" + each_line('"b\nc",{},{}', BODY),
    "empty rows": "\n,\n" + CSV.replace("\n2100", "\n\n , \n2100") + ",\n,\n",
    "title": "House prices\n\n" + CSV,
    "padded title": "House prices,\n,\n" + CSV,
    "title with a comma and a year": "House prices, 2024\n" + CSV,
    "title of two words over spaces": "House prices\n" + each_line("{} {}"),
    "export details": "Exported,today\nRows,4\n\n" + CSV,
    "separator line": "sep=;\n" + GERMAN,
    "ruled header": "size price\n---- -----\n" + each_line("{} {}", BODY),
    "decimal commas and thousands points": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas in quotes": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands spaces": GERMAN.replace(".", "\u202f"),
    "thousands apostrophes": GERMAN.replace(".", "'").replace(",", "."),
    "dollars": 'size,price\n"1,250.5","$310,000"\n980.25,$ 245500\n2100,"$1,512,000"\n1.125,"($430,250)"\n',
    "rupees": "size\tprice\n1250.5\t₹3,10,000\n980.25\t₹2,45,500\n2.1e3\t₹15,12,000\n+1.125\t−₹4,30,250\n",
    "workbook": workbook(ROWS),
    "workbook with a title and margins": workbook([["Prices"], [], *([None, *row] for row in ROWS)]),
    "workbook with numbers as text": workbook([line.split(",") for line in CSV.splitlines()]),
    "workbook with a cover sheet": workbook([["Report"], ["Year", 2024]], ROWS),
    "workbook with a hidden sheet": workbook([["a", "b"], [1, 2], [3, 5]], ROWS, hidden=[0]),
    "workbook with dates": workbook([[datetime.date(2024, 1, 2), *row] for row in ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form):
    data = read(FORMS[form])
    assert numbers(data) == [SIZES, PRICES]
    source = f"table.csv, sheet “{data.sheet}”" if form.startswith("workbook") else "table.csv"
    assert (data.columns, data.skipped, data.source) == ({"x": "size", "y": "price"}, 0, source)


@pytest.mark.parametrize("title", ["", "House prices in town\n\n"])
@pytest.mark.parametrize("form", ["{},{}", "{}, {}", "{};{}", "{}\t{}", " {}   {}"])
def test_a_table_needs_no_header(read, title, form):
    data = read(title + each_line(form, BODY))
    assert numbers(data) == [SIZES, PRICES]
    assert data.columns == {"x": "column 1", "y": "column 2"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,4\n", [[1, 3], [2, 4]]),
        ("1,2", [[1], [2]]),
        ("Prices\n\n1,2\n3,4\n", [[1, 3], [2, 4]]),
        ("Prices, by size\n\n3;4,5\n1;4,3\n", [[3, 1], [4.5, 4.3]]),
        ("NA,2\n1,2\n3,4\n", [[1, 3], [2, 4]]),
        ("1,5;2,5\n3;4,5\n", [[1.5, 3], [2.5, 4.5]]),
        ("1,5 2,5\n3,5 4,5\n", [[1.5, 3.5], [2.5, 4.5]]),
        ("100 200\n300 400\n", [[100, 300], [200, 400]]),
        ("# y x\n1 2\n3 4\n", [[2, 4], [1, 3]]),
        ("size (sq ft)  price ($)\n1 200  300 000\n950  250 000\n", [[1200, 950], [300000, 250000]]),
        ("a,b\n1.234,2.345\n", [[1.234], [2.345]]),
        ("a b\n1.234 2.345\n", [[1.234], [2.345]]),
        ("a;b\n1.234;2,5\n", [[1234], [2.5]]),
        ("a;b\n1,234;0,125\n", [[1.234], [0.125]]),
        ('a,b\n"1,234",2.5\n', [[1234], [2.5]]),
        ('a,b\n"1,234","250,000"\n950,"310,500"\n', [[1234, 950], [250000, 310500]]),
        ("a,b\n0.1000000000000000125,9007199254740993\n", [[0.10000000000000002], [2**53]]),
    ],
)
def test_the_separator_and_the_decimal_mark_follow_from_the_file(read, text, expected):
    assert numbers(read(text)) == expected


def test_one_column_may_have_decimal_commas(read):
    assert numbers(read("price\n1,5\n2,5\n", inputs=())) == [[1.5, 2.5]]


def test_rows_missing_a_used_value_are_skipped_and_counted(read):
    data = read("note,a,b\nNA,1,2\np,,3\n\n,,\nq,4,n/a\nr,5\n,6,7\n")
    assert (numbers(data), data.skipped) == ([[1, 6], [2, 7]], 3)
    assert [data.place(0), data.place(1)] == ["line 2", "line 8"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,2\n\n3,about 4\n5,6\n", ["table.csv", "line 4", "'b'", "'about 4'"]),
        ("a,b\nten,2\n3,4\n5,6\n", ["line 2", "'a'", "'ten'"]),
        ("ten,2\n3,4\n5,6\n", ["line 1", "column 1", "'ten'"]),
        ("a,b\n1,2\n3,inf\n", ["line 3", "'inf'"]),
        ("a,b\n1,2\n3,1e999\n", ["line 3", "too large"]),
        ("a,b\n1,2\n3,10²\n", ["line 3", "'10²'"]),
        ("a,b\n1,2\n3,1_0\n", ["line 3", "'1_0'"]),
        ("a,b\n1,2%\n3,4%\n", ["line 2", "'2%'"]),
        ("x,y\n1,2%\n3,4%\n", ["line 2", "'2%'", "as 0.12"]),
        ("a;b\n1,234;2\n5,678;3\n", ["line 2", "'1,234'", "ambiguous"]),
        ("a;b\n1.234;2\n5.678;3\n", ["line 2", "'1.234'", "ambiguous"]),
        ('a,b\n"1,234",2\n"5,678",3\n', ["line 2", "'1,234'", "ambiguous"]),
        ('a,b\n1.234,"2,5"\n', ["line 2", "'1.234'", "ambiguous"]),
        ("a\tb\n950\t2\n1.250\t3\n", ["line 3", "'1.250'", "ambiguous"]),
        ("a;b\n1,5;2\n2.5;3\n", ["line 3", "'2.5'", "'1,5'", "decimal mark"]),
        ("a,b\n1,$2\n2,€3\n", ["line 3", "currency"]),
        ("a,b\n1,5,2,5\n3,5,4,5\n", ["line 2", "4 values"]),
        ("x,y\n950,3\n1,200,4\n800,5\n", ["line 3", "3 values"]),
        ("x y z\n1 2 3\n4 5\n6 7 8\n", ["line 3", "2 values"]),
        ('a,b,c\n1,2,p\n3,4,"q\n5,6,r\n', ["line 3", "quotation mark"]),
        ("Prices\n1,5\n2,5\n", ["If the commas separate columns"]),
        ("land,2019,2020\nA,1,2\nB,3,5\n", ["line 1", "--x 2019 --y 2020"]),
        ("0,1\n1.5,2.0\n3.0,5.5\n", ["line 1", "pandas"]),
        (",0,1\n0,1.5,2.0\n1,3.0,5.5\n", ["line 1", "pandas"]),
        ("a,b\n1,\n2,NA\n,3\n", ["no row has a value"]),
        ("a,b\n", ["no rows of numbers"]),
        (" \n", ["empty"]),
        (b"PK\x03\x04 cut short", ["workbook"]),
        (workbook([*ROWS, [1, "#DIV/0!"]]), ["row 6 of sheet 'S1'", "'price'", "#DIV/0!"]),
        (workbook([*ROWS, [datetime.date(2024, 1, 2), 1]]), ["row 6", "'size'", "2024-01-02"]),
        (workbook([*ROWS, [sum(SIZES), sum(PRICES)]]), ["row 6", "totals"]),
        ("a,b\n1,2\n3,4\nTotal,6\n", ["line 4", "'Total'"]),
        ("n,a,b\np,1,2\nSubtotal:,1,2\nq,3,4\n", ["line 3", "totals"]),
        ("n,a,b\np,1,2\nq,4,9\nAverage,2.5,5.5\n", ["line 4", "totals"]),
        ("n,a,b\np,1,2\nq,4,9\nTotal sales,0,11\n", ["line 4", "totals"]),
        ("a,b\n1.5,20\n2.25,31\n4,47\n7.75,98\n", ["line 5", "totals"]),
        ("a,b\n7.75,98\n1.5,20\n2.25,31\n4,47\n", ["line 2", "totals"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
@options_as(as_flag)
def test_a_refusal_names_its_cause(read, content, words):
    with pytest.raises(InputError) as error:
        read(content)
    assert all(word in str(error.value) for word in words), error.value


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1,2\n2,4\n3,6\n",
        "a,b\n0,0\n1,2\n2,4\n3,6\n",
        "a,b\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(12)),
        "film,a,b\nUp,1,2\nJaws,4,9\nTotal Recall,7,3\n",
        "state,a,b\nGood,1,2\nAverage,4,9\nAverage,2.5,5.5\n",
        "sex,a,b\nTotal,1,2\nTotal,4,9\n",
    ],
)
def test_rows_that_only_resemble_totals_are_kept(read, text):
    assert read(text).m == text.count("\n") - 1


WIDE = "name,Size (m²),rooms,Price\np,1,2,3\nq,4,5,7\n"


@pytest.mark.parametrize(
    ("text", "inputs", "x", "y", "expected"),
    [
        (WIDE, ["x"], ["ROOMS"], "price", ["rooms", "Price"]),
        (WIDE, ["x"], ["size"], "4", ["Size (m²)", "Price"]),
        (WIDE, ["x1", "x2"], [], None, ["Size (m²)", "rooms", "Price"]),
        (WIDE, ["x1", "x2"], ["rooms"], None, ["rooms", "Size (m²)", "Price"]),
        (WIDE, ["x1", "x2"], [], "rooms", ["Size (m²)", "Price", "rooms"]),
        (WIDE, [], [], "price", ["Price"]),
        ("id,Y,X\n1,2,3\n", ["x"], [], None, ["X", "Y"]),
        ("y,size\n1,2\n", ["x"], [], None, ["size", "y"]),
        ("x,y\n1,2\n", ["x"], ["y"], None, ["y", "x"]),
        ("land,2019,2020\nA,1,2\nB,3,5\n", ["x"], ["2020"], "2019", ["2020", "2019"]),
    ],
)
def test_columns_are_bound_by_choice_then_name_then_order(read, text, inputs, x, y, expected):
    assert read(text, inputs, x, y).columns == dict(zip([*inputs, "y"], expected, strict=True))


@pytest.mark.parametrize(
    ("text", "x", "words"),
    [
        (WIDE, [], "3 'rooms', 4 'Price'"),
        (WIDE, ["area"], "no column 'area'"),
        (WIDE, ["0"], "no column '0'"),
        (WIDE, ["5"], "no column '5'"),
        (WIDE, ["2", "3"], "too many --x"),
        ("a,A,y\n1,2,3\n", ["a"], "columns 1 and 2 are both named"),
        ("a,y\np,1\n", ["a"], "'p' is not a number"),
    ],
)
@options_as(as_flag)
def test_an_unclear_choice_of_columns_is_refused(read, text, x, words):
    with pytest.raises(InputError, match=words):
        read(text, x=x)


@pytest.mark.parametrize("form", ["plain", "workbook"])
def test_a_dash_reads_standard_input(monkeypatch, form):
    content = FORMS[form] if form == "workbook" else CSV.encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    data = read_table("-", ["x"])
    assert (numbers(data), data.source.removesuffix(", sheet “S1”")) == ([SIZES, PRICES], "standard input")


def test_a_file_name_is_only_a_path(read, tmp_path):
    assert read(CSV, name="it's [1];.csv.gz").m == 4
    for path in [tmp_path / "*.gz", tmp_path, "nul\0"]:
        with pytest.raises(InputError, match="Check the path"):
            read_table(path, ["x"])


@pytest.mark.parametrize("content", [CSV * 200, workbook(ROWS * 100)], ids=["text", "unpacked workbook"])
def test_a_table_over_the_limit_is_refused(read, monkeypatch, content):
    monkeypatch.setattr(source, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="larger than the limit"):
        read(content)


@pytest.mark.parametrize("rows", [10, 20_000])
def test_text_is_read_without_heavy_libraries(rows):
    code = (
        "import sys; from numeric.tables import read_table; read_table('-', ['x']);"
        "print([name for name in ('pyarrow', 'pandas', 'python_calamine') if name in sys.modules])"
    )
    text = "n,x,y\n" + "p,1.5,2\nq,,3\n" * rows
    run = subprocess.run([sys.executable, "-c", code], input=text, text=True, capture_output=True, check=True)
    assert run.stdout.strip() == "[]"
