"""`/metrics`, for Prometheus. Between two scrapes it costs nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.responses import Response

from rightseat.runtime.console.context import Context
from rightseat.runtime.operation.health import Health, observe
from rightseat.runtime.processes import notice

router = APIRouter()


@router.get("/metrics", response_class=Response)
def metrics(console: Context) -> Response:
    """What `rightseat status` shows, in Prometheus's text format."""
    health = observe(console.data, notice.read(console.data))
    return Response(generate_latest(_Collector(health)), media_type=CONTENT_TYPE_LATEST)


class _Collector:
    def __init__(self, health: Health) -> None:
        self._health = health

    def collect(self) -> Iterator[Metric]:
        health, mirror = self._health, self._health.mirror
        for name, meaning, value in (
            ("healthy", "1 unless `rightseat status` would exit 1.", health.healthy),
            ("uptime_seconds", "Since the server started.", health.uptime),
            ("attempts", "Attempts under way.", health.attempts),
            ("ticks_total", "Ticks taken in.", health.ticks),
            ("refusals_total", "Messages and attempts refused.", health.refusals),
            ("disk_free_bytes", "On the data folder's disk.", health.disk_free),
            ("mirror_lag_seconds", "How far the copy is behind.", mirror.lag if mirror else None),
            (
                "mirror_backlog_files",
                "Older files that the copy lacks.",
                mirror.backlog if mirror else None,
            ),
        ):
            if value is not None:
                yield _family(name, meaning, [], {(): value})
        for name, meaning, values in (
            ("up", "1 while it is running.", [p.status == "running" for p in health.processes]),
            ("memory_bytes", "Resident memory.", [p.memory for p in health.processes]),
            ("cpu_seconds_total", "User and system time.", [p.cpu for p in health.processes]),
        ):
            samples = {(p.name,): x for p, x in zip(health.processes, values, strict=True)}
            yield _family(f"process_{name}", meaning, ["process"], samples)
        shards = {(node.name,): node.shards for node in health.nodes}
        yield _family("node_shards", "Shards that are grading.", ["node"], shards)
        attempts = {(node.name,): node.attempts for node in health.nodes}
        yield _family("node_attempts", "Attempts under way.", ["node"], attempts)


def _family(name: str, meaning: str, labels: list[str], samples: Mapping[Any, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"rightseat_{name}", meaning, labels=labels)
    for key, value in samples.items():
        family.add_metric(key, value)
    return family
