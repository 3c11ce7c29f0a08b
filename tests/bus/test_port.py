import pytest
import zmq

from rightseat.bus import messages as m
from rightseat.bus.hub import private_address
from rightseat.bus.port import Port
from rightseat.runtime.processes.shell import readable


@pytest.fixture
def wire(tmp_path_factory):
    """Two ports, and a function that passes the next message between them or loses it."""
    address, context = private_address(tmp_path_factory.mktemp("bus")), zmq.Context.instance()
    inbound, outbound = context.socket(zmq.XSUB), context.socket(zmq.XPUB)
    inbound.bind(address.publish)
    outbound.bind(address.subscribe)
    inbound.send(b"\1")
    sender, listener = Port("a", address, []), Port("b", address, ["inquiries"])
    for _ in range(3):
        outbound.recv()
    while not inbound.poll(10):
        sender.beat("starting")
    sender.publish([m.Stop()])
    while b"Stop" not in inbound.recv():
        pass
    sender.enter("one")
    listener.enter("one")

    async def relay(heard=True, lose=False):
        data = inbound.recv()
        if not lose:
            outbound.send(data)
        while heard and not listener.socket.poll(0):
            await readable([listener.socket], 1)
        return [item.message for item in listener.drain()]

    yield sender, listener, relay
    for end in (sender, listener, inbound, outbound):
        end.close()


async def test_a_port_hears_only_its_topics_and_its_epoch(wire):
    sender, listener, relay = wire
    sender.publish([m.Checkpoint(), m.Inquiry("x")])
    assert await relay(heard=False) + await relay() == [m.Inquiry("x")]
    sender.enter("two")
    sender.publish([m.Inquiry("y")])
    assert await relay() == [] and listener.epoch == "one"


@pytest.mark.parametrize("after", ["message", "heartbeat"])
async def test_a_lost_message_is_noticed(wire, after):
    sender, listener, relay = wire
    sender.publish([m.Inquiry("lost")])
    await relay(heard=False, lose=True)
    sender.publish([m.Inquiry("next")]) if after == "message" else sender.beat("running")
    assert m.Inquiry("next") not in await relay()
    assert listener.epoch == ""
