"""How often the true cause ranks first in seeded populations, beside ranking by confidence.

Every population has 40 trainees with 20 occasions each. Trainees differ in a hidden carelessness
that raises every factor and the mistake alike, and all improve with practice. Each has six decoys,
from rare to common. What is planted, with strengths drawn afresh:

- direct: cause → mistake
- chain: cause → link → mistake, where only the head counts as the true cause
- common: cause → mistake, and cause → an innocent sign that comes in between
- warned: as common, but the tutor warns on 60% of sightings, which mostly prevents the mistake
- nothing: no factor affects the mistake
"""

import argparse
import random

from rightseat.agents.tutor.causes.ranking import rank
from rightseat.agents.tutor.causes.trials import Trials
from rightseat.bus.episode import Occasion
from scripts.benchmarks.report import row

PLANTED = ("direct", "chain", "common", "warned")


def population(kind, seed, trainees=40, occasions=20):
    """The occasions, each with its trainee, and the true cause's name."""
    rng = random.Random(f"{kind}{seed}")
    cause, second, *decoys = rng.sample("abcdefgh", 8)
    rates = {decoy: rng.choice([0.02, 0.1, 0.3, 0.6]) for decoy in decoys}
    habit, base = rng.uniform(0.15, 0.4), rng.uniform(0.03, 0.12)
    link, effect = rng.uniform(0.6, 0.9), rng.uniform(0.3, 0.6)
    found = []
    for trainee in range(trainees):
        careless = rng.uniform(0.3, 1.7)
        for number in range(occasions):
            scale = careless * (1.1 - 0.2 * number / occasions)
            seen = {
                d: rng.uniform(0, 9) for d, rate in rates.items() if rng.random() < rate * scale
            }
            if rng.random() < habit * scale:
                seen[cause] = rng.uniform(0, 5)
            warned = kind == "warned" and cause in seen and rng.random() < 0.6
            if kind != "direct" and rng.random() < (link if cause in seen else 0.05):
                seen[second] = seen.get(cause, 3) + rng.uniform(0.5, 4)
            acts = kind != "nothing" and (second if kind == "chain" else cause) in seen
            erred = rng.random() < (base * scale + effect * acts) * (0.2 if warned else 1)
            outcome = "mistake" if erred else None, seen[cause] + 0.1 if warned else None, -erred
            found.append((str(trainee), Occasion("s", 0, 10, seen, *outcome)))
    return found, cause


def most_confident(occasions):
    """The factor whose rule has the highest confidence, among those with 1% support."""
    factors = sorted({factor for _, occasion in occasions for factor in occasion.factors})
    ends = {f: [bool(o.mistake) for _, o in occasions if f in o.factors] for f in factors}
    frequent = [f for f in factors if sum(ends[f]) >= 0.01 * len(occasions)]
    return max(frequent, key=lambda f: sum(ends[f]) / len(ends[f]), default=None)


def first_places(kind, seeds):
    """The share in which the true cause is first, by our ranking and by confidence."""
    ours = peer = 0
    for seed in seeds:
        occasions, cause = population(kind, seed)
        best = rank(Trials(occasions))[0]
        ours += best.factor == cause and best.verdict in ("likely", "undecided")
        peer += most_confident(occasions) == cause
    return ours / len(seeds), peer / len(seeds)


def false_claims(seeds):
    rankings = (rank(Trials(population("nothing", seed)[0])) for seed in seeds)
    return sum(any(c.verdict != "none" for c in ranking) for ranking in rankings) / len(seeds)


def main(args=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--populations", type=int, default=250, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(args)
    seeds = range(options.seed, options.seed + options.populations)
    for kind in PLANTED:
        ours, peer = first_places(kind, seeds)
        ratio = f"{ours / peer:.2f}" if peer else "-"
        row(f"true cause first: {kind}", "90%", f"confidence {peer:.1%}", f"{ours:.1%}", ratio)
    claims = false_claims(range(options.seed, options.seed + 4 * options.populations))
    row("a cause claimed with nothing planted", "5% at most", "-", f"{claims:.1%}", "-")


if __name__ == "__main__":
    main()
