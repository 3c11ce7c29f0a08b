"""The moments of an episode: what the tutor remembers of an attempt.

They are stored as they stand here, in recordings and in the index, so a field may be added with a
default but never changed. Times are seconds from the attempt's first tick. A valence runs from -1,
for the gravest mistake, to 1.
"""

from msgspec import Struct


class _Moment(Struct, frozen=True, tag=True, gc=False):
    situation: str


class Occasion(_Moment, frozen=True):
    """One passage through a situation, up to its first mistake or its end."""

    start: float
    end: float
    factors: dict[str, float]  # those seen before the end, and since when
    mistake: str | None
    warning: float | None  # when one was given
    valence: float

    @property
    def warned(self) -> bool:
        return self.warning is not None


class Help(_Moment, frozen=True):
    time: float
    kind: str
    cause: str | None
    valence: float  # of the situation, as the tutor appraised it then


class Testimony(_Moment, frozen=True):
    """The trainee's own account of a mistake."""

    options: list[str]
    answer: str | None  # None for none of them


Moment = Occasion | Help | Testimony
