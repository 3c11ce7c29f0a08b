"""Machines on disk, as `NAME/VERSION.json`. A version is never changed once it is written."""

import re
from pathlib import Path

from filelock import FileLock

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.explorer import formats
from rightseat.agents.explorer.experience import Signature
from rightseat.agents.explorer.transfer import Knowledge


def file_name(name: str) -> str:
    """A name as any file system takes it."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", name)[:100]


class Repository:
    """A reference is `NAME@VERSION`, or `NAME` for the latest."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("*") if self.versions(path.name))

    def versions(self, name: str) -> list[int]:
        stems = (path.stem for path in (self._folder / file_name(name)).glob("*.json"))
        return sorted(int(stem) for stem in stems if re.fullmatch("[1-9][0-9]*", stem))

    def store(self, name: str, knowledge: Knowledge) -> str:
        """Add a version, unless the latest is the same, and return its reference."""
        name, content = file_name(name), formats.encode_knowledge(knowledge)
        try:
            (self._folder / name).mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / name / "lock"):
                version = max(self.versions(name), default=0)
                if not version or self._path(f"{name}@{version}").read_bytes() != content:
                    version += 1
                    formats.write(self._path(f"{name}@{version}"), content)
        except OSError as error:
            raise InputError(f"{self._folder}: {error.strerror}. Choose another folder.") from None
        return f"{name}@{version}"

    def resolve(self, reference: str) -> str:
        """The reference with its version spelled out."""
        name, _, wanted = reference.partition("@")
        versions = [str(version) for version in self.versions(name)]
        if not versions:
            hint = suggest(name, self.names()) if self.names() else "Explore that world first."
            raise InputError(f"{self._folder}: no machine is called {name!r}. {hint}")
        if wanted and wanted not in versions:
            raise InputError(
                f"{self._folder}: {name!r} has no version {wanted!r}. "
                f"Choose from: {', '.join(versions)}."
            )
        return f"{file_name(name)}@{wanted or versions[-1]}"

    def load(self, reference: str) -> Knowledge:
        return formats.load_knowledge(self._path(self.resolve(reference)))

    def fitting(self, signature: Signature) -> list[str]:
        """The names whose latest machine has these sensors and actions."""
        return [name for name in self.names() if self.load(name).machine.signature == signature]

    def _path(self, reference: str) -> Path:
        name, _, version = reference.partition("@")
        return self._folder / name / f"{version}.json"
