"""Timing and printing for the benchmarks."""

import time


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
