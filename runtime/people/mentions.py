"""Where one trainee appears in what belongs to others, and the same things without them.

A model names its assessors, and the files from which its rules' examples come. A recording holds a
copy of its model, its own assessors, and the names of the files it was read from. None of these
bears on a verdict or a hint, so a recording replays as before when they are blanked.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Set
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from mcap.reader import NonSeekingReader
from mcap.writer import Writer

from rightseat.agents.cog.model import storage
from rightseat.agents.recorder import recording
from rightseat.agents.recorder.listing import fold
from rightseat.agents.recorder.result import Result

ERASED = "erased"
Fields = dict[str, Any]


class Mentions:
    def __init__(
        self, trainee: str, names: Set[str], attempts: Collection[str], others: Collection[str]
    ) -> None:
        """`names` are the trainee's and their guests'. In a file's name, the trainee's counts as
        a whole word that is no part of one of `others`."""
        self.trainee, self.names = trainee, names
        self._recordings = {f"{attempt}.mcap" for attempt in attempts}
        longer = [x for x in others if fold(trainee) in fold(x) and fold(trainee) != fold(x)]
        spared = "|".join(map(_spellings, longer)) or "(?!)"
        words = rf"(?<![^\W_])(?:({spared})|{_spellings(trainee)})(?![^\W_])"
        self._words = re.compile(words, re.IGNORECASE)

    def text(self, text: str) -> str:
        return self._words.sub(lambda found: found[1] or ERASED, text)

    def assessor(self, name: str) -> str:
        return ERASED if name in self.names else name

    def model(self, data: bytes) -> bytes:
        return edit_model(data, lambda s: s in self._recordings or self.text(s) != s, self.assessor)

    def notes(self, notes: Fields) -> Fields:
        """Only the notes on joined files name them, each before a colon."""
        split = ((key.rpartition(": "), note) for key, note in notes.items())
        return {self.text(file) + colon + what: note for (file, colon, what), note in split}

    def record(self, topic: str, fields: Fields) -> Fields:
        if topic == "attempt":
            source, model = fields["source"], fields["model"]
            source = source if source == "live" else self.text(source)
            return fields | {"source": source, "model": model and self.model(model)}
        if topic == "result":
            result = fields["result"]
            return {"result": result | {"notes": self.notes(result["notes"])}}
        if "assessor" in fields:
            return fields | {"assessor": self.assessor(fields["assessor"])}
        return fields

    def search(self, path: Path) -> tuple[bool, bool]:
        """Whether a recording is the trainee's own, and whether it names them."""
        topics: dict[type, str] = {recording.Attempt: "attempt", recording.Outcome: "result"}
        named = False
        for record in recording.read(path):  # to its end, so that only a sound one is rewritten
            if isinstance(record, recording.Attempt) and record.trainee in self.names:
                return True, True
            fields = msgspec.structs.asdict(record)
            named |= self.record(topics.get(type(record), ""), fields) != fields
        return False, named


def edit_model(
    data: bytes, dropped: Callable[[str], bool], assessor: Callable[[str], str] = str
) -> bytes:
    """Without the examples whose source is `dropped`. Untouched, it keeps its bytes and its id."""
    model, replace = storage.decode(data), msgspec.structs.replace

    def bare(rule: Any) -> Any:
        return replace(rule, example=None) if rule.example and dropped(rule.example[0]) else rule

    constructs = tuple(
        replace(
            learned,
            rules=tuple(map(bare, learned.rules)),
            revisions={name: bare(revision) for name, revision in learned.revisions.items()},
            figures=replace(
                learned.figures,
                agreement=[
                    (assessor(a), assessor(b), *rest) for a, b, *rest in learned.figures.agreement
                ],
                slips={assessor(name): slips for name, slips in learned.figures.slips.items()},
            ),
        )
        for learned in model.constructs
    )
    if constructs == model.constructs:
        return data
    return storage.encode(replace(model, constructs=constructs))


def copy(path: Path, file: BinaryIO, edit: Callable[[str, Fields], Fields]) -> Result:
    """Write a sound recording again with its records edited, and return its result."""
    writer, channels, model = Writer(file), dict[str, int](), None
    writer.start(library="rightseat")
    for topic, stamp, data in _messages(path):
        if topic not in channels:
            channels[topic] = writer.register_channel(topic, "msgpack", 0)
        if topic not in ("ticks", "verdicts"):
            fields = edit(topic, msgspec.msgpack.decode(data))
            if topic == "attempt":
                model = fields["model"]
            elif topic == "result" and model:
                fields["result"]["model"] = storage.identify(model)
            data = msgspec.msgpack.encode(fields)
        writer.add_message(channels[topic], stamp, data, stamp)
    writer.finish()  # type: ignore[no-untyped-call]
    return dict(fields["result"])


def _messages(path: Path) -> Iterator[tuple[str, int, bytes]]:
    with path.open("rb") as file:
        for _, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            yield channel.topic, message.log_time, message.data


def _spellings(name: str) -> str:
    """Some file systems take accents apart, and people join a name's words in many ways."""
    forms = dict.fromkeys(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    return "|".join("[ _.-]".join(map(re.escape, form.split() or [form])) for form in forms)
