"""Finished attempts in a data folder: their recordings, and the index that finds them."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from rightseat.agents.errors import InputError
from rightseat.agents.files import replacing
from rightseat.agents.recorder import database, recording
from rightseat.agents.recorder.journal import Part
from rightseat.agents.recorder.result import Result
from rightseat.bus.messages import Joined

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS attempts (
        id TEXT PRIMARY KEY,
        trainee TEXT NOT NULL,
        task TEXT NOT NULL,
        started REAL NOT NULL,
        passed INTEGER,
        result TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS attempts_by_trainee ON attempts (trainee, started)
"""


class Archive:
    def __init__(self, folder: Path) -> None:
        self._recordings = folder.resolve() / "recordings"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._recordings.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}. Choose another --data.") from None
        self._index = database.connect(folder / "index.sqlite", _SCHEMA, version=1)

    def add(self, joined: Joined, parts: Iterable[Part], tutor: int) -> Result:
        """Record an attempt, unless it was recorded just before a crash."""
        if result := self.find(joined.id):
            return result
        with replacing(self._path(joined.id)) as file:
            result = recording.write(file, parts, tutor)
        row = joined.id, joined.trainee, result["task"], joined.started, result["passed"]
        with self._index as index:
            index.execute("INSERT INTO attempts VALUES (?,?,?,?,?,?)", [*row, json.dumps(result)])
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

    def close(self) -> None:
        self._index.close()

    def _select(self, condition: str, *values: str) -> Iterator[Result]:
        query = f"SELECT id, result FROM attempts WHERE {condition} ORDER BY started"
        for attempt, result in self._index.execute(query, values):
            yield json.loads(result) | {"recording": str(self._path(attempt))}

    def _path(self, attempt: str) -> Path:
        return self._recordings / f"{attempt}.mcap"
