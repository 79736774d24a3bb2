import doctest
import gzip

import pytest

from simulator.amounts import cap, money
from simulator.amounts.past_amounts import read_amounts
from simulator.inputs.spreadsheet import SheetError
from simulator.inputs.table import RewardTable, read_table


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "f.csv").write_bytes(text.encode())
        return tmp_path / "f.csv"

    return saved


@pytest.mark.parametrize("module", [cap, money])
def test_the_documented_examples(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize(
    "text",
    [
        "amount\n1234\n19.99\n-5\n0\n",
        "Order value\n$1,234\n$19.99\n($5.00)\n$ -\n",
        "Umsatz\n1.234\n19,99\n-5\n0\n",
        "Orders, March\n\nrevenue\n1 234,00 €\n19,99 €\n−5,00 €\n0 €\n",
        'id,Total,\n7,"1,234.00",\n8,19.99,\n9,5-,\n10,0,\n',
        "id;spend\n7;CHF 1'234.00\n8;CHF 19.99\n9;CHF -5\n10;0\n",
        "id\tsales\n7\tR$ 1.234\n8\tR$ 19,99\n9\t-R$ 5\n10\t0\n",
        "amount,\n1.234e3,\n+19.99,\n(5),\n0.000,\n",
    ],
)
def test_saved_amounts_read_as_the_clean_ones(saved, text):
    assert read_amounts(saved(text)).by_arm[""].tolist() == [1234, 19.99, -5, 0]


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("amount\n1.234\n0.5\n", [1.234, 0.5]),
        ("amount\n1,234\n0,5\n", [1.234, 0.5]),
        ("id,amount\n1,1.234\n", [1.234]),
        ("amount\n¥1,234\n¥980\n", [1234, 980]),
        ("amount\n₹1,23,456.50\n", [123456.5]),
    ],
)
def test_the_rest_of_the_file_settles_a_doubt(saved, text, amounts):
    assert read_amounts(saved(text)).by_arm[""].tolist() == amounts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("amount\n5\n1.234\n", "line 3: '1.234' is ambiguous"),
        ("id,amount\n1,€1.234\n", "line 2: '€1.234' is ambiguous"),
        ("amount\n1,234\n0.5\n0,5\n", "line 2: '1,234' is ambiguous"),
        ("amount\n$5\n€5\n", r"line 3: .*'€5' is not in \$"),
        *((f"amount\n{cell}\n", "line 2: .* is not an amount") for cell in ("NaN", "inf", "-")),
        *((f"amount\n{cell}\n", "is not an amount") for cell in ("1.5k", "(-5)", "1,2,3", "1$2")),
        ("amount\n1e30\n", "too large"),
        ("arm,amount\na,\n", "line 2: .*an empty cell is not an amount; write 0"),
        ("arm,amount\n,5\n", "line 2: .*names no arm"),
        ("amount\n1\n2\n3\n4\n10\n", "line 6: .*row of totals"),
        ("amount\n0\n", "no amount above 0"),
        ("19,99\n5\n", "line 1: .*add a header"),
        ("a,b\n1,2\n", "--reward-column"),
        ("revenue,total\n1,2\n", "both 'revenue' and 'total'"),
    ],
)
def test_a_file_that_cannot_be_trusted_says_why(saved, text, message):
    with pytest.raises(SheetError, match=message):
        read_amounts(saved(text))


def test_a_packed_file_is_read_unless_it_is_cut_short(tmp_path):
    path, packed = tmp_path / "f.csv.gz", gzip.compress(b"amount\n5\n")
    path.write_bytes(packed)
    assert read_amounts(path).by_arm[""].tolist() == [5]
    path.write_bytes(packed[:-9])
    with pytest.raises(SheetError, match="cannot unpack"):
        read_amounts(path)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n19.99,1234\n-5,7\n",
        'Revenue\n,a,b,note\n0,$19.99,"$1,234",x\n1,($5.00),$7,\n',
        "a;b\n19,99 €;1.234 €\n-5 €;7,00 €\n",
    ],
)
def test_a_table_holds_amounts_between_0_and_the_cap(saved, text):
    warnings = []
    table = read_table(saved(text), warn=warnings.append, cap=500)
    assert table == RewardTable(("a", "b"), [[19.99, 500], [0, 7]], 500)
    assert "33.3% of the amounts above 0 are over the cap" in warnings[0]
    assert "below 0" in warnings[1]


@pytest.mark.parametrize(
    ("text", "limit", "message"),
    [
        ("a,b\n0,1\n0,19.99\n140,0\n", None, "line 3: .*give --reward-cap, such as 200"),
        ("a,b\n$0,$19.99\n", None, "line 2: .*give --reward-cap, such as 20"),
        ("User ID,a,b\n70,1,2\n", 9, "'User ID' does not look like an arm's"),
        ("n,a,b\n1,5,2\n2,0,3\n3,1,0\n", 9, "'n' does not look like an arm's"),
        ("a,,b\n1,5,2\n", 9, "column 2 holds only amounts, but has no name"),
        ("round,a,b\n" + "1,2,3\n" * 4 + "Total,8,12\n", 9, "line 6: .*row of totals"),
        ("a,b\n1.5,\n", 9, "line 2: in column 'b', an empty cell"),
    ],
)
def test_a_table_that_cannot_be_trusted_says_why(saved, text, limit, message):
    with pytest.raises(SheetError, match=message):
        read_table(saved(text), cap=limit)
