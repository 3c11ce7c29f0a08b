"""Attempts as three tables for other tools: ticks, events and scores. `attempt` links them."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from lxml import etree

from rightseat.agents.cog.agent import CogAgent
from rightseat.agents.cog.model import storage
from rightseat.agents.cog.trace import Trace
from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.sim import recorded
from rightseat.agents.task.model import Task
from rightseat.bus import messages as m
from rightseat.runtime.batch.assessing import grade
from rightseat.runtime.enrolment import Registrar
from rightseat.runtime.processes.loop import Loop
from rightseat.runtime.processes.replay import Replay

Result = dict[str, Any]
_WHO = {"attempt": pl.Int64, "trainee": pl.String}
_EVENTS = dict.fromkeys(("rule", "construct", "value", "fault"), pl.String)
_TIMES = dict.fromkeys(("start", "end", "decided"), pl.Float64)
_SCORES = {"task": pl.String, "construct": pl.String, "score": pl.Float64, "passed": pl.Boolean}
_TOTALS = {"minor": pl.Int64, "major": pl.Int64, "ticks": pl.Int64, "duration": pl.Float64}
_FORMULA = r"[-+=@\t\r]"  # how a cell begins that a spreadsheet would run
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Export:
    def __init__(self, task: Task | None, model: Path | None, profiles: Path | None) -> None:
        self._task, self._model, self._registrar = task, model, Registrar(None, model, profiles)

    def write(self, paths: list[Path], folder: Path, format: str) -> list[Path]:
        paths = recorded.files(paths)
        targets = {name: folder / f"{name}s.{format}" for name in ("tick", "event", "score")}
        for target in targets.values():
            if target.exists() and any(p.exists() and target.samefile(p) for p in paths):
                raise InputError(f"{target}: the export would overwrite an input. Change --out.")
        with tempfile.TemporaryDirectory() as scratch:
            ticks, events, scores = [], [], []
            for number, (result, trace) in enumerate(self._attempts(paths, Path(scratch)), 1):
                who = {"attempt": number, "trainee": result["trainee"]}
                labels = [pl.lit(who[name], kind).alias(name) for name, kind in _WHO.items()]
                trace = trace.rename({name: f"{name}_" for name in _WHO}, strict=False)
                ticks += [trace.select(*labels, pl.all())] if result["ticks"] else []
                events += [who | event for event in result["events"]]
                scores += [
                    result | who | result["faults"] | {"construct": name} | score
                    for name, score in (result["constructs"] or {None: {"score": None}}).items()
                ]
            tables = {
                "tick": pl.concat(ticks or [pl.LazyFrame(schema=_WHO)], how="diagonal_relaxed"),
                "event": _table(events, _WHO | _EVENTS | _TIMES),
                "score": _table(scores, _WHO | _SCORES | _TOTALS),
            }
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{folder}: {error.strerror}. Give --out a folder.") from None
            for name, table in tables.items():
                with replacing(targets[name]) as file:
                    _write(table, file, format, name)
        return list(targets.values())

    def _attempts(self, paths: list[Path], scratch: Path) -> Iterator[tuple[Result, pl.LazyFrame]]:
        logs = []
        for number, path in enumerate(paths):
            if not _is_recording(path):
                logs.append(path)
                continue
            replay = Replay(path, self._task, storage.read(self._model) if self._model else None)
            with (trace := scratch / f"recording-{number}").open("wb") as file:
                result = _traced(replay, CogAgent(Trace(file)))
            yield result, _scan(trace, replay.task)
        if not logs:
            return
        if (task := self._task) is None:
            raise InputError(f"{logs[0]}: this is not a recording. To export a log, give --task.")
        for number, attempt in enumerate(recorded.attempts(logs, task)):
            with (trace := scratch / f"log-{number}").open("wb") as file:
                result = grade(Loop(cog=CogAgent(Trace(file))), task, attempt, self._registrar)
            yield result, _scan(trace, task)


def _is_recording(path: Path) -> bool:
    """Recordings are MCAP files, and so are some ROS 2 bags, which say so in their header."""
    try:
        with path.open("rb") as file:
            return (head := file.read(32)).startswith(b"\x89MCAP") and b"ros2" not in head
    except OSError:
        return False


def _traced(replay: Replay, cog: CogAgent) -> Result:
    def watch(message: m.Message) -> None:
        if isinstance(message, m.Joined | m.Frame | m.Finished):
            cog.handle(message)

    return replay.run(None, watch)


def _scan(trace: Path, task: Task) -> pl.LazyFrame:
    """A trace with its columns typed, and without the apostrophes that it has for spreadsheets."""
    if not trace.stat().st_size:
        return pl.LazyFrame()
    table = pl.scan_csv(trace, infer_schema=False)
    words = [v.name for v in task.variables if v.values] + [c.name for c in task.constructs]
    truths = [v.name for v in task.variables if v.kind in ("bool", "event")]
    truths += [s.name for s in (*task.beliefs, *task.intentions, *task.derivations)]
    truths += [rule.id for rule in task.rules]
    return table.select(
        pl.nth(i).str.replace(f"^'({_FORMULA})", "$1")
        if i and (name in words or (name == "time_" and "time" in words))
        else pl.nth(i).cast(pl.Int8 if i and name in truths else pl.Float64)
        for i, name in enumerate(table.collect_schema())
    )


def _table(rows: list[dict[str, Any]], schema: dict[str, Any]) -> pl.LazyFrame:
    return pl.LazyFrame({name: [row[name] for row in rows] for name in schema}, schema)


def _write(table: pl.LazyFrame, file: BinaryIO, format: str, tag: str) -> None:
    if format == "parquet":
        table.sink_parquet(file)
    elif format == "csv":
        text = pl.col(pl.String)
        risky = text.str.contains(f"^{_FORMULA}") & text.cast(pl.Float64, strict=False).is_null()
        table.with_columns(
            pl.when(risky).then(text.str.replace("^", "'")).otherwise(text)
        ).sink_csv(file)
    else:
        _write_xml(table, file, tag)


def _write_xml(table: pl.LazyFrame, file: BinaryIO, tag: str) -> None:
    """A task's own names may not be legal as XML names, so they are written as values."""
    with etree.xmlfile(file, encoding="utf-8") as xml:
        xml.write_declaration()
        with xml.element(f"{tag}s"):
            for batch in table.cast(pl.String).collect_batches():
                for row in batch.iter_rows(named=True):
                    element = etree.Element(tag)
                    for name, cell in row.items():
                        if cell is None:
                            continue
                        if tag != "tick" or name in (*_WHO, "time"):
                            element.set(name, _NOT_XML.sub("\ufffd", cell))
                        else:
                            etree.SubElement(element, "value", {"name": name}).text = cell
                    xml.write("\n", element)
            xml.write("\n")
