"""One guest codelet's process: a view a line on standard input, and its bids a line on output."""

import os
import signal
import sys
import threading
from importlib.metadata import entry_points
from queue import SimpleQueue

import msgspec

from rightseat.agents.errors import suggest
from rightseat.agents.tutor.codelets.guest import View


def main(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies, requests = os.fdopen(os.dup(1), "wb", buffering=0), SimpleQueue[bytes]()
    os.dup2(2, 1)  # whatever the codelet prints goes to the log

    def listen() -> None:
        for line in sys.stdin.buffer:
            requests.put(line)
        os._exit(0)  # with the tutor, even if the codelet hangs

    def reply(answer: dict[str, float] | str) -> None:
        replies.write(msgspec.json.encode(answer) + b"\n")

    threading.Thread(target=listen, daemon=True).start()
    installed = entry_points(group="rightseat.codelets")
    if name in installed.names:
        codelet = installed[name].load()
        reply({})
    else:
        reply(f"no installed package provides it. {suggest(name, installed.names)}")
    while view := requests.get():
        try:
            bids = codelet(msgspec.json.decode(view, type=View)) or {}
            reply({str(words): float(salience) for words, salience in bids.items()})
        except Exception as error:
            reply(repr(error))


if __name__ == "__main__":
    main(sys.argv[1])
