"""Formula text to a tree of terms. Names, types and units are left to `meaning`."""

import re
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from rightseat.agents.errors import suggest
from rightseat.agents.task import limits
from rightseat.agents.task.logic.graph import FOREVER

FUTURE = frozenset({"next", "eventually", "always", "until"})
KEYWORDS = FUTURE | {
    *("not", "and", "or", "true", "false", "above", "below"),
    *("prev", "once", "historically", "since", "for"),
}
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "min": 60 * 10**9, "h": 3600 * 10**9}
_DURATION = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*(ms|us|ns|s|min|h)?")
_COMPARISONS = ("ABOVE", "AT_LEAST", "BELOW", "AT_MOST", "EQUAL", "UNEQUAL")


class FormulaError(ValueError):
    """A mistake at a character of a formula."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


class Term(NamedTuple):
    op: str  # the operator's word, or "number", "name" or "quoted"
    offset: int  # of the operator, in the formula's text
    text: str  # the operator or word as written
    args: tuple["Term", ...] = ()
    bounds: tuple[int, int] = (0, FOREVER)  # ns
    unit: str | None = None
    depth: int = 1
    future: bool = False  # whether any operator in here looks ahead


def parse(text: str) -> Term:
    if len(text) > limits.FORMULA_CHARACTERS:
        raise FormulaError(
            f"the formula is longer than {limits.FORMULA_CHARACTERS:,} characters. "
            "Name parts of it as beliefs."
        )
    try:
        term = _parser().parse(text)
    except UnexpectedInput as error:
        raise _explain(error, text) from None
    assert isinstance(term, Term)
    return term


def duration(text: str, offset: int = 0) -> int:
    """Nanoseconds, read without passing through a float."""
    if text.strip() in ("inf", "∞"):
        return FOREVER
    if not (match := _DURATION.fullmatch(text.strip())):
        raise FormulaError(f"{text!r} is not a time. Write it like 2s, 500ms or inf.", offset)
    nanoseconds = round(Decimal(match[1]) * _NANOSECONDS[match[2] or "s"])
    if nanoseconds >= FOREVER:
        raise FormulaError(f"{text} is too long a time. Write inf for no limit.", offset)
    return nanoseconds


def conjuncts(term: Term) -> list[Term]:
    return [part for arg in term.args for part in conjuncts(arg)] if term.op == "and" else [term]


def _term(token: Token, *args: Term, bounds: tuple[int, int] | None = None) -> Term:
    offset = token.start_pos or 0
    op = str(token) if token.type in ("WINDOW", "FUNCTION", "TRUTH") else token.type.lower()
    depth = 1 + max((arg.depth for arg in args), default=0)
    if depth > limits.FORMULA_DEPTH:
        raise FormulaError(
            f"the formula nests deeper than {limits.FORMULA_DEPTH} operators. "
            "Name parts of it as beliefs.",
            offset,
        )
    future = op in FUTURE or any(arg.future for arg in args)
    return Term(op, offset, str(token), args, bounds or (0, FOREVER), None, depth, future)


@v_args(inline=True)
class _Terms(Transformer[Token, Term]):
    def infix(self, left: Term, op: Token, right: Term) -> Term:
        return _term(op, left, right)

    def span(self, left: Term, op: Token, bounds: tuple[int, int] | None, right: Term) -> Term:
        return _term(op, left, right, bounds=bounds)

    def prefix(self, op: Token, *args: Term) -> Term:
        return _term(op, *args)

    def bounded(self, op: Token, bounds: tuple[int, int] | None, arg: Term) -> Term:
        return _term(op, arg, bounds=bounds)

    def held(self, arg: Term, op: Token, time: Token) -> Term:
        return _term(op, arg, bounds=(duration(time, time.start_pos or 0), FOREVER))

    def number(self, digits: Token, unit: Token | None) -> Term:
        return _term(digits)._replace(unit=unit and str(unit))

    def word(self, word: Token) -> Term:
        return _term(word)._replace(text=word.strip("'\""))

    def bounds(self, first: Token, second: Token | None) -> tuple[int, int]:
        times = [duration(time, time.start_pos or 0) for time in (first, second) if time]
        low, high = times if second else (0, times[0])
        if low > high or low == FOREVER:
            raise FormulaError(
                f"the bounds [{first}, {second}] hold no time. Put the shorter one first.",
                first.start_pos or 0,
            )
        return low, high


@cache
def _parser() -> Lark:
    grammar = (files(__package__) / "grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, start="formula", parser="lalr", transformer=_Terms())


def _explain(error: UnexpectedInput, text: str) -> FormulaError:
    token = error.token if isinstance(error, UnexpectedToken) else None
    expected = error.expected if isinstance(error, UnexpectedToken) else set()
    unclosed = text.count("(") - text.count(")")
    if token is not None and token.type == "$END":
        mend = "Add the missing ')'." if unclosed > 0 else "Something must follow."
        return FormulaError(f"the formula ends too soon. {mend}", len(text.rstrip()))
    offset = error.pos_in_stream or 0
    word = re.split(r"(?<=\w)\b|(?<=\W)", text[offset:], maxsplit=1)[0]
    before = re.findall(r"\w+", text[:offset])[-1:]
    if "DURATION" in expected:
        mend = "Write a time such as 2s or 500ms."
    elif word == ")" and unclosed < 0:
        mend = "Remove it, or add its '('."
    elif word == "(" and before and before[0] in ("mean", "std", "min", "max", "change"):
        mend = f"Give the window's length, as in {before[0]}[5s](…)."
    elif word == "," and text[offset + 1 : offset + 2].isdigit():
        mend = "Write decimals with a point, as in 2.5."
    elif word in ("&", "|", "!"):
        mend = "Write 'and', 'or' and 'not' as words."
    elif token is not None and token.type in _COMPARISONS and "NAME" not in expected:
        mend = "Join two comparisons with 'and'."
    elif "NAME" in expected:
        mend = "A name or a number belongs here."
    else:
        # A misspelt operator is either this word or, when it was read as a name, the one before.
        operators = sorted(KEYWORDS | {"abs", "count", "mean", "std", "min", "max", "change"})
        guesses = [suggest(w, operators) for w in (word, *before) if w not in operators]
        likely = [guess for guess in guesses if guess.startswith("Did")]
        mend = likely[0] if likely else "An operator such as 'and' belongs here."
    return FormulaError(f"unexpected {word!r}. {mend}", offset)
