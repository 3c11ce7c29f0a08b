import numpy as np
import pytest

from rightseat.agents.explorer.experience import Transitions, join
from rightseat.agents.explorer.imagining import imagine


def shots(seed, rows, recoil=1.0, hit=0.8, reach=(0, 2)):
    """A shot from under 1 may lower the second sensor. A miss moves the first by `recoil`."""
    random, before = np.random.default_rng(seed), np.zeros((rows, 4))
    before[:, 0], before[:, 1] = random.uniform(*reach, rows), 1
    hits = (before[:, 0] < 1) & (random.random(rows) < hit)
    change = np.column_stack((recoil * ~hits + random.normal(0, 0.01, rows), -1.0 * hits))
    after = np.hstack((before[:, :2] + change, change))
    return Transitions(before, np.zeros(rows, int), -np.ones(rows), after, np.zeros(rows, bool))


def test_effects_that_go_together_stay_together_in_their_true_shares():
    imagined = imagine(shots(0, 1000), np.arange(2)).transitions
    hits, near = imagined.after[:, 3] < 0, imagined.before[:, 0] < 1
    assert (hits == (imagined.after[:, 2] < 0.5)).all()
    assert hits[near].mean() == pytest.approx(0.8, abs=0.05)
    assert hits[~near].mean() < 0.02


def test_a_rare_effect_marks_the_moments_where_it_is_possible():
    imagined = imagine(shots(0, 3000, recoil=0, hit=0.05), np.arange(2))
    assert ((imagined.chances > 0) == (imagined.moments[:, 0] < 1)).mean() > 0.95


def test_a_borrowed_effect_gives_way_where_it_differs_and_the_others_are_kept():
    # The new task's shots were all from too far to hit, and their recoil is less.
    seen = join([shots(0, 600), shots(1, 200, recoil=0.3, reach=(1, 2))])
    imagined = imagine(seen, np.arange(2), borrowed=600).transitions
    near = imagined.before[:, 0] < 1
    assert (imagined.after[near, 3] < 0).mean() == pytest.approx(0.8, abs=0.06)
    assert np.quantile(imagined.after[~near, 2], [0.02, 0.98]) == pytest.approx(0.3, abs=0.05)


def test_a_prize_seen_once_is_never_imagined_without_its_end():
    seen = shots(0, 40)
    seen.reward[7], seen.ended[7] = 100, True
    imagined = imagine(seen, np.arange(2)).transitions
    assert imagined.ended.any() and ((imagined.reward == 100) == imagined.ended).all()
