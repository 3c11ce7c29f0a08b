"""Timing and printing for the benchmarks."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    processor: float  # s, on all threads
    megabytes: float  # at the peak


def usage(*command):
    """Run a program once. It must succeed."""
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=log)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            # The child's own high-water mark: `ru_maxrss` would start from this process's.
            status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
            peak = int(status.split()[0]) if status else peak
            time.sleep(0.003)
        seconds, (_, process.returncode, used) = time.perf_counter() - began, ended
        log.seek(0)
        assert process.returncode == 0, (command, log.read().decode())
    return Usage(seconds, used.ru_utime + used.ru_stime, peak / 1024)


def best(*jobs, repeats=7):
    """Each job's best time in seconds. They take turns, so that all meet the same machine."""
    times = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            taken.append(time.perf_counter() - began)
    return [min(taken) for taken in times]


def row(what, target, peer, ours, ratio):
    print(f"{what:44} target {target:14} peer {peer:28} ours {ours:14} ratio {ratio}", flush=True)
