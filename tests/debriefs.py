"""Attempts to debrief, shared by the tests and the benchmark."""

from contextlib import closing
from pathlib import Path

from rightseat.agents.recorder.archive import Archive
from rightseat.agents.recorder.journal import Journal
from rightseat.bus import messages as m
from rightseat.runtime.processes.loop import Loop
from tests.support import block, until

DRAWN = "#plot[aria-busy=false]"


def record(folder, task, ticks, trainee="t", **options):
    """The path of a new recording in a data folder."""
    with closing(Archive(folder)) as archive:
        result = Loop(archive).assess(task, trainee, "test", [block(task, ticks)], **options)
    return Path(result["recording"])


def under_way(server, trainee):
    """The id of a trainee's latest attempt, once it is in the journal."""
    with closing(Journal(server.data / "journal.sqlite")) as journal:

        def joined():
            said = [*journal.tail(), *journal.outline()]
            return [part for part in said if isinstance(part, m.Joined) and part.trainee == trainee]

        return max(until(joined), key=lambda part: part.started).id
