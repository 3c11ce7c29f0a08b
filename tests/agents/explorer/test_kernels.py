import numpy as np
import pytest

from rightseat.agents.explorer import imagining, planning, splitting
from rightseat.agents.explorer.experience import Transitions
from rightseat.agents.explorer.grid import Scales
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
        if tree.feature[node] == splitting.LEAF:
            continue
        below = features[rows, tree.feature[node]] < tree.threshold[node]
        best = naive.best_cut(features[rows], action[rows], worth[rows])[0]
        assert naive.all_values_g(below, action[rows], worth[rows]) == pytest.approx(best)
        pending += [(tree.below[node], rows[below]), (tree.below[node] + 1, rows[~below])]


def test_locate_walks_the_tree_and_the_limit_on_states_holds():
    features, action, worth = noisy_step(0, rows=3000)
    tree = grow(features, action, worth, most=3).tree
    states = splitting.locate(tree, features).tolist()
    assert states == [naive.walk(tree, row) for row in features]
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
    states = splitting.locate(grow(code[:, None], action, code % 2).tree, code[:, None])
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
    planned = planning.plan(planning.tally(*steps), np.zeros((4, 2)), np.zeros(4), 1e-12)
    np.testing.assert_allclose(planned, naive.returns(*steps, planning.DISCOUNT), atol=1e-6)


def test_donors_and_their_replay():
    random = np.random.default_rng(0)
    moments, takers, after = random.normal(size=(3, 30, 4))
    region, first, weight = (
        random.integers(3, size=30),
        np.array([0, 2, 12, 30]),
        np.array([1, 3.0]),
    )
    found = imagining.find_donors(moments, region, takers, first, weight)
    expected = naive.donors(moments[:, :2], region, takers[:, :2], first, weight, 4)
    assert found.tolist() == expected
    lent = Transitions(takers, region, np.zeros(30), after, np.zeros(30, bool))
    replayed = imagining.replay(moments, lent, Scales(-np.ones(2), np.ones(2), weight))
    expected = naive.replay(moments[:, :2], takers[:, :2], after[:, :2], -1, 1)
    np.testing.assert_allclose(replayed, expected)
