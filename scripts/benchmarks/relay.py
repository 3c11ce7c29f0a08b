"""An empty relay of the live path's shape: seats → gate → hub → stage → hub → listener."""

import time

import zmq

from rightseat.bus.sockets import Address, open_socket
from rightseat.runtime.processes.table import AGENTS


def _publisher(address: Address):
    out = open_socket(zmq.PUB)
    out.connect(address.publish)
    return out


def subscriber(address: Address, topic):
    socket = open_socket(zmq.SUB)
    socket.connect(address.subscribe)
    socket.subscribe(topic)
    return socket


def gate(address: Address, endpoint):
    seats, out = open_socket(zmq.ROUTER), _publisher(address)
    seats.backlog = 4096
    seats.bind(endpoint)
    while seats.poll():
        ticks = []
        try:
            while seats.recv(zmq.NOBLOCK):
                ticks.append(seats.recv())
        except zmq.Again:
            out.send(b"f" + b"".join(ticks))
        time.sleep(AGENTS["sim"].pause)


def stage(address: Address):
    frames, out = subscriber(address, b"f"), _publisher(address)
    while True:
        out.send(b"a" + frames.recv()[1:])
