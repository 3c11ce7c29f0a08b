"""Pages of attempts and of trainees, from the index."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from rightseat.agents.recorder.result import Result

Grade = Literal["passed", "failed", "ungraded"]
GRADES: dict[bool | None, Grade] = {True: "passed", False: "failed", None: "ungraded"}
_DIGITS = re.compile("[0-9]+")
_STORED = {"passed": "1", "failed": "0", "ungraded": "NULL"}
_CASES = (f"WHEN id IN (SELECT value FROM json_each(:{g})) THEN {x}" for g, x in _STORED.items())
_PASSED = f"CASE {' '.join(_CASES)} ELSE passed END"
_PAGE = "LIMIT :most OFFSET :skip"
_BY_NAME = "GROUP BY trainee ORDER BY rank_of(min(trainee)), trainee"
_CONDITIONS = {
    "trainee": "trainee = :trainee",
    "task": "task = :task",
    "since": "started >= :since",
    "before": "started < :before",
    "ids": "id IN (SELECT value FROM json_each(:ids))",
    # Folding calls Python, so it is done for each name and not for each attempt.
    "search": """+trainee IN (
        SELECT trainee FROM attempts GROUP BY trainee HAVING instr(fold(min(trainee)), :search)
    )""",
}


class Filter(NamedTuple):
    trainee: str | None = None
    search: str | None = None  # any part of a trainee's name, in any case
    task: str | None = None
    grade: Grade | None = None
    since: float | None = None  # seconds since 1970
    before: float | None = None
    amended: Mapping[str, bool | None] = {}  # by id: `passed`, in place of the recorded one
    ids: Sequence[str] | None = None


class Listed(NamedTuple):
    id: str
    started: float
    result: Result


class Trainee(NamedTuple):
    name: str
    attempts: int
    passed: int
    failed: int
    latest: float  # the start of the latest attempt


class Lists:
    def __init__(self, index: sqlite3.Connection, load: Callable[[str, str], Result]) -> None:
        self._index, self._load = index, load
        index.create_function("fold", 1, fold, deterministic=True)
        index.create_function("rank_of", 1, _rank, deterministic=True)

    def attempts(self, which: Filter, skip: int = 0, most: int = -1) -> Iterator[Listed]:
        """Newest first. A result is read only when its turn comes."""
        rest = f"ORDER BY started DESC, id DESC {_PAGE}"
        for attempt, started in self._ask("id, started", which, rest, skip=skip, most=most):
            query = "SELECT result FROM attempts WHERE id = ?"
            for (result,) in self._index.execute(query, [attempt]).fetchall():
                yield Listed(attempt, started, self._load(attempt, result))

    def ids(self, which: Filter) -> list[str]:
        """Oldest first."""
        return [attempt for (attempt,) in self._ask("id", which, "ORDER BY started, id")]

    def count(self, which: Filter) -> int:
        return int(self._ask("count(*)", which)[0][0])

    def trainees(self, which: Filter, skip: int = 0, most: int = -1) -> list[Trainee]:
        """By name. The page's names are found first, so that only their attempts are counted."""
        page = f"SELECT trainee FROM attempts WHERE {_where(which)} {_BY_NAME} {_PAGE}"
        columns = f"trainee, count(*), sum({_PASSED} IS 1), sum({_PASSED} IS 0), max(started)"
        rows = self._ask(
            columns, which, f"AND trainee IN ({page}) {_BY_NAME}", skip=skip, most=most
        )
        return [Trainee(*row) for row in rows]

    def names(self, which: Filter) -> list[str]:
        return [name for (name,) in self._ask("DISTINCT trainee", which)]

    def count_trainees(self, which: Filter) -> int:
        return int(self._ask("count(DISTINCT trainee)", which)[0][0])

    def tasks(self, which: Filter) -> list[str]:
        return [task for (task,) in self._ask("DISTINCT task", which, "ORDER BY task")]

    def constructs(self, which: Filter) -> list[str]:
        """This reads every result that matches."""
        each = "(SELECT json_group_array(key) FROM json_each(result, '$.constructs'))"
        return sorted(
            {c for (row,) in self._ask(f"DISTINCT {each}", which) for c in json.loads(row)}
        )

    def _ask(self, columns: str, which: Filter, rest: str = "", **values: int) -> list[Any]:
        """All rows at once: an open cursor would hold up an erasure."""
        given = which._asdict() | {"search": which.search and fold(which.search)}
        given["ids"] = json.dumps(which.ids)
        for passed, grade in GRADES.items():
            given[grade] = json.dumps([id for id, now in which.amended.items() if now is passed])
        query = f"SELECT {columns} FROM attempts WHERE {_where(which)} {rest}"
        return self._index.execute(query, given | values).fetchall()


def _where(which: Filter) -> str:
    given = which._replace(search=which.search or None)._asdict()
    conditions = [sql for name, sql in _CONDITIONS.items() if given[name] is not None]
    if which.grade:
        conditions.append(f"{_PASSED} IS {_STORED[which.grade]}")
    return " AND ".join(conditions) or "true"


def fold(name: str) -> str:
    """Names that differ only in case, or in how their accents are encoded, fold to the same."""
    return unicodedata.normalize("NFC", name).casefold()


def _rank(name: str) -> str:
    """So that "seat 2" comes before "seat 10"."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), fold(name))
