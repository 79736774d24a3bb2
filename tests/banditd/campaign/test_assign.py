import gzip
import re

import pytest

from tests.banditd.test_commands import run

ID = re.compile(r"csv-\w+\.[\w-]+\.[\w-]+")


@pytest.mark.parametrize(
    ("before", "after", "units"),
    [
        (
            '\ufeffsep=;\r\nList\r\n\r\nUnit;note\r\n007; "x;\r\n""y""" \r\n;\r\n+49;=1+1\r\n7',
            '\ufeffsep=;\r\nList\r\n\r\nUnit;note;arm;decision_id\r\n007; "x;\r\n""y""" ;a;ID\r\n'
            ";\r\n+49;=1+1;a;ID\r\n7;;a;ID",
            ["007", "+49", "7"],
        ),
        (
            'unit\nx, y\n"p,q"\nunit\n="01"\n',
            'unit,arm,decision_id\n"x, y",a,ID\n"p,q",a,ID\nunit,arm,decision_id\n="01",a,ID\n',
            ["x, y", "p,q", "01"],
        ),
        (
            "arm\tunit\tsize\t\r\t'-1\t5\" disk\t\r",
            "arm\tunit\tsize\tdecision_id\ra\t'-1\t5\" disk\tID\r",
            ["-1"],
        ),
        ("unit,x\n", "unit,x,arm,decision_id\n", []),
    ],
    ids=["excel", "one column", "tabs", "no rows"],
)
def test_the_file_comes_back_as_it_was_with_two_more_columns(campaign, before, after, units):
    mail = campaign(log_units=True)
    result = mail.run("assign", before)
    assert (result.exit_code, ID.sub("ID", result.stdout_bytes.decode())) == (0, after)
    assert [row["unit"] for row in mail.log()] == units


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_and_kept(campaign, encoding):
    mail, content = campaign(["é"]), "unit\tcity\r\n1\tKöln\r\n".encode(encoding)
    refused = mail.run("assign", content)
    assert (refused.exit_code, "--encoding" in refused.stderr) == (2, True)
    written = mail.run("assign", content, "--encoding", encoding).stdout_bytes.decode(encoding)
    assert ID.sub("ID", written) == "unit\tcity\tarm\tdecision_id\r\n1\tKöln\té\tID\r\n"


@pytest.mark.parametrize(
    ("arm", "cell"), [("=1+1", "'=1+1"), ("'x", "''x"), ('-10%; "a"', '"\'-10%; ""a"""')]
)
def test_what_is_added_is_no_formula_and_observe_reads_it(campaign, arm, cell):
    mail = campaign([arm])
    header, row = mail.run("assign", "unit;n\n1;x\n").stdout.splitlines()
    assert ID.sub("ID", row) == f"1;x;{cell};ID"
    assert mail.run("observe", f"{header};reward\n{row};TRUE\n").exit_code == 0
    assert mail.counts() == {"successes": 1}


def test_each_row_is_assigned_repeated_kept_or_refused(campaign):
    mail = campaign(sticky_seconds=7200)
    [own], [foreign] = mail.choose("earlier"), campaign().choose("x")
    untouched = f"k,a,{own},\n,,,x\n1.23457E+17,,,\nm,a,,\nf,a,{foreign},\nNULL,,,\nTotal,,,\n"
    content = f"unit,arm,decision_id,note\nu,,,\nu,,,\n{untouched}"
    result = mail.run("assign", content)
    _, first, second, rest = result.stdout.split("\n", 3)
    assert (result.exit_code, ID.sub("ID", first), second, rest) == (1, "u,a,ID,", first, untouched)
    assert re.findall(r"line (\d+)", result.stderr) == ["5", "6", "7", "8", "9", "10"]
    assert "'1.23457E+17' has lost digits" in result.stderr
    assert "9 rows: 1 assigned, 1 repeated, 1 kept, 6 refused" in result.stderr
    assert "7,200 s (sticky_seconds)" in result.stderr
    assert mail.run("assign", content).stdout == result.stdout
    assert mail.counts() == {"pending": 2}


