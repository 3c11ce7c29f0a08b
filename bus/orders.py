"""What an instructor can order. Times are seconds from the attempt's first tick.

Deeds are stored as they stand here, in the journal and in recordings, so a field may be added with
a default but never changed.
"""

from typing import Annotated

from msgspec import Meta, Struct

from rightseat.bus.seat import LONGEST_ATTEMPT, Name

Seconds = Annotated[float, Meta(ge=0, le=LONGEST_ATTEMPT / 1e9)]


class _Deed(
    Struct, frozen=True, tag_field="kind", tag=str.lower, forbid_unknown_fields=True, gc=False
):
    pass


class Rate(_Deed, frozen=True):
    """Of the stretch from `start` to `end`, or else of the moment `end`, which is now if None."""

    subject: Name
    value: Name
    start: Seconds | None = None
    end: Seconds | None = None


class Bookmark(_Deed, frozen=True):
    note: Annotated[str, Meta(max_length=2000)] = ""
    time: Seconds | None = None  # now if None. In a recording it is always given.


class Say(_Deed, frozen=True):
    """The trainee gets it as an intervention of the kind "message", even in an exam."""

    text: Annotated[str, Meta(min_length=1, max_length=500)]


class Inject(_Deed, frozen=True):
    event: Name  # one of those that the seat offers


class Pause(_Deed, frozen=True):
    pass


class Resume(_Deed, frozen=True):
    pass


class End(_Deed, frozen=True):
    normal: bool = False  # graded as if the trainee had finished, or else aborted


Deed = Rate | Bookmark | Say | Inject | Pause | Resume | End
