import csv
import io

import pytest
from spendtide.schemas.errors import ExportError

ROWS = [
    ("Day", "Payee", "Net"),
    ("15.01.2024", "O'Neil, Sons", "1.200,50"),
    ("16.01.2024", 'A "B"\nC', "7,00"),
]


@pytest.mark.parametrize("separator", ",;\t|~^")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_the_separator_is_detected(grid, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(ROWS)
    assert grid(text.getvalue()) == ROWS


@pytest.mark.parametrize("separator", [":", ";", " "])
def test_the_setting_overrules_detection(grid, separator):
    text = 'a,b,c#d\n1,2,3#"4"\n'.replace("#", separator)
    assert grid(text, separator=separator) == [("a,b,c", "d"), ("1,2,3", "4")]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"Hose 2\"; red"', 'Hose 2"; red'),
        (r'"\"Best\" nails"', '"Best" nails'),
        (r'"C:\new\\ \"x\""', 'C:\\new\\ "x"'),
        ('"C:\\new\\"', "C:\\new\\"),
        ('"Hose 2""', 'Hose 2"'),
        ('"Hose 1/2" red"', 'Hose 1/2" red'),
        ('"The "Best" nails"', 'The "Best" nails'),
        ('"Best" nails', '"Best" nails'),
        ('Hose 2"', 'Hose 2"'),
        (' "Hose; red" ', "Hose; red"),
    ],
)
@pytest.mark.parametrize("amount", ['"5"', "5"])
def test_quotes_inside_a_cell_stay_in_it(grid, written, meant, amount):
    text = f'"Id";"Item";"Net"\r\n"1";{written};{amount}\r\n"2";"two\nlines";"6"\r\n'
    assert grid(text)[1:] == [("1", meant, "5"), ("2", "two\nlines", "6")]


def test_an_inch_mark_is_mended_however_late_it_comes(grid):
    text = '"Item","Net"\n' + '"Pen","1"\n' * 5000 + '"Hose 2"","5"\n"Ink","2"\n'
    assert grid(text)[-2:] == [('Hose 2"', "5"), ("Ink", "2")]


def test_an_open_quote_is_refused_with_its_row(grid):
    with pytest.raises(ExportError, match="quote in row 3"):
        grid('Item,Net\n"a\nb",1\n"Pen,2\nInk,3\n')


def test_a_framed_list_splits_at_its_bars(grid):
    rule = "-" * 40 + "\n"
    text = f"01.05.2024   Open items, by vendor   1\n{rule}|Name      |    Net |\n{rule}|Ash, Elm  |1.200,00|\n{rule}"
    assert grid(text)[4] == (None, "Ash, Elm", "1.200,00", None)
