"""A review's rows as lines of text."""

from collections.abc import Iterator

from rightseat.runtime.tutoring.review import Row

_PATTERNS_SHOWN = 5


def causes(row: Row) -> Iterator[str]:
    yield (
        f"{row['task']}, {row['situation']}: mistakes on {row['mistakes']:,} of"
        f" {row['occasions']:,} occasions, warnings on {row['warned']:,},"
        f" trainees: {row['trainees']:,}"
    )
    if not any(c["verdict"] in ("likely", "undecided") for c in row["candidates"]):
        yield "  No cause stands out from chance."
    for c in row["candidates"]:
        verdict = {
            "likely": "likely cause" + f", through {' → '.join(c['through'])}" * bool(c["through"]),
            "undecided": f"likely cause, or else {' or '.join(c['others'])} is",
            "explained": f"explained by {', '.join(c['others'])}",
            "none": "no evidence",
        }[c["verdict"]]
        yield f"  {c['factor']}: {verdict}"
        yield (
            f"    unwarned, {_of(c['seen'])} went wrong with it and {_of(c['unseen'])} without;"
            f" {c['compared']} it adds {c['added']:+.0%} (p = {c['p']:.2g})"
            + f"; answers that blame it: {c['named']}"
            * bool(c["named"])
        )
    for pattern in row["patterns"][:_PATTERNS_SHOWN]:
        yield (
            f"  Pattern: {' with '.join(pattern['factors'])} came {pattern['lead']:.1f} s before"
            f" the mistake, {_of(pattern['followed'])} times"
        )


def mastery(row: Row) -> Iterator[str]:
    course = " ".join(f"{attempt['mastery']:4.0%}" for attempt in row["attempts"])
    yield f"{row['trainee']}, {row['task']}, {row['situation']}: {course}"


def _of(tally: Row) -> str:
    return f"{tally['mistakes']:,} of {tally['of']:,}"
