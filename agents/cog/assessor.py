"""One task's kernels, run in order over a batch: monitor, obligations, network, bookkeeping."""

import math
from collections.abc import Iterable

import numpy as np

from rightseat.agents.cog.inference import Inference
from rightseat.agents.cog.network import Network, Visible
from rightseat.agents.cog.stretches import Dwell, Edge, Stretches, Watch
from rightseat.agents.task.logic.arena import Floats, Ints
from rightseat.agents.task.logic.graph import TRUE, UNKNOWN
from rightseat.agents.task.logic.monitor import Monitor
from rightseat.agents.task.logic.obligations import Obligations, Report
from rightseat.agents.task.model import Signal, Task
from rightseat.bus.messages import Value


class Assessor:
    def __init__(self, task: Task, network: Network) -> None:
        self.task = task
        rules, graph = task.rules, task.graph
        formulas = {
            index: (rule.situation, rule.obligation)
            for index, rule in enumerate(rules)
            if rule.obligation is not None
        }
        self.obliged = list(formulas)  # the rule behind each obligation
        self.units: dict[int, int] = {}  # each rule's first hidden unit
        for unit, rule in enumerate(network.rule.tolist()):
            self.units.setdefault(rule, unit)

        self.monitor = monitor = Monitor(graph, spare_truths=2 * len(formulas))
        self.obligations = Obligations(graph, monitor, list(formulas.values()))
        sizes = [len(construct.values) for construct in task.constructs]
        self.inference = Inference(network, sizes, monitor, self._row)

        # Stretches are watched for the rules without an obligation, then for the tutor's formulas.
        self.watched = [index for index in range(len(rules)) if index not in formulas]
        self.prompts = list(task.coaching.watched)
        watches = [
            Watch(
                monitor.row[rules[index].situation],
                rules[index].merge,
                self.units[index],
                rules[index].construct,
                self.inference.concludes[self.units[index]],
            )
            for index in self.watched
        ]
        watches += [Watch(monitor.row[node], task.merge) for node in task.coaching.watched.values()]
        self.stretches = Stretches(watches)
        self.dwell = Dwell(
            len(sizes),
            max(sizes, default=0),
            monitor.row[task.active],
            monitor.row[task.conditions],
        )
        parts = (monitor, self.obligations, self.inference.hidden, self.stretches, self.dwell)
        self.arenas = [part.arena for part in parts]

    def step(self, runs: Ints, times: Ints, values: Floats) -> tuple[list[Edge], list[Report]]:
        truths, inference = self.monitor.truths, self.inference
        self.monitor.step(runs, times, values)
        reports = self.obligations.step(runs, times)
        inference.step(runs, times)
        self.dwell.step(runs, times, truths, inference.verdicts)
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
        if unit.source in ("truth", "number"):
            return self.monitor.row[unit.origin]
        return self.obligations.held(self.obliged.index(unit.origin)) + (unit.source == "broken")
