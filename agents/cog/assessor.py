"""One task's kernels, run in order over a batch: monitor, obligations, network, bookkeeping."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from rightseat.agents.cog.inference import Inference
from rightseat.agents.cog.model.overlay import Grader
from rightseat.agents.cog.network import Visible
from rightseat.agents.cog.outlook import FEATURES, Forecaster
from rightseat.agents.cog.stretches import Dwell, Edge, Stretches, Watch
from rightseat.agents.task.logic.arena import Floats, Ints
from rightseat.agents.task.logic.graph import TRUE, UNKNOWN
from rightseat.agents.task.logic.monitor import Monitor
from rightseat.agents.task.logic.obligations import Obligations, Report
from rightseat.agents.task.model import Rule, Signal, Task
from rightseat.bus.messages import Value

_REASONS = 3  # corrections that an event names


class Watched(NamedTuple):
    """What forms stretches: a rule without an obligation, or one of the tutor's formulas."""

    cue: str
    rule: Rule | None
    value: int | None  # that the rule's unit concludes


def set_profile(task: Task, monitor: Monitor, slot: int, profile: Mapping[str, float]) -> None:
    for variable in task.variables:
        if variable.profile is not None:
            monitor.set_profile(slot, variable.node, profile.get(variable.name, math.nan))


class Assessor:
    def __init__(self, grader: Grader) -> None:
        self.grader, self.task = grader, grader.task
        task, network = grader.task, grader.network
        rules, graph = task.rules, task.graph
        formulas = {
            index: (rule.situation, rule.obligation)
            for index, rule in enumerate(rules)
            if rule.obligation is not None
        }
        self.obliged = list(formulas)  # the rule behind each obligation
        self.units: dict[int, int] = {}  # each rule's first hidden unit
        for unit, index in enumerate(network.rule.tolist()):
            self.units.setdefault(index, unit)

        self.monitor = monitor = Monitor(graph, spare_truths=2 * len(formulas))
        self.obligations = Obligations(graph, monitor, list(formulas.values()))
        sizes = [len(construct.values) for construct in task.constructs]
        self.inference = Inference(network, sizes, monitor, self._row)

        self.watched: list[Watched] = []
        watches = []
        for index, rule in enumerate(rules):
            if rule.obligation is None:
                unit, truth = self.units[index], monitor.row[rule.situation]
                value = self.inference.concludes.item(unit)
                self.watched.append(Watched(rule.id, rule, value))
                watches.append(Watch(truth, rule.merge, unit, rule.construct, value))
        for cue, node in task.coaching.watched.items():
            self.watched.append(Watched(cue, None, None))
            watches.append(Watch(monitor.row[node], task.merge))
        self.stretches = Stretches(watches)
        self.dwell = Dwell(
            len(sizes),
            max(sizes, default=0),
            monitor.row[task.active],
            monitor.row[task.conditions],
        )
        parts = (monitor, self.obligations, self.inference.hidden, self.stretches, self.dwell)
        self.arenas = [part.arena for part in parts]
        self.forecaster = None
        if outlook := grader.outlook:
            weights = [outlook.weights.get(c.name, [math.nan] * FEATURES) for c in task.constructs]
            active = monitor.row[task.active]
            self.forecaster = Forecaster(np.array(weights), sizes, outlook.duration, active)
            self.arenas.append(self.forecaster.arena)

    def begin(self, slot: int, profile: Mapping[str, float]) -> None:
        for arena in self.arenas:
            arena.clear(slot)
        set_profile(self.task, self.monitor, slot, profile)

    def step(self, runs: Ints, times: Ints, values: Floats) -> tuple[list[Edge], list[Report]]:
        truths, inference = self.monitor.truths, self.inference
        self.monitor.step(runs, times, values)
        reports = self.obligations.step(runs, times)
        inference.step(runs, times)
        self.dwell.step(runs, times, truths, inference.verdicts)
        if self.forecaster:
            self.forecaster.step(runs, times, truths, inference.verdicts)
        edges = self.stretches.step(
            runs, times, truths, inference.hidden.drives, inference.verdicts
        )
        return edges, reports

    def finish(self, slot: int, *, normal: bool) -> list[Report]:
        """Decide the open obligations, and infer from them on a row where all else is unknown."""
        self.monitor.forget(row=0)
        reports = self.obligations.finish(slot, normal=normal)
        times = np.array([self.dwell.duration(slot)], np.int64)
        self.inference.step(np.array([[slot, 0, 1]], np.int64), times)
        return reports

    def conclusion(self, report: Report) -> int | None:
        """The value that the network draws from a decided obligation, if any."""
        index, inference = self.obliged[report.obligation], self.inference
        rule, unit = self.task.rules[index], self.units[index] + (report.kind != TRUE)
        if report.kind == UNKNOWN or (rule.value is not None and report.kind != TRUE):
            return None
        value = int(inference.concludes[unit])
        outvoted = (
            rule.value is not None and inference.verdicts[report.row, rule.construct] != value
        )
        return value if inference.fired(report.row, unit) and not outvoted else None

    def corrections(self, cue: str, row: int) -> dict[str, Value]:
        """The weightiest of a model's small rules that fire for this cue, with their penalties."""
        texts, penalty = self.grader.corrections.get(cue, {}), self.grader.network.penalty
        fired = (
            unit
            for unit in np.flatnonzero(self.inference.hidden.drives[row] > 0).tolist()
            if unit in texts
        )
        top = sorted(fired, key=lambda unit: -penalty[unit])[:_REASONS]
        return {texts[unit]: round(float(penalty[unit]), 2) for unit in top}

    def read(self, signals: Iterable[Signal], row: int) -> dict[str, Value]:
        monitor = self.monitor
        found: dict[str, Value] = {}
        for signal in signals:
            if signal.kind in ("bool", "event"):
                truth = monitor.truths.item(monitor.row[signal.node], row)
                found[signal.name] = None if truth == UNKNOWN else truth == TRUE
            elif math.isnan(number := monitor.numbers.item(monitor.row[signal.node], row)):
                found[signal.name] = None
            else:
                found[signal.name] = signal.values[int(number)] if signal.values else number
        return found

    def _row(self, unit: Visible) -> int:
        if unit.source in ("truth", "number", "fuzzy"):
            return self.monitor.row[unit.origin]
        return self.obligations.held(self.obliged.index(unit.origin)) + (unit.source == "broken")
