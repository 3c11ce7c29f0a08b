"""Times, dates, amounts and scores as the pages and the report write them."""

import math
from collections.abc import Container
from datetime import datetime


def clock(seconds: float) -> str:
    """To a tenth of a second, as 1:05.3 or 1:02:05.0."""
    minutes, tenths = divmod(math.floor(seconds * 10 + 1e-6), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes > 59 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def date(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


def amount(value: float, limits: Container[str] = ()) -> str:
    """To three digits, or as many more as keep it from passing for a round number or a limit."""
    for digits in range(max(3, len(f"{abs(value):.0f}")), 7):
        text = f"{abs(value):.{digits}g}"
        last = f"{value:.{digits - 1}e}".partition("e")[0][-1]
        if math.isclose(float(text), abs(value)) or not (last == "0" or text in limits):
            break
    else:
        text = f"{abs(value):.7g}"
    return "−" * (value < 0) + text


def percent(score: float | None) -> str:
    return "not assessed" if score is None else f"{score:.0%}"
