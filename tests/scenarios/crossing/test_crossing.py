import pytest
from gymnasium.utils.env_checker import check_env

from rightseat.scenarios.crossing.trainees import HABITS, ScriptedTrainee
from rightseat.scenarios.crossing.world import Crossing, Junction, Route
from tests.support import CROSSING, assess, drive

FAULTS = {"speeder": "speeding", "tailgater": "following", "forgetful": "signal"}
FAULTS |= {"barger": "give-way", "impatient": "give-way"}


def grade(ticks):
    return assess(CROSSING, ticks)[0]


@pytest.mark.parametrize("rate", [1, 10, 50])
@pytest.mark.parametrize("name", HABITS)
def test_each_trainee_is_marked_for_its_own_fault_and_no_other(name, rate):
    for seed in range(3):
        result = grade(drive(HABITS[name], rate, seed))
        marked = {event["rule"] for event in result["events"] if event["fault"]}
        assert marked == ({FAULTS[name]} if name in FAULTS else set())
        giving_way = [e["value"] for e in result["events"] if e["rule"] == "give-way"]
        assert giving_way == ["bad" if FAULTS.get(name) == "give-way" else "good"] * 2
        if name not in FAULTS:
            assert result["passed"] and not result["interventions"]


@pytest.mark.parametrize("rate", [1, 10, 50])
def test_the_ways_of_giving_way_are_what_they_are_called(rate):
    def waiting(name):
        ticks = drive(HABITS[name], rate, route=Route(junctions=(Junction(220, "right"),)))
        return [seen for _, seen in ticks if seen["Traffic"] == "right" and seen["Distance"] < 12]

    assert abs(waiting("careful")[-1]["Distance"]) < 0.5
    assert waiting("cautious")[-1]["Distance"] > 5 and waiting("cautious")[-1]["Speed"] == 0
    assert 0 < min(seen["Speed"] for seen in waiting("creeper")) < 3
    assert min(seen["Speed"] for seen in waiting("barger")) > 40
    assert min(seen["Speed"] for seen in waiting("impatient")) < 2


@pytest.mark.parametrize("rate", [1, 10, 50])
def test_an_empty_crossing_is_not_assessed(rate):
    result = grade(drive(HABITS["barger"], rate, route=Route(junctions=(Junction(220),))))
    assert result["constructs"]["Evaluation"]["score"] is None and result["passed"] is None


@pytest.mark.parametrize("route", [Route(weather="bad"), Route(hour=22)])
def test_outside_the_conditions_there_is_no_pass(route):
    result = grade(drive(HABITS["careful"], 10, route=route))
    assert result["passed"] is None and not result["in_conditions"]


@pytest.mark.parametrize("name", ["speeder", "barger", "impatient"])
def test_a_coached_trainee_does_not_repeat_its_fault(name):
    alone, coached = (grade(drive(HABITS[name], 10, coached=flag)) for flag in (False, True))
    assert sum(coached["faults"].values()) == 1 < sum(alone["faults"].values())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_world_is_a_gymnasium_environment():
    world = Crossing()
    check_env(world, skip_render_check=True)
    assert set(world.reset(seed=0)[0]) == {variable.name for variable in CROSSING.inputs}


@pytest.mark.parametrize("position", [0, 150, 215, 400, 470, 900, 1330, 1470])
def test_injected_traffic_is_one_more_vehicle_that_a_careful_driver_can_stop_for(position):
    world, trainee, ticks, over = Crossing(5), ScriptedTrainee(HABITS["careful"], 5), [], False
    seen, info = world.reset(seed=0)
    while not over:
        if info["position"] >= position:
            world.inject("traffic-right")
            position = float("inf")
        seen, _, over, _, info = world.step(trainee.act(seen, info))
        ticks.append((info["time"], seen))
    events = assess(CROSSING, ticks)[0]["events"]
    assert [event["value"] for event in events if event["rule"] == "give-way"] == ["good"] * 3
