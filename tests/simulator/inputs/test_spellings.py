import pytest

from simulator.inputs.spellings import alike, spelling_warning


@pytest.mark.parametrize(
    "names",
    [
        ("short", "Short"),
        ("short", "ｓｈｏｒｔ"),
        ("ボタン", "ﾎﾞﾀﾝ"),
        ("short", "short."),
        ("按鈕", "按鈕。"),
        ("café", "cafe"),
        ("long copy", " long\u00a0 copy "),
        ("long copy", "long_copy"),
        ("short", "sh\u200bort\x00"),
        ("don't", "don’t"),
        ("1", "1.0"),
        ("007", "7"),
    ],
)
def test_both_spellings_are_named(names):
    assert list(alike(dict.fromkeys(names))) == ["{!r} and {!r}".format(*names)]


def test_forms_that_look_the_same_are_spelled_out():
    assert list(alike({"café": 2, "cafe\u0301": 5})) == [
        r"'caf\xe9' (line 2) and 'cafe\u0301' (line 5)"
    ]


def test_different_names_are_left_alone():
    names = ["1.5", "15", "-15", "1-5", "C", "C++", "Go!", "Go?", "ハン", "パン", "0e12", "0e34"]
    assert list(alike(dict.fromkeys([*names, str(10**18), str(10**18 + 1)]))) == []


def test_a_warning_stays_short():
    assert spelling_warning("arms", []) is None
    assert ": a; b; c; d; e; 2 more." in spelling_warning("arms", "abcdefg")
