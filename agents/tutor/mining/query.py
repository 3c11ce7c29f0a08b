"""What to mine. A query checks itself when made, and needs no compiled code."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from rightseat.agents.errors import InputError

MEMORY_LIMIT_MB = 1024


class SearchTooLarge(InputError):
    """The search would pass one of its limits. It gives no rules rather than some of them."""


@dataclass(frozen=True, slots=True)
class Side:
    """Constraints on one side of a rule."""

    max_size: int | None = None
    required: Collection[int | str] = ()  # every one of these
    forbidden: Collection[int | str] = ()
    allowed: Collection[int | str] | None = None  # nothing but these and the required ones


@dataclass(frozen=True, slots=True)
class Query:
    """Both thresholds are inclusive, and a rule must hold in at least one sequence."""

    min_support: float = 0.0  # a fraction of the sequences
    min_confidence: float = 0.0
    window: int | None = None  # consecutive itemsets that the whole rule must fit in
    left: Side = Side()
    right: Side = Side()
    top: int | None = None  # by support, then fewer items, then confidence, then the items' order
    memory_limit_mb: float = MEMORY_LIMIT_MB  # for the search and its rules, not the database
    time_limit_s: float = math.inf  # of processor time, so that a busy machine does not shorten it

    def __post_init__(self) -> None:
        for name, value in (("support", self.min_support), ("confidence", self.min_confidence)):
            if not 0 <= value <= 1:
                raise InputError(
                    f"The minimum {name} is {value:g}. "
                    "Give a fraction from 0 to 1, such as 0.05 for 5%."
                )
        if self.window is not None and self.window < 2:
            raise InputError(
                f"A window of {self.window} holds no rule, because each side takes an itemset. "
                "Give 2 or more."
            )
        if self.top is not None and self.top < 1:
            raise InputError(f"The number of top rules is {self.top}. Give 1 or more.")
        if not self.memory_limit_mb >= 1:
            raise InputError(f"The memory limit is {self.memory_limit_mb:g} MB. Give 1 or more.")
        if not self.time_limit_s > 0:
            raise InputError(f"The time limit is {self.time_limit_s:g} s. Give more than 0.")
        _check_side("left", self.left)
        _check_side("right", self.right)
        if both := set(self.left.required) & set(self.right.required):
            raise InputError(
                f"Item {min(both)} is required on both sides, which never share an item. "
                "Require it on one."
            )


def _check_side(name: str, side: Side) -> None:
    least = max(1, len(set(side.required)))
    if side.max_size is not None and side.max_size < least:
        raise InputError(
            f"The {name} side's size is limited to {side.max_size}, but it needs at least "
            f"{least}. Raise the limit."
        )
    if both := set(side.required) & set(side.forbidden):
        raise InputError(
            f"Item {min(both)} is both required and forbidden on the {name}. Drop one of the two."
        )
