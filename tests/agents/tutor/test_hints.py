import itertools
import random

import pytest

from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.sim.playback import frames
from rightseat.agents.tutor.agent import Tutor
from rightseat.agents.workspace.agent import Workspace
from rightseat.bus import messages as m
from tests.support import assess, block, make_task, series

TASK = make_task("""
    <variable name="a" type="bool"/><variable name="b" type="bool"/>
    <variable name="c" type="bool"/><variable name="d" type="bool"/><variable name="v"/>
    <construct name="A" values="bad good"/><construct name="B" values="bad good"/>
    <rule id="slight">a -> A = bad</rule><rule id="grave" severity="minor">b -> B = bad</rule>
    <require id="signal" construct="A" when="d">b</require>
    <hint rule="slight">Ease off: {v} {km/h}</hint><hint rule="grave">Mind</hint>
    <hint rule="signal">Signal</hint><hint id="stop" when="c" danger="true">Stop</hint>""")


def said(period, **signals):
    return [
        (i["time"], i["rule"]) for i in assess(TASK, series(period, **signals))[0]["interventions"]
    ]


def test_a_hint_waits_for_the_cycle_and_danger_does_not():
    assert said(0.03, a="011111") == [(0.12, "slight")]
    assert said(0.03, c="011111") == [(0.03, "stop")]


def test_danger_comes_first_then_the_most_salient_after_a_pause():
    on = "1" * 11
    assert said(0.5, a=on, b=on, c=on) == [(0, "stop"), (2, "grave"), (4, "slight")]


def test_danger_interrupts_the_pause():
    assert said(0.5, a="111", c="011") == [(0, "slight"), (0.5, "stop")]


def test_a_hint_is_not_repeated_while_it_stands():
    assert said(0.25, a="1" * 40 + "0110" * 10) == [(0, "slight")]
    assert said(1, a="1110011") == [(0, "slight"), (5, "slight")]


def test_a_hint_that_lapsed_while_waiting_is_not_given():
    assert said(0.5, a="100000000", b="111111111") == [(0, "grave")]


def test_only_a_broken_requirement_gets_its_hint():
    assert [rule for _, rule in said(1, d="1000001", b="1000000")] == ["grave", "signal"]


def test_placeholders_take_the_values_and_other_braces_stay():
    result = assess(TASK, series(a="1", v=[56.7]))[0]
    assert result["interventions"][0]["text"] == "Ease off: 57 {km/h}"


@pytest.mark.parametrize("seed", range(30))
def test_batching_slow_broadcasts_and_restarts_change_nothing(seed):
    rng = random.Random(seed)
    now, ticks, values = 0.0, [], dict.fromkeys("abcd", False)
    for _ in range(400):
        values = {name: on ^ (rng.random() < (0.3 if on else 0.03)) for name, on in values.items()}
        ticks.append((now, values))
        now += rng.choice([0, 0.02, 0.05, 0.13, 0.4])
    expected = [(i["tick"], i["rule"]) for i in assess(TASK, ticks, size=1)[0]["interventions"]]

    whole, cuts = block(TASK, ticks), [0, *sorted(rng.sample(range(1, 400), 25)), 400]
    blocks = [(whole.times[a:b], whole.values[a:b]) for a, b in itertools.pairwise(cuts)]
    cog, tutor, workspace, contests, heard = CogAgent(), Tutor(), Workspace(), [], []

    def tell(message):
        for answer in tutor.handle(message):
            (contests if isinstance(answer, m.Contest) else heard).append(answer)

    def broadcast():
        tell(*workspace.handle(contests.pop()))

    for message in [m.Joined(7, "id", "t", TASK.xml, 0, "test"), *frames(7, blocks)]:
        for assessment in cog.handle(message):
            tell(assessment)
        while contests and rng.random() < 0.4:
            broadcast()
        if rng.random() < 0.3:
            saved, passed = cog.handle(m.Checkpoint())
            restore = m.Restore(saved.state, tutor.handle(passed)[0].state)
            cog, tutor = CogAgent(), Tutor()
            contests.clear()
            cog.handle(restore)
            tell(restore)
    while contests:
        broadcast()
    assert [(said.tick, said.rule) for said in heard] == expected and len(expected) > 10
