"""Seeded damage to our own packets, sent between those of a trainee who must not notice."""

import json
import math
import random

from rightseat.agents.sim import sources
from rightseat.agents.sim.sources import Sample
from rightseat.agents.sim.sources.dis import pdus
from rightseat.agents.sim.sources.mapping import FieldMap
from rightseat.agents.sim.values import RowEncoder
from tests import sources as made
from tests.support import make_task

TASK = make_task('<variable name="Speed" unit="km/h"/><variable name="X"/>')
BYSTANDER = 0x7A5C  # too far from the other trainee's number for damage to turn one into the other
_EXTREMES = [
    b"\0" * 8,
    b"\xff" * 8,
    b"\x7f\xf8\0\0",
    b"\x7f\x80\0\0",
    b"1e999",
    b'"\\ud800"',
    b"[[[[",
]


def _json(name, t):
    return json.dumps({"trainee": name, "time": t, "seq": int(t), "Speed": 9, "a": [1]}).encode()


def _dis(t):
    own = made.entity(1)
    states = made.state(t, parts=[(4107, 1)]), made.state(t) + made.fire(t), made.update(t, 1, 2)
    events = made.detonation(t), made.collision(t), made.data(t)
    return [*states, *events, made.stop(t, 1, own), made.start(t, own)]


PROTOCOLS = {  # the bystander's name and packet at a time, and the other trainee's packets
    "dis": ("7:7:7", lambda t: made.state(t).replace(made.entity(1), b"\0\7" * 3, 1), _dis),
    "outgauge": (
        f"driver-{BYSTANDER}",
        lambda t: made.gauge(int(t * 1000), 9, BYSTANDER),
        lambda t: [made.gauge(int(t * 1000), 3, 1), made.motion(int(t * 1000))],
    ),
    "json": ("bystander", lambda t: _json("bystander", t), lambda t: [_json("other", t)]),
}


def mutate(packet, rng):
    data = bytearray(packet)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, how = rng.randrange(len(data) + 1), rng.randrange(6)
        if how < 2:
            data[at : at + 1] = rng.randbytes(1)
        elif how == 2:
            extreme = rng.choice(_EXTREMES)
            data[at : at + len(extreme)] = extreme
        elif how == 3:
            del data[at:]
        elif how == 4:
            data[at:at] = rng.randbytes(rng.randrange(1, 9))
        elif at < len(data):
            data[at] ^= 1 << rng.randrange(8)
    return bytes(data)


def _orders_everyone(packet):
    """Damage can make a valid order to all sites, which rightly reaches the bystander."""
    return any(getattr(pdu, "receiver", b"")[:2] == b"\xff\xff" for pdu in pdus.decode(packet)[0])


def bystander(kind, mutations, damaged):
    """The bystander's reports, with or without the damaged packets in between."""
    (name, own, others), rng = PROTOCOLS[kind], random.Random(5)
    decoder, encoder, seen, latest = sources.build(TASK, kind), RowEncoder(TASK), [], {}
    fields = FieldMap(TASK, decoder.fields, kind)

    def take(reports):
        for report in reports:
            if isinstance(report, Sample):
                assert math.isfinite(report.time)
                assert report.time >= latest.get(report.trainee, -math.inf)
                latest[report.trainee] = report.time
                encoder.encode(fields.apply(report.values))
            else:
                latest.pop(report.trainee, None)
            seen.extend([report] * (report.trainee == name))

    for step in range(1, mutations // 10 + 1):
        now, packets = step / 2, others(step / 2)
        take(decoder.hear(own(now), ("127.0.0.1", 1), now))
        for _ in range(10 * damaged):
            while _orders_everyone(packet := mutate(rng.choice(packets), rng)):
                pass
            take(decoder.hear(packet, ("127.0.0.1", 2), now))
    take(decoder.wait(math.inf))
    return seen
