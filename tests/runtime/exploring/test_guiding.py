import re

import msgspec
import numpy as np
import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.explorer import formats
from rightseat.agents.explorer.chart import Study, draw
from rightseat.agents.explorer.experience import Signature, featurise, recorded
from rightseat.agents.explorer.machine import Machine, observe
from rightseat.agents.explorer.transfer import Knowledge
from rightseat.agents.explorer.tree import LEAF, Tree
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.task.loader import from_xml
from rightseat.bus import connect
from rightseat.bus import messages as m
from rightseat.runtime.exploring import lattice
from rightseat.runtime.exploring.process import explorer_for
from rightseat.runtime.exploring.protocol import UNITS, Curve
from rightseat.runtime.processes.loop import Loop
from scripts.benchmarks.explorer_hints import PURSUIT, attempts, hunt
from tests.support import Server, assess, graded, make_task, series, until
from tests.support import rightseat as command

TASK = from_xml(PURSUIT.xml.replace('good="-99"', 'good="-99" steps="20000"'))
SENSED = """
    <variable name="Far" unit="m" from="range to go"/><variable name="Lit" type="bool"/>
    <variable name="Gear" values="low semi-auto high"/><variable name="Asked" type="bool"/>"""
WORDS = "".join(f'<do action="{a}">{a}</do>' for a in "abcde") + "<warning>Mind</warning>"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A folder whose lattice holds made-up curves, and in which the pursuit has been charted."""
    folder = tmp_path_factory.mktemp("data")
    costs = {(None, world): 80 for world in ("mobile", "mountains", "entrenched")}
    costs |= {("restrained", "mobile"): 20, ("close", "mobile"): 60}
    costs |= {("mobile", "mountains"): 40, ("mobile", "entrenched"): 99}
    curves = [
        (*pair, number, Curve([cost + number] * UNITS, [1] * UNITS))
        for pair, cost in costs.items()
        for number in range(8)
    ]
    file = {"format": lattice.FORMAT, "version": 1, "curves": curves}
    formats.write(lattice.checkpoint_in(folder, 0), msgspec.json.encode(file))
    attempts(TASK, folder, 0)
    return folder


def said(result, kind):
    return [one["rule"] for one in result["interventions"] if one["kind"] == kind]


def charted(attributes="", more=""):
    """A machine that cuts on a number, a truth, a choice and a trend, and ticks that meet all."""
    random = np.random.default_rng(0)
    readings = np.column_stack([random.uniform(-9, 9, 80), *random.integers(0, [2, 3], (80, 2)).T])
    nodes = [(0, -1e-5, 1), (1, 0.5, 3), (2, 1.5, 5), (LEAF, 0, 0), (LEAF, 0, 1), (3, 2, 7)]
    nodes += [(LEAF, 0, state) for state in (2, 3, 4)]
    tree = Tree(*(np.array(column) for column in zip(*nodes, strict=True)))
    seen = recorded(readings, [0] * 79, [0] * 79)
    signature = Signature(("range to go", "lit", "Gear"), tuple("abcde"))
    machine = Machine(signature, tree, observe(tree, (5, 5), seen), np.arange(5), np.zeros(5))
    task = make_task(f'{SENSED}{more}<explorer world="w" good="0" {attributes}>{WORDS}</explorer>')
    study = Study("w@1", Knowledge(machine, seen), {0: 0.9}, [])
    far, lit, gear = readings.T
    ticks = series(
        5,
        Far=far.tolist(),
        Lit=(lit > 0).tolist(),
        Gear=[("low", "semi-auto", "high")[int(g)] for g in gear],
        Asked=[tick % 10 == 5 for tick in range(80)],
    )
    plan = [machine.act(featurise(readings[i], readings[i - 1])) for i in range(80)]
    return task, study, ticks, ["abcde"[action] for action in plan]


def heard(task, study, ticks):
    result, _ = assess(from_xml(draw(task, task.coaching.guide, study)), ticks)
    return {round(one["time"] / 5): one["text"] for one in result["interventions"] if one["time"]}


@pytest.mark.parametrize("attributes", ["", 'step="5s"'])
def test_each_change_of_plan_is_a_hint(attributes):
    task, study, ticks, plan = charted(attributes)
    changes = {tick: plan[tick] for tick in range(2, 80) if plan[tick] != plan[tick - 1]}
    assert {t: text for t, text in heard(task, study, ticks).items() if t > 1} == changes
    assert set(changes.values()) == set("abcde")


def test_hints_wait_to_be_asked_for_and_warnings_do_not():
    task, study, ticks, plan = charted('when="Asked"')
    assert heard(task, study, ticks) == {tick: plan[tick] for tick in range(5, 80, 10)}
    task, study, ticks, plan = charted('when="false"')
    entries = {t: "Mind" for t in range(1, 80) if plan[t] == "c" != plan[t - 1]}
    assert heard(task, study._replace(ends_well={2: 0.1, 1: 0.5}), ticks) == entries != {}


def test_an_exam_is_silent():
    assert not heard(*charted(more='<tutor exam="true"/>')[:3])


def test_scripted_trainees_finish_more_often_and_are_placed_by_the_lattice(data):
    alone, guided = attempts(TASK, None, 30), attempts(TASK, data, 30)
    assert not any(result["interventions"] for result in alone)
    assert sum(r["passed"] for r in guided) > sum(r["passed"] for r in alone) + 10
    assert {(*said(r, "exercise"),) for r in guided if r["passed"]} == {("world:mountains",)}
    for ending, advice in ("normal", ["world:restrained"]), ("abandoned", []):
        lost, _ = assess(TASK, series(OpponentStrength="111"), ending=ending, archive=Archive(data))
        assert said(lost, "exercise") == advice


def test_a_chart_is_repeated_until_kept_and_drawn_again_for_a_new_version(tmp_path):
    sensors = "".join(f'<variable name="{name}"/>' for name in ("position", "velocity"))
    do = '<do action="left" controller="-1">L</do><do action="right" controller="1">R</do>'
    world = 'world="gym:MountainCarContinuous-v0" steps="300"'
    task = make_task(f"{sensors}<explorer {world}>{do}</explorer>")
    agent, loop = explorer_for([task], tmp_path), Loop(Archive(tmp_path), watch=lambda x: hear(x))
    hear, [first] = agent.handle, agent.work()
    assert agent.work() == [first]
    loop.publish(first)
    assert (
        agent.work() == [] and Archive(tmp_path).chart(task.xml).read_text("utf-8") == first.chart
    )
    [stored] = tmp_path.glob("explorer/machines/*/1.json")
    stored.with_name("2.json").write_text("{")
    assert agent.work() == []
    stored.with_name("3.json").write_bytes(stored.read_bytes())
    assert [one.version[-2:] for one in agent.work()] == ["@3"]


def test_a_machine_that_cannot_do_the_task_is_not_charted(tmp_path):
    task = from_xml(PURSUIT.xml.replace('good="-99"', 'good="-99" steps="100"'))
    assert explorer_for([task], tmp_path).work() == []
    assert (tmp_path / "explorer/machines/mobile/1.json").exists()


def test_a_damaged_chart_leaves_the_task_as_it_is(tmp_path):
    archive, joined = Archive(tmp_path), []
    archive.keep_chart(TASK.xml, "<task")
    Loop(archive, watch=joined.append).join(TASK, "t", "test")
    assert isinstance(joined[0], m.Joined) and joined[0].task == TASK.xml


def test_live_hints_outlast_kills_and_replay_without_the_machine(data, tmp_path):
    def course(victims):
        attempt = connect(server.endpoint, trainee="t", task="pursuit")

        def send(seconds, values):
            if seconds == 100:
                for victim in victims:
                    victim.kill()
            attempt.send(seconds, values)
            attempt.sync()
            return attempt.interventions()

        with attempt:
            hunt(TASK, 0, send)
        return attempt.result

    (path := tmp_path / "task.xml").write_text(TASK.xml, "utf-8")
    Archive(data).chart(TASK.xml).unlink()
    with Server(data, path) as server:
        until(lambda: server.logged("charted.*mobile@1"))
        children = server.children()
        calm, upset = course([]), course([children[n] for n in ("explorer", "sim", "tutor")])
    assert graded(calm) == graded(upset) and said(calm, "hint") and said(calm, "exercise")
    assert command("replay", upset["recording"], "--check").returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('action="run"', 'action="rnu"', "no action 'rnu'"),
        ('action="run"', 'action="fire"', "used twice"),
        ('action="run"', 'action="run" controller="1"', "every <do>"),
        ('name="Cover"', 'name="Shade"', "sensor 'cover'"),
        ('world="mobile"', 'world="mobil"', "Did you mean 'mobile'"),
        ('good="-99"', "", 'add good="…"'),
        ('good="-99"', 'good="-99" when="Nope"', "Nope"),
        ("Fire.", "{Nope}", "unknown name"),
    ],
)
def test_a_bad_request_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        explorer_for([from_xml(PURSUIT.xml.replace(old, new))], tmp_path)
