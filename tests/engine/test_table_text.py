import csv
import io

from explorer.engine.table_text import csv_lines, markdown_lines


def test_markdown_cells_stay_in_their_columns_and_are_not_markup():
    text = "".join(markdown_lines([["Source", "Note"], ["c[3] | c[4]", "<b>\n*a* user_data"]]))
    assert text.splitlines() == [
        "| Source | Note |",
        "| --- | --- |",
        r"| c\[3\] \| c\[4\] | \<b\> \*a\* user_data |",
    ]


def test_csv_reads_back_and_holds_no_formula():
    text = "".join(csv_lines([['a,"b"\nc', "-12", "=1+1", "@P0 EXIT", "+0x10"]]))
    assert list(csv.reader(io.StringIO(text))) == [
        ['a,"b"\nc', "-12", "'=1+1", "'@P0 EXIT", "'+0x10"]
    ]
