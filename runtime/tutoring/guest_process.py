"""One guest codelet's process: a view a line on standard input, and its bids a line on output."""

import sys
from importlib.metadata import entry_points

import msgspec

from rightseat.agents.errors import suggest
from rightseat.agents.tutor.codelets.guest import View
from rightseat.runtime import parent


def main(name: str) -> None:
    replies, requests = parent.answers(), parent.follow()

    def reply(answer: dict[str, float] | str) -> None:
        replies.write(msgspec.json.encode(answer) + b"\n")
        replies.flush()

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
