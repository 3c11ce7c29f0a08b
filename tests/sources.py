"""Packets, captures and readers for the tests and benchmarks of sources."""

import socket
import struct
from pathlib import Path
from types import SimpleNamespace

import dpkt
import numpy as np

from rightseat.agents.sim import recorded


def read(paths, task):
    """Each attempt, with its `times` in seconds and its `rows`."""
    found = []
    for trainee, _, blocks, notes in recorded.attempts(paths, task):
        times, rows = map(np.concatenate, zip(*blocks, strict=True))
        seconds = (times / 1e9).tolist()
        found.append(SimpleNamespace(trainee=trainee, times=seconds, rows=rows, notes=notes))
    return found


EQUATOR = 6_378_137.0
EAST = (np.pi / 2, 0, -np.pi / 2)  # the Euler angles of a level car heading east at 0°N 0°E


def entity(number):
    return struct.pack(">3H", 1, 2, number)


def pdu(kind, seconds, body, exercise=1):
    stamp = round(seconds % 3600 / 3600 * 2**31) % 2**31 << 1
    family = {2: 2, 3: 2, 13: 5, 14: 5, 20: 5}.get(kind, 1)
    return struct.pack(">4BIH2x", 7, exercise, kind, family, stamp, 12 + len(body)) + body


def state(seconds, east=0.0, speed=10.0, number=1, appearance=0, push=0.0, parts=(), **header):
    """An Entity State PDU of a car on the equator, `east` metres from the prime meridian."""
    body = entity(number) + struct.pack(">3B15x3f", 1, len(parts), 1, 0, speed, 0)
    body += struct.pack(
        ">3d3fIB15x6f16x", EQUATOR, east, 0, *EAST, appearance, 4, 0, push, *[0] * 4
    )
    body += b"".join(struct.pack(">4xIf4x", *part) for part in parts)
    return pdu(1, seconds, body, **header)


def update(seconds, east, speed, number=1):
    body = struct.pack(">2x3f3d3fI", 0, speed, 0, EQUATOR, east, 0, *EAST, 0)
    return pdu(67, seconds, entity(number) + body)


def fire(seconds, number=1):
    return pdu(2, seconds, entity(number) + entity(2) + struct.pack(">52xH14xf", 3, 800))


def detonation(seconds, number=1, target=2):
    return pdu(3, seconds, entity(number) + entity(target) + struct.pack(">76xB3x", 1))


def collision(seconds, number=1):
    return pdu(4, seconds, entity(number) + entity(9) + bytes(36))


def data(seconds, number=1):
    datums = struct.pack(">14xII", 1, 1) + struct.pack(">IiII8s", 7, -3, 8, 32, b"left")
    return pdu(20, seconds, entity(number) + datums)


def stop(seconds, reason, receiver=b"\xff" * 6):
    return pdu(14, seconds, entity(0) + receiver + struct.pack(">8xB7x", reason))


def start(seconds, receiver=b"\xff" * 6):
    return pdu(13, seconds, entity(0) + receiver + bytes(20))


def gauge(milliseconds, speed, id=None):
    dials = speed, 2500, 0, 90, 0.5, 0, 0
    fields = milliseconds, b"XRT", 0, 3, 1, *dials, 0, 32, 0.25, 0.5, 0, b"", b""
    packet = struct.pack("<I4sHBB7f2I3f16s16s", *fields)
    return packet + (b"" if id is None else struct.pack("<i", id))


def motion(milliseconds):
    fields = milliseconds, 0, 0, 0.1, np.pi / 2, 0, 0, -2, 1, 0, -3, 4, 0, 65536, 131072, 0
    return struct.pack("<I12f3i", *fields)


def capture(path, datagrams, port=3000, writer=dpkt.pcap.Writer):
    """`datagrams` are (seconds, bytes). Like Ethernet, it splits the long ones."""
    with path.open("wb") as file:
        out, host = writer(file, snaplen=65535), socket.inet_aton("127.0.0.1")
        for id, (seconds, payload) in enumerate(datagrams):
            udp = struct.pack(">4H", 5000, port, 8 + len(payload), 0) + payload
            for at in range(0, len(udp), 1480):
                ip = dpkt.ip.IP(src=host, dst=host, p=17, id=id, data=udp[at : at + 1480])
                ip.offset, ip.mf = at // 8, at + 1480 < len(udp)
                out.writepkt(bytes(dpkt.ethernet.Ethernet(data=ip)), 1.7e9 + seconds)
    return path


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unread(port):
    """Whether datagrams are waiting on a local port, where the system tells."""
    table = Path("/proc/net/udp")
    rows = [line.split() for line in table.read_text().splitlines()] if table.exists() else []
    return any(row[1].endswith(f":{port:04X}") and int(row[4][-8:], 16) for row in rows)


def play(world, trainee, seed=0):
    """A scripted trainee's ticks in a world, without coaching."""
    (seen, info), ticks, over = world.reset(seed=seed), [], False
    while not over:
        seen, _, ended, cut, info = world.step(trainee.act(seen, info))
        ticks.append((info["time"], seen))
        over = ended or cut
    world.close()
    return ticks


def marked(result):
    return sorted(event["rule"] for event in result["events"] if event["fault"])
