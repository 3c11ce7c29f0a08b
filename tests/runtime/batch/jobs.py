"""Functions for other processes to run."""

import os
import time

from rightseat.agents.errors import InputError


def shared(folder, caller, number):
    """The caller dawdles until another process has taken part."""
    if os.getpid() != caller:
        print("this must not get among the results")
        (folder / str(os.getpid())).touch()
    elif not any(folder.iterdir()):
        time.sleep(0.02)
    return number, os.getpid()


def fatal(folder, caller, number):
    shared(folder, caller, number)
    if os.getpid() != caller:
        os._exit(1)
    return number


def shout(log, ending, path):
    with open(log, "a") as file:  # noqa: PTH123
        print(path.name, file=file)
    if (text := path.read_text()) == "bad":
        raise InputError(f"{path}: is bad. Mend it.")
    return {"text": text.upper() + ending}
