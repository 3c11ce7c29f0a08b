"""The console's process: bind, give out the launch link, and serve."""

import asyncio
import gc
import socket
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

import uvicorn

from rightseat.runtime.console import site
from rightseat.runtime.console.app import BODY_BYTES, build
from rightseat.runtime.console.context import Console
from rightseat.runtime.processes.table import Settings, Site

_BROWSER_SECONDS = 120
_QUEUED_BYTES = 1 << 17  # for one connection; by itself, a system queues megabytes of old news


def serve(settings: Settings) -> NoReturn:
    assert settings.console
    listener, url = site.bind(settings.console, Path(settings.data))
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _QUEUED_BYTES)
    # asyncio does this only for sockets that it made, and without it a push can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    console = Console(settings, url)
    config = uvicorn.Config(
        build(console, site.hosts(settings.console)),
        ssl_certfile=settings.console.certificate,
        log_level="error",
        access_log=False,  # a link's token is in its address
        proxy_headers=False,
        server_header=False,
        ws="websockets-sansio",
        ws_max_size=BODY_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    _announce(console, settings.console)
    gc.freeze()
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(uvicorn.Server(config).serve([listener]))
    sys.exit()


def _announce(console: Console, where: Site) -> None:
    console.tokens.launch(where.secret)
    link = console.link(where.secret)
    if where.link_file:
        site.keep_link(Path(where.link_file), f"{link}\n")
        link = f"{console.url} and its launch link is in {where.link_file}"
    print(f"The console is at {link}", file=sys.stderr, flush=True)
    if where.browse:
        # Other users can read a command line, so the token in this one is spent at once.
        token = console.tokens.issue(
            "instructor", "instructor", lifetime=_BROWSER_SECONDS, once=True
        )
        command = [sys.executable, "-P", "-m", "webbrowser", "-t", console.link(token)]
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
