"""Finished attempts in a data folder: their recordings, their index, and the tutor's memory."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.recorder import database, recording
from rightseat.agents.recorder.journal import Part
from rightseat.agents.recorder.result import Result
from rightseat.bus.episode import Moment
from rightseat.bus.messages import Joined, Remembered

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS attempts (
        id TEXT PRIMARY KEY,
        trainee TEXT NOT NULL,
        task TEXT NOT NULL,
        started REAL NOT NULL,
        passed INTEGER,
        result TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS attempts_by_trainee ON attempts (trainee, started);
    CREATE TABLE IF NOT EXISTS moments (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        attempt TEXT NOT NULL,
        trainee TEXT NOT NULL,
        task TEXT NOT NULL,
        moment TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS moments_by_task ON moments (task);
    CREATE INDEX IF NOT EXISTS moments_by_trainee ON moments (task, trainee);
    CREATE TABLE IF NOT EXISTS lessons (task TEXT PRIMARY KEY, upto INTEGER, briefing TEXT)
"""
_MOMENT = msgspec.json.Decoder(Moment)


class Archive:
    def __init__(self, folder: Path) -> None:
        self._recordings = folder.resolve() / "recordings"
        self._charts = folder.resolve() / "charts"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._recordings.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}. Choose another --data.") from None
        self._index = database.connect(folder / "index.sqlite", _SCHEMA)

    def add(self, joined: Joined, parts: Iterable[Part], tutor: int) -> Result:
        """Record an attempt, unless it was recorded just before a crash."""
        if result := self.find(joined.id):
            return result
        moments: list[str] = []

        def sifted() -> Iterator[Part]:
            for part in parts:
                if isinstance(part, Remembered):
                    moments.append(msgspec.json.encode(part.moment).decode())
                yield part

        with replacing(self._path(joined.id)) as file:
            result = recording.write(file, sifted(), tutor)
        row = joined.id, joined.trainee, result["task"], joined.started, result["passed"]
        with self._index as index:
            index.execute("INSERT INTO attempts VALUES (?,?,?,?,?,?)", [*row, json.dumps(result)])
            index.executemany(
                "INSERT INTO moments VALUES (NULL,?,?,?,?)", ([*row[:3], m] for m in moments)
            )
        return result | {"recording": str(self._path(joined.id))}

    def find(self, attempt: str) -> Result | None:
        return next(self._select("id = ?", attempt), None)

    def results(self, trainee: str | None = None) -> Iterator[Result]:
        """Oldest first."""
        return self._select("trainee = ?", trainee) if trainee else self._select("true")

    def latest_score(self, trainee: str, construct: str) -> float | None:
        query = """
            SELECT json_extract(entry.value, '$.score') AS score
            FROM attempts, json_each(result, '$.constructs') AS entry
            WHERE trainee = ? AND entry.key = ? AND score IS NOT NULL
            ORDER BY started DESC LIMIT 1
        """
        row = self._index.execute(query, [trainee, construct]).fetchone()
        return None if row is None else float(row[0])

    def moments(self, task: str, most: int, trainee: str | None = None) -> list[tuple[str, Moment]]:
        """The latest moments of a task's episodes, oldest first, each with its trainee."""
        whose = {"task": task} if trainee is None else {"task": task, "trainee": trainee}
        query = f"""
            SELECT trainee, moment FROM moments WHERE {" AND ".join(f"{key} = ?" for key in whose)}
            ORDER BY number DESC LIMIT ?
        """
        rows = self._index.execute(query, [*whose.values(), most]).fetchall()
        return [(name, _MOMENT.decode(moment)) for name, moment in reversed(rows)]

    def lessons(self, task: str) -> tuple[int, bytes | None]:
        """The number of the last moment that was consolidated, and what came of it."""
        query = "SELECT upto, briefing FROM lessons WHERE task = ?"
        row = self._index.execute(query, [task]).fetchone()
        return (row[0], row[1].encode()) if row else (0, None)

    def last_moment(self, task: str) -> int:
        query = "SELECT coalesce(max(number), 0) FROM moments WHERE task = ?"
        return int(self._index.execute(query, [task]).fetchone()[0])

    def keep_lessons(self, task: str, upto: int, briefing: bytes) -> None:
        with self._index as index:
            index.execute("REPLACE INTO lessons VALUES (?,?,?)", [task, upto, briefing.decode()])

    def chart(self, task: str) -> Path:
        """Where a task's XML is kept with the explorer's latest machine. An edit parts the two."""
        return self._charts / f"{hashlib.sha256(task.encode()).hexdigest()[:20]}.xml"

    def keep_chart(self, task: str, chart: str) -> None:
        self._charts.mkdir(mode=0o700, exist_ok=True)
        with replacing(self.chart(task)) as file:
            file.write(chart.encode())

    def close(self) -> None:
        self._index.close()

    def _select(self, condition: str, *values: str) -> Iterator[Result]:
        query = f"SELECT id, result FROM attempts WHERE {condition} ORDER BY started"
        for attempt, result in self._index.execute(query, values):
            yield json.loads(result) | {"recording": str(self._path(attempt))}

    def _path(self, attempt: str) -> Path:
        return self._recordings / f"{attempt}.mcap"
