"""`rightseat check`."""

from typing import Annotated

import typer


def check(task: Annotated[str, typer.Argument(help="A task file, or a built-in name.")]) -> None:
    """Validate a task."""
    from rightseat.agents.task.loader import load
    from rightseat.scenarios import find_task

    loaded = load(find_task(task))
    if loaded.sources:
        from rightseat.agents.sim import sources

        sources.chosen(loaded)
    counts = {
        "variable": len(loaded.variables),
        "belief": len(loaded.beliefs),
        "construct": len(loaded.constructs),
        "rule": len(loaded.rules) + len(loaded.derivations),
        "hint": len(loaded.coaching.hints),
    }
    parts = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    print(f"Task {loaded.id} is valid: {parts}.")
