"""The bench's slow work. Each *run* is a process of low priority, so no live page waits for it."""

import secrets
import subprocess
import sys
import threading
from typing import Any, Literal

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from rightseat.runtime.console.bench import drafts, models
from rightseat.runtime.console.bench.served import Served, tab
from rightseat.runtime.console.context import Context
from rightseat.runtime.learning.shelf import Shelf
from rightseat.runtime.syllabus import Syllabus

router = APIRouter()
AT_ONCE, _KEPT = 4, 40  # runs
Kind = Literal["trial", "learning", "causes", "machines"]


class Wanted(BaseModel, extra="forbid"):
    kind: Kind
    text: str | None = Field(None, description="A draft to try, instead of the task in force.")
    model: str | None = Field(None, description="A model to try, instead of the one in force.")
    most: int | None = Field(
        1000, ge=1, le=10**9, description="The latest attempts to read; null for all."
    )


class Run:
    def __init__(self, kind: Kind, task: str, order: bytes) -> None:
        self.about, self.order = (kind, task), order
        self.state: dict[str, Any] = {"id": secrets.token_hex(8), "running": True, "share": 0.0}
        command = [sys.executable, "-P", "-m", "rightseat.runtime.bench.worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._stopped = False
        threading.Thread(target=self._follow, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()

    def _follow(self) -> None:
        """The worker ends when its input closes, as it does if the console dies."""
        pipe, lines = self._process.stdin, self._process.stdout
        assert pipe and lines
        try:
            pipe.write(self.order + b"\n")
            pipe.flush()
            for line in lines:
                self.state = self.state | msgspec.json.decode(line)
        except (OSError, ValueError):
            self._process.kill()
        self._process.communicate()
        ending = "It was stopped." if self._stopped else "It failed. The server's log says why."
        unfinished = {} if "result" in self.state else {"error": ending}
        self.state = unfinished | self.state | {"running": False}


_runs: dict[str, Run] = {}
_lock = threading.Lock()


@router.get("/bench/causes", include_in_schema=False)
def causes_page(request: Request, served: Served) -> Response:
    return tab(request, "causes", served)


@router.get("/bench/machines", include_in_schema=False)
def machines_page(request: Request, served: Served) -> Response:
    return tab(request, "machines", served)


@router.post("/api/bench/runs", status_code=202)
def start(wanted: Wanted, served: Served, console: Context) -> dict[str, Any]:
    """Start a trial on past attempts, learning, a search for causes, or drawing the machines.

    If the same is already running, the answer is that run.
    """
    task, shelf = Syllabus(console.data, [served])[served.id], Shelf(console.data, served)
    order: dict[str, object] = {"kind": wanted.kind, "data": str(console.data)}
    if wanted.kind == "learning":  # which follows the revisions by itself
        order |= {"task": served.xml}
    else:
        task = task if wanted.text is None else drafts.read(wanted.text, served)
        model = wanted.model or next(reversed(shelf.approved()), None)
        path = model and str(models.find(shelf, model))
        order |= {"task": task.xml, "model": path, "most": wanted.most}
    encoded = msgspec.json.encode(order)
    with _lock:
        running = [run for run in _runs.values() if run.state["running"]]
        if same := next((run for run in running if run.order == encoded), None):
            return same.state
        if len(running) >= AT_ONCE:
            raise HTTPException(429, "The bench is busy. Try again when one of its runs has ended.")
        for name in [name for name in _runs if _runs[name] not in running][:-_KEPT]:
            del _runs[name]
        run = Run(wanted.kind, served.id, encoded)
        _runs[run.state["id"]] = run
    return run.state


@router.get("/api/bench/runs")
def under_way(kind: Kind, served: Served) -> list[dict[str, Any]]:
    """The task's runs of one kind that have not ended."""
    with _lock:
        states = [run.state for run in _runs.values() if run.about == (kind, served.id)]
    return [state for state in states if state["running"]]


@router.get("/api/bench/runs/{run}")
def progress(run: str, console: Context) -> dict[str, Any]:
    """The `share` that is done, and in the end a `result` or an `error`."""
    state = _find(run).state
    if changes := state.get("result", {}).get("changes"):  # some may have been erased since
        changes[:] = [change for change in changes if console.archive.find(change["attempt"])]
    return state


@router.delete("/api/bench/runs/{run}", status_code=204)
def stop(run: str) -> None:
    """Stop a run."""
    _find(run).stop()


def _find(run: str) -> Run:
    if found := _runs.get(run):
        return found
    raise HTTPException(404, "That run is no longer known. Start it again.")
