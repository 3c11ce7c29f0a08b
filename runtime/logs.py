"""Logging, which goes to standard error so that standard output holds only results."""

import logging
import sys

import structlog


def configure(process: str | None = None, *, quiet: bool = False) -> None:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="%H:%M:%S", utc=False),
            structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), pad_event_to=0),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(
            logging.WARNING if quiet else logging.INFO
        ),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
    if process:
        structlog.contextvars.bind_contextvars(process=process)


def announce_compiling() -> None:
    """Say so, once, if a kernel is not in numba's cache."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                print("rightseat: compiling kernels, on this first run only ...", file=sys.stderr)

        def on_end(self, _: object) -> None:
            """numba requires this method."""

    event.register("numba:compile", Announcer())
