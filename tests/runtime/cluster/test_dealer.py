"""Attempts that move between any numbers of shards are graded as if they had stayed put."""

import random
from collections import defaultdict

import pytest

from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.tutor.agent import Tutor
from rightseat.agents.workspace.agent import Workspace
from rightseat.bus import messages as m
from rightseat.runtime.cluster.dealer import Dealer
from rightseat.runtime.processes.circuit import Circuit
from tests.support import block, make_task

TASK = make_task("""
    <variable name="x"/><construct name="C" values="bad good"/>
    <rule id="a" penalty="2" severity="minor">mean[20s](x) above 0.52 -> C = bad</rule>
    <rule id="b" penalty="1">once[3s, 9s] (x above 0.95) and max[4s](x) below 0.9 -> C = good</rule>
    <require id="c" construct="C" when="x above 0.9">eventually[1s, 6s] (x below 0.05)</require>
    <hint rule="a">Less.</hint>
""")
ATTEMPTS, ROUNDS, TICKS = 7, 12, 50


def run(seed, shard_counts):
    values, moves = random.Random(seed), random.Random(seed + 1)
    drives = [
        block(TASK, [(tick / 4, {"x": values.random()}) for tick in range(ROUNDS * TICKS)])
        for _ in range(ATTEMPTS)
    ]
    agents = [{"cog": CogAgent(), "tutor": Tutor(), "workspace": Workspace()} for _ in range(4)]
    shards, said, restore = list(map(Circuit, agents)), defaultdict(list), m.Restore(None, None)
    for turn in range(ROUNDS):
        dealer, part = Dealer(moves.choice(shard_counts)), slice(turn * TICKS, (turn + 1) * TICKS)
        cells = (bytearray().join(d[column][part].tobytes() for d in drives) for column in (0, 1))
        numbers = list(range(ATTEMPTS))
        for message in [
            restore,
            *(m.Joined(a, str(a), "t", TASK.xml, 0, "") for a in numbers if turn == 0),
            m.Frame(numbers, [TICKS] * ATTEMPTS, [part.stop] * ATTEMPTS, *cells),
            m.Checkpoint(),
            *(m.Finished(a, "normal") for a in numbers if turn == ROUNDS - 1),
        ]:
            dealer.deal(message)
        heard = []
        for shard, outbox in enumerate(dealer.outboxes):
            heard += dealer.gather(
                shard, [a for asked in outbox for a in shards[shard].answers(asked)]
            )
        cut = [type(message) for message in heard].index(m.CogSaved)
        assert not any(isinstance(message, m.Graded) for message in heard[:cut])
        assert not any(isinstance(message, m.Assessed) for message in heard[cut:])
        restore = m.Restore(heard[cut].state, heard[cut + 1].state)
        for message in heard:
            if isinstance(message, m.Event | m.Intervention | m.Graded):
                said[message.attempt, type(message)].append(message)
    return said


@pytest.mark.parametrize("seed", range(3))
def test_moving_attempts_between_shards_changes_nothing(seed):
    alone = run(seed, [1])
    assert len(alone) == 3 * ATTEMPTS
    assert run(seed, [1, 2, 3, 4]) == alone
