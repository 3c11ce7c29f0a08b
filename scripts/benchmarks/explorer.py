"""The explorer against its targets, DQN and tabular Q-learning. Every figure is a median of seeds.

DQN needs the `bench-dqn` extra, and is left out without it.
"""

import argparse
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median

import gymnasium as gym

from rightseat.agents.explorer.explorer import Explorer
from rightseat.runtime.exploring import episodes, lattice, protocol, resuming
from rightseat.runtime.exploring.worlds import World, build
from rightseat.scenarios.pursuit.firing import REACH
from rightseat.scenarios.pursuit.world import Pursuit
from scripts.benchmarks import explorer_peers as peers
from scripts.benchmarks.explorer_hints import PURSUIT, attempts
from scripts.benchmarks.report import row

TARGETS = {
    "MountainCar-v0": (60_000, -110),
    "CartPole-v1": (25_000, 475),
    "FrozenLake-v1": (50_000, 0.7),
}
OTHERS = ["Acrobot-v1", "Blackjack-v1", "CliffWalking-v1", "FrozenLake8x8-v1", "Taxi-v4"]


def explore(name, steps, seed):
    world = build(name)
    explorer = Explorer.fresh(world.signature, seed)
    episodes.run(world, explorer, steps, seed)
    return explorer.knowledge().machine


def scores(name, steps, seeds):
    """By seed: the mean return over 100 test episodes, the states, and the seconds to learn."""
    for seed in range(seeds):
        began = time.perf_counter()
        machine = explore(f"gym:{name}", steps, seed)
        seconds = time.perf_counter() - began
        mean = fmean(episodes.examine(build(f"gym:{name}"), machine, seed, 100))
        yield mean, machine.states, seconds


def splitting(options):
    trees = [explore("firing", 2000, seed).tree for seed in range(options.seeds)]
    errors = [abs(tree.threshold[0] / REACH - 1) if tree.feature[0] == 0 else 1 for tree in trees]
    ours = f"{median(errors):.1%}, worst {max(errors):.1%}"
    row("firing: first split's error from 200", "<= 5%", "none", ours, "-")
    unsplit = fmean(explore("noise", 2000, seed).states == 1 for seed in range(100))
    row("noise: 100 runs without a split", ">= 95%", "none", f"{unsplit:.0%}", "-")


def control(options):
    explore("gym:CartPole-v1", 1000, 0)  # loads the kernels
    for name in options.worlds:
        steps, target = TARGETS.get(name, (50_000, None))
        means, states, seconds = zip(*scores(name, steps, options.seeds), strict=True)
        peer = peer_time = speed = "-"
        if name in peers.ZOO and options.dqn_seeds and find_spec("stable_baselines3"):
            runs = [peers.dqn(name, seed) for seed in range(options.dqn_seeds)]
            mean, taken = map(median, zip(*runs, strict=True))
            peer, peer_time = f"DQN {mean:.4g} in {peers.ZOO[name][0]:,}", f"DQN {taken:.0f} s"
            speed = f"{taken / median(seconds):.0f}x"
        ours = f"{median(means):.4g} ({min(means):.4g} to {max(means):.4g})"
        row(
            f"{name}: return in {steps:,} steps", f">= {target}" if target else "-", peer, ours, "-"
        )
        what = f"{name}: time, for {median(states):.0f} states"
        row(what, "-", peer_time, f"{median(seconds):.1f} s", speed)


def transfer(options):
    pair, ours, theirs = ("restrained", "mobile"), [], []
    for seed in range(options.seeds):
        curves = lattice.measure([pair], options.replications, seed, options.jobs)[pair]
        ours.append(protocol.compare(*curves, seed))
        theirs.append(peers.q_learning(*pair, options.replications, seed))
        low, high = ours[-1].interval
        print(f"seed {seed}: ratio {ours[-1].ratio:.2f}, {low:.2f} to {high:.2f}", flush=True)
    for what, target, figure in [
        ("ratio", ">= 3.4", lambda result: result.ratio),
        ("p", "< 0.01", lambda result: result.p),
        ("mean ticks, B alone", "<= peer", lambda result: result.alone.mean()),
        ("mean ticks, B after A", "-", lambda result: result.after.mean()),
    ]:
        own, peer = (median(map(figure, results)) for results in (ours, theirs))
        figures = f"Q-learning {peer:.3g}", f"{own:.3g}", f"{own / peer:.2f}"
        row(f"restrained to mobile: {what}", target, *figures)


def misleading(options):
    """The source is the target with its controls crossed, so that all its advice is wrong."""
    for target in ("restrained", "entrenched"):
        curves = [], []
        for number in range(options.replications):
            seed = protocol.replication_seed(0, number, source=True)
            env = Pursuit(target)
            crossed = World(target, gym.wrappers.TransformAction(env, lambda a: 3 - a, None))
            protocol.learning_curve(
                crossed, misled := Explorer.fresh(crossed.signature, seed), seed
            )
            curves[0].append(protocol.learn_after(None, target, 0, number))
            curves[1].append(protocol.learn_after(misled.knowledge(), target, 0, number))
        result = protocol.compare(*curves, 0)
        ours = f"{1 / result.ratio - 1:+.0%}, p {result.p:.2g}"
        row(
            f"crossed controls to {target}: extra cost",
            "<= +10%",
            "fresh",
            ours,
            f"{result.ratio:.2f}",
        )


def hints(options):
    """The same scripted trainees meet the same worlds, under each seed's machine and under none."""
    guide, finished, warned = PURSUIT.coaching.guide, [], []
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as folder:
            explorer = Explorer.fresh((world := build(guide.world)).signature, seed)
            episodes.run(world, explorer, guide.steps, seed)
            resuming.repository(Path(folder)).store(guide.world, explorer.knowledge())
            results = attempts(PURSUIT, Path(folder), 200)
        finished.append(fmean(result["passed"] for result in results))
        warned += [
            r["passed"] for r in results if any(i["kind"] == "warning" for i in r["interventions"])
        ]
    alone = fmean(result["passed"] for result in attempts(PURSUIT, None, 200))
    ours = f"{median(finished):.0%} ({min(finished):.0%} to {max(finished):.0%})"
    ratio = f"{median(finished) / alone:.2f}"
    row("200 scripted trainees: finish", "> peer", f"no hints {alone:.0%}", ours, ratio)
    if warned:
        row(f"the {len(warned)} who were warned: finish", "-", "none", f"{fmean(warned):.0%}", "-")


def main():
    parts = {part.__name__: part for part in (splitting, control, transfer, misleading, hints)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--worlds", nargs="+", default=[*TARGETS, *OTHERS])
    for name, default in {"seeds": 10, "dqn-seeds": 1, "replications": 30, "jobs": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    for name in options.only:
        parts[name](options)


if __name__ == "__main__":
    main()
