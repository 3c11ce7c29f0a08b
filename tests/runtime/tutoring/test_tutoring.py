"""Questions, memory and guest codelets through the real processes."""

from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.recorder import recording
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.sim.playback import frames
from rightseat.agents.workspace.agent import Workspace
from rightseat.bus import connect
from rightseat.bus import messages as m
from rightseat.bus.episode import Occasion
from rightseat.runtime.processes.circuit import Circuit
from rightseat.runtime.tutoring import guests
from rightseat.runtime.tutoring.live import LiveTutor
from scripts.benchmarks.tutoring import REACTIVE, teach
from tests.support import (
    CROSSING,
    Server,
    assess,
    block,
    graded,
    json_lines,
    make_task,
    refusal,
    rightseat,
    series,
    until,
)
from tests.tutoring import ARM, moves, random_moves, replays

AGAIN = '<say id="again">Again</say>'
GUESTS = """
import os, time
def echo(view):
    print("noise")
    return {"again": 1.0, "unknown": 9.0} if "near" in view.broadcast.cues else {}
def fickle(view):
    return {"again": 1 + time.time() % 1}
def raises(view):
    raise RuntimeError
def hangs(view):
    time.sleep(600)
def dies(view):
    os._exit(1)
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Another package, which offers the codelets above."""
    (tmp_path / "other.py").write_text(GUESTS)
    (info := tmp_path / "other-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: other\nVersion: 1\n")
    points = [f"{name} = other:{name}" for name in ("echo", "fickle", "raises", "hangs", "dies")]
    (info / "entry_points.txt").write_text("\n".join(["[rightseat.codelets]", *points]))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(guests, "DEADLINE", 2.0)


def hosting(*names):
    return make_task(
        ARM + "".join(f'<codelet id="{n}"><say id="again">{n}</say></codelet>' for n in names)
    )


def test_guests_are_heard_and_none_can_stop_the_cycle(installed, tmp_path):
    task = hosting("raises", "hangs", "dies", "absent", "echo")
    result = assess(task, moves("hit", "", "", "hit"), archive=Archive(tmp_path / "data"))[0]
    assert [said["text"] for said in result["interventions"]] == ["Too near", "echo"] * 2
    records = recording.read(Path(result["recording"]))
    bids = next(record.bids for record in records if isinstance(record, recording.Proposal))
    assert [name for name in bids if bids[name] is None] == ["raises", "hangs", "dies", "absent"]
    (tmp_path / "other.py").unlink()
    assert replays(result)


def test_while_live_a_hung_guest_holds_nobody_else_and_no_danger(installed, monkeypatch):
    monkeypatch.setattr(guests, "DEADLINE", 600.0)
    stop = '<hint id="stop" when="fast" danger="true">Stop</hint>'
    plain, hosted = make_task(ARM), make_task(f'{ARM}{stop}<codelet id="hangs">{AGAIN}</codelet>')
    times, values = block(hosted, moves("", "fast"))
    with closing(LiveTutor([hosted])) as tutor:
        circuit = Circuit({"cog": CogAgent(), "tutor": tutor, "workspace": Workspace()})

        def heard(*messages):
            said = [answer for message in messages for answer in circuit.answers(message)]
            while late := tutor.collect():
                said += [answer for each in late for answer in (each, *circuit.answers(each))]
            return [each.text for each in said if isinstance(each, m.Intervention)]

        def held(attempt):
            joined = m.Joined(attempt, str(attempt), "ann", hosted.xml, 0, "test")
            heard(joined, *frames(attempt, [(times[:20], values[:20])]))
            return tutor.waiting and [attempt]

        assert not held(1)  # by a guest that is still starting
        numbers = count(2)
        [ann] = until(lambda: held(next(numbers)))
        bo = m.Joined(0, "0", "bo", plain.xml, 0, "test")
        assert heard(bo, *frames(0, [block(plain, moves("hit"))])) == ["Too near"]
        assert tutor.waiting
        rest = m.Frame([ann], [20], [40], bytearray(times[20:]), bytearray(values[20:]))
        assert (heard(rest) or until(heard)) == ["Stop"]


