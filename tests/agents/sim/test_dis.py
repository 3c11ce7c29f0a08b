import io
import math
import struct

import numpy as np
import pytest

from rightseat.agents.sim import sources
from rightseat.agents.sim.logs import datagrams
from rightseat.agents.sim.sources import End, Sample
from rightseat.agents.sim.sources.dis import pdus, reckoning
from tests import sources as made
from tests.sources import state
from tests.support import DATA, make_task, needs_data

DRIVE = DATA / "dis" / "vrforces_drive.pcap"


def hear(packets, settings=""):
    """Packets are bytes, which all arrive at once, or (arrival, bytes)."""
    dis = sources.build(make_task(f'<source type="dis" {settings}/>'), "dis")
    timed = [packet if isinstance(packet, tuple) else (0, packet) for packet in packets]
    reports = [r for now, data in timed for r in dis.hear(data, ("127.0.0.1", 1), now)]
    reports += dis.wait(math.inf)
    ticks = [r for r in reports if isinstance(r, Sample)]
    return ticks, [r for r in reports if isinstance(r, End)], dis.notes


def field(ticks, name):
    return pytest.approx([tick.values.get(name) for tick in ticks], abs=1e-3)


def times(ticks):
    return pytest.approx([tick.time for tick in ticks], abs=1e-5)


def test_states_become_local_coordinates_and_articulations():
    ticks, _, _ = hear([state(5, 100, parts=[(4107, 0.5), (4500, 2)]), made.update(6, 112, 14)])
    assert field(ticks, "X") == [0, 12] and field(ticks, "Y") == [0, 0]
    assert field(ticks, "Heading") == [90, 90] and field(ticks, "Roll") == [0, 0]
    assert field(ticks, "Speed") == [10, 14] and ticks[0].trainee == "1:2:1"
    assert (ticks[0].values["TurretAzimuth"], ticks[0].values["Part4500"]) == (0.5, 2)
    assert field(hear([state(5, 100)], 'origin="0 0"')[0], "X") == [100]


def test_bundles_with_padding_unknown_pdus_and_no_length():
    unsized = bytearray(state(3))
    unsized[8:10] = bytes(2)
    bundle = state(1) + made.pdu(25, 1, bytes(90)) + bytes(2) + state(2) + unsized + state(4)
    ticks, _, notes = hear([bundle, state(5) + state(6)[:100]])
    assert times(ticks) == [0, 1, 2, 3, 4] and notes == {"malformed packets": 1}


def test_order_is_restored_across_the_hour_and_the_rest_is_counted():
    order = [3599.8, 3600.0, 3599.9, 3600.1, 3600.1, 3601, 3602, 3600.5]
    ticks, [end], _ = hear([state(t, t) for t in order])
    assert times(ticks) == [0, 0.1, 0.2, 0.3, 1.2, 2.2]
    assert end.notes == {"duplicate packets": 1, "late packets": 1}


def test_a_wild_stamp_or_none_at_all_loses_no_tick():
    ticks, [end], _ = hear([(i, state(t)) for i, t in enumerate([1, 2, 900, 4, 5])])
    assert times(ticks) == [0, 1, 2, 3, 4] and end.notes == {"clock jumps": 2}
    ticks, [end], _ = hear([(i / 2, state(0)) for i in range(3)])
    assert times(ticks) == [0, 0.5, 1] and "guessed clock" in end.notes


def test_dead_reckoning_fills_the_gaps_at_the_chosen_rate():
    ticks, _, _ = hear([state(1, push=2), state(3, 24, 14)], 'rate="2"')
    assert times(ticks) == [0, 0.5, 1, 1.5, 2]
    assert field(ticks, "X") == [0, 5.25, 11, 17.25, 24]
    assert field(ticks, "Speed") == [10, 11, 12, 13, 14]


def test_dead_reckoning_in_body_axes_follows_a_circle():
    turning = pdus.EntityState(7, 1, 0, b"", 10, *[0] * 8, 0, 7, *[0] * 5, math.pi / 4)
    pose = reckoning.pose(turning, 2)
    np.testing.assert_allclose(pose.position, [40 / math.pi, 40 / math.pi, 0], atol=1e-6)
    np.testing.assert_allclose(pose.velocity, [0, 10, 0], atol=1e-9)


def test_events_data_and_the_gap_go_to_the_right_entities():
    packets = [state(1, 30, number=2), state(1), made.data(1), made.fire(1.5), made.detonation(2)]
    ticks, _, _ = hear([*packets, made.collision(2.5), state(3, 20)], 'entities="1:2:1=ann 1:2:2"')
    ann, other = ([tick for tick in ticks if tick.trainee == name] for name in ("ann", "1:2:2"))
    events = [[e for e in ("Fire", "Detonation", "Collision") if e in t.values] for t in ann]
    assert events == [[], ["Fire"], ["Detonation"], ["Collision"], []]
    assert field(ann, "X") == [0, 5, 10, 15, 20] and field(ann, "Gap") == [25] * 5
    assert (ann[0].values["Datum7"], ann[0].values["Datum8"]) == (-3, "left")
    assert [tick.values.get("Hit") for tick in other] == [None, True]


