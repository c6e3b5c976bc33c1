"""A block's YAML means what its author sees. All the data is made up."""

import openpyxl
import pytest

from derive.site import settings
from derive.site.memory import Memory
from derive.site.study import study
from tests.site.reading import block, read


def examples(body, base=None):
    data = study(settings.block(f"show: fit\n{body}"), base, Memory()).data
    return [column.tolist() for column in [*data.inputs, data.y]]


@pytest.mark.parametrize(
    "body",
    [
        "data: {y: [5, 9], days: [10, 20]}",
        "data: {cost: [5, 9], x: [10, 20]}",
        "data: {Y: [5, 9], X: [10, 20]}",
        "data: {cost: [5, 9], days: [10, 20]}\ny: cost",
        "data: {T: [5, 9], t: [10, 20], n: [1, 2]}\nx: t\ny: T",
        "data: {x: [010, 020], y: [05, 09]}",
        "data: {on: [5, 9], no: [10, 20]}\nx: no\ny: on",
        "data: {1.10: [10, 20], 2031-01-01: [5, 9]}\nx: 1.10",
    ],
)
def test_columns_in_place_are_read_as_written(body):
    assert examples(body) == [[10, 20], [5, 9]]


def test_a_time_of_day_is_no_number():
    with pytest.raises(ValueError, match="'1:30' in row 1"):
        examples("data: {x: [1:30, 2:45], y: [1, 2]}")


@pytest.mark.parametrize("text", ["Yes", "no", "off", "42", "1.50", "007", "1:30", "2031-01-01"])
def test_answers_and_titles_stay_text(text):
    assert settings.block(f"question: {text}\nanswer: {text}") == {"question": text, "answer": text}
    assert text in read(block("show: cost", "cases:", f"  {text}: {{loss: absolute}}")).text


def test_switches_and_null_keep_their_meaning():
    found = settings.block("page: {scale: yes}\nshow: fit\ny: null\ncases: {on: {scale: on}, x: {scale: no}}")
    assert (found["page"], found["y"]) == ({"scale": True}, None)
    assert found["cases"] == {"on": {"scale": True}, "x": {"scale": False}}
    assert examples("data: {x: [1, 2], y: [no, yes]}") == [[1, 2], [0, 1]]


def test_a_block_says_how_to_read_its_file(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([8, 9])
    sheet = book.create_sheet("2031")
    for row in [[0, 1], ["1.500", 3], ["2.500", 4]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    body = "data: book.xlsx\nsheet: 2031\nheader: yes\ndecimal: comma\nkeep-totals: true"
    assert examples(body, tmp_path) == [[1500, 2500], [3, 4]]
