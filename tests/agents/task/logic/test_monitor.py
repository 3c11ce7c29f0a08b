import random
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pytest

from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.logic.future import BEGAN, ENDED
from rightseat.agents.task.logic.graph import FALSE, TRUE, UNKNOWN
from rightseat.agents.task.logic.monitor import Monitor
from rightseat.agents.task.logic.obligations import Obligations
from tests.agents.task.logic import reference

TRUTH = {FALSE: False, UNKNOWN: None, TRUE: True}
STALE = {"x": 0, "y": 150, "p": 100, "q": reference.INF}
VARIABLES = """<variable name="x" stale="0s"/><variable name="y" stale="150ms"/>
    <variable name="p" type="bool" stale="100ms"/><variable name="q" type="bool"/>"""


def batches(rng, traces):
    """Interleave some attempts' ticks into batches of random shape."""
    done = [0] * len(traces)
    while waiting := [s for s, (times, _) in enumerate(traces) if done[s] < len(times)]:
        runs, ticks = [], []
        for slot in rng.sample(waiting, rng.randint(1, len(waiting))):
            count = min(rng.choice([1, 1, 2, 7, 40]), len(traces[slot][0]) - done[slot])
            runs.append([slot, len(ticks), len(ticks) + count])
            ticks += [(slot, done[slot] + i) for i in range(count)]
            done[slot] += count
        times = np.array([traces[slot][0][i] * 10**6 for slot, i in ticks])
        values = np.array([[traces[s][1][name][i] for name in "xypq"] for s, i in ticks], float)
        yield ticks, np.array(runs), times, values


def held(trace):
    times, samples = trace
    return {name: reference.hold(times, samples[name], STALE[name]) for name in samples}


@pytest.mark.parametrize("seed", range(10))
def test_past_formulas_equal_the_reference(seed):
    """Ten seeds of 20 tasks of 25 formulas: 5,000 in all, each on two traces."""
    rng = random.Random(seed)
    for _ in range(20):
        formulas = [reference.random_past(rng, rng.randint(1, 4)) for _ in range(25)]
        beliefs = "".join(
            f'<belief name="b{i}">{escape(reference.text(formula))}</belief>'
            for i, formula in enumerate(formulas)
        )
        task = from_xml(f'<task id="t">{VARIABLES}{beliefs}</task>')
        monitor = Monitor(task.graph)
        traces = [reference.random_trace(rng, 24) for _ in range(2)]
        expected = [reference.evaluator(trace[0], held(trace)) for trace in traces]
        for slot in range(2):
            monitor.arena.clear(slot)
        for ticks, runs, times, values in batches(rng, traces):
            monitor.step(runs, times, values)
            for belief, formula in zip(task.beliefs, formulas, strict=True):
                got = [TRUTH[t] for t in monitor.truths[monitor.row[belief.node], : len(ticks)]]
                assert got == [expected[s](formula, i) for s, i in ticks], reference.text(formula)


def judge(task, traces, rng, normal):
    """{(slot, rule, situation): (answer, deciding tick)}, where the finish is tick None."""
    monitor = Monitor(task.graph, 2 * len(task.rules))
    duties = Obligations(task.graph, monitor, [(r.situation, r.obligation) for r in task.rules])
    for slot in range(len(traces)):
        monitor.arena.clear(slot)
        duties.arena.clear(slot)
    reports = []
    for ticks, runs, times, values in batches(rng, traces):
        monitor.step(runs, times, values)
        reports += [(*ticks[report.row], report) for report in duties.step(runs, times)]
    for slot in range(len(traces)):
        reports += [(slot, None, report) for report in duties.finish(slot, normal=normal)]
    answers = [(s, tick, r) for s, tick, r in reports if r.kind not in (BEGAN, ENDED)]
    assert len(answers) == sum(r.kind == BEGAN for *_, r in reports)
    return {(s, r.obligation, r.situation): (TRUTH[r.kind], tick) for s, tick, r in answers}