def test_filters():
    packets = [state(1), state(1, number=2), state(1, number=3, exercise=2)]
    assert [t.trainee for t in hear(packets, 'exercise="2"')[0]] == ["1:2:3"]
    assert [t.trainee for t in hear(packets, 'entities="*:*:2"')[0]] == ["1:2:2"]


def test_a_freeze_stops_the_clock_and_three_things_end_an_attempt():
    packets = [(0, state(1)), (1, made.stop(2, 1)), (2, state(3)), (90, made.start(91))]
    packets += [(91, state(92)), (92, state(93)), (93, made.stop(94, 2)), (93, state(94))]
    packets += [(94, made.start(95)), (95, state(96)), (96, state(97, appearance=1 << 23))]
    ticks, ends, _ = hear([*packets, (97, state(98)), (200, state(201, number=2))])
    assert times(ticks[:5]) == [0, 0, 1, 0, 1] and ends[0].notes["states while frozen"] == 1
    reasons = ["a Stop/Freeze PDU", "the entity was deactivated", "12 s of silence", None]
    assert [end.notes.get("ended by") for end in ends] == reasons


def drive_pdus():
    """Each PDU of the capture on its own, since the oracle reads only the first of a bundle."""
    for datagram in datagrams.read(DRIVE, {}):
        data = datagram.data
        while data:
            length = int.from_bytes(data[8:10])
            yield data[:length]
            data = data[length:]


@needs_data
def test_the_real_capture_gives_every_entity_state():
    found = [pdus.decode(datagram.data) for datagram in datagrams.read(DRIVE, {})]
    assert all(whole for _, whole in found)
    assert sum(isinstance(p, pdus.EntityState) for some, _ in found for p in some) == 716


@pytest.mark.parametrize("origin", ["own", pytest.param("real", marks=needs_data)])
def test_the_fields_agree_with_opendis(origin):
    factory = pytest.importorskip("opendis.PduFactory")
    from opendis.DataOutputStream import DataOutputStream

    def id(theirs):
        theirs.serialize(DataOutputStream(out := io.BytesIO()))
        return out.getvalue()

    def xyz(vector):
        return vector.x, vector.y, vector.z

    if origin == "own":
        packets = [state(1, 5, parts=[(4107, 1)]), made.update(1, 2, 3), made.fire(1), made.data(1)]
        packets += [made.detonation(1), made.collision(1), made.stop(1, 2), made.start(1)]
    else:
        packets = [path.read_bytes() for path in sorted(DATA.glob("dis/pdus/v*"))]
        packets = [p[42:] if p.startswith(b"\xff") else p for p in packets] + list(drive_pdus())
    compared = 0
    for packet in packets:
        found, whole = pdus.decode(packet)
        assert whole or packet[2] not in (1, 2, 3, 4, 13, 14, 20, 67)
        for ours in found:
            theirs, compared = factory.createPdu(packet), compared + 1
            assert (ours.exercise, ours.stamp) == (theirs.exerciseID, theirs.timestamp)
            if isinstance(ours, pdus.EntityState | pdus.Update):
                angles = theirs.entityOrientation
                assert ours.entity == id(theirs.entityID)
                assert (ours.x, ours.y, ours.z) == xyz(theirs.entityLocation)
                assert (ours.vx, ours.vy, ours.vz) == xyz(theirs.entityLinearVelocity)
                assert (ours.psi, ours.theta, ours.phi) == (angles.psi, angles.theta, angles.phi)
                assert ours.appearance == theirs.entityAppearance
                records = []
                for record in theirs.variableParameters:
                    record.serialize(DataOutputStream(out := io.BytesIO()))
                    records += [struct.unpack(">4xIf4x", out.getvalue())] * (not record.recordType)
                assert (ours.parts or {}) == dict(records)
            if isinstance(ours, pdus.EntityState):
                motion = theirs.deadReckoningParameters
                assert ours.kind == theirs.entityType.entityKind
                assert ours.algorithm == motion.deadReckoningAlgorithm
                assert (ours.ax, ours.ay, ours.az) == xyz(motion.entityLinearAcceleration)
                assert (ours.wx, ours.wy, ours.wz) == xyz(motion.entityAngularVelocity)
            elif isinstance(ours, pdus.Fire | pdus.Detonation):
                assert ours.entity + ours.target == id(theirs.firingEntityID) + id(
                    theirs.targetEntityID
                )
                if isinstance(ours, pdus.Fire):
                    assert (ours.range, ours.quantity) == (theirs.range, theirs.descriptor.quantity)
                else:
                    assert ours.result == theirs.detonationResult
            elif isinstance(ours, pdus.Collision):
                assert ours.entity + ours.other == id(theirs.issuingEntityID) + id(
                    theirs.collidingEntityID
                )
            elif isinstance(ours, pdus.Data):
                fixed = {
                    d.fixedDatumID: d.fixedDatumValue for d in theirs._datums.fixedDatumRecords
                }
                assert {n: int.from_bytes(value) for n, value in ours.fixed.items()} == fixed
                listed = theirs._datums.variableDatumRecords
                assert ours.variable == {d.variableDatumID: bytes(d.variableData) for d in listed}
            elif isinstance(ours, pdus.Start | pdus.Stop):
                assert ours.receiver == id(theirs.receivingEntityID)
                assert isinstance(ours, pdus.Start) or ours.reason == theirs.reason
    assert compared == (8 if origin == "own" else 716 + 78 + 11)
