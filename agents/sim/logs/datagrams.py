"""The UDP datagrams in a pcap or pcapng file. Their addresses are only ever data."""

import socket
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import dpkt

from rightseat.agents.errors import InputError
from rightseat.agents.sim import values
from rightseat.agents.sim.sources import Address, Notes

_RECORD_BYTES, _FRAGMENTED = 1 << 24, 256
_LINKS = {1: dpkt.ethernet.Ethernet, 113: dpkt.sll.SLL, 276: dpkt.sll2.SLL2}
_BARE = {0: 4, 108: 4, 12: 0, 14: 0, 101: 0, 228: 0, 229: 0}  # bytes before the IP header
_DAMAGE = (dpkt.Error, ValueError, struct.error, IndexError, AttributeError, RecursionError)


class Datagram(NamedTuple):
    time: float
    sender: Address
    port: int  # that it was sent to
    data: bytes


class _Whole:
    """A file that refuses to give part of a record, which dpkt would take for all of it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.seek = file, file.seek
        self.inside = False  # a record, so that the file cannot end here

    def read(self, size: int) -> bytes:
        data = self._file.read(size) if 0 <= size <= _RECORD_BYTES else b""
        if len(data) != size and (data or self.inside):
            raise EOFError
        self.inside = not self.inside
        return data


def read(path: Path, notes: Notes) -> Iterator[Datagram]:
    fragments: dict[tuple[bytes, int], dict[int, Any]] = {}
    with path.open("rb") as file:
        try:
            packets = dpkt.pcap.UniversalReader(whole := _Whole(file))
        except (*_DAMAGE, EOFError):
            raise InputError(f"{path}: the capture's header is damaged or cut.") from None
        if (link := packets.datalink()) not in (*_LINKS, *_BARE):
            raise InputError(
                f"{path}: link type {link} is not read. Capture on Ethernet or loopback."
            )
        whole.inside, number = False, 0
        try:
            for number, (time, frame) in enumerate(packets, 1):  # noqa: B007
                try:
                    found = _udp(link, frame, fragments)
                except _DAMAGE:
                    values.count(notes, "damaged or cut frames")
                    continue
                if found:
                    yield Datagram(float(time), *found)
                if len(fragments) > _FRAGMENTED:
                    del fragments[next(iter(fragments))]
                    values.count(notes, "datagrams with a fragment missing")
        except (*_DAMAGE, EOFError):
            notes["truncated"] = f"the capture is cut or damaged after packet {number:,}"
    values.count(notes, "datagrams with a fragment missing", len(fragments))


def _udp(
    link: int, frame: bytes, fragments: dict[tuple[bytes, int], dict[int, Any]]
) -> tuple[Address, int, bytes] | None:
    if link in _LINKS:
        ip = _LINKS[link](frame).data
    else:
        frame = frame[_BARE[link] :]
        ip = (dpkt.ip6.IP6 if frame[0] >> 4 == 6 else dpkt.ip.IP)(frame)
    if not isinstance(ip, dpkt.ip.IP | dpkt.ip6.IP6) or ip.p != socket.IPPROTO_UDP:
        return None
    body = bytes(ip.data)
    if isinstance(ip, dpkt.ip.IP) and (ip.mf or ip.offset):
        pieces = fragments.setdefault((ip.src, ip.id), {})
        pieces[ip.offset * 8] = body, ip.mf
        body = b""
        while (piece := pieces.get(len(body))) and piece[0]:
            body += piece[0]
            if not piece[1]:
                del fragments[ip.src, ip.id]
                break
        else:
            return None
    source, port, length = struct.unpack_from(">3H", body)
    if length > len(body):
        raise ValueError("cut by the capture's snapshot length")
    host = socket.inet_ntop(socket.AF_INET if len(ip.src) == 4 else socket.AF_INET6, ip.src)
    return (host, source), port, body[8:length]