def nesting(formula):
    if not isinstance(formula, tuple):
        return 0
    return (formula[0] in ("eventually", "always", "until", "next")) + max(map(nesting, formula))


def prompt(formula, answer, situation):
    """Whether it must be decided on the earliest tick that can."""
    if nesting(formula) <= 1:
        return True
    if formula[0] not in ("eventually", "always", "until") or nesting(formula) > 2:
        return False
    if formula[0] == "until" and nesting(formula[3]):
        return False
    return situation == 0 or answer == (formula[0] != "always")


@pytest.mark.parametrize("seed", range(10))
def test_future_formulas_equal_the_reference(seed):
    """Ten seeds of 20 tasks of 25 requirements: 5,000 in all, each on two traces."""
    rng = random.Random(seed)
    for _ in range(20):
        rules = [
            (rng.choice([True, "p", "q", (">", "x", 0.0)]), reference.random_future(rng, depth))
            for depth in rng.choices([1, 2, 3, 4], k=25)
        ]
        elements = "".join(
            f'<require id="r{i}" construct="C" when={quoteattr(reference.text(when))}>'
            f"{escape(reference.text(body))}</require>"
            for i, (when, body) in enumerate(rules)
        )
        task = from_xml(
            f'<task id="t">{VARIABLES}<construct name="C" values="a b"/>{elements}</task>'
        )
        traces, normal = [reference.random_trace(rng, 16) for _ in range(2)], rng.random() < 0.6
        judged = judge(task, traces, rng, normal)
        for slot, trace in enumerate(traces):
            times, signals = trace[0], held(trace)
            now = reference.evaluator(times, signals)
            for rule, (when, body) in enumerate(rules):
                situations = reference.number_situations(now(when, i) for i in range(len(times)))
                beyond = False if normal and when is True else None
                whole = reference.evaluator(times, signals, situations, beyond)
                for situation in set(situations) - {None}:
                    start = situations.index(situation)
                    answer, tick = judged.pop((slot, rule, situation))
                    assert answer == whole(body, start), reference.text(body)
                    if answer is not None and tick is not None:
                        upto = reference.evaluator(times[: tick + 1], signals, situations)
                        assert upto(body, start) == answer, "decided too early"
                    if answer is not None and prompt(body, answer, situation) and tick != start:
                        sooner = reference.evaluator(times[:tick], signals, situations)
                        assert sooner(body, start) is None, "decided too late"
        assert not judged


@pytest.mark.parametrize(
    "body",
    [
        "always ((p -> eventually[9s] false) and (q -> eventually[1s] false))",
        "((p -> eventually[9s] false) and (q -> eventually[1s] false)) until x = 1",
    ],
)
def test_a_broken_promise_is_reported_while_an_earlier_one_is_still_open(body):
    task = from_xml(
        f'<task id="t">{VARIABLES}<construct name="C" values="a b"/>'
        f'<require id="r" construct="C">{body}</require></task>'
    )
    flags = {"x": [0] * 6, "y": [0] * 6, "p": [1, 0, 0, 0, 0, 0], "q": [0, 1, 0, 0, 0, 0]}
    trace = list(range(0, 3000, 500)), flags
    assert judge(task, [trace], random.Random(0), normal=True) == {(0, 0, 0): (False, 3)}


def run(formula, ms=None, **signals):
    """One formula's values, as a string of 1, 0 and ?, or as numbers."""
    variables = "".join(f'<variable name="{name}" stale="0s"/>' for name in signals)
    task = from_xml(f'<task id="t">{variables}<variable name="F">{formula}</variable></task>')
    values = np.array(list(signals.values()), float).T.copy()
    times = np.array(ms or range(0, 1000 * len(values), 1000)) * 10**6
    monitor, result = Monitor(task.graph), task.variables[-1]
    monitor.arena.clear(0)
    monitor.step(np.array([[0, 0, len(times)]]), times, values)
    if result.kind == "number":
        return monitor.numbers[monitor.row[result.node], : len(times)].tolist()
    return "".join("0? 1"[t] for t in monitor.truths[monitor.row[result.node], : len(times)])


