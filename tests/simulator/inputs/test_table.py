import pytest

from simulator.inputs.spreadsheet import SheetError
from simulator.inputs.table import RewardTable, TableProblem, read_table
from simulator.replay import reference
from simulator.replay.runs import contestants

CLEAN = RewardTable(("short", "café b"), [[0, 1], [1, 1], [0, 0]])


@pytest.fixture
def read(tmp_path):
    def read(text, *columns, warn=lambda _: None):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode())
        return read_table(path, columns, warn)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "short,café b\n0,1\n1,1\n0,0\n",
        "\ufeffshort,café b\r\n0,1\r\n1,1\r\n0,0",
        "short\tcafé b\r0\t1\r1\t1\r0\t0\r",
        "short;café b\n0,0;1,0\n1,00;1,0\n0;0\n",
        "sep=;\nshort;café b\n0;1\n1;1\n0;0\n",
        "Rewards, March;;\nshort;café b;;\n0;1;;\n;;;\n\n1;1;;\n0;0;;\n",
        "Exported,2027-01-02\n\nshort,café b\n0,1\n1,1\n0,0\n",
        ' short , "café\nb" \n "0" , 1.0\nTRUE,true\nFALSE,0\n',
        ",short,café b\n,0,1\n,1,1\n,0,0\n",
        ",short,café b\n0,0,1\n1,1,1\n2,0,0\n",
        "Title\n,short,café b\n17,0,1\n4,1,1\n1,0,0\n",
        ",short,café b\n2027-01-01,False,True\n2027-01-02,True,True\n2027-01-03,False,False\n",
        '"","short","café b"\n"1",0,1\n"2",1,1\n"3",0,0\n',
        ",Unnamed: 0,short,café b\n0,0,0,1\n1,1,1,1\n2,2,0,0\n",
        ",,short,café b\nuk,7,0,1\nuk,8,1,1\nfr,7,0,0\n",
        "short,café b\n０,１\n１,１\n０,０\n",
        "Page,1,of,1\n\nshort,café b\n0,1\n1,1\n0,0\n",
        "Round,short,café b\n1,0,1\n2,1,1\n3,0,0\n",
    ],
)
def test_a_saved_file_reads_as_the_clean_one(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "short,café b,Remarks\n0,1,checked\n1,1,\n0,0,\n",
        "Rewards, March\n\n,short,Remarks,café b\n0,0,,1\n1,1,see 4,1\n2,0,,0\n",
        "short;Remarks;café b\n0,0;x;1,0\n1,0;y;1,0\n0,0;z;0,0\n",
        "short;café b;Remarks\n0;1;a, b, c, d\n1;1;x\n0;0;y\n",
    ],
)
def test_a_column_of_text_is_skipped_and_named(read, text):
    warnings = []
    assert read(text, warn=warnings.append) == CLEAN
    assert warnings == ["Skipped as text, not read as arms: 'Remarks'."]


def test_the_arms_columns_can_be_named(read):
    text = "id,café b,mobile,short,Remarks\n7,1,1,0,1\n8,1,0,1,\n9,0,1,0,x\n"
    assert read(text, "Short", "cafe\u0301 b") == CLEAN
    with pytest.raises(SheetError, match="line 1: no column 'long'"):
        read(text, "short", "long")
    with pytest.raises(ValueError, match="names 'short' twice"):
        read(text, "short", "SHORT")


def test_pandas_may_number_the_arms(read):
    assert read(",0,1\n0,0,1\n1,1,1\n") == RewardTable(("0", "1"), [[0, 1], [1, 1]])


def test_arms_spelled_alike_are_warned_of(read):
    warnings = []
    assert read("short,long,Short.\n0,1,1\n", warn=warnings.append).rows == [[0, 1, 1]]
    assert "'short' and 'Short.'" in warnings[0]


def test_arms_may_be_numbers(read):
    assert read("Prices\n9.99,20\n0,1\n") == RewardTable(("9.99", "20"), [[0, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1\n1,1\n", "line 1: this looks like rewards"),
        ("a,b\n", "line 1: no rows"),
        ("a\n1\n", "line 1: a table has 2 to 1,000 arms"),
        ("a,a\n0,1\n", "line 1: two columns are named 'a'"),
        ("a,b\x1b[2J\n0,1\n", "line 1: .*printable"),
        ("a,b\n0,1\n\n1,0.5\n", "line 4: in column 'b', '0.5' is not 0 or 1"),
        ("a,b,c\n0,1,n/a\n0,1,1\n", "line 2: in column 'c', 'n/a' is not 0 or 1.*--arm-column"),
        ("a,b,c\n0,1,\n0,1,\n", "line 2: in column 'c', an empty cell.*--arm-column"),
        ("id,a,b\n1,0,1\n2,0,1\n", "line 3: in column 'id', '2'.*--arm-column"),
        ("0,1,checked\n1,1,fine\n", "line 1: this looks like rewards"),
        (",0,1\n,1,1\n", "line 1: this looks like rewards"),
        ("a,,b\n0,0,1\n1,1,1\n", "line 2: column 2 holds only 0 and 1, but has no name"),
        ("a,b\nyes,no\n0,1\n", "line 2: in column 'a', 'yes'"),
        ("a,b\n1,x\n\n0,1\n", "line 2: in column 'b', 'x'"),
        ("a,b\n1\n0,1\n", "line 2: in column 'b', an empty cell"),
        ("a,b\n0,1,1\n0,1\n", "line 2: 3 cells"),
        ("a,b,c\n0,1,1\n0,1,1,1\n", "line 3: 4 cells"),
        (",a,b\n0,0,1\n1,1,1\n0,1,1\n", "line 2: column 1 holds only 0 and 1, but has no name"),
    ],
)
def test_errors_name_the_line_and_the_cause(read, text, message):
    with pytest.raises(SheetError, match=message):
        read(text)


def test_means_are_those_of_the_rows_played():
    problem = TableProblem.of(CLEAN, horizon=2, seeds=3)
    assert (problem.means, problem.table(2)) == ((0.5, 1.0), [[0, 1], [1, 1]])


def test_a_table_with_the_reference_means_is_not_the_reference():
    rows = [[int(n < 40), int(n < 100), int(n < 130)] for n in range(200)]
    problem = TableProblem.of(RewardTable(("a", "b", "c"), rows), None, 20)
    assert problem.means == reference.PROBLEM.means
    assert reference.compare(problem, contestants(["greedy"]), {}) is None
