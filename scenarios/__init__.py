"""The built-in exercises, one folder each."""

from pathlib import Path

from rightseat.agents.errors import InputError, suggest


def built_in_tasks() -> dict[str, Path]:
    return {path.parent.name: path for path in Path(__file__).parent.glob("*/task.xml")}


def find_task(name: str) -> Path:
    """The file that `--task` means: a path, or the name of a built-in task."""
    built_in = built_in_tasks()
    if Path(name).is_file():
        return Path(name)
    if name not in built_in:
        mend = suggest(name, sorted(built_in))
        raise InputError(f"{name}: no such task file, and no built-in task of that name. {mend}")
    return built_in[name]
