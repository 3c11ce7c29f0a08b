import json
import threading
from itertools import count

import pytest
import typer
from prometheus_client.parser import text_string_to_metric_families

from rightseat.bus import connect
from rightseat.runtime.cli.status import status
from rightseat.runtime.operation import health
from rightseat.runtime.processes import notice
from tests.console import served  # noqa: F401
from tests.support import until


@pytest.fixture
def run(capfd, monkeypatch):
    monkeypatch.setattr(health, "LOW_DISK", 0)

    def run(data, **options):
        with pytest.raises(typer.Exit) as ended:
            status(data, **options)
        return ended.value.exit_code, capfd.readouterr().out

    return run


def scrape(server):
    families = text_string_to_metric_families(server.api.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_status_and_metrics_count_what_happens_and_name_nobody(served, run):  # noqa: F811
    before, over = scrape(served), threading.Event()
    with connect(served.endpoint, trainee="Private Person", task="crossing") as attempt:

        def drive():
            for tick in count():
                if over.wait(0.01):
                    return
                attempt.send(tick / 100, {"Speed": 30.0})
                sent.append(tick)

        sent = []
        attempt.sync()
        (driver := threading.Thread(target=drive)).start()
        try:
            code, out = run(served.data, as_json=True)
            page = served.api.get("/metrics").text
        finally:
            over.set()
            driver.join()
    seen = json.loads(out)
    assert (code, seen["problems"], seen["listen"]) == (0, [], served.endpoint)
    assert seen["attempts"] >= 1 and seen["ticks_per_second"] > 0
    assert {"supervisor", "hub", "cog", "console"} < {p["name"] for p in seen["processes"]}
    assert "rightseat_attempts" in page and "Private" not in page + out
    with (
        pytest.raises(Exception, match="absent"),
        connect(served.endpoint, trainee="t", task="absent") as a,
    ):
        a.sync()
    after = scrape(served)
    assert after["rightseat_ticks_total",] - before["rightseat_ticks_total",] >= len(sent)
    assert after["rightseat_refusals_total",] > before["rightseat_refusals_total",]
    assert after["rightseat_process_up", "recorder"] == 1


def test_metrics_are_for_instructors(served):  # noqa: F811
    assert served.client().get("/metrics").status_code == 401
    assert served.trainee("curious").get("/metrics").status_code == 403


def test_it_exits_1_without_a_server_or_with_a_part_missing(served, run, tmp_path, monkeypatch):  # noqa: F811
    assert run(tmp_path) == (1, f"Not healthy: no server is running from {tmp_path}.\n")
    monkeypatch.setattr(health, "_PATIENCE", 0.5)
    (server := until(lambda: notice.read(served.data))).agents.append("lost")
    with notice.posted(tmp_path, server):
        code, out = run(tmp_path)
    assert code == 1 and "lost is silent" in out.splitlines()[0]
