import numpy as np
import pytest

from rightseat.agents.explorer import effects, imagining, planning, splitting
from rightseat.agents.explorer.tree import LEAF, locate
from tests.agents.explorer import naive


def grow(features, action, worth, most=64, alpha=0.01):
    features = np.hstack((features, features))
    usable = np.arange(features.shape[1] // 2)
    sample = splitting.lay_out(features, usable, action, action.max() + 1)
    return splitting.grow(sample, worth[None], np.zeros(1), alpha, most)


def noisy_step(seed, rows=120):
    random = np.random.default_rng(seed)
    features, action = random.normal(size=(rows, 3)).round(1), random.integers(3, size=rows)
    worth = (features[:, 1] > 0) * (action - 0.5) * 2 + (features[:, 2] > 0) * 2.0
    return features, action, worth + random.normal(0, 0.3, rows)


@pytest.mark.parametrize("seed", range(4))
def test_every_cut_is_the_one_that_lowers_entropy_most(seed):
    features, action, worth = noisy_step(seed)
    tree = grow(features, action, worth).tree
    assert len(tree.feature) >= 5
    pending = [(0, np.arange(len(worth)))]
    for node, rows in pending:
        if tree.feature[node] == LEAF:
            continue
        below = features[rows, tree.feature[node]] < tree.threshold[node]
        best = naive.best_cut(features[rows], action[rows], worth[rows])[0]
        assert naive.all_values_g(below, action[rows], worth[rows]) == pytest.approx(best)
        pending += [(tree.below[node], rows[below]), (tree.below[node] + 1, rows[~below])]


def test_locate_walks_the_tree_and_the_limit_on_states_holds():
    features, action, worth = noisy_step(0, rows=3000)
    tree, own, *_ = grow(features, action, worth, most=3)
    states = locate(tree, features).tolist()
    assert states == own.tolist() == [naive.walk(tree, row) for row in features]
    assert set(states) == set(range(3))


def test_undecided_cuts_are_kept_as_rivals():
    features, action, worth = noisy_step(1)
    growth = grow(features, action, worth, alpha=1e-300)
    assert len(growth.tree.feature) == 1
    assert set(growth.rival[0]) == {1, 2}
    assert np.abs(growth.rival_at).max() < 0.3


def test_codes_in_no_useful_order_are_still_told_apart():
    code, action = np.repeat(np.arange(40.0), 30), np.zeros(1200, int)
    assert naive.best_cut(code[::10, None], action[::10], code[::10] % 2)[0] < 6
    states = locate(grow(code[:, None], action, code % 2).tree, code[:, None])
    assert naive.entropy(list(states), list(code % 2)) == 0


@pytest.mark.parametrize(("statistic", "freedom"), [(3.84, 1), (9, 2), (25, 3), (40, 8), (90, 61)])
def test_chi_square_tail(statistic, freedom):
    expected = naive.chi_square_tail(statistic, freedom)
    assert splitting.chi_square_tail(float(statistic), freedom) == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(199.2, 200.9, 200), (0, 1, 0.5), (-0.0123, -0.0088, -0.011), (1, 1 + 2**-52, 1 + 2**-52)],
)
def test_thresholds_are_short(low, high, expected):
    assert splitting.round_between(float(low), float(high)) == expected


def test_plan_is_value_iteration():
    random = np.random.default_rng(0)
    state, action = random.integers(4, size=60), random.integers(2, size=60)
    action[state == 2] = 0
    steps = (4, 2), state, action, random.normal(size=60), random.integers(-1, 4, size=60)
    planned = planning.plan(planning.tally(*steps), np.zeros((4, 2)), np.zeros(4), 1e-12, -np.inf)
    np.testing.assert_allclose(planned, naive.returns(*steps, planning.DISCOUNT), atol=1e-6)


@pytest.mark.parametrize("at", [0.0007, 0.31, 0.5, 0.998])
def test_a_striding_scan_still_finds_the_very_place(at):
    values = np.random.default_rng(0).random((5000, 1))
    below = values[:, 0] < at
    tree = grow(values, np.zeros(5000, int), below * 1.0).tree
    assert below.any() and len(tree.feature) == 3
    assert ((values[:, 0] < tree.threshold[0]) == below).all()


def test_donors_are_near_ones_of_the_same_region():
    random = np.random.default_rng(0)
    places, theirs = random.normal(size=(2, 30, 2))
    region, their_region = random.integers(3, size=30), np.repeat([0, 1, 2], [2, 10, 18])
    given = places, region, theirs, their_region, random.permutation(30).astype(np.uint32), 2**0.5
    assert effects.find_donors(*given).tolist() == naive.donors(*given, effects.CANDIDATES)


def test_replay_moves_a_reading_as_its_donor_moved():
    own, was, became = np.random.default_rng(0).normal(size=(3, 30))
    replayed = imagining.replay(own, was, became, -1.0, 1.0)
    np.testing.assert_allclose(replayed, np.clip(own + became - was, -1, 1))
