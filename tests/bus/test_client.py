"""The client and the seat protocol, against the real processes."""

import random

import msgpack
import numpy as np
import pytest
import zmq

from rightseat.bus import BusError, Connection, connect
from rightseat.bus.hub import free_endpoint
from rightseat.bus.seat import MESSAGE_BYTES, WINDOW
from rightseat.scenarios.crossing.trainees import HABITS
from tests.support import CROSSING, Server, assess, drive, graded, until

SPEEDER = drive(HABITS["speeder"], 10)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), "crossing", "obd") as running:
        yield running
    assert "Traceback" not in "".join(running.log) and "restarting" not in "".join(running.log)


class RawSeat:
    """A client written from the protocol's description alone."""

    def __init__(self, endpoint):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger, self.socket.rcvtimeo = 0, 60_000
        self.socket.connect(endpoint)

    def say(self, *messages):
        self.socket.send(msgpack.packb(messages))

    def await_(self, name):
        while True:
            for message in msgpack.unpackb(self.socket.recv()):
                if message[0] == name:
                    return message[1:]


def test_sync_delivers_each_hint_on_its_tick(server):
    expected, heard = assess(CROSSING, SPEEDER[:300])[0], []
    with connect(server.endpoint, trainee="ann", task="crossing") as attempt:
        for tick, (seconds, values) in enumerate(SPEEDER[:300]):
            attempt.send(seconds, values)
            attempt.sync()
            heard += [(tick, advice.text) for advice in attempt.interventions()]
    assert heard == [(said["tick"], said["text"]) for said in expected["interventions"]] != []
    assert graded(attempt.result) == graded(expected)
    assert until(lambda: attempt.result in server.results)


def test_one_connection_carries_attempts_at_different_tasks(server):
    with Connection(server.endpoint) as connection:
        first = connection.join(trainee="a", task="crossing")
        second = connection.join(trainee="b", task="obd")
        for seconds, values in SPEEDER:
            with connection.batch():
                first.send(seconds, values)
                second.send(1.7e9 + seconds, {"EngineRPM": np.float32(3000), "Speed": np.int64(50)})
        assert graded(first.finish()) == graded(assess(CROSSING, SPEEDER)[0])
        [event] = [e for e in second.finish()["events"] if e["rule"] == "late-shift"]
    assert event["start"] == 3


def test_a_burst_far_beyond_the_window_arrives_whole(server):
    with connect(server.endpoint, trainee="burst", task="crossing") as attempt:
        for tick in range(5 * WINDOW):
            attempt.send(tick / 100, {"Speed": 10.0})
    assert attempt.result["ticks"] == 5 * WINDOW


def test_an_exception_aborts_the_attempt_and_keeps_its_ticks(server):
    with pytest.raises(KeyError), connect(server.endpoint, trainee="x", task="crossing") as attempt:
        attempt.send(0, {"Speed": 1})
        raise KeyError
    assert (attempt.result["ending"], attempt.result["ticks"]) == ("aborted", 1)
    with pytest.raises(BusError, match="ended"):
        attempt.send(1, {})


def test_mistakes_in_a_simulator_are_told_at_once_or_counted(server):
    with pytest.raises(BusError, match="Did you mean 'crossing'"):
        connect(server.endpoint, trainee="x", task="crosing")
    with pytest.raises(ValueError, match="1 to 200"):
        connect(server.endpoint, trainee="", task="crossing")
    with connect(server.endpoint, trainee="x", task="crossing") as attempt:
        attempt.send(5, {"Speed": "fast", "Traffic": ["right"], "Unknown": 1})
        for time in (4, float("nan"), float("inf")):
            with pytest.raises(ValueError, match="cannot follow"):
                attempt.send(time, {})
        for values in ({1: 2}, {"Speed": object()}):
            with pytest.raises(TypeError):
                attempt.send(6, values)
        with pytest.raises(ValueError, match="at most"):
            attempt.send(6, {"Note": "x" * MESSAGE_BYTES})
    assert (attempt.result["ticks"], attempt.result["rejected"]) == (1, {"Speed": 1, "Traffic": 1})


def test_no_server_is_a_clear_error():
    with pytest.raises(BusError, match="rightseat serve"):
        connect(free_endpoint(), trainee="x", task="crossing", timeout=0.2)


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        ([b"\xc1junk"], "malformed"),
        ([b""], "malformed"),
        ([b"\x91\x95\xa4Tick\0\0\0\x81\xa1x" + b"\x91" * 100_000 + b"\0"], "malformed"),
        ([b"\0" * (MESSAGE_BYTES + 1)], "at most 1,048,576 bytes"),
        ([b"one", b"two", b"three"], "single ZeroMQ frame"),
    ],
    ids=["junk", "empty", "deep", "large", "multipart"],
)
def test_a_bad_message_is_refused_counted_and_logged(server, frames, reason):
    before, seat = len(server.logged(rf"refused.*count=\d+.*{reason}")), RawSeat(server.endpoint)
    seat.socket.send_multipart(frames)
    assert reason in seat.await_("Notice")[0]
    assert until(lambda: len(server.logged(rf"refused.*count=\d+.*{reason}")) > before)


def test_mangled_messages_harm_no_other_attempt(server):
    rng, seat = random.Random(5), RawSeat(server.endpoint)
    seat.say(["Join", 0, "k" * 16, "vandal", "crossing", 0, 0])
    seat.await_("Welcome")
    with connect(server.endpoint, trainee="ann", task="crossing") as attempt:
        for tick, (seconds, values) in enumerate(SPEEDER):
            attempt.send(seconds, values)
            messages = [["Tick", 0, tick // 9, tick // 9, values], ["Sync", 0, 3], ["Ping", [0]]]
            mangled = bytearray(msgpack.packb(messages))
            mangled[rng.randrange(len(mangled))] = rng.randrange(256)
            seat.socket.send(mangled)
    assert graded(attempt.result) == graded(assess(CROSSING, SPEEDER)[0])


def test_numbered_ticks_count_once_and_a_result_can_be_fetched_again(server):
    seat, key = RawSeat(server.endpoint), "n" * 16
    ticks = [["Tick", 3, i, i * 10**9, {"Speed": 5}] for i in range(3)]
    seat.say(["Join", 3, key, "raw", "crossing", 0, 0], ticks[0], ticks[0], ticks[2])
    assert seat.await_("Rejoin") == [3]
    other = RawSeat(server.endpoint)
    other.say(ticks[1])
    assert other.await_("Rejoin") == [3]
    other.say(["Join", 3, key, "raw", "crossing", 0, 0])
    assert other.await_("Welcome")[:2] == [3, 1]
    other.say(*ticks, ["Finish", 3, 3, True])
    result = other.await_("Outcome")[1]
    seat.say(["Join", 3, key, "raw", "crossing", 3, 0])
    assert seat.await_("Outcome")[1] == result and result["ticks"] == 3
    seat.say(["Join", 4, "z" * 16, "raw", "crossing", 3, 0])
    assert "no record" in seat.await_("Refused")[1]
