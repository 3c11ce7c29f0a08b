import numpy as np
import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.explorer.contest import Contender, Contest
from rightseat.agents.explorer.experience import Signature, featurise, join, recorded
from rightseat.agents.explorer.experiments import Experiments
from rightseat.agents.explorer.imagining import imagine
from rightseat.agents.explorer.learning import learn, refine
from rightseat.agents.explorer.naming import state_names
from rightseat.agents.explorer.planning import END
from rightseat.agents.explorer.relevance import relevant, responsive
from rightseat.agents.explorer.transfer import judge, summarise, surviving
from tests.agents.explorer.examples import corridor, firing, shots


@pytest.mark.parametrize("seed", range(5))
def test_firing_splits_on_distance_alone(seed):
    machine = learn(*firing(seed))
    assert machine.states == 2
    assert machine.tree.feature[0] == 7
    assert machine.tree.threshold[0] == pytest.approx(200, rel=0.05)
    assert machine.value == pytest.approx([0.8, 0], abs=0.06)


@pytest.mark.parametrize(
    "draw",
    [lambda r: r.random(400) < 0.5, lambda r: r.random(400) < 0.01, lambda r: r.pareto(1, 400)],
    ids=["even", "rare", "heavy"],
)
def test_noise_grows_no_states(draw):
    randoms = map(np.random.default_rng, range(20))
    assert sum(learn(*shots(r.normal(size=(400, 21)), draw(r))).states > 1 for r in randoms) <= 1


def test_a_chain_is_learned_backwards_from_its_goal_and_drift_is_ignored():
    signature, seen = corridor(0)
    assert relevant(seen, 2).tolist() == responsive(seen, 2).tolist() == [0]
    machine = learn(signature, seen)
    assert state_names(machine, seen.before) == [f"cell = {cell}" for cell in (4, 3, 2, 1, 0)]
    assert machine.policy.tolist() == [1] * 5
    assert [machine.outcomes(state, 1) for state in range(3)] == [{END: 1}, {0: 1}, {1: 1}]


def test_alike_states_are_merged_across_the_tree():
    readings = np.random.default_rng(0).uniform(-1, 1, (900, 1))
    machine = learn(*shots(readings, np.abs(readings[:, 0]) > 0.5))
    left, middle, right = (machine.state(np.array([x, 0.0])) for x in (-0.9, 0, 0.9))
    assert (machine.states, left, middle, right) == (2, 0, 1, 0)


def test_a_trend_is_split_on_when_no_reading_tells():
    readings = np.random.default_rng(0).normal(size=(900, 1)).cumsum(axis=0)
    rising = np.diff(readings[:-1, 0], prepend=readings[0, 0]) > 0
    seen = recorded(readings, np.zeros(899), rising)
    machine = learn(Signature(("height",), ("wait",)), seen)
    assert state_names(machine, seen.before)[0].startswith("change in height ≥")


def test_unknown_readings_can_be_a_state():
    readings = np.random.default_rng(0).choice([np.nan, 1.5, 2.5, 3.5], (200, 1))
    seen = join([recorded([row, row], [0], [np.isnan(row[0])]) for row in readings])
    machine = learn(Signature(("range",), ("fire",)), seen)
    assert state_names(machine, seen.before) == ["range unknown", "range known"]


def test_bad_recordings_are_refused():
    signature, seen = corridor(0, episodes=2)
    with pytest.raises(InputError, match="one more row"):
        recorded([[0.0]], [0], [1])
    with pytest.raises(InputError, match="Step 2"):
        recorded([[0.0]] * 3, [0, 0], [1, np.nan])
    with pytest.raises(InputError, match="one name for each"):
        learn(signature._replace(sensors=("cell",)), seen)
    with pytest.raises(InputError, match="from 0 to 1"):
        learn(signature, seen._replace(action=seen.action + 2))


def test_an_experiment_goes_where_rival_cuts_have_no_evidence():
    readings = np.random.default_rng(0).random((40, 2))
    _, seen = shots(readings, np.zeros(40))
    signature, usable = Signature(("a", "b"), ("hold", "fire")), np.arange(2)
    seen = seen._replace(action=np.arange(40) % 2)
    draft = refine(signature, imagine(seen, usable), usable, (), 1)[-1]
    draft.growth.rival[0], draft.growth.rival_at[0] = (0, 1), (0.5, 0.5)
    disputed = (readings[:, 0] < 0.5) != (readings[:, 1] < 0.5)
    # Each action has 20 tries in all, but only one of them where the two cuts disagree.
    for untried in (0, 1):
        own = seen.take(np.resize(np.flatnonzero(disputed), 40))
        agreeing = seen.before[np.resize(np.flatnonzero(~disputed), 40)]
        own.action[:] = np.arange(40) % 2
        own.before[own.action == untried] = agreeing[:20]
        assert Experiments(draft, own).act(featurise([0.1, 0.9], None)) == untried


def test_the_contest_tries_newcomers_and_trusts_records():
    (signature, seen), flipped = corridor(0), corridor(0, flipped=True)
    old, new = learn(signature, seen), learn(*flipped)
    contest = Contest([Contender(old, [-3, -4, -3])])
    contest.enter(new, seen.before, 10)
    assert contest.next_on_trial().machine is new
    contest.next_on_trial().record(-40)
    assert contest.champion().machine is old
    contest.enter(again := learn(*corridor(1)), seen.before, 10)
    assert (contest.champion().machine, contest.champion().returns) == (again, [-3, -4, -3])


def test_borrowed_schemas_are_dropped_only_where_they_fail():
    signature, seen = firing(0)
    borrowed = summarise(learn(signature, seen), seen)
    assert judge(borrowed, firing(1)[1]).held.all()
    longer = firing(1, reach=320)[1]
    assert judge(borrowed, longer).refuted.tolist() == [False, True]
    assert surviving(borrowed, longer).before[:, 7].max() < 205


def test_the_contest_gives_up_a_record_that_the_latest_episodes_outdo():
    old, new = learn(*corridor(0)), learn(*corridor(0, flipped=True))
    contest = Contest([Contender(old, [-40, -40]), Contender(new)])
    assert contest.champion([-40] * 9).machine is old
    assert contest.champion([-40] * 6 + [-5] * 3).machine is new
