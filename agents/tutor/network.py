"""A behaviour network (Maes 1989): activation spreads until one behaviour is ready to run.

The state and the goals feed the behaviours that match them, and a protected goal drains those that
would undo it. A behaviour that cannot run passes its activation back to those that would enable
it, which is how the wish to explain becomes a question. One that can run passes a little forward.
Unlike Maes's, this network starts each cycle at rest, so a choice depends only on its arguments.
"""

from functools import lru_cache
from typing import NamedTuple

_FROM_STATE, _FORWARD, _PROTECTION = 0.02, 0.05, 0.25  # each relative to a goal of weight 1
_DECAY = 0.5
_THRESHOLD, _LOWERING = 4.0, 0.8
_STEPS = 30


class Behaviour(NamedTuple):
    name: str
    needs: frozenset[str]
    adds: frozenset[str]
    deletes: frozenset[str]


Weights = tuple[tuple[str, float], ...]


def choose(behaviours: tuple[Behaviour, ...], state: frozenset[str], goals: Weights) -> str:
    """The behaviour to run. At least one must have all that it needs, and the first wins a tie."""
    supply = {
        b: _FROM_STATE * len(b.needs & state) / len(b.needs)
        + sum(weight for goal, weight in goals if goal in b.adds)
        - _PROTECTION * sum(weight for goal, weight in goals if goal in b.deletes)
        for b in behaviours
    }
    links = _links(behaviours, state)
    ready = [b for b in behaviours if b.needs <= state]
    levels, threshold = dict.fromkeys(behaviours, 0.0), _THRESHOLD
    for _ in range(_STEPS):
        fresh = {b: _DECAY * level + supply[b] for b, level in levels.items()}
        for source, target, share in links:
            fresh[target] += share * levels[source]
        levels = {b: max(level, 0.0) for b, level in fresh.items()}
        best = max(ready, key=levels.__getitem__)
        if levels[best] >= threshold:
            break
        threshold *= _LOWERING
    return best.name


@lru_cache(maxsize=256)
def _links(
    behaviours: tuple[Behaviour, ...], state: frozenset[str]
) -> list[tuple[Behaviour, Behaviour, float]]:
    links = []
    for source in behaviours:
        lacking = source.needs - state
        for target in behaviours:
            if lacking and lacking <= target.adds:
                links.append((source, target, _DECAY))
            elif not lacking and source.adds & (target.needs - state):
                links.append((source, target, _FORWARD))
    return links
