"""The replications of many transfers at once: shared, spread over processes, and resumable."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from rightseat.agents.explorer import formats
from rightseat.runtime.batch import Workers
from rightseat.runtime.exploring.protocol import UNITS, Curve, replicate

FORMAT = "rightseat-curves"
LEARNER = 2  # raised whenever the same seed could give other curves

Pair = tuple[str, str]  # source and target
Key = tuple[str | None, str, int]  # source or none, target, replication
Job = tuple[str | None, list[str], int, int]  # the arguments of `replicate`


class _CurvesFile(formats.Header):
    curves: list[tuple[str | None, str, int, Curve]]
    learner: int = 1


def checkpoint_in(data: Path, seed: int) -> Path:
    return data / "explorer" / "transfers" / f"seed-{seed}.json"


def measured(checkpoint: Path) -> dict[Pair, tuple[list[Curve], list[Curve]]]:
    """What `measure` has finished so far, for each pair with curves enough to compare."""
    curves: dict[tuple[str | None, str], list[Curve]] = {}
    for (source, target, _), curve in sorted(_stored(checkpoint).items(), key=lambda x: x[0][2]):
        curves.setdefault((source, target), []).append(curve)
    return {
        (source, target): (alone, after)
        for (source, target), after in curves.items()
        if source and min(len(after), len(alone := curves.get((None, target), []))) > 1
    }


def measure(
    pairs: Sequence[Pair],
    replications: int,
    seed: int,
    processes: int | None = 1,
    checkpoint: Path | None = None,
    report: Callable[[int, int], object] = lambda done, total: None,
    cluster: Path | None = None,
) -> dict[Pair, tuple[list[Curve], list[Curve]]]:
    """For each pair, the target's curves alone and after the source."""
    if checkpoint and checkpoint.exists():
        learner = formats.read(checkpoint, FORMAT, _CurvesFile).learner
        if learner != LEARNER:  # a ratio of two learners' curves would say nothing of transfer
            checkpoint.replace(checkpoint.with_stem(f"{checkpoint.stem}-learner-{learner}"))
    done = _stored(checkpoint)
    wanted: dict[tuple[str | None, int], list[str]] = {}
    for number in range(replications):
        for source, target in dict.fromkeys([*((None, target) for _, target in pairs), *pairs]):
            if (source, target, number) not in done:
                wanted.setdefault((source, number), []).append(target)
    jobs = [(source, targets, seed, number) for (source, number), targets in wanted.items()]
    for curves in Workers(processes, cluster, report).map(_work, jobs, seconds=1):
        done |= curves
        if checkpoint:
            file = _CurvesFile(
                FORMAT, formats.VERSION, [(*key, done[key]) for key in done], LEARNER
            )
            formats.write(checkpoint, msgspec.json.encode(file))

    def of(source: str | None, target: str) -> list[Curve]:
        return [done[source, target, number] for number in range(replications)]

    return {(source, target): (of(None, target), of(source, target)) for source, target in pairs}


def _stored(checkpoint: Path | None) -> dict[Key, Curve]:
    if not checkpoint or not checkpoint.exists():
        return {}
    for *_, curve in (stored := formats.read(checkpoint, FORMAT, _CurvesFile).curves):
        if not len(curve.time) == len(curve.strength) == UNITS or min(curve.time) <= 0:
            raise formats.damaged(checkpoint, "bad curve")
    return {(source, target, number): curve for source, target, number, curve in stored}


def _work(job: Job) -> dict[Key, Curve]:
    source, targets, _, number = job
    curves = zip(targets, replicate(*job), strict=True)
    return {(source, target, number): curve for target, curve in curves}
