"""The manual's source and codelet, as another package provides them."""

import socket
import tomllib
from configparser import ConfigParser
from itertools import count

from tests import sources as made
from tests.manual import examples
from tests.support import Server, until
from tests.tutoring import replays

TASK = """<task id="kart"><source type="kart" listen="{port}"/>{codelet}
    <variable name="Speed" unit="km/h"/><construct name="Safety" values="bad good"/>
    <rule id="fast" severity="major">Speed above 50 -> Safety = bad</rule>
    <hint rule="fast">Slow down</hint>
    <situation id="lap" when="Speed above 0" mistakes="fast"/></task>"""


def install(folder):
    """As pip would leave it, which would take longer than the rest of the test."""
    code = [*examples("simulators.md", "python"), *examples("tutor.md", "python")]
    (folder / "my_package.py").write_text("\n".join(code))
    (info := folder / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    declared = "".join(examples("simulators.md", "toml") + examples("tutor.md", "toml"))
    groups = tomllib.loads(declared)["project"]["entry-points"]
    points = ConfigParser()
    points.read_dict(groups)
    with (info / "entry_points.txt").open("w") as file:
        points.write(file)


def test_a_source_and_a_codelet_from_another_package(tmp_path, monkeypatch):
    install(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    port, codelet = made.free_port(), examples("tutor.md", "xml")[-1]
    (task := tmp_path / "kart.xml").write_text(TASK.format(port=port, codelet=codelet))
    with Server(tmp_path / "data", task) as server, socket.socket(type=socket.SOCK_DGRAM) as seat:
        trainees = count()

        def calmed():
            """A codelet misses its turns until it has started."""
            trainee, done = next(trainees), len(server.results)
            laps = [f"KART {trainee} {t} {20 * (t % 10 in (1, 2))}" for t in range(30)]
            for text in (laps[0], "KART", *laps[1:], f"KART {trainee} 0 0"):
                seat.sendto(text.encode(), ("127.0.0.1", port))
            [result] = until(lambda: server.results[done:])
            return "Take a breath." in [said["text"] for said in result["interventions"]] and result

        result = until(calmed)
    assert (result["ticks"], result["faults"]["major"]) == (30, 3) and replays(result)
    assert result["events"][0]["because"] == {"Speed": 72.0}
    assert result["notes"]["malformed packets (ValueError)"] == 1
