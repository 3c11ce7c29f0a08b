"""What the tests of the bench, the platforms and trainees' data share."""

import base64
import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from mcap.reader import make_reader

from rightseat.agents.recorder.archive import Archive
from rightseat.agents.task.loader import from_xml
from rightseat.bus import connect
from rightseat.bus import messages as m
from rightseat.runtime.debrief import story
from rightseat.runtime.debrief.overruling import Marker
from rightseat.runtime.processes.loop import Loop
from tests.support import block, series

BUILD = Path(__file__).parents[1] / "build"
TEXT = """<task id="pace" title="Pace &lt;b&gt; &amp; &quot;care&quot; ../=">
  <!-- A remark. -->
  <time rate="1"/>
  <variable name="Speed" unit="km/h"/>
  <construct name="Safety" values="bad good"/>
  <construct name="Ruhe_ü" values="bad good"/>
  <construct name="Style" values="bad good"/>
  <rule id="speeding" penalty="hard" severity="major">Speed above 50 -> Safety = bad</rule>
  <rule id="steady" penalty="hard">Speed ≤ 50 -> Safety = good</rule>
  <rule id="calm" penalty="hard">Speed above 0 -> Ruhe_ü = good</rule>
  <situation id="road" when="Speed above 0" mistakes="speeding">
    <factor id="hurry" when="Speed above 45">hurrying</factor>
  </situation>
  <pass major="0"/>
</task>
"""
PACE = from_xml(TEXT)
SLOW, FAST = [30, 40, 42], [30, 60, 60]


def record(data, trainee, speeds, source="live", model=None, ending="normal", ratings=()):
    """An attempt in the single loop. `ratings` are (assessor, second, value), of Style."""
    loop, (times, values) = Loop(archive := Archive(data)), block(PACE, series(Speed=speeds))
    number = loop.join(PACE, trainee, source, m.Enrolment(model))
    loop.publish(m.Frame([number], [len(times)], [len(times)], bytearray(times), bytearray(values)))
    for assessor, second, value in ratings:
        loop.publish(m.Rated(number, "Style", value, assessor, *[second * 10**9] * 2, "moment"))
    [result] = loop.publish(m.Finished(number, ending))
    archive.close()
    return result | {"id": Path(result["recording"]).stem}


def drive(server, trainee, speeds, task="pace"):
    with connect(server.endpoint, trainee=trainee, task=task) as attempt:
        for second, speed in enumerate(speeds):
            attempt.send(second, {"Speed": speed})
    return attempt.result | {"id": Path(attempt.result["recording"]).stem}


def excuse(data, result, reason="The sign was hidden."):
    """Overrule the speeding in an attempt at FAST, so that it passes."""
    [event] = [n for n, event in enumerate(result["events"]) if event["fault"]]
    return marker(data, result).overrule(event, "good", reason)


def marker(data, result):
    return Marker(data, story.read(Path(result["recording"])), "teacher")


def holders(folder, *words):
    """The files that hold any of the words in any case, in their names or their bytes."""
    found = []
    for path in filter(Path.is_file, folder.rglob("*")):
        # Closing a database's file here would give up this process's SQLite locks on it.
        content = subprocess.run(["cat", path], capture_output=True).stdout
        content += bytes(path.relative_to(folder))
        if path.suffix == ".mcap":
            with path.open("rb") as file:
                content += b"".join(said.data for *_, said in make_reader(file).iter_messages())
        spellings = [w.encode() for w in words] + [json.dumps(w)[1:-1].encode() for w in words]
        if any(spelling.lower() in content.lower() for spelling in spellings):
            found.append(str(path.relative_to(folder)))
    return sorted(found)


@contextmanager
def listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Store:
    """A learning record store that keeps everything it is sent, even twice."""

    USER, PASSWORD = "key", "s3cret-pässword"

    def __init__(self):
        self.statements, self.requests = [], 0
        self.fault = None  # "down", "mute" (takes them, and hangs up), or a status to answer with
        self.readable, self.unfit, self.location = True, lambda statement: False, ""

    @contextmanager
    def running(self):
        store = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, answer = store.answer(self.command, self.path, self.headers, body)
                if status:
                    self.send_response(status)
                    self.send_header("location", store.location)
                    self.end_headers()
                    self.wfile.write(json.dumps(answer).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        with listening(Handler) as server:
            self.endpoint = f"http://127.0.0.1:{server.server_port}/xapi"
            yield self

    def answer(self, method, address, headers, body):
        self.requests += 1
        url, known = urlsplit(address), {s["id"]: s for s in self.statements}
        secret = base64.b64encode(f"{self.USER}:{self.PASSWORD}".encode()).decode()
        if self.fault == "down" or isinstance(self.fault, int):
            return self.fault != "down" and self.fault, self.PASSWORD
        if headers["authorization"] != f"Basic {secret}":
            return 401, None
        if url.path != "/xapi/statements" or headers["x-experience-api-version"] != "1.0.3":
            return 404, None
        if method == "GET":
            found = known.get(parse_qs(url.query)["statementId"][0])
            return (403, None) if not self.readable else (200 if found else 404, found)
        batch = json.loads(body)
        if any(map(self.unfit, batch)):
            return 400, None
        if not self.readable and any(statement["id"] in known for statement in batch):
            return 409, None
        self.statements += batch
        return self.fault != "mute" and 200, [statement["id"] for statement in batch]

    def verbs(self, trainee=None):
        mine = (s for s in self.statements if trainee in (None, s["actor"]["account"]["name"]))
        return [statement["verb"]["id"].rpartition("/")[2] for statement in mine]


@pytest.fixture
def store():
    with Store().running() as running:
        yield running