def course(attempt, victims=()):
    """A trainee who blames the right factor when asked. The victims die just after that."""
    with attempt:
        for time, values in moves(*["blind fast hit"] * 4):
            attempt.send(time, values)
            if time % 20 == 15:
                attempt.sync()
                for question in (said for said in attempt.interventions() if said.options):
                    assert question.options == {"blind": "working blind", "fast": "moving fast"}
                    with pytest.raises(ValueError, match="none of the answers"):
                        attempt.answer(question, "tired")
                    attempt.answer(question, "blind")
                    attempt.answer(question, "fast")  # too late: the first counts
                    while victims:
                        victims.pop().kill()
    return attempt.result


def own_words(result):
    """A guest misses its turns while it starts."""
    own = [said["text"] for said in result["interventions"] if said["text"] != "fickle"]
    return graded(result) | {"interventions": own}


def test_answers_and_memories_survive_kills_and_restarts(installed, tmp_path):
    (path := tmp_path / "task.xml").write_text(hosting("fickle").xml)
    with Server(tmp_path / "data", path) as server:
        ann, bo = (connect(server.endpoint, trainee=name, task="t") for name in ("ann", "bo"))
        children = server.children()
        upset, calm = course(bo, [children[n] for n in ("sim", "tutor", "memory")]), course(ann)
        until(lambda: Archive(tmp_path / "data").lessons("t")[1])
    said = [(said["kind"], said["cause"]) for said in calm["interventions"]]
    assert said.index(("question", None)) < said.index(("explanation", "blind"))
    assert own_words(upset) == own_words(calm) and replays(calm) and replays(upset)
    moments = Archive(tmp_path / "data").moments("t", 1000, "bo")
    assert sum(isinstance(moment, Occasion) for _, moment in moments) == 4
    with Server(tmp_path / "data", path) as server:
        again = course(connect(server.endpoint, trainee="ann", task="t"))
    said = [(said["kind"], said["cause"]) for said in again["interventions"]]
    assert ("explanation", "blind") in said and ("question", None) not in said and replays(again)


def test_scripted_learners_repeat_fewer_mistakes_and_causes_says_why(tmp_path):
    reactive = teach(REACTIVE, tmp_path / "a", 24, 8, seed=7)
    whole = teach(CROSSING, tmp_path / "b", 24, 8, seed=7)
    assert whole.repeats < 0.8 * reactive.repeats and whole.precision > 0.5
    assert all(map(replays, whole.results[::10]))
    rows = {row["situation"]: row for row in json_lines("causes", tmp_path / "b")}
    likely = [c["factor"] for c in rows["slow-car"]["candidates"] if c["verdict"] == "likely"]
    assert likely == ["hurry"] and rows["crossing"]["occasions"] >= 24 * 8


def test_causes_shows_one_trainee_and_their_mastery(tmp_path):
    task, archive = make_task(f'{ARM}<tutor exam="true"/>'), Archive(tmp_path)
    for ticks in (random_moves(0, 60), moves(*[""] * 10)):
        path = assess(task, ticks, archive=archive)[0]["recording"]
    assert "blind: likely cause" in rightseat("causes", tmp_path, "--trainee", "t").stdout
    [row] = json_lines("causes", tmp_path, path, "--mastery")
    before, after = row["attempts"]
    assert before["mastery"] < 0.9 < after["mastery"] and after["occasions"] == 10
    assert "no attempt by 'x'" in refusal("causes", tmp_path, "--trainee", "x")
    Path(path).write_bytes(Path(path).read_bytes()[:200])
    assert "not a whole" in refusal("causes", path)


def test_without_situations_other_faults_are_the_candidates(tmp_path):
    rules = (
        f'<variable name="{v}" type="bool"/><rule id="{v}s" severity="minor">{v} -> S = bad</rule>'
        for v in ("skip", "hum", "crash")
    )
    task = make_task('<construct name="S" values="bad good"/>' + "".join(rules))
    seconds = range(2000)
    ticks = series(
        skip=[t % 70 == 20 for t in seconds],
        hum=[t % 23 == 0 for t in seconds],
        crash=[t % 70 == 24 for t in seconds],
    )
    path = assess(task, ticks, archive=Archive(tmp_path))[0]["recording"]
    found = [
        (c["factor"], row["situation"])
        for row in json_lines("causes", path)
        for c in row["candidates"]
        if c["verdict"] == "likely"
    ]
    assert found == [("skips", "crashs")]
