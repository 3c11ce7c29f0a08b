"""A task's text as it comes from a browser.

A task can name code to run and addresses to open, and says in which units simulators speak. Only
the served file may set those, so a draft must leave them as they are. The task reader itself takes
no DOCTYPE, and its includes come from the built-in library alone.
"""

import re
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from rightseat.agents.errors import InputError
from rightseat.agents.task import limits
from rightseat.agents.task.document import Document, Element
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task
from rightseat.runtime.enrolment import Registrar

BODY_BYTES = 2 * limits.FILE_BYTES + 4096  # of a request with one: JSON doubles quotes and breaks
_PLACED = re.compile(r"task:(\d+):(\d+): (.*)", re.DOTALL)
_DECLARATION = re.compile(r"\A\ufeff?<\?xml[^>]*>")
_IN_THE_FILE = "Leave it as it was here, and change it in the served file."


class Mistake(NamedTuple):
    message: str
    line: int | None = None  # from 1
    column: int | None = None

    @classmethod
    def of(cls, error: InputError) -> "Mistake":
        if placed := _PLACED.fullmatch(str(error)):
            return cls(placed[3], int(placed[1]), int(placed[2]))
        return cls(str(error))


def decoded(text: str) -> str:
    """Text has no encoding, so one that it declares is blanked. Every place stays where it is."""
    return _DECLARATION.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def read(text: str, served: Task) -> Task:
    document = Document(decoded(text).encode(errors="replace"), "task")
    if document.root.get("id") != served.id:
        raise document.error(document.root, f'the id stays the same. Write id="{served.id}".', "id")
    original = list(etree.fromstring(served.xml).iterchildren("source", "codelet", "explorer"))
    for element in document.all("source", "codelet", "explorer"):
        if _powers(element) not in map(_powers, original):
            message = f"<{element.tag!s}> can name code to run or an address to open."
            raise document.error(element, f"{message} {_IN_THE_FILE}")
    task = from_xml(decoded(text))
    if lost := sorted(set(served.sources) - set(task.sources)):
        raise document.error(document.root, f"the {lost[0]} source is missing. {_IN_THE_FILE}")
    before, now = _inputs(served), _inputs(task)
    if changed := [name for name in before | now if before.get(name) != now.get(name)]:
        declared = (e for e in document.all("variable") if e.get("name") == changed[0])
        message = (
            f"simulators send {changed[0]}, so its name, type, values, unit and column are fixed."
        )
        if changed[0] not in before:
            message = (
                f"no simulator sends {changed[0]}. Give it a formula, or add it to the served file."
            )
        raise document.error(next(declared, document.root), message)
    return task


def check_enrolment(task: Task, data: Path) -> None:
    """Refuse a task under which no attempt could start."""
    try:
        Registrar(data).enrol(task, "")
    except InputError as error:
        message = str(error)
        if message.startswith("the model in force"):
            message = f"{message.partition('. Use the task')[0]}. Roll that model back first."
        raise InputError(message) from None


def _powers(element: Element) -> object:
    if element.tag == "explorer":
        actions = [(e.get("action"), e.get("controller")) for e in element.iterchildren("do")]
        return element.tag, element.get("world"), element.get("steps"), actions
    return element.tag, dict(element.attrib)


def _inputs(task: Task) -> dict[str, object]:
    return {v.name: (v.kind, v.values, v.unit, v.column) for v in task.inputs}
