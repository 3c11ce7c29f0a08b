import json
import sys

import pytest

from rightseat.runtime.cli.main import main

TEXT = """\
1 4 -1 3 -1 -2
4 -1 1 -1 2 -1 3 -1 -2
1 -1 4 -1 3 -1 -2
2 -1 1 -1 -2
"""


@pytest.fixture
def causes(tmp_path, monkeypatch, capsys):
    def run(options, text=TEXT):
        path = tmp_path / "drives.txt"
        path.write_text(text)
        monkeypatch.setattr(sys, "argv", ["rightseat", "causes", str(path), *options.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_prints_rules_in_spmf_form(causes):
    code, out, _ = causes("--min-support 0.75 --min-confidence 0.75 --format spmf")
    assert code == 0
    assert out.splitlines() == [
        "1 ==> 3 #SUP: 3 #CONF: 0.75",
        "1,4 ==> 3 #SUP: 3 #CONF: 1.0",
        "4 ==> 3 #SUP: 3 #CONF: 1.0",
    ]


def test_json_is_one_object_a_rule(causes):
    _, out, _ = causes("--min-support 0.75 --max-left 1 --json")
    assert [json.loads(line) for line in out.splitlines()] == [
        {"left": [1], "right": [3], "support": 3, "left_support": 4, "confidence": 0.75},
        {"left": [4], "right": [3], "support": 3, "left_support": 3, "confidence": 1.0},
    ]


@pytest.mark.parametrize(
    ("options", "rules"),
    [
        ("--top 1", ["4 ==> 3"]),
        ("--min-support 0.5 --window 2", ["4 ==> 3"]),
        ("--min-support 0.5 --require-left 1,4", ["1,4 ==> 3"]),
        ("--min-support 0.5 --require-left 1 --require-left 4", ["1,4 ==> 3"]),
        ("--min-support 0.5 --forbid-left 4", ["1 ==> 3"]),
        ("--min-support 0.5 --allow-left 4,2", ["4 ==> 3"]),
        ("--require-right 1", ["2 ==> 1"]),
        ("--forbid-right 3,2,4", ["2 ==> 1"]),
        ("--allow-right 1", ["2 ==> 1"]),
        ("--min-confidence 0 --require-right 2 --max-right 1 --max-left 1", ["4 ==> 2", "1 ==> 2"]),
    ],
)
def test_each_constraint_reaches_the_miner(causes, options, rules):
    _, out, _ = causes(options)
    assert [line.partition(" #")[0] for line in out.splitlines()] == rules


LONG = " -1 ".join(map(str, range(60))) + " -1 -2\n"


def test_with_no_threshold_it_shows_the_top_rules_and_says_so(causes):
    code, out, err = causes("", LONG)
    assert (code, len(out.splitlines())) == (0, 100)
    assert "These are the top ones" in err


def test_an_item_that_is_in_no_sequence_is_pointed_out(causes):
    code, out, err = causes("--require-right 33")
    assert (code, out) == (0, "")
    assert "Item 33 is in no sequence" in err


@pytest.mark.parametrize(
    ("options", "text", "words"),
    [
        ("--min-support 1 --memory-limit 4", LONG, "drives.txt: The search needs more than"),
        ("", "Time,Speed\n0,31\n", "drives.txt, line 1"),
        ("--min-support 50", TEXT, "fraction from 0 to 1"),
        ("--require-left mirror", TEXT, "'mirror' is not an SPMF item"),
    ],
    ids=["memory", "not SPMF", "percentage", "name"],
)
def test_bad_input_exits_2_with_one_message_and_no_rules(causes, options, text, words):
    code, out, err = causes(options, text)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert words in err
