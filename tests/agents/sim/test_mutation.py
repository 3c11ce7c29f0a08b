import pytest

from tests.agents.sim.mutation import PROTOCOLS, bystander


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_damaged_packets_crash_nothing_and_leave_another_trainee_alone(kind):
    alone = bystander(kind, 5000, damaged=False)
    assert len(alone) == 501 and bystander(kind, 5000, damaged=True) == alone
