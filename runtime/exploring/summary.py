"""The part of a machine that a person can take in: its most visited states, best first."""

from typing import NamedTuple

import numpy as np

from rightseat.agents.explorer.naming import state_names
from rightseat.agents.explorer.planning import END
from rightseat.agents.explorer.transfer import Knowledge

MOST_SHOWN = 16
LEAST_CHANCE = 0.05


class Row(NamedTuple):
    state: int
    name: str
    action: str
    value: float
    share: float  # of all steps
    outcomes: dict[int, float]  # of the action, likeliest first, without the rare ones


def label(state: int) -> str:
    return "end" if state == END else f"S{state + 1}"


def rows(knowledge: Knowledge, most: int = MOST_SHOWN) -> list[Row]:
    machine = knowledge.machine
    names, visits = state_names(machine, knowledge.examples.before), machine.dynamics.tries.sum(1)
    shown = []
    for state in sorted(np.argsort(-visits, kind="stable")[:most].tolist()):
        action = int(machine.policy[state])
        ranked = sorted(machine.outcomes(state, action).items(), key=lambda item: -item[1])
        shown.append(
            Row(
                state,
                names[state],
                machine.signature.actions[action],
                float(machine.value[state]),
                float(visits[state] / max(visits.sum(), 1)),
                {successor: chance for successor, chance in ranked if chance >= LEAST_CHANCE},
            )
        )
    return shown


def leads_to(row: Row) -> str:
    parts = [f"{label(state)} {chance:.0%}" for state, chance in list(row.outcomes.items())[:4]]
    return ", ".join(parts) or "not known"


def caption(knowledge: Knowledge, shown: list[Row]) -> str:
    states, share = knowledge.machine.states, sum(row.share for row in shown)
    if len(shown) == states:
        return f"{states} state{'s' * (states != 1)}"
    return f"the {len(shown)} most visited of {states} states, with {share:.0%} of the steps"