def test_a_repeated_subformula_advances_once_a_tick():
    assert run("prev (p > 0) and prev (p > 0)", p=[1, 0, 0]) == "010"


def test_a_bound_of_zero_is_not_unbounded():
    assert run("once[0, 0] p > 0", p=[1, 0, 0]) == "100"


def test_since_with_a_lower_bound_needs_its_left_side():
    assert run("p > 0 since[1, 2] q > 0", p=[0, 0, 0, 0], q=[1, 1, 1, 1]) == "0000"
    assert run("p > 0 since[1, 2] q > 0", p=[0, 1, 1, 1], q=[1, 0, 0, 0]) == "0110"


def test_a_strict_comparison_fails_on_its_threshold():
    assert run("p > 0", p=[0, -0.0, 1e-300]) == "001"


def test_nan_is_unknown():
    assert run("historically[1s] p > 0", p=[1, np.nan, 1, 1, 0]) == "1??10"
    assert run("1 / p > 0", p=[0, 1]) == "?1"


def test_for_is_false_at_the_start_and_lands_exactly():
    assert run("p > 0 for 0.3s", ms=[0, 100, 200, 300], p=[1] * 4) == "0001"
    assert run("historically[0.3s] p > 0", ms=[0, 100, 200, 300], p=[1] * 4) == "1111"


def test_windows_keep_no_trace_of_values_that_left():
    signal = [1e17, 0.3, -7.7] + [0.1] * 50
    assert run("mean[6s](p)", p=signal)[10:] == [0.1] * 43
    assert run("std[6s](p)", p=signal)[10:] == [0.0] * 43


def test_prev_with_brackets_takes_a_number():
    assert run("prev(p) - p > 1", p=[5, 3, 3]) == "?10"


@pytest.mark.parametrize(
    ("formula", "bracketed"),
    [
        ("not p > 0 for 1s", "(not (p > 0)) for 1s"),
        ("once p > 0 for 1s", "once ((p > 0) for 1s)"),
        ("not once[1s] p > 0 or q > 0", "(not (once[0, 1] (p > 0))) or (q > 0)"),
        ("p > 0 or q > 0 and p = 0 S q = 0", "(p > 0) or ((q > 0) and ((p = 0) since (q = 0)))"),
        ("¬●(p ≥ 1) ∧ ◆q ≠ 0 → ■p ≤ 0", "((not prev (p >= 1)) and once q != 0) -> ■ (0 >= p)"),
        ("p - q - 1 above -2 * -p / 2", "((p - q) - 1) > p"),
    ],
)
def test_precedence(formula, bracketed):
    rng = np.random.default_rng(1)
    signals = {"p": rng.integers(0, 2, 60), "q": rng.integers(-2, 2, 60)}
    assert run(formula, **signals) == run(bracketed, **signals)


def test_a_whole_attempt_obligation_needs_no_growing_memory():
    task = from_xml(
        f'<task id="t">{VARIABLES}<construct name="C" values="a b"/>'
        '<require id="r" construct="C">always (p -> eventually[1s] mean[inf](x) = 1)</require>'
        "</task>"
    )
    monitor = Monitor(task.graph, 2)
    duties = Obligations(task.graph, monitor, [(task.rules[0].situation, task.rules[0].obligation)])
    monitor.arena.clear(0)
    duties.arena.clear(0)
    for start in range(0, 100_000, 1000):
        runs, times = np.array([[0, 0, 1000]]), np.arange(start, start + 1000) * 10**7
        monitor.step(runs, times, np.ones((1000, 4)))
        duties.step(runs, times)
    assert monitor.arena.pool[0, 0] + duties.arena.pool[0, 0] < 100
    assert max(len(monitor.arena.pool), len(duties.arena.pool)) < 30_000  # a batch for each ring
    assert duties.finish(0, normal=True)[-1].kind == TRUE
