"""An attempt's result: the mapping that `--json` prints and that a simulator receives."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from rightseat.agents.recorder.journal import Part
from rightseat.agents.task.loader import from_xml
from rightseat.bus import messages as m

Result = dict[str, Any]


def assemble(parts: Iterable[Part]) -> Result:
    events, interventions = [], []
    for part in parts:
        match part:
            case m.Joined():
                joined = part
            case m.Finished():
                notes = part.notes
            case m.Graded():
                grade = part
            case m.Event():
                events.append(_fields(part, "attempt"))
            case m.Intervention():
                interventions.append(_fields(part, "attempt", "number"))
    return {
        "trainee": joined.trainee,
        "task": from_xml(joined.task).id,
        **_fields(grade, "attempt", "scores"),
        "constructs": {name: {"score": score} for name, score in grade.scores.items()},
        "events": sorted(events, key=lambda event: (event["start"], event["rule"])),
        "interventions": interventions,
        "notes": notes,
    }


def _fields(message: m.Message, *without: str) -> dict[str, Any]:
    fields = asdict(message)
    for name in without:
        del fields[name]
    return fields
