import pytest

from simulator.inputs.past_tests import read_past_tests
from simulator.inputs.spreadsheet import SheetError

SUMMARY = "variant,visitors,conversions\nA,1000,50\nB,500,40\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        warnings = []
        (tmp_path / "tests.csv").write_bytes(text.encode())
        return read_past_tests(tmp_path / "tests.csv", warnings.append).tests, "\n".join(warnings)

    return read


@pytest.mark.parametrize(
    "text",
    [
        SUMMARY,
        SUMMARY + "Total,1500,90\n",
        "arm,impressions,clicks\nA,1000,50\nB,500,40\n",
        'Experiment,Spring\n\nVariation,Users,Conversions\nA,"1,000",50\nB,500,40\n',
        "Experiment;Group;Sessions;Conversions;Rate\nx;A;1000;50;5%\nx;B;500;40;8%\n",
        "test_id,arm,impressions,visitors,clicks,conversions\nx,A,1000,9,50,1\nx,B,500,9,40,1\n",
    ],
)
def test_a_summary_is_one_test(read, text):
    assert read(text) == ([(0.05, 0.08)], "")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (SUMMARY + "Gesamt,1500,90\n", "'Gesamt' (line 4) as an arm, though it is the sum"),
        (SUMMARY + "ａ,10,1\n", "'A' (line 2) and 'ａ' (line 4)"),
        ("page,arm,views,clicks\nx,a,9,1\nx,b,9,2\ny,c,9,1\ny,d,9,3\n", "Read as one test"),
        (
            "test,arm,views,clicks\nx,a,9,1\nx,b,9,2\nX.,c,9,1\nX.,d,9,3\n",
            "different tests, though spelled nearly alike: 'x' (line 2) and 'X.' (line 4)",
        ),
    ],
)
def test_a_doubtful_reading_is_warned_of(read, text, warning):
    assert warning in read(text)[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SUMMARY + "Total,1400,90\n", "line 4: 'Total' is not the sum.*remove the row"),
        (SUMMARY + "A,10,1\n", "line 4: the test already has a row for arm 'A', on line 2"),
        ("variant,visitors,clicks,conversions\n", "line 1: both 'clicks' and 'conversions'"),
        ("variant,visitors,sales\n", "line 1: no column 'clicks'.*also be named conversions"),
    ],
)
def test_an_ambiguous_summary_is_refused(read, text, message):
    with pytest.raises(SheetError, match=message):
        read(text)
