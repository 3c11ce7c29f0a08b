"""Nested values as one level of named signals: {"pose": {"x": 1}, "q": [5]} has pose.x and q.0."""

import json
from collections.abc import Mapping

LONGEST_LIST = 64  # beyond which it is an image or a scan, not a set of signals


def flatten(value: object, prefix: str = "") -> dict[str, object]:
    if isinstance(value, list | tuple):
        value = dict(enumerate(value)) if len(value) <= LONGEST_LIST else {}
    if not isinstance(value, Mapping):
        return {prefix: value}
    flat: dict[str, object] = {}
    for key, item in value.items():
        flat |= flatten(item, f"{prefix}.{key}" if prefix else str(key))
    return flat


def flatten_json(text: str | bytes) -> dict[str, object]:
    """Raises ValueError unless the text is one JSON object."""
    try:
        value = json.loads(text)
        if not isinstance(value, dict):
            raise ValueError("this is not a JSON object")
        flat = flatten(value)
        json.dumps(flat, ensure_ascii=False).encode()  # half a surrogate pair cannot be stored
    except json.JSONDecodeError as error:
        raise ValueError(f"bad JSON at column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON nests too deeply") from None
    return flat
