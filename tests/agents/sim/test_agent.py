"""What depends on the wall clock, with the clock in the test's hands."""

import msgspec
import pytest

from rightseat.agents.recorder.agent import Recorder
from rightseat.agents.recorder.journal import Journal
from rightseat.agents.sim.agent import SimAgent
from rightseat.bus import messages as m
from rightseat.bus import seat
from tests.support import CROSSING


@pytest.fixture
def sim():
    agent = SimAgent({"crossing": CROSSING})
    agent.handle(m.Stored({}, 0))
    say(agent, seat.Join(0, "k" * 16, "ann", "crossing", 0, 0))
    return agent


def say(sim, *messages):
    sim.hear(b"seat", msgspec.msgpack.encode(messages))


def run(sim, seconds, each=lambda: None):
    published = []
    for _ in range(seconds):
        sim.now += 1
        each()
        published += sim.flush()
    return published


def test_a_silent_seat_is_abandoned_and_a_pinging_one_is_not(sim):
    pinging = run(sim, 200, lambda: say(sim, seat.Ping([0])))
    assert not any(isinstance(message, m.Finished) for message in pinging)
    assert m.Finished(0, "abandoned") in run(sim, 62)


def test_seats_are_held_back_but_not_given_up_while_the_others_lag(sim):
    ticks = iter(range(100))
    run(sim, 16, lambda: say(sim, seat.Tick(0, next(ticks), 0, {})))
    assert not sim.accepting
    assert m.Finished(0, "abandoned") not in run(sim, 200)
    sim.handle(m.Stored({}, 3))
    assert sim.accepting


def test_ticks_beyond_the_window_or_back_in_time_are_refused(sim):
    say(sim, *(seat.Tick(0, i, i, {}) for i in range(seat.WINDOW + 1)))
    assert sim.flush()[1].ends == [seat.WINDOW] and sim.refused == 1
    sim.handle(m.Stored({0: seat.WINDOW}, 0))
    say(sim, seat.Tick(0, seat.WINDOW, 5, {}))
    assert sim.flush() == [] and sim.refused == 2


def test_new_attempts_are_refused_while_grading_lags_and_those_under_way_go_on(sim):
    def join(channel):
        say(sim, seat.Join(channel, str(channel) * 16, "bo", "crossing", 0, 0))
        return next(reply for reply in sim.replies[b"seat"] if reply.channel == channel)

    assert m.Checkpoint() in run(sim, 11)
    assert "overloaded" in join(1).reason
    say(sim, seat.Tick(0, 0, 0, {}))
    assert [message.ends for message in sim.flush() if isinstance(message, m.Frame)] == [[1]]
    sim.handle(m.Stored({0: 1}, 2))
    assert isinstance(join(2), seat.Welcome)


def test_a_seat_cannot_say_that_its_attempt_was_an_exam(sim):
    say(sim, seat.Finish(0, 0, True, {"mode": "exam", "ended by instructor": "Ms Li", "lost": 1}))
    assert m.Finished(0, "normal", {"lost": 1}) in sim.flush()


def test_a_key_serves_one_attempt_only(sim):
    say(sim, seat.Join(1, "k" * 16, "bo", "crossing", 0, 0))
    assert "another attempt's" in sim.replies[b"seat"][-1].reason

    again = SimAgent({"crossing": CROSSING}, recorded=lambda _: True)
    again.handle(m.Stored({}, 0))
    say(again, seat.Join(0, "k" * 16, "ann", "crossing", 0, 0))
    assert again.flush() == [m.Inquiry(seat.attempt_id("k" * 16))]


def test_the_answer_to_an_inquiry_does_not_end_an_attempt_under_way(sim):
    sim.handle(m.Result(seat.attempt_id("k" * 16), None, inquired=True))
    say(sim, seat.Tick(0, 0, 0, {}))
    assert any(isinstance(message, m.Frame) for message in sim.flush())


def test_a_refused_rating_neither_blocks_nor_repeats_the_next_after_a_recovery(sim, tmp_path):
    rates = enumerate(["superb", "good"])
    say(sim, *(seat.Rate(0, n, "Safety", value, "ann", 0, 0, "moment") for n, value in rates))
    recorder = Recorder(Journal(tmp_path / "journal"), None)
    for message in (published := sim.flush()):
        recorder.handle(message)
    assert [message.value for message in published if isinstance(message, m.Rated)] == ["good"]
    assert recorder.recover()[0].attempts[0].ratings == 2
