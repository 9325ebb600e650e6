import csv
import io

from explorer.engine.table_text import as_csv, as_markdown


def test_markdown_cells_stay_in_their_columns_and_are_not_markup():
    text = as_markdown([["Source", "Note"], ["c[3] | c[4]", "<b>\n*a* user_data"]])
    assert text.splitlines() == [
        "| Source | Note |",
        "| --- | --- |",
        r"| c\[3\] \| c\[4\] | \<b\> \*a\* user_data |",
    ]


def test_csv_reads_back_and_holds_no_formula():
    text = as_csv([['a,"b"\nc', "-12", "=1+1", "@P0 EXIT", "+0x10"]])
    assert list(csv.reader(io.StringIO(text))) == [
        ['a,"b"\nc', "-12", "'=1+1", "'@P0 EXIT", "'+0x10"]
    ]
