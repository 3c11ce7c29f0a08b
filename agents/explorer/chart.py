"""A machine in a task's own terms, so that its states are watched like any other formula.

A *chart* is the task with a `<machine>` in its `<explorer>`: regions, each with its planned action
and whether it rarely ends well, and what the lattice says of this world. Nothing else of the
explorer reaches an attempt.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from lxml import etree

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.explorer.experience import UNKNOWN, Signature
from rightseat.agents.explorer.merging import relabel
from rightseat.agents.explorer.naming import Box, boxes, count_inside
from rightseat.agents.explorer.transfer import Knowledge
from rightseat.agents.task.coaching import Guide, Transfer
from rightseat.agents.task.model import Signal, Task

MOST_REGIONS = 300  # the most visited, since every tick pays for each
RARELY = 0.25  # the chance of ending well, below which a state is poor


class Study(NamedTuple):
    """What the explorer has found out about a world."""

    version: str  # the machine's reference
    knowledge: Knowledge
    ends_well: Mapping[int, float]  # by state, where it was seen often enough
    transfers: Sequence[Transfer]


def fit(task: Task, guide: Guide, signature: Signature) -> list[Signal]:
    """The variable or belief for each sensor, once the task's actions are found in the world."""
    for action in guide.actions:
        if action not in signature.actions:
            mend = suggest(action, signature.actions)
            raise InputError(f"{guide.world} has no action {action!r}. {mend}")
    signals: list[Signal] = [*task.beliefs, *task.variables]
    known = {_fold(signal.name): signal for signal in signals}
    known |= {_fold(v.column): v for v in task.variables if v.column}
    known |= {signal.name: signal for signal in signals}
    found = [known.get(sensor) or known.get(_fold(sensor)) for sensor in signature.sensors]
    if None in found:
        sensor = signature.sensors[found.index(None)]
        raise InputError(
            f"{guide.world} has a sensor {sensor!r}. Add a variable of that name, or from it."
        )
    return [signal for signal in found if signal]


def draw(task: Task, guide: Guide, study: Study) -> str:
    machine, root = study.knowledge.machine, etree.fromstring(task.xml)
    signals, moments = fit(task, guide, machine.signature), study.knowledge.examples.before
    [explorer] = root.findall("explorer")
    etree.strip_elements(explorer, "machine")
    parent = etree.SubElement(explorer, "machine", version=study.version)
    # The tutor tells states apart only by their plan and their prospects, so the rest are fused.
    poor = np.array([study.ends_well.get(state, 1) < RARELY for state in range(machine.states)])
    kinds = relabel(machine.tree, 2 * machine.policy + poor), 2 * len(machine.signature.actions)
    regions = [
        (count_inside(box, moments), kind, " and ".join(terms) or "true")
        for kind, parts in enumerate(boxes(*kinds))
        for box in parts
        if "false" not in (terms := list(_terms(box, signals, guide.step)))
    ]
    for _, kind, formula in sorted(regions, key=lambda region: -region[0])[:MOST_REGIONS]:
        region = etree.SubElement(parent, "region", do=machine.signature.actions[kind // 2])
        region.text = formula
        if kind % 2:
            region.set("poor", "true")
    for source, target, ratio in study.transfers:
        etree.SubElement(parent, "transfer", source=source, target=target, ratio=f"{ratio:.2f}")
    etree.indent(parent, level=2)
    return etree.tostring(root, encoding="unicode")


def _terms(box: Box, signals: Sequence[Signal], step: int | None) -> Iterator[str]:
    for feature, (low, high) in sorted(box.items()):
        trend, sensor = divmod(feature, len(signals))
        if low > UNKNOWN / 2 or high < -UNKNOWN / 2:
            yield "false"  # only unknown readings fall here, and the tutor says nothing of those
        value = _number(signals[sensor])
        if trend and step:
            value = f"change[{step}ns]({value})"
        elif trend:
            value = f"{value} - prev({value})"
        if math.fabs(low) < UNKNOWN / 2:
            yield f"{value} ≥ {low!r}"
        if math.fabs(high) < UNKNOWN / 2:
            yield f"{value} below {high!r}"


def _number(signal: Signal) -> str:
    """A truth counts as 0 or 1, and a choice as its position."""
    if signal.kind == "number":
        return signal.name
    quoted = (f'"{value}"' if "'" in value else f"'{value}'" for value in signal.values[1:])
    tests = ", ".join(f"{signal.name} ≥ {value}" for value in quoted)
    return f"count({tests or signal.name})"


def _fold(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
