import random

import pytest

from tests.support import assess, make_task, series

NAMES = """<variable name="p" type="bool" stale="0s"/><variable name="q" type="bool" stale="0s"/>
    <construct name="C" values="bad fair good"/>"""


def events(body, period=1.0, ending="normal", **signals):
    result = assess(make_task(NAMES + body), series(period, **signals), ending=ending)[0]
    return [(e["value"], e["start"], e["end"], e["decided"]) for e in result["events"]]


def require(formula, when="p"):
    when = f'when="{when}"' if when else ""
    return f'<require id="r" construct="C" severity="minor" {when}>{formula}</require>'


def slow_stretches(times, truths, merge):
    """Runs of true that unknown does not end, joined when less than `merge` apart."""
    stretches, standing = [], False
    for now, truth in zip(times, truths, strict=True):
        if truth and stretches and (standing or now - stretches[-1][1] < merge):
            stretches[-1][1] = now
        elif truth:
            stretches.append([now, now])
        standing = standing if truth is None else truth
    return stretches


@pytest.mark.parametrize("seed", range(20))
def test_stretches_and_time_scores_equal_the_reference(seed):
    rng = random.Random(seed)
    task = make_task(
        NAMES.replace('good"', 'good" score="time"')
        + '<rule id="r" penalty="2">p -> C = bad</rule><rule id="else">true -> C = good</rule>'
        + "<active>q</active>"
    )
    times = [0, *sorted(rng.sample(range(100, 60_000, 100), 149))]
    p, q = (rng.choices([True, False, None], [2, 6, 1], k=150) for _ in "pq")
    ticks = [(now / 1000, {"p": a, "q": b}) for now, a, b in zip(times, p, q, strict=True)]
    result = assess(task, ticks, size=rng.choice([1, 7, 1000]))[0]
    found = [[e["start"], e["end"]] for e in result["events"] if e["rule"] == "r"]
    assert found == [[a / 1000, b / 1000] for a, b in slow_stretches(times, p, 1000)]
    spans = [(times[i + 1] - times[i], not p[i]) for i in range(149) if q[i]]
    share = sum(span * good for span, good in spans) / sum(span for span, _ in spans)
    assert result["constructs"]["C"]["score"] == pytest.approx(share)


def test_an_outvoted_or_tied_rule_makes_no_event():
    rules = '<rule id="a">p -> C = bad</rule><rule id="b" penalty="{}">q -> C = good</rule>'
    assert events(rules.format(2), p="110", q="011") == [("bad", 0, 0, 0), ("good", 1, 2, 1)]
    assert events(rules.format(1), p="1", q="1") == []


def test_a_requirement_is_judged_once_from_its_situations_first_tick():
    assert events(require("q"), p="0111011", q="0100001") == [("good", 1, 3, 1), ("bad", 5, 6, 5)]


def test_the_end_of_a_situation_closes_unbounded_operators():
    assert events(require("always q"), p="0110", q="0110") == [("good", 1, 2, 3)]
    assert events(require("eventually q"), p="0110", q="0001") == [("bad", 1, 2, 3)]


def test_bounded_operators_outlive_the_situation_and_may_overlap():
    found = events(require("eventually[3s] q"), p="1010000", q="0000100")
    assert found == [("bad", 0, 0, 3), ("good", 2, 2, 4)]


def test_a_finish_decides_only_a_whole_normal_attempt():
    assert events(require("always q"), p="011", q="111") == []
    assert events(require("always q", when=None), q="111") == [("good", 0, 2, 2)]
    assert events(require("eventually[9s] q", when=None), q="000") == [("bad", 0, 2, 2)]
    assert events(require("always q", when=None), ending="aborted", q="111") == []


def test_unknown_neither_moves_a_situation_nor_counts():
    assert events(require("always q"), p="?1??10", q="011110") == [("good", 1, 4, 5)]
    assert events(require("always q"), p="1110", q="1?11") == []


def test_close_situations_merge_with_the_worse_value():
    found = events(require("q"), 0.25, p="1011010000001", q="1000010000001")
    assert found == [("bad", 0, 1.25, 0.5), ("good", 3, 3, 3)]


def test_a_rule_with_a_future_operator_concludes_only_when_it_holds():
    rule = '<rule id="r">p and next q -> C = fair</rule>'
    assert events(rule, p="11011", q="01000") == [("fair", 0, 1, 1)]


def test_an_event_names_the_values_behind_it():
    task = make_task("""<variable name="v"/><variable name="other"/>
        <variable name="Sky" values="a b"/>
        <belief name="Fast">mean[1s](v) above 50</belief><construct name="C" values="bad good"/>
        <rule id="r" severity="major">Fast and Sky = b -> C = bad</rule>""")
    result = assess(task, series(v=[40, 70], other=[1, 1], Sky=["b", "b"]))[0]
    assert result["events"][0]["because"] == {"Fast": True, "Sky": "b", "mean[1s](v)": 55, "v": 70}
    assert result["faults"] == {"minor": 0, "major": 1}


@pytest.mark.parametrize(
    ("extra", "q", "ending", "passed"),
    [
        ("", "1010", "normal", None),
        ('<pass minor="1"/>', "1000", "normal", True),
        ('<pass minor="1"/>', "0000", "normal", False),
        ('<pass score="0.5"/>', "1000", "normal", True),
        ('<pass score="0.6"/>', "1000", "normal", False),
        ('<pass score="0.1"/>', "????", "normal", None),
        ('<pass needs="r"/>', "????", "normal", None),
        ('<pass needs="r"/>', "1???", "normal", True),
        ("<pass/><condition>q</condition>", "1?1?", "normal", True),
        ("<pass/><condition>q</condition>", "1?10", "normal", None),
        ('<pass minor="0"/><condition>q</condition>', "0000", "normal", False),
        ('<pass minor="0"/>', "1010", "aborted", None),
    ],
)
def test_pass_marks(extra, q, ending, passed):
    task = make_task(NAMES + require("q") + extra)
    result = assess(task, series(p="1010", q=q), ending=ending)[0]
    assert result["passed"] is passed
    assert (result["reason"] is None) == (passed is True)


def test_missing_stale_and_implausible_values():
    task = make_task("""<variable name="a" stale="2s"/><variable name="b" range="0 9"/>
        <variable name="c" max-rate="10"/><variable name="e" type="event"/>""")
    ticks = series(a="1???2??", b=[1, None, 12, None, 3, -1, 9], e="1??1?0?",
                   c=[50, 200, 55, 60, 0, 0, 5])  # fmt: skip
    result, trace = assess(task, ticks)
    columns = {name: [row[name].removesuffix(".0") for row in trace] for name in "abce"}
    assert columns["a"] == ["1", "1", "1", "", "2", "2", "2"]
    assert columns["b"] == ["1", "1", "", "", "3", "", "9"]
    assert columns["c"] == ["50", "", "55", "60", "", "0", "5"]
    assert "".join(columns["e"]) == "1001000"
    assert (result["missing"], result["rejected"]) == ({"a": 5, "b": 2}, {"b": 2, "c": 2})


def test_a_task_without_rules_assesses_nothing():
    result = assess(make_task(NAMES), series(p="10"))[0]
    assert (result["constructs"], result["ticks"]) == ({"C": {"score": None}}, 2)
