"""What a task gives the tutor: the words to say, and the formulas to watch for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rightseat.agents.errors import suggest
from rightseat.agents.task.document import Document, Element
from rightseat.agents.task.logic import syntax
from rightseat.agents.task.logic.syntax import FormulaError

if TYPE_CHECKING:
    from rightseat.agents.task.model import Rule, Signal
    from rightseat.agents.task.vocabulary import Vocabulary

PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Hint:
    """Words for the trainee, said when a rule finds something or a formula becomes true."""

    text: str
    danger: bool


@dataclass(frozen=True, slots=True)
class Coaching:
    """A *cue* is a rule's id, or the id of a formula that only the tutor needs."""

    hints: dict[str, Hint]  # by cue
    watched: dict[str, int]  # the nodes of those formulas, whose stretches CogAgent reports
    evidence: "dict[str, tuple[Signal, ...]]"  # what a cue's findings must give the values of


def read(document: Document, words: "Vocabulary", rules: "Mapping[str, Rule]") -> Coaching:
    coaching = Coaching({}, {}, {})
    for element in document.all("hint"):
        if {"rule", "id", "when"} & set(element.attrib) not in ({"rule"}, {"id", "when"}):
            message = 'a hint has either rule="…", or its own id="…" and when="…".'
            raise document.error(element, message)
        evidence, danger = _placeholders(document, words, element), False
        if cue := element.get("rule"):
            with document.reading(element, "rule"):
                if cue not in rules:
                    raise FormulaError(f"unknown rule {cue!r}. {suggest(cue, rules)}")
                if cue in coaching.hints:
                    raise FormulaError(f"{cue!r} has a hint already. Join the two.")
            danger = rules[cue].severity == "major"
        else:
            cue = element.attrib["id"]
            with document.reading(element, "when") as text:
                coaching.watched[cue] = words.present(term := syntax.parse(text))
            evidence = words.evidence(term) | evidence
        danger = element.get("danger", str(danger)).strip().lower() in ("true", "1")
        coaching.hints[cue] = Hint(" ".join((element.text or "").split()), danger)
        coaching.evidence[cue] = tuple(evidence.values())
    return coaching


def _placeholders(document: Document, words: "Vocabulary", element: Element) -> "dict[str, Signal]":
    with document.reading(element) as text:
        if not text.strip():
            raise FormulaError("the hint is empty. Write what the trainee should hear.")
        for match in PLACEHOLDER.finditer(text):
            if match[1] not in words.signals:
                mend = suggest(match[1], words.signals)
                raise FormulaError(f"unknown name {match[1]!r}. {mend}", match.start(1))
    return {name: words.signals[name] for name in PLACEHOLDER.findall(text)}
