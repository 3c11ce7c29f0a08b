"""The PDUs that are read, from the bytes of a datagram, and the one that is written.

Each class lists its fields in wire order, so one `struct` call fills it. An entity is the six
bytes of its site, application and number. Versions 6 and 7 lay these PDUs out alike.
"""

import struct
from collections.abc import Callable

from msgspec import Struct

FROZEN, DEACTIVATED = 1 << 21, 1 << 23  # in an appearance
STAMPS_AN_HOUR = 2**31  # a time stamp's lowest bit is a flag, and the rest counts these


class Pdu(Struct, gc=False):
    version: int
    exercise: int
    stamp: int
    entity: bytes  # that it describes, that fired, or that sent it


class Motion(Pdu):
    """Geocentric metres and radians."""

    vx: float
    vy: float
    vz: float
    x: float
    y: float
    z: float
    psi: float
    theta: float
    phi: float
    appearance: int


class Update(Motion):
    """Entity State Update."""

    parts: dict[int, float] | None = None  # articulations, by parameter type


class EntityState(Motion):
    algorithm: int  # of dead reckoning
    ax: float
    ay: float
    az: float
    wx: float
    wy: float
    wz: float
    kind: int = 0  # of entity, which comes earlier on the wire
    parts: dict[int, float] | None = None


class Fire(Pdu):
    target: bytes
    quantity: int
    range: float


class Detonation(Pdu):
    target: bytes
    result: int


class Collision(Pdu):
    other: bytes


class Data(Pdu):
    fixed: dict[int, bytes]
    variable: dict[int, bytes]


class Start(Pdu):
    receiver: bytes


class Stop(Pdu):
    receiver: bytes
    reason: int


def _layout(body: str) -> struct.Struct:
    return struct.Struct(f">BB2xI4x6s{body}")


_read_state = _layout("18x3f3d3fIB15x6f16x").unpack_from
_UPDATE, _DATA = _layout("2x3f3d3fI"), _layout("14xII")
_PLAIN: dict[int, tuple[Callable[..., Pdu], struct.Struct]] = {
    2: (Fire, _layout("6s52xH14xf")),
    3: (Detonation, _layout("6s76xB3x")),
    4: (Collision, _layout("6s36x")),
    13: (Start, _layout("6s20x")),
    14: (Stop, _layout("6s8xB7x")),
}
_MANAGEMENT = 5  # a family of PDUs
_PART, _DATUM, _FIXED = struct.Struct(">B3xIf4x"), struct.Struct(">II"), struct.Struct(">I4s")


def decode(data: bytes) -> tuple[list[Pdu], bool]:
    """A datagram's PDUs up to the first that is malformed, and whether none was."""
    pdus: list[Pdu] = []
    at, end = 0, len(data)
    try:
        while at < end:
            length = data[at + 8] << 8 | data[at + 9]
            if not 5 < data[at] < 8 or at + length > end:
                return pdus, False
            pdu: Pdu | None
            if data[at + 2] == 1:
                pdu, size = EntityState(*_read_state(data, at)), 144
                pdu.kind = data[at + 20]
                if count := data[at + 19]:
                    pdu.parts, size = _parts(data, at + 144, count), 144 + 16 * count
            else:
                pdu, size = _other(data, at)
            if length < size and length:
                return pdus, False
            if pdu is not None:
                pdus.append(pdu)
            # Some senders leave the length at 0. Then only a known PDU's end can be found.
            at += length or (end if pdu is None else size)
            if at < end and not data[at]:  # version 7 pads a bundle's PDUs to 64 bits
                at += -at % 8
    except (IndexError, struct.error):
        return pdus, False
    return pdus, end > 0


def _other(data: bytes, at: int) -> tuple[Pdu | None, int]:
    if (kind := data[at + 2]) in _PLAIN:
        make, layout = _PLAIN[kind]
        if kind in (13, 14) and data[at + 3] != _MANAGEMENT:  # these reach everyone, so make sure
            raise struct.error
        size = layout.size + (16 * data[at + 101] if kind == 3 else 0)
        return make(*layout.unpack_from(data, at)), size
    if kind == 67:
        update = Update(*_UPDATE.unpack_from(data, at))
        update.parts = _parts(data, at + 72, data[at + 19])
        return update, 72 + 16 * data[at + 19]
    return _data(data, at) if kind == 20 else (None, 12)


def _parts(data: bytes, at: int, count: int) -> dict[int, float]:
    records = (_PART.unpack_from(data, at + 16 * i) for i in range(count))
    return {parameter: value for record, parameter, value in records if record == 0}


def _data(data: bytes, start: int) -> tuple[Data, int]:
    version, exercise, stamp, entity, fixed, variable = _DATA.unpack_from(data, start)
    at = start + _DATA.size
    datums = dict(_FIXED.unpack_from(data, at + 8 * i) for i in range(fixed))
    pdu, at = Data(version, exercise, stamp, entity, datums, {}), at + 8 * fixed
    for _ in range(variable):
        number, bits = _DATUM.unpack_from(data, at)
        [pdu.variable[number]] = struct.unpack_from(f"{(bits + 7) // 8}s", data, at + 8)
        at += 8 + (bits + 63) // 64 * 8
    return pdu, at - start


def comment(about: Pdu, sender: bytes, datum: int, text: str) -> bytes:
    """A Comment PDU to an entity, in the version and exercise of its latest PDU."""
    value = text.encode()[:1000].decode(errors="ignore").encode() + b"\0"
    body = struct.pack(">6s6sIIII", sender, about.entity, 0, 1, datum, 8 * len(value))
    body += value + bytes(-len(value) % 8)
    return (
        struct.pack(
            ">4BIH2x", about.version, about.exercise, 22, _MANAGEMENT, about.stamp, 12 + len(body)
        )
        + body
    )
