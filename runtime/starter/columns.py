"""What is seen of a source's columns: their kinds, ranges and words."""

import math
import re
from dataclasses import dataclass, field

import polars as pl

from rightseat.agents.sim import values
from rightseat.agents.sim.table.dates import WRITTEN
from rightseat.agents.sim.table.numbers import blanked
from rightseat.agents.task import limits

# Wider than what `assess` reads, so that it is `assess` that says what is wrong with "(3.5)".
NUMBER = r"^[-+−(]?[.,]?\d[\d.,'’ \u00a0\u202f]*([eE][-+]?\d+)?[-%)]?$"


@dataclass
class Column:
    name: str
    unit: str | None = None  # as the source gives it
    kind: str = "empty"  # or "number", "words", "dates", "bool" or "event"
    low: float = math.inf
    high: float = -math.inf
    words: dict[str, str] = field(default_factory=dict)  # as first spelled, by `values.spell`
    first: list[float] = field(default_factory=list)  # a few of its first numbers

    def see(self, cells: pl.Series) -> None:
        """Cells as text. The first that are not blank settle the kind."""
        if self.kind == "empty" and (filled := blanked(cells).drop_nulls()).len():
            if WRITTEN.search(filled[0]):
                self.kind = "dates"
            else:
                numeric = filled.str.contains(NUMBER).sum() > len(filled) / 2
                self.kind = "number" if numeric else "words"
        if self.kind == "number":
            numbers = cells.cast(pl.Float64, strict=False)
            if numbers.null_count() > cells.null_count():  # near enough, for a range
                text = cells.str.strip_chars().str.replace(",", ".", literal=True)
                numbers = text.cast(pl.Float64, strict=False)
            if len(known := numbers.filter(numbers.is_finite()).to_numpy()):
                self.low, self.high = min(self.low, known.min()), max(self.high, known.max())
                self.first += known[: 200 - len(self.first)].tolist()
        elif self.kind != "dates" and len(self.words) <= limits.VALUES:
            for word in cells.drop_nulls().unique(maintain_order=True).head(3 * limits.VALUES):
                if (spelled := values.spell(word)) == "none" or spelled not in values.BLANKS:
                    self.words.setdefault(spelled, "_".join(word.replace(", ", " ").split()))

    @property
    def truths(self) -> bool:
        return self.kind in ("bool", "event") or (
            self.kind == "words" and set(self.words) <= set(values.TRUTHS)
        )

    @property
    def constant(self) -> bool:
        if self.kind == "number":
            return self.low == self.high
        return self.kind != "event" and len(self.words) == 1

    @property
    def plain(self) -> str:
        """Its name as lower-case words with single spaces, for matching."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", self.name)
        return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


@dataclass
class Survey:
    name: str
    columns: dict[str, Column] = field(default_factory=dict)
    elements: dict[str, dict[str, str]] = field(default_factory=dict)  # time, trainee and source
    period: float = 0.0  # s between ticks, roughly

    def column(self, name: str, unit: str | None = None) -> Column:
        return self.columns.setdefault(name, Column(name, unit))
