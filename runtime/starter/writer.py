"""A survey as the text of a task. Names from the source are written as data, never as markup."""

import re
from collections.abc import Mapping

from lxml import etree

from rightseat.agents.task import limits, units
from rightseat.agents.task.includes import library
from rightseat.agents.task.logic.syntax import KEYWORDS
from rightseat.runtime.starter import signals
from rightseat.runtime.starter.columns import Column, Survey

_LABEL = r"\b(rating|label|grade|style|behaviou?r|evaluation|verdict|assessment|class)\b"
_WORST_FIRST = ("bad|poor|fail|aggressive|unsafe|harsh|drowsy", "fair|ok|medium", "good|pass|safe")
_NEEDS = {  # each library rule's signals, under the names of its settings
    "speed-limit": ("speed",),
    "harsh-braking": ("speed",),
    "following-distance": ("speed", "gap"),
    "cornering": ("speed", "lateral"),
    "lane-keeping": ("offset",),
    "signalling": ("turning", "indicator"),
    "economy": ("speed", "rpm"),
}
_AT_A_LINE = {"giving-way": ("traffic", "right"), "red-light": ("light", "red")}
_HARDEST_STOP = 12.0  # m/s², which no road vehicle reaches
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]")


class Writer:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._lines = survey, list[str]()
        self._columns = [c for c in survey.columns.values() if not _UNWRITABLE.search(c.name)]
        self._roles = signals.find(self._columns)
        self._taken = {entry.get("construct", "") for entry in library().values()} | {*library()}
        self._taken |= {*KEYWORDS, "S", "U"}
        self._names: dict[str, str] = {}  # in the task, by column

    def text(self) -> str:
        for tag in ("source", "time", "trainee"):
            if attributes := self._survey.elements.get(tag):
                self._add(tag, attributes, "a guess: check it" if "guessed" in attributes else "")
        self._lines.append("")
        for column in self._columns:
            self._declare(column)
        self._lines.append("")
        self._rules()
        id = re.sub(r"[^A-Za-z0-9_.-]+", "-", self._survey.name).strip("-")[:100] or "task"
        body = "\n".join(f"  {line}".rstrip() for line in self._lines).strip("\n")
        return f'<task id="{id}">\n{body}\n</task>\n'

    def _declare(self, column: Column) -> None:
        listed = list(column.words.values())
        unlistable = any("," in word or _UNWRITABLE.search(word) for word in listed)
        if column.kind in ("empty", "dates") or unlistable or len(listed) > limits.VALUES:
            why = {"empty": "has no values", "dates": "holds dates"}.get(
                column.kind, "is free text"
            )
            return self._comment(f"Left out: {column.name} {why}.")
        name = self._names[column.name] = self._free(column.name)
        attributes = {"name": name} | ({"from": column.name} if name != column.name else {})
        role = next((role for role, chosen in self._roles.items() if chosen is column), None)
        remark = ""
        if re.search(_LABEL, column.plain) and (labels := _labels(column)):
            attributes |= {"from": column.name, "values": " ".join(labels)}
            return self._add("construct", attributes, "labels to learn from: put the worst first")
        if column.truths or (role and signals.ROLES[role].unit is None):
            attributes["type"] = "event" if column.kind == "event" else "bool"
        elif column.kind == "words":
            attributes["values"] = " ".join(listed)
            remark = "if these are ratings, make it a construct" if 1 < len(listed) < 8 else ""
        elif column.unit and units.is_unit(column.unit):
            attributes["unit"] = column.unit
        elif role and (unit := signals.guess_unit(role, column)):
            attributes |= {"unit": unit, "guessed": "true"}
            remark = "the unit is a guess: check it"
        if role == "speed" and self._survey.period >= 0.5:  # faster ticks are too coarse for this
            factor = units.convert(units.parse("m/s"), units.parse(attributes["unit"])).factor
            attributes["max-rate"] = f"{_HARDEST_STOP * factor:.3g}"
        if column.constant:
            value = f"{column.low:g}" if column.kind == "number" else listed[0]
            remark = f"constant: always {value}{f'; {remark}' if remark else ''}"
        return self._add("variable", attributes, remark)

    def _rules(self) -> None:
        have = {role: self._names[column.name] for role, column in self._roles.items()}
        axes = next((pair for pair in (("lat", "lon"), ("x", "y")) if {*pair} <= {*have}), None)
        if axes and "speed" not in have:
            names = {what: self._free(what.title()) for what in ("speed", "acceleration", "jerk")}
            place, have["speed"] = self._free("Position"), names["speed"]
            self._add("place", {"name": place} | {axis: have[axis] for axis in axes})
            self._add("include", {"name": "motion", "place": place} | names)
        chosen = {
            name: {need: have[need] for need in needs}
            for name, needs in _NEEDS.items()
            if {*needs} <= {*have}
        }
        for name, (words, value) in _AT_A_LINE.items():
            for column in self._columns:
                fits = column.plain.endswith(words) and value in column.words
                if fits and "distance" in have and column.name in self._names:
                    when = f"{self._names[column.name]} = {column.words[value]}"
                    chosen[name] = {"when": when, "distance": have["distance"]}
        if not chosen:
            self._comment("None of the library's signals was found. Add a construct and its rules.")
            return
        self._comment("The library's rules for these signals. The limits are examples: tune them.")
        for name, settings in chosen.items():
            if limit := library()[name].get("limit"):
                settings["limit"] = have.get("limit", limit) if name == "speed-limit" else limit
            self._add("include", {"name": name} | settings)
        self._add("pass", {"minor": "3", "major": "0"})

    def _free(self, wanted: str) -> str:
        base = re.sub(r"\W+", "_", wanted).strip("_")[:90] or "Signal"
        name = base = base if re.match(r"[^\W\d]", base) else f"_{base}"
        number = 1
        while name in self._taken:
            name = f"{base}_{(number := number + 1)}"
        self._taken.add(name)
        return name

    def _add(self, tag: str, attributes: Mapping[str, str], remark: str = "") -> None:
        clean = {key: _UNWRITABLE.sub("", value) for key, value in attributes.items()}
        line = etree.tostring(etree.Element(tag, clean), encoding="unicode")
        self._lines.append(f"{line}  {_comment(remark)}" if remark else line)

    def _comment(self, text: str) -> None:
        self._lines.append(_comment(text))


def _comment(text: str) -> str:
    return f"<!-- {re.sub('-{2,}', '-', _UNWRITABLE.sub('', text))} -->"


def _labels(column: Column) -> list[str]:
    """Words, or a short scale of whole numbers."""
    if column.kind == "number":
        whole = all(x.is_integer() for x in column.first) and 0 < column.high - column.low < 11
        return [str(n) for n in range(int(column.low), int(column.high) + 1)] if whole else []

    def rank(word: str) -> float:
        return next((i for i, p in enumerate(_WORST_FIRST) if re.match(p, word.casefold())), 1.5)

    return sorted(column.words.values(), key=rank) if len(column.words) > 1 else []
