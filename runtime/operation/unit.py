"""A systemd unit for a command line, quoted as systemd.syntax(7) and systemd.service(5) ask."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import urlsplit

from rightseat.agents.errors import InputError

_PRIVILEGED = 1024  # ports below this


def unit(
    program: Path, words: Sequence[str], options: Mapping[str, Any], user: str, data: Path | None
) -> str:
    """`options` is `words` parsed. Without `data`, systemd makes a folder under /var/lib."""
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*", user):
        raise InputError(f"--user {user}: give the name of an account.")
    command = [_quoted(_literal(program), dollars=False), *map(_quoted, words)]
    if not options["data"]:
        command += ["--data", _quoted(str(data)) if data else "%S/%N"]
    if "link_file" in options and not (options["link_file"] or options["no_console"]):
        command += ["--link-file", "%t/%N/link"]  # or an instructor's token would be in the log
    folders = [data] if data else []
    folders += [Path(options["link_file"]).absolute().parent] if options.get("link_file") else []
    writable = [f"ReadWritePaths={_quoted(_literal(path), dollars=False)}" for path in folders]
    writable += [] if data else ["StateDirectory=%N", "StateDirectoryMode=0700"]
    low = any(_privileged(options.get(name)) for name in ("listen", "console", "source"))
    return Template(Path(__file__).with_suffix(".service").read_text("utf-8")).substitute(
        role="server" if words[0] == "serve" else words[0],
        user=user,
        folder=_literal(Path.cwd()).replace("%", "%%"),
        command=" ".join(command),
        writable="\n".join(writable),
        capabilities="CAP_NET_BIND_SERVICE" * low,
    )


def _quoted(word: str, *, dollars: bool = True) -> str:
    """`dollars` is for arguments, where systemd would fill in variables."""
    if re.fullmatch(r"[A-Za-z0-9_./:=,@+-]+", word):
        return word
    escaped = "".join(
        "".join(f"\\x{byte:02x}" for byte in c.encode(errors="surrogateescape"))
        if c in '\\"' or not c.isprintable()
        else c
        for c in word
    ).replace("%", "%%")
    return '"' + (escaped.replace("$", "$$") if dollars else escaped) + '"'


def _literal(path: Path) -> str:
    """For the settings that read no escapes."""
    if not (text := str(path)).isprintable() or re.search(r"""["'\\]| $""", text):
        raise InputError(f"{text!r}: systemd cannot be given this path. Use a plainer one.")
    return text


def _privileged(address: str | None) -> bool:
    with suppress(ValueError):
        url = urlsplit(address or "")
        return url.scheme.startswith("http") if url.port is None else 0 < url.port < _PRIVILEGED
    return False
