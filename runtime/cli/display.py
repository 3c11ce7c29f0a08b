"""Results and progress in the terminal. Users' text is printed as text, never as markup."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

Result = dict[str, Any]
_GRADES = {True: ("pass", "green"), False: ("FAIL", "bold red"), None: ("no grade", "yellow")}


def plain(text: str, style: str = "") -> Text:
    return Text("".join(c if c.isprintable() else " " for c in text), style)


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{second:02}"
        if minutes > 59
        else f"{minutes}:{second:02}"
    )


def percent(score: float | None) -> str:
    return "not assessed" if score is None else f"{score:.0%}"


def grade(result: Result) -> Text:
    text = Text(*_GRADES[result["passed"]])
    if original := result.get("original"):
        text.append(f"\noverruled\nwas {_GRADES[original['passed']][0]}", "not bold default")
    return text


def progress() -> Progress:
    console = Console(stderr=True)
    return Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )


def print_json(result: Result) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
    sys.stdout.buffer.flush()


def show(results: Iterable[Result], *, as_json: bool) -> None:
    """JSON goes out as each result comes. The table is printed even if a later attempt fails."""
    done = []
    try:
        for result in results:
            if as_json:
                print_json(result)
            else:
                done.append(result)
    finally:
        if done:
            _print_table(done)


def _print_table(results: list[Result]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_lines=True, pad_edge=False)
    for heading in ("Trainee", "Result", "Time", "Scores", "Faults and notes"):
        table.add_column(heading, overflow="fold", no_wrap=heading in ("Result", "Time", "Scores"))
    for result in results:
        original = result.get("original", result)["constructs"]
        scores = [
            plain(f"{name} {percent(c['score'])}")
            + f" (was {percent(original[name]['score'])})" * (c != original[name])
            for name, c in result["constructs"].items()
        ]
        table.add_row(
            plain(result["trainee"]),
            grade(result),
            clock(result["duration"]),
            Text("\n").join(scores),
            Text("\n").join(_notes(result)),
        )
    Console(width=None if sys.stdout.isatty() else 120).print(table)


def _notes(result: Result) -> list[Text]:
    faults = [event for event in result["events"] if event["fault"]]
    notes = []
    for (rule, severity), count in Counter((e["rule"], e["fault"]) for e in faults).items():
        times = [clock(event["decided"]) for event in faults if event["rule"] == rule]
        at = ", ".join(times[:3]) + ", …" * (count > 3)
        notes.append(plain(f"{rule}: {count} {severity}, at {at}"))
    for event in result["events"]:
        if was := event.get("overruled"):
            change = f"from {was['value']} to {event['value'] or 'not counted'}"
            what = f"{event['rule']} at {clock(event['decided'])} overruled {change}"
            notes.append(plain(f"{what} by {was['author']}: {was['reason']}"))
    if result["reason"]:
        notes.append(plain(result["reason"], "dim"))
    for name, count in result["rejected"].items():
        notes.append(plain(f"{name}: {count:,} implausible, taken as unknown", "dim"))
    notes += [plain(f"{what}: {note}", "dim") for what, note in result["notes"].items()]
    absent = [name for name, count in result["missing"].items() if count == result["ticks"]]
    return notes + [plain(f"never had a value: {', '.join(absent)}", "yellow")] * bool(absent)
