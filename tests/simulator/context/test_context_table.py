import doctest
import gzip

import numpy as np
import pytest

from simulator.context import columns
from simulator.context.reading import Wanted
from simulator.context.table import Order, read_labelled, read_rewards

CLEAN = "price,device,label\n1.5,phone,a\n,desk,b\n1200,,a\n"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(tmp_path, warnings):
    def read(text, names=(), types=(), name="f.csv", cap=None, label="label", **order):
        path, data = tmp_path / name, text.encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        rest = Wanted.parse(names, types), Order(**order), warnings.append
        return read_labelled(path, label, *rest) if label else read_rewards(path, (), cap, *rest)

    return read


def lines(header, row, count=120):
    return f"{header}\n" + "".join(f"{row(n)},{'ab'[n % 2]}\n" for n in range(count))


def test_the_documented_example():
    assert doctest.testmod(columns) == (0, 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.csv.gz", CLEAN),
        ("f.csv", "\ufeffSales\r\n\r\nprice;device;Label\r\n1,5;phone;a\r\n?;desk;b\r\n1.200;?;a"),
        ("f.csv", ',price,device,label\n0,$1.50,phone,a\n1,NaN,desk,b\n2,"$1,200",NA,a\n'),
        ("f.csv", "label\tuserId\tprice\tdevice\na\t7\t1.5\tphone\nb\t3\t-\tdesk\na\t9\t1200\n"),
    ],
)
def test_every_form_gives_the_same_table(read, warnings, name, text):
    table = read(text, name=name)
    assert table.reading.features == {"price": "number", "device": "category"}
    np.testing.assert_array_equal(table.contexts[0], [1.5, np.nan, 1200])
    assert table.contexts[1] == ["phone", "desk", None]
    assert (table.arms, table.rewards.tolist()) == (("a", "b"), [[1, 0], [0, 1], [1, 0]])
    assert not warnings


def test_types_are_inferred_and_can_be_stated(read, warnings):
    text = lines(
        "n,name,zip,shop_id,age,blank,query,label",
        lambda n: f'{n},u{n},0{n % 7},{n % 3},{"old" if n == 5 else n % 9},,"[{n}, 1]"',
    )
    table = read(text)
    assert table.reading.lines() == [
        "Numbers: age",
        "Categories: zip, shop_id",
        "Vectors: query",
        "Skipped: n (only rises), name (nearly all different), blank (empty)",
    ]
    assert table.contexts[3][4].tolist() == [4, 1]
    assert "1 of 120 cells that are not numbers, such as 'old' on line 7" in warnings[0]
    stated = read(text, types=["N=number", "age=category", "query=skip"]).reading
    assert (stated.features["n"], stated.features["age"]) == ("number", "category")
    assert stated.skipped["query"] == "as asked"
    assert list(read(text, names=["name"]).features) == ["name"]


def test_what_the_agent_would_refuse_is_reshaped(read):
    header = ",".join(f"x{n}" for n in range(70)) + f",{'q' * 65},label"
    table = read(lines(header, lambda n: f"{n % 3}," * 70 + "w" * 300 + str(n % 2), 4))
    assert list(table.features.items()) == [
        ("feature 1", ("category", 1)),
        ("feature 2", ("vector", 70)),
    ]
    assert [len(value) for value in set(table.contexts[0])] == [64, 64]


def test_what_would_flatter_a_policy_is_named(read, warnings):
    text = "x,copy,label\n" + "".join(f"{n % 7},{n // 60},{'ab'[n // 60]}\n" for n in range(120))
    read(text + "1,1,?\n")
    assert [message[:24] for message in warnings] == [
        "Rows with no label are l",
        "The labels come in runs,",
        "Column 'copy' matches th",
    ]
    warnings.clear()
    shuffled = read(text, shuffle=True, horizon=100)
    assert len(warnings) == 1
    assert shuffled.contexts[1].tolist() == shuffled.rewards[:, 1].tolist()


def test_a_table_of_rewards_keeps_context_and_arms_apart(read):
    text = "new,cheap,dear\n" + "".join(f"{n},{n % 3}.5,900\n" for n in range(9))
    table = read(text, names=["new"], label=None, cap=500, shuffle=True)
    assert (table.arms, list(table.features)) == (("cheap", "dear"), ["new"])
    assert table.rewards.tolist() == [[n % 3 + 0.5, 500] for n in table.contexts[0]]
    assert table.contexts[0].tolist() != list(range(9))


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (CLEAN, {"names": ["Label"]}, "'Label' is the label"),
        (CLEAN, {"names": ["size"]}, "no column 'size'"),
        (CLEAN, {"types": ["price=text"]}, "--type takes one of"),
        (CLEAN, {"types": ["device=number"]}, "'device' holds no number"),
        (CLEAN, {"names": ["price"], "types": ["device=skip"]}, "which --context does not"),
        (CLEAN, {"horizon": 4}, "the table's 3 rows"),
        (CLEAN, {"horizon": 1}, "has one label .* give --shuffle"),
        ("x,label\n", {}, "has no label"),
        ("id,label\n1,a\n2,b\n", {}, r"no column is left .* id \(an id\)"),
        ("x,x,label\n1,2,a\n1,2,b\n", {}, "more than one column is named 'x'"),
        ('v,label\n"[1,2]",a\n[1],b\n', {}, "line 3: 'v' has 1 numbers, but 2 above"),
        ("x,label\n" + "".join(f"1,{n}\n" for n in range(101)) + '"', {}, "over 100 labels"),
        ("".join(f"x{n}," for n in range(300)) + 'label\n"', {}, "300 columns of context"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(read, text, flags, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, **flags)


def test_numbers_among_too_many_words_are_a_category_with_a_warning(read, warnings):
    text = lines("income,label", lambda n: n * 7 % 50 + 0.5 if n % 5 else "unknown")
    assert read(text).reading.features == {"income": "category"}
    (warning,) = warnings
    assert "96 of its 120 cells are numbers: line 2 has 'unknown'" in warning
    assert "--type 'income=number'" in warning
    warnings.clear()
    read(text, types=["income=category"])
    assert not warnings
    assert np.isnan(read(text, types=["income=number"]).contexts[0]).sum() == 24
