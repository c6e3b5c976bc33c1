"""Sheets, merged cells, formulas and stray cells. All the data is made up."""

import io
import pickle
import zipfile

import openpyxl
import pytest

from derive import InputError, Problem
from derive.cli.options import as_flag
from numeric.wording import options_as

SPRING = [["dose", "growth"], [1, 4], [2, 7], [4, 9]]
AUTUMN = [["dose", "growth"], [1, 2], [2, 3], [4, 8]]


def book(**sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return made


@pytest.fixture
def read(tmp_path):
    def read(made, edits=(), **options):
        """`edits` are replacements in the XML."""
        made.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as new:
            for name in old.namelist():
                xml = old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
                for before, after in edits:
                    xml = xml.replace(before, after)
                new.writestr(name, xml)
        return Problem().read(tmp_path / "book.xlsx", **options)

    return read


def test_the_first_sheet_that_has_the_columns_is_read_and_named(read):
    made = book(Notes=[["item", "count"], ["pots", 3], ["trays", 2]], Spring=SPRING, Autumn=AUTUMN)
    for columns in [{}, {"x": "dose", "y": "growth"}]:
        data = read(made, **columns)
        assert (data.y.tolist(), data.source) == ([4, 7, 9], "book.xlsx, sheet “Spring”")
    assert pickle.loads(pickle.dumps(data)).place(1) == "row 3 of sheet 'Spring'"
    assert read(book(Other=[["a", "b"], [1, 2], [3, 5]], Autumn=AUTUMN), y="growth").sheet == "Autumn"


@options_as(as_flag)
def test_a_sheet_with_columns_to_choose_from_is_not_passed_over(read):
    with pytest.raises(InputError, match=r"(?s)3 numeric columns.*sheet 'Wide'.*--sheet"):
        read(book(Wide=[["a", "b", "c"], [1, 2, 3], [4, 5, 7]], Autumn=AUTUMN))


@pytest.mark.parametrize("sheet", ["Autumn", "autumn", "2", 2])
def test_a_sheet_is_chosen_by_name_or_position(read, sheet):
    assert read(book(Spring=SPRING, Autumn=AUTUMN), sheet=sheet).y.tolist() == [2, 3, 8]


def test_a_sheet_that_is_not_there_is_refused(read, tmp_path):
    with pytest.raises(InputError, match=r"(?s)no sheet 'Winter'.*'Spring', 'Autumn'"):
        read(book(Spring=SPRING, Autumn=AUTUMN), sheet="Winter")
    (tmp_path / "plain.csv").write_text("x,y\n1,2\n")
    for file in [tmp_path / "plain.csv", "engel", None]:
        with pytest.raises(InputError, match="no sheet 'Winter'"):
            Problem().read(file, sheet="Winter")


def test_a_merged_cell_belongs_to_each_of_its_rows(read):
    made = book(S=[["Trial"], ["dose", "growth"], [], [5, 1], [None, 2], [None, 4], [8, 7], [], [None, 6]])
    for cells in ["A1:B1", "A2:A3", "B2:B3", "A4:A6", "A7:A8", "B7:B8"]:
        made["S"].merge_cells(cells)
    data = read(made)
    assert (data.inputs[0].tolist(), data.y.tolist(), data.skipped) == ([5, 5, 5, 8], [1, 2, 4, 7], 1)
    assert data.columns == {"x": "dose", "y": "growth"}


@pytest.mark.parametrize("edits", [[], [("<v></v>", "<v>0</v>")]], ids=["no result", "a placeholder"])
def test_a_formula_that_was_never_calculated_is_refused_if_it_is_used(read, edits):
    made = book(S=[["a", "b", "c"], [1, 5, 2], [2, "=A3*5", 3], [4, "=A4*5", 9]])
    with pytest.raises(InputError, match=r"(?s)row 3 of sheet 'S', column 'b'.*Open.*save"):
        read(made, edits, x="a", y="b")
    assert read(made, edits, x="a", y="c").y.tolist() == [2, 3, 9]


def test_calculated_formulas_are_read_even_if_they_give_zero(read):
    made = book(S=[["a", "b"], [1, "=A2-1"], [3, "=A3-1"]])
    assert read(made, [("A2-1</f><v>", "A2-1</f><v>0"), ("A3-1</f><v>", "A3-1</f><v>2")]).y.tolist() == [0, 2]
    made = book(S=[["a", "b"], [1, "=A2*0"], [3, "=A3*0"]])
    assert read(made, [("<v></v>", "<v>0</v>"), ('fullCalcOnLoad="1"', "")]).y.tolist() == [0, 0]


@pytest.mark.parametrize("cell", ["AB900000", "XFD1048576", "XFD5000"])
def test_a_stray_cell_far_away_is_named(read, cell):
    made = book(S=SPRING)
    made["S"][cell] = " "
    with pytest.raises(InputError, match=cell):
        read(made)


def test_a_nearer_space_and_a_far_format_do_no_harm(read):
    made = book(S=SPRING)
    made["S"]["Z3000"] = " "
    made["S"]["XFD1048576"].number_format = "0.00"
    assert read(made).y.tolist() == [4, 7, 9]
