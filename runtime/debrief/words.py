"""Times, dates and scores as the pages and the report write them."""

import math
from datetime import datetime


def clock(seconds: float) -> str:
    """To a tenth of a second, as 1:05.3 or 1:02:05.0."""
    minutes, tenths = divmod(math.floor(seconds * 10 + 1e-6), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes > 59 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def date(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


def percent(score: float | None) -> str:
    return "not assessed" if score is None else f"{score:.0%}"
