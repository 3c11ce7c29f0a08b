"""Rules in plain words, with the meaning of each name that they rest on."""

import re
from typing import NamedTuple

from lxml import etree

from rightseat.agents.task.logic.graph import FOREVER
from rightseat.agents.task.logic.syntax import FormulaError, Term, parse
from rightseat.agents.task.model import Rule, Task

_COMPARED = {
    "above": "above ",
    "below": "below ",
    "at_least": "at least ",
    "at_most": "at most ",
    "equal": "",
    "unequal": "not ",
}
_SIGNS = {"plus": "+", "minus": "−", "times": "×", "over": "/"}
_WINDOWS = {
    "mean": "the mean of",
    "std": "the standard deviation of",
    "min": "the lowest",
    "max": "the highest",
    "change": "the change in",
    "rate": "the rate of change of",
    "speed": "the speed of",
}
_FUNCTIONS = {"abs": "the size of", "hypot": "the length of", "distance": "the distance between"}
_STEP = re.compile(r"(.+)\.([^.]+)\.(skipped|out-of-order)")
_MEANINGS = 6  # that are given with one rule


class Wording(NamedTuple):
    sentence: str
    meanings: list[str]

    @property
    def whole(self) -> str:
        return " ".join([self.sentence, *self.meanings])


class Speaker:
    def __init__(self, task: Task) -> None:
        self._task, root = task, etree.fromstring(task.xml)
        self._units = {v.name: v.unit for v in task.variables if v.unit}
        self._amounts = {v.name for v in task.variables if v.kind in ("number", "choice")}
        self._required = {e.get("id"): e for e in root.iterchildren("require")}
        self._hints = {e.get("id"): e.get("when") for e in root.iterchildren("hint")}
        derived = {signal.name for signal in task.derivations}
        self._derivations = [
            parse(e.text or "") for e in root.iterchildren("rule") if e.get("id") in derived
        ]
        self._defined = {
            e.attrib["name"]: e
            for e in root.iterchildren("belief", "intention", "variable", "parameter")
            if (e.text or "").strip() or e.tag == "parameter"
        }

    def rule(self, rule: Rule) -> Wording:
        construct = self._task.constructs[rule.construct]
        if (element := self._required.get(rule.id)) is not None:
            if step := _STEP.fullmatch(rule.id):
                duty = "be done before" if step[3] == "skipped" else "not come after"
                return Wording(f"In {step[1]}, the step {step[2]} must {duty} any later one.", [])
            terms = [parse(text) for text in (element.get("when"), element.text) if text]
            when = f"When {self._truth(terms[0])}, it" if len(terms) > 1 else "It"
            sentence = f"{when} is required that {self._truth(terms[-1])}."
        elif not rule.penalty and rule.id == f"{construct.name}.verdict":
            return Wording(f"The learned model finds {construct.name} {construct.values[0]}.", [])
        else:
            try:
                terms = [parse(rule.text).args[0]]
            except FormulaError:  # a model's rule need not fit the limits of a written one
                return Wording(rule.text, [])
            value = construct.values[rule.value or 0]
            sentence = f"If {self._truth(terms[0])}, then {construct.name} is {value}."
        return Wording(sentence, self._meanings(terms))

    def hint(self, cue: str) -> str | None:
        """For a hint that has a formula of its own."""
        if not (when := self._hints.get(cue)):
            return None
        term = parse(when)
        return Wording(f"It is due when {self._truth(term)}.", self._meanings([term])).whole

    def _meanings(self, terms: list[Term]) -> list[str]:
        found: dict[str, str] = {}
        waiting = list(terms)
        for term in waiting:
            waiting.extend(term.args)
            if term.op != "name" or (name := term.text) in found or len(found) == _MEANINGS:
                continue
            element = self._defined.get(name)
            formulas = [t.args[0] for t in self._derivations if t.args[1].text == name]
            if element is not None and element.tag == "parameter":
                amount = element.get("value"), element.get("unit")
                found[name] = f"{name} is {' '.join(filter(None, amount))}."
            elif element is not None and name in self._amounts:
                formulas = [parse(element.text or "")]
                found[name] = f"{name} is {self._value(formulas[0])}."
            elif formulas := formulas if element is None else [parse(element.text or "")]:
                found[name] = f"{name} means that {', or that '.join(map(self._truth, formulas))}."
            waiting.extend(formulas)
        return list(found.values())

    def _truth(self, term: Term, past: bool = False) -> str:
        op, args, verb = term.op, term.args, "was" if past else "is"

        def part(index: int, past: bool = past) -> str:
            """In brackets, unless its extent is plain."""
            inner, text = args[index], self._truth(args[index], past)
            chained = inner.op == op and op in ("and", "or")
            return text if chained or inner.op in (*_COMPARED, "name", "not") else f"({text})"

        if op in _COMPARED:
            unit = self._units.get(args[0].text) if args[0].op == "name" else None
            other = f"{_COMPARED[op]}{self._value(args[1], unit)}"
            return f"{self._value(args[0])} {verb} {other}"
        match op:
            case "and" | "or":
                return f"{part(0)} {op} {part(1)}"
            case "implies":
                return f"if {part(0)}, then {part(1)}"
            case "not" if args[0].op == "name":
                return f"{args[0].text} {verb} false"
            case "not":
                return f"it is not so that ({self._truth(args[0], past)})"
            case "for":
                return f"{part(0)} for at least {_time(term.bounds[0])}"
            case "prev":
                return f"{part(0, True)} on the tick before"
            case "next":
                return f"{part(0)} on the next tick"
            case "once":
                return f"{part(0, True)} at some time {_behind(term, 'in ') or 'so far'}"
            case "historically":
                return f"{part(0, True)} all the time {_behind(term, 'in ') or 'so far'}"
            case "eventually":
                return f"{part(0)} at some time {_ahead(term) or 'before the end'}"
            case "always":
                return f"{part(0)} all the time {_ahead(term)}".rstrip()
            case "since":
                return f"{part(0)} ever since {part(1, True)} {_behind(term, 'in ')}".rstrip()
            case "until":
                return f"{part(0)} until {part(1)} {_ahead(term)}".rstrip()
            case "true" | "false":
                return "anything happens" if op == "true" else "the impossible happens"
        return f"{term.text} {verb} true"

    def _value(self, term: Term, unit: str | None = None) -> str:
        """`unit` is that of a bare number."""
        op, args = term.op, term.args
        if op == "number":
            return f"{term.text} {term.unit or unit or ''}".rstrip()
        if not args:
            return term.text
        if op == "count":
            return f"the number that hold of ({'; '.join(map(self._truth, args))})"
        if op not in (*_SIGNS, *_WINDOWS, *_FUNCTIONS, "prev"):
            return f"whether {self._truth(term)}"
        unit = unit if op == "minus" and len(args) == 1 else None
        parts = [f"({self._value(arg)})" if arg.args else self._value(arg, unit) for arg in args]
        if op in _SIGNS:
            return f" {_SIGNS[op]} ".join(parts) if args[1:] else f"{_SIGNS[op]}{parts[0]}"
        if op == "prev":
            return f"{parts[0]} on the tick before"
        if op in _FUNCTIONS:
            return f"{_FUNCTIONS[op]} {' and '.join(parts)}"
        span = _behind(term, "over ") or "so far" * (op not in ("rate", "speed"))
        return f"{_WINDOWS[op]} {parts[0]} {span}".rstrip()


def _time(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e9:.10g} s"


def _behind(term: Term, preposition: str) -> str:
    low, high = term.bounds
    if not low:
        return "" if high == FOREVER else f"{preposition}the last {_time(high)}"
    return f"{_time(low)} {'or more' if high == FOREVER else f'to {_time(high)}'} ago"


def _ahead(term: Term) -> str:
    low, high = term.bounds
    if not low:
        return "" if high == FOREVER else f"in the next {_time(high)}"
    return f"{_time(low)} {'or more' if high == FOREVER else f'to {_time(high)}'} later"
