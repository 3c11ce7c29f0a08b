"""Real clusters: on loopback, and across three hosts that fail."""

import json
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from rightseat.bus import connect
from rightseat.bus.hub import free_endpoint
from rightseat.runtime.cluster import certificates
from tests import hosts
from tests.runtime.processes.test_live import check, send
from tests.support import Server, json_lines, refusal, until

pytest.importorskip("distributed")


def greeted(address, certificate):
    """Whether Dask's side of the handshake comes."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate)
    try:
        with context.wrap_socket(socket.create_connection(address, 30)) as stream:
            return bool(stream.recv(1))
    except (ssl.SSLError, ConnectionError):
        return False


def test_a_cluster_on_one_machine_grades_alike_and_admits_no_stranger(tmp_path):
    data, scheduler = tmp_path / "data", free_endpoint().replace("tcp", "tls")
    with Server(data, more=["--cluster", "--shards", "2", "--scheduler", scheduler]) as server:
        until(lambda: len(server.logged("a shard has joined")) == 2)
        attempts = [connect(server.endpoint, trainee=f"t{i}", task="crossing") for i in range(8)]
        send(attempts, 0, 700)
        server.children()["shard-1"].kill()
        send(attempts, 700, 2000)
        check(attempts)

        regrade = "regrade", *(Path(attempt.result["recording"]) for attempt in attempts)
        assert json_lines(*regrade, "--cluster", "--data", data) == json_lines(*regrade)

        address = urlsplit(scheduler).hostname, urlsplit(scheduler).port
        assert greeted(address, certificates.head(data))
        assert not greeted(address, certificates.head(tmp_path / "another school"))
        assert not greeted(address, None)
        sockets = [c for child in server.children().values() for c in child.net_connections()]
        assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
    assert "Traceback" not in "".join(server.log)


def test_a_cluster_is_refused_without_a_definite_address_or_a_key(tmp_path):
    serve = "serve", "--task", "crossing", "--data", tmp_path
    assert "own address" in refusal(*serve, "--cluster", "--listen", f"ipc://{tmp_path}/s")
    assert "Add --cluster" in refusal(*serve, "--shards", 1)
    assert "not a node's key" in refusal("node", "127.0.0.1:1", "--key", __file__)


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_every_kind_of_fault_across_three_hosts_loses_and_changes_nothing(tmp_path):
    if not hosts.available():
        pytest.skip("needs network namespaces")
    done = hosts.inside("tests.faults", 0, 0, tmp_path / "log", capture_output=True)
    assert done.returncode == 0, done.stderr + (tmp_path / "log").read_text()[-5000:]
    *faults, outcome = map(json.loads, done.stdout.splitlines())
    assert len(faults) > 20 and outcome["attempts"] > 8
    assert len(set(outcome.values())) == 1, outcome
