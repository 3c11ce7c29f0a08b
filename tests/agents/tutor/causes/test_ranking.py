import itertools
import random

import numpy as np
import pytest

from rightseat.agents.tutor.causes.association import associate
from rightseat.agents.tutor.causes.ranking import rank
from rightseat.agents.tutor.causes.trials import Trials
from rightseat.bus import episode
from scripts.benchmarks.causes import PLANTED, false_claims, first_places, population


def occasion(seen, erred, warning=None):
    return episode.Occasion("s", 0, 10, seen, "m" if erred else None, warning, -erred)


def verdicts(occasions, testimonies=()):
    return {c.factor: c for c in rank(Trials(occasions), testimonies)}


@pytest.mark.parametrize("seed", range(20))
def test_the_tail_is_that_of_every_shuffle_within_strata(seed):
    x, y = np.random.default_rng(seed).random((2, 9)) < 0.5
    shuffles = itertools.product(itertools.permutations(y[:4]), itertools.permutations(y[4:]))
    overlaps = np.array([(*a, *b) for a, b in shuffles]) @ x.astype(int)
    found = associate(x, y, np.array([0] * 4 + [1] * 5))
    assert found.p == pytest.approx((overlaps >= (x & y).sum()).mean())


@pytest.mark.parametrize("kind", PLANTED)
def test_the_true_cause_ranks_first(kind):
    assert first_places(kind, range(5000, 5015))[0] >= 0.8


def test_with_nothing_planted_little_is_claimed():
    assert false_claims(range(5000, 5060)) <= 0.05


def test_a_chain_is_told_from_a_common_cause():
    chain, cause = population("chain", 1, trainees=100)
    head, link, *rest = rank(Trials(chain))
    assert (head.factor, head.through, link.verdict) == (cause, [link.factor], "likely")
    assert {c.verdict for c in rest} == {"none"}
    common, cause = population("common", 1, trainees=100)
    first, *rest = rank(Trials(common))
    assert (first.factor, first.through) == (cause, [])
    assert [(c.verdict, c.others) for c in rest if c.verdict != "none"] == [("explained", [cause])]


def test_a_cause_is_found_although_warnings_have_made_it_look_safe():
    rng, occasions = random.Random(0), []
    for _ in range(3000):
        seen = rng.random() < 0.5
        warned = seen and rng.random() < 0.9
        erred = not warned and rng.random() < (0.7 if seen else 0.15)
        occasions.append(("t", occasion({"a": 1} if seen else {}, erred, 2 if warned else None)))
    assert sum(bool(o.mistake) * (1 if o.factors else -1) for _, o in occasions) < 0
    found = verdicts(occasions)["a"]
    assert found.verdict == "likely" and found.added == pytest.approx(0.55, abs=0.1)


def test_answers_settle_what_the_data_cannot():
    twins = [("t", occasion({"a": 1, "b": 1} if i % 2 else {}, i % 2)) for i in range(40)]
    assert {c.verdict for c in verdicts(twins).values()} == {"undecided"}
    answers = [episode.Testimony("s", ["a", "b"], answer) for answer in "bbbbbbbbba"]
    assert verdicts(twins, answers[:3])["b"].verdict == "undecided"
    settled = verdicts(twins, answers)
    assert (settled["b"].verdict, settled["a"].verdict) == ("likely", "explained")


def test_fixed_habits_are_compared_between_trainees_who_count_once_each():
    def fixed(trainees):
        rows = itertools.product(range(trainees), range(30))
        return verdicts([(str(t), occasion({"a": 1} if t % 2 else {}, t % 2)) for t, _ in rows])[
            "a"
        ]

    assert fixed(2).verdict == "none"
    assert (fixed(20).verdict, fixed(20).compared) == ("likely", "between trainees")


def test_no_occasions_give_no_candidates():
    assert rank(Trials([])) == []
