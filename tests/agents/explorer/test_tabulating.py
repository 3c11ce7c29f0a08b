import numpy as np
import pytest

from rightseat.agents.explorer.experience import Signature, join, recorded
from rightseat.agents.explorer.learning import learn
from rightseat.agents.explorer.tabulating import tabulate
from tests.agents.explorer.examples import shots

SENSOR = np.zeros(1, int)


def test_each_code_gets_its_own_action_whatever_their_order():
    random = np.random.default_rng(0)
    right, (code, action) = random.integers(3, size=60), np.divmod(np.arange(360) % 180, 3)
    _, seen = shots(code[:, None] * 1.0, action == right[code])
    table = tabulate(Signature(("code",), tuple("abc")), seen._replace(action=action), SENSOR)
    assert [table.machine.act(np.array([one, 0.0])) for one in range(60)] == right.tolist()


def test_whole_numbers_do_not_each_become_a_state():
    random = np.random.default_rng(0)
    distance = random.integers(320, size=(2000, 1)) * 1.0
    signature, seen = shots(distance, (distance[:, 0] < 200) & (random.random(2000) < 0.8))
    assert tabulate(signature, seen, SENSOR).draft.machine.states > 300
    machine = learn(signature, seen)
    assert (machine.states, machine.tree.threshold[0]) == (2, pytest.approx(200, abs=2))


def test_no_table_for_readings_that_do_not_recur_or_do_not_tell_all():
    random = np.random.default_rng(0)
    assert not tabulate(*shots(random.random((500, 1)), np.ones(500)), SENSOR)
    walks = random.integers(5, size=(20, 31, 1))
    signature = Signature(("floor",), ("wait",))
    rising = np.diff(walks[:, :-1, 0], prepend=walks[:, :1, 0]) > 0
    for rewards, fits in (rising, False), (walks[:, :-1, 0], True):
        seen = join([recorded(w, [0] * 30, r, False) for w, r in zip(walks, rewards, strict=True)])
        assert bool(tabulate(signature, seen, SENSOR)) == fits
