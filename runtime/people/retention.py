"""Keeping attempts for so many days and no longer. Until it is set, they are kept for ever."""

import time
from contextlib import closing
from pathlib import Path

import msgspec

from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.recorder.archive import Archive
from rightseat.agents.recorder.listing import Filter
from rightseat.bus import messages as m
from rightseat.runtime.lms.passes import Passes
from rightseat.runtime.people import erasure

FORMAT = 1
MOST_DAYS = 36_500
_DAY = 86_400  # s


class _Setting(msgspec.Struct):
    format: int
    days: int | None


def days(data: Path) -> int | None:
    path = data / "retention.json"
    try:
        setting = msgspec.json.decode(path.read_bytes(), type=_Setting)
        _check(setting.days)
    except FileNotFoundError:
        return None
    except ValueError:
        raise InputError(f"{path}: damaged. Set how long to keep attempts again.") from None
    if setting.format > FORMAT:
        raise InputError(f"{path}: written by a newer Rightseat. Upgrade to open it.")
    return setting.days


def keep(data: Path, kept: int | None) -> None:
    _check(kept)
    with replacing(data / "retention.json") as file:
        file.write(msgspec.json.encode(_Setting(FORMAT, kept)))


def overdue(data: Path, kept: int | None) -> list[str]:
    """The attempts that started more than `kept` days ago."""
    _check(kept)
    with closing(Archive(data)) as archive:
        return archive.lists.ids(Filter(before=time.time() - kept * _DAY)) if kept else []


def expire(data: Path) -> int:
    """Erase the attempts that are overdue, and say how many they were."""
    if (kept := days(data)) is None:
        return 0
    with erasure.lock(data):
        # One that is still in the journal would be recorded again by a restart.
        recent = {part.id for part in erasure.in_journal(data) if isinstance(part, m.Joined)}
        if attempts := [attempt for attempt in overdue(data, kept) if attempt not in recent]:
            erasure.remove(data, attempts)
            erasure.scrub_journal(data)
        with closing(Passes(data)) as passes:
            if unused := passes.unused(time.time() - kept * _DAY):
                passes.forget(unused)
    return len(attempts)


def _check(kept: int | None) -> None:
    if kept is not None and not 1 <= kept <= MOST_DAYS:
        raise InputError(f"attempts cannot be kept for {kept} days. Give 1 to {MOST_DAYS:,}.")