def test_a_markdown_fence_is_no_unit(campaign):
    mail = campaign()
    result = mail.run("assign", "```csv\nunit\nu\n```\n")
    assert result.exit_code == 1
    assert "line 4: in column 'unit', '```' is the fence of a Markdown" in result.stderr
    assert mail.counts() == {"pending": 1}


def test_features_are_the_context(campaign):
    vector = {"type": "vector", "size": 2}
    mail = campaign(context={"land": "category", "basket": "number", "v": vector, "age": "number"})
    content = "id;Land;cart;v\n1;NA;1.234;[1, 0.5]\n2;TRUE;2,5 €;\n3;01;n/a;\n4;;many;\n5;;;[1]\n"
    flags = ["--column=unit=id", "--column=basket=cart", "--column=arm=variant"]
    result = mail.run("assign", content, *flags)
    assert result.stdout.startswith("id;Land;cart;v;variant;decision_id\n")
    assert [row["context"] for row in mail.log()] == [
        {"land": "NA", "basket": 1234, "v": [1, 0.5]},
        {"land": "true", "basket": 2.5},
        {"land": "01"},
    ]
    assert re.findall(r"line (\d+)", result.stderr) == ["5", "6"]
    assert "missing: age" in result.stderr


def test_large_contexts_go_in_smaller_batches(campaign):
    features = [f"f{number}" for number in range(8)]
    mail = campaign(context=dict.fromkeys(features, "category"))
    rows = "".join(f"{unit}{(',' + '按' * 250) * 8}\n" for unit in range(100))
    assert mail.run("assign", f"unit,{','.join(features)}\n{rows}").exit_code == 0
    assert mail.counts() == {"pending": 100}


@pytest.mark.parametrize(
    ("settings", "content", "flags", "message"),
    [
        ({"positions": 2}, "unit\n1\n", [], "ranks lists"),
        ({}, "email\n1\n", [], "--column unit=COLUMN"),
        ({}, "unit,x\n1,2\n2,3,4\n", [], "line 3: 3 cells"),
        ({}, "unit\n1\n", ["--column=arm=unit"], "column 'unit'"),
        ({}, "unit\n1\n", ["--column=arm="], "a column of its own"),
        ({}, "unit\n1\n", ["--column=user=unit"], "the fields are unit, arm, decision_id"),
        ({}, "unit\n1\n", ["--encoding=excel"], "no such encoding"),
        ({"arms": ["按"]}, "unit\n1\n", ["--encoding=cp1252"], "cannot hold '按'"),
        ({"context": {"country": "category"}}, "unit,contry\n1,DE\n", [], "nearly 'country'"),
    ],
)
def test_what_cannot_be_done_assigns_nobody(campaign, settings, content, flags, message):
    mail = campaign(**settings)
    result = mail.run("assign", content, *flags)
    assert (result.exit_code, result.stdout, mail.counts()) == (2, "", {})
    assert message in result.stderr


def test_a_finished_experiment_says_that_it_counts_nothing(campaign):
    result = campaign(["a", "b"], finished="b").run("assign", "unit\n1\n")
    assert ID.sub("ID", result.stdout).endswith("1,b,ID\n")
    assert "nothing is counted" in result.stderr


def test_the_output_is_never_the_input(campaign, tmp_path):
    mail = campaign()
    (tmp_path / "link.csv").symlink_to(mail.path)
    assert mail.run("assign", "unit\n1\n", "-o", tmp_path / "link.csv").exit_code == 2
    assert mail.run("assign", "unit\n1\n", "-o", tmp_path / "no/out.csv").exit_code == 1
    assert run(mail.url, "assign", mail.name, str(tmp_path / "absent.csv")).exit_code == 2
    assert (mail.path.read_text(), mail.counts()) == ("unit\n1\n", {})
    mail.run("assign", "unit\n1\n", "-o", tmp_path / "out.csv.gz")
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).startswith(b"unit,arm,")
