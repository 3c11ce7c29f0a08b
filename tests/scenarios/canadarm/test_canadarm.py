import math
from importlib.util import find_spec

import numpy as np
import pytest

from rightseat.agents.recorder.archive import Archive
from rightseat.agents.task.loader import load
from rightseat.bus import Advice
from rightseat.bus import messages as m
from rightseat.runtime.processes.loop import Loop
from rightseat.scenarios import find_task
from tests.sources import marked, play
from tests.support import assess, block, json_lines

if not find_spec("mujoco"):
    pytest.skip("needs the extra 'arm'", allow_module_level=True)

from rightseat.scenarios.canadarm.arm import CAMERAS, Arm
from rightseat.scenarios.canadarm.operators import HABITS, ScriptedOperator
from rightseat.scenarios.canadarm.world import EXERCISES, PARKED, Canadarm

TASK = load(find_task("canadarm"))
AWAY = np.array([0, 50.0, 0])
CHAIN = [  # each joint's origin in its parent, its axis and its sense
    ((0, 0, 0), 2, 1),
    ((0.25082, 0, -0.175), 0, 1),
    ((0.175, 0, -0.25082), 2, 1),
    ((7.61164, 0, -0.6), 2, 1),
    ((-7.61164, 0, -0.35), 2, -1),
    ((-0.175, 0, -0.25082), 0, 1),
    ((-0.25082, 0, -0.175), 2, 1),
]
FAULTS = {
    "careful": set(),
    "hasty": {"start.cameras.skipped"},
    "blind": {"keep-in-view", "clearance", "near-collision"},
    "close": {"clearance"},
    "fast": {"slow-down"},
    "overreacher": {"singularity"},
    "winder": {"joint-limit"},
    "snatcher": {"capture.rigidize.skipped"},
}


def tip_by_hand(joints):
    """The tip and its direction, from plain rotation matrices."""
    position, axes = np.array([0, 0, 4.0]), np.diag([1.0, -1, -1])
    for (origin, axis, sense), angle in zip(CHAIN, joints, strict=True):
        a, b, turn = (axis + 1) % 3, (axis + 2) % 3, np.eye(3)
        cosine, sine = math.cos(sense * angle), math.sin(sense * angle)
        turn[[a, a, b, b], [a, b, a, b]] = cosine, -sine, sine, cosine
        position, axes = position + axes @ origin, axes @ turn
    return position - 1.2 * axes[:, 2], -axes[:, 2]


def test_the_kinematics_agree_with_an_independent_calculation():
    arm = Arm()
    for joints in np.random.default_rng(0).uniform(-1.5 * math.pi, 1.5 * math.pi, (200, 7)):
        arm.place(joints, AWAY)
        np.testing.assert_allclose([arm.tip, arm.pointing], tip_by_hand(joints), atol=1e-9)
        slopes = [tip_by_hand(joints + d)[0] - tip_by_hand(joints - d)[0] for d in np.eye(7) * 1e-6]
        np.testing.assert_allclose(arm.jacobian[:3].T, np.array(slopes) / 2e-6, atol=1e-6)


def test_a_camera_sees_only_what_is_in_its_view_and_not_hidden():
    arm, port, starboard = Arm(), CAMERAS.index("port"), CAMERAS.index("starboard")
    arm.place(PARKED, AWAY)
    behind_the_airlock = np.array([9.5, 1.2, 1.0])
    aim = arm.bearing(starboard, behind_the_airlock)
    assert arm.sees(starboard, aim, behind_the_airlock)
    assert not arm.sees(starboard, aim + np.radians([25, 0]), behind_the_airlock)
    assert not arm.sees(port, arm.bearing(port, behind_the_airlock), behind_the_airlock)
    assert arm.closest(laden=False).clearance == pytest.approx(arm.tip[2] - 2.5, abs=0.01)


def test_joints_keep_to_their_rate_their_stops_and_the_brakes():
    world = Canadarm(rate=1)
    console = dict.fromkeys(("mode", "brakes", "snares", "rigid"), 0)
    console |= {"joints": np.eye(7)[6], "monitors": [0, 1, 2], "aims": np.zeros((3, 2))}
    first = world.reset(seed=0)[0]["Joint7"]
    assert world.step(console | {"brakes": 1})[0]["Joint7"] == first
    angles = [world.step(console)[0]["Joint7"] for _ in range(80)]
    assert angles[0] - first == pytest.approx(4) and angles[-1] == pytest.approx(270)


@pytest.mark.parametrize("exercise", EXERCISES)
def test_each_exercise_stands_alone(exercise):
    world = Canadarm(10, [exercise])
    result = assess(TASK, play(world, ScriptedOperator(HABITS["careful"], world)))[0]
    assert result["passed"] and exercise in {event["rule"] for event in result["events"]}


def test_a_poor_view_is_what_brings_the_blind_operator_too_near():
    class Advised(ScriptedOperator):
        def act(self, seen, info):
            if not seen["Views"] and not seen["Brakes"]:
                self.hear(Advice(0, 0, 0.0, "hint", "any", "Check your cameras."))
            return super().act(seen, info)

    for operator, near_collisions in ((ScriptedOperator, 4), (Advised, 0)):
        world = Canadarm(4, ["inspect"])
        result = assess(TASK, play(world, operator(HABITS["blind"], world)))[0]
        assert marked(result).count("near-collision") == near_collisions


def second_round(data):
    """As another demo would go, without waiting for real processes twice a second."""
    heard = []
    loop = Loop(Archive(data), watch=lambda x: type(x) is m.Intervention and heard.append(x))
    for seed, (name, habits) in enumerate(HABITS.items()):
        operator = ScriptedOperator(habits, world := Canadarm(4))
        attempt, (seen, info), ticks = loop.join(TASK, name, "test"), world.reset(seed=seed), []
        over = False
        while not over:
            seen, _, ended, cut, info = world.step(operator.act(seen, info))
            ticks.append((info["time"], seen))
            times, values = block(TASK, [ticks[0], ticks[-1]])
            rows = map(bytearray, (times[1:], values[1]))
            loop.publish(m.Frame([attempt], [1], [len(ticks)], *rows))
            while heard:
                if answer := operator.hear(said := heard.pop(0)):
                    loop.publish(m.Answered(attempt, len(ticks), said.number, answer))
            over = ended or cut
        loop.publish(m.Finished(attempt, "normal"))


def test_the_demo_marks_each_operators_own_fault_and_finds_the_cause_of_near_collisions(tmp_path):
    results = json_lines("demo", "canadarm", "--headless", "--data", tmp_path)
    assert {result["trainee"]: set(marked(result)) for result in results} == FAULTS
    assert [result["trainee"] for result in results if result["passed"]] == ["careful"]

    # The tutor asks after the second near collision, and its warning averts the fourth.
    [blind] = [result for result in results if result["trainee"] == "blind"]
    told = [
        (said["kind"], said["cause"]) for said in blind["interventions"] if said["kind"] != "hint"
    ]
    assert ("question", None) in told and told[-1] == ("warning", "poor-view")
    assert marked(blind).count("near-collision") == 3

    second_round(tmp_path)
    [approach] = [
        found for found in json_lines("causes", tmp_path) if found["situation"] == "approach"
    ]
    assert [c["factor"] for c in approach["candidates"] if c["verdict"] == "likely"] == [
        "poor-view"
    ]
