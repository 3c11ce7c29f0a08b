"""The attributes of a task's <source>, checked against what that source declares."""

import re
from typing import TypeVar

import msgspec

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.task.model import Task

S = TypeVar("S", bound="Settings")


class Settings(msgspec.Struct, frozen=True, kw_only=True, rename="kebab"):
    """A source's attributes are the fields of a subclass, which may raise ValueError on them."""


class Layout(Settings, frozen=True):
    """Of tables."""

    sheet: str | None = None
    signal: str | None = None  # with one row for each signal, the column that names it
    value: str = "value"
    unit: str | None = None
    join: bool = False  # a trainee's files are parts of one attempt


def read(task: Task, kind: str, shape: type[S]) -> S:
    given, place = {}, f"task {task.id}"
    if choice := task.sources.get(kind):
        given, place = choice.settings, choice.place
    fields = {field.encode_name: field for field in msgspec.structs.fields(shape)}
    for name in given:
        if name not in fields:
            raise InputError(f"{place}: a {kind} source has no {name!r}. {suggest(name, fields)}")
    for name, field in fields.items():
        if field.required and name not in given:
            raise InputError(f'{place}: the {kind} source lacks its {name}. Add {name}="…".')
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        message = str(error).replace("`", "").replace(", got str", "")
        if named := re.fullmatch(r"(.*) - at \$\.(.*)", message):
            message = f"{named[2]} cannot be {given[named[2]]!r}. {named[1]}."
        raise InputError(f"{place}: {message}") from None
