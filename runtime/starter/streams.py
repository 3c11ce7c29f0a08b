"""A survey of a capture, a bag, SUMO's output, or a few seconds of a live source."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from rightseat.agents.errors import InputError
from rightseat.agents.sim import logs, sources
from rightseat.agents.sim.sources import Decoder, Report, Sample, Simulator
from rightseat.agents.sim.sources.udp import Receiver
from rightseat.agents.task import limits
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import SourceChoice
from rightseat.runtime.starter.columns import Survey

_BLANK = '<task id="survey"/>'


def of_log(path: Path, reader: type[logs.Log]) -> Survey:
    log, found = reader(path, from_xml(_BLANK)), Survey(path.stem)
    _see(found, log.reports(), log.fields)
    if log.kind:
        listen = " ".join(f"127.0.0.1:{port}" for port in sorted(log.ports))
        found.elements["source"] = {"type": log.kind, "listen": listen}
    return found


def of_live(kind: str, settings: dict[str, str], seconds: float) -> Survey:
    task = replace(from_xml(_BLANK), sources={kind: SourceChoice(settings, f"{kind}://")})
    source, found = sources.build(task, kind), Survey(kind)
    found.elements["source"] = {"type": kind, **settings}
    if isinstance(source, Decoder):
        with Receiver(source) as receiver:
            over = time.monotonic() + seconds
            batches = [*receiver.reports(lambda: time.monotonic() > over), source.wait(math.inf)]
        if not any(batches):
            raise InputError(f"in {seconds:g} s, the {kind} source {receiver.heard()}")
        _see(found, (report for batch in batches for report in batch), source.fields)
    elif isinstance(source, Simulator):
        _see(found, _simulate(source, seconds), source.fields)
    return found


def _simulate(source: Simulator, seconds: float) -> Iterator[Report]:
    over = math.inf
    for reports in source.run():
        yield from reports
        if (now := time.monotonic()) > (over := min(over, now + seconds)):
            return


def _see(found: Survey, reports: Iterable[Report], fields: Mapping[str, str]) -> None:
    samples = (report for report in reports if isinstance(report, Sample))
    while batch := list(islice(samples, 10_000)):
        cells = defaultdict(list)
        for sample in batch:
            for name, value in sample.values.items():
                cells[name].append(None if value is None else str(value))
        for name, texts in cells.items():
            if len(found.columns) < limits.VARIABLES - len(fields) or name in found.columns:
                found.column(name).see(pl.Series(texts, dtype=pl.String))
    for name, unit in fields.items():
        if unit == "event" or (unit == "bool" and name in found.columns):
            found.column(name).kind = unit
        elif name in found.columns:
            found.columns[name].unit = unit or None
