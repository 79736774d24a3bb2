import tracemalloc

import pytest

from simulator.inputs.spreadsheet import MAX_LINE, SheetError, open_sheet


@pytest.fixture
def read(tmp_path):
    def read(text, cell=lambda row: (row.line, row.text("test_id"), row.count("clicks"))):
        path = tmp_path / "in.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with open_sheet(path, ["test_id", "clicks"]) as sheet:
            return [cell(row) for row in sheet]

    return read


def test_columns_are_found_by_name_and_rows_keep_their_lines(read):
    text = 'Export, March;;\n\nClicks;note;Test ID\n3;"two\nlines";a\n;;\nClicks;note;Test ID\n4;;b'
    assert read(text) == [(4, "a", 3), (8, "b", 4)]


@pytest.mark.parametrize(
    ("mark", "cell", "value"),
    [
        (",", '"2,539"', 2539),
        (",", '"2,000"', 2000),
        (",", '"2,539.00"', 2539),
        (",", "2.000", 2),
        (",", "1.2E+3", 1200),
        (";", "2.539", 2539),
        (";", "2.539,0", 2539),
        (";", "1.000.000", 1_000_000),
        (";", "2\u202f539", 2539),
        (";", "12,0", 12),
        (",", "２，５３９", 2539),
    ],
)
def test_counts(read, mark, cell, value):
    assert read(f"test_id{mark}clicks\na{mark}{cell}") == [(2, "a", value)]


@pytest.mark.parametrize("cell", ["0.125", '"0,125"', "12.5%", "1.25e-1", "+.125", "０．１２５"])
def test_numbers(read, cell):
    assert read(f"test_id,clicks\na,{cell}", lambda row: row.number("clicks")) == [0.125]


@pytest.mark.parametrize("cell", ["nan", "inf", "1e999", "1_0", '"1,234"', "１，２３４", "10²", ""])
def test_what_is_not_plainly_a_number_is_refused(read, cell):
    with pytest.raises(SheetError, match="line 2: in column 'clicks'"):
        read(f"test_id,clicks\na,{cell}", lambda row: row.number("clicks"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is it empty"),
        ("Title\ntest_id,views\na,1", "line 2: no column 'clicks' in the header 'test_id, views'"),
        ("test_id,clicks,Clicks\n", "line 1: more than one column is named 'clicks'"),
        ("test_id;clicks\na;1.000", "line 2: .*'1.000' is ambiguous"),
        ("test_id,clicks\na,2.539", "line 2: .*not a whole number"),
        ("test_id,clicks\na,100%", "line 2: .*'100%' is a rate"),
        ("test_id,clicks\na,-1", "line 2: .*not a whole number"),
        ("test_id,clicks\na,2,539", "line 2: 3 cells, but the header on line 1 has 2"),
        ('test_id,clicks\n"a,1\nb,2\n', "line 2: a quote is opened and never closed"),
        (b"test_id,clicks\n" + b"a,1\n" * 5000 + b"\xe9,1", "line 5002: not UTF-8"),
        ("test_id,clicks\n" + "," * (MAX_LINE + 1), "line 2: over 1,000,000 characters"),
    ],
    ids=lambda value: str(value[:24]),
)
def test_errors_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(SheetError, match=message):
        read(text)


def test_a_long_file_is_not_held_in_memory(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("note,clicks\n" + f"{'x' * 400},1\n" * 5000)
    tracemalloc.start()
    try:
        with open_sheet(path, ["clicks"]) as sheet:
            assert sum(row.count("clicks") for row in sheet) == 5000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 4
