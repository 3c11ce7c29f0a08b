"""The one exception for input that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place and the mend, and is all a user sees."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The likely mend for a word that is not among the known ones."""
    by_fold = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_fold, n=1):
        return f"Did you mean {by_fold[close[0]]!r}?"
    names = list(by_fold.values())
    if not names:
        return "None is declared."
    return f"Choose from: {', '.join(names[:20])}{', …' if len(names) > 20 else '.'}"
