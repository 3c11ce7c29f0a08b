"""Temporal-difference learning of the outlook: least-squares TD(λ) (Boyan 2002).

The only reward is the final evaluation, with no discount, so a moment's value is the evaluation
to be expected from there.
"""

from collections.abc import Sequence

import numpy as np

from rightseat.agents.cog import outlook
from rightseat.agents.cog.assessor import Assessor
from rightseat.agents.cog.learning.history import RatedAttempt
from rightseat.agents.cog.model.model import Outlook
from rightseat.agents.cog.model.overlay import Grader
from rightseat.agents.cog.scorecard import score
from rightseat.agents.task.logic.arena import Floats

FEWEST = 5  # attempts
_STEPS, _LAMBDA = 200, 0.97  # steps that an attempt is taken in, and the decay of their traces
_RIDGE = 0.5
_RUNNING_MEAN = np.array([0.5, 0.5, 1, 1, 0, 0, 0, 0])  # the weights that few attempts lean towards


def learn(grader: Grader, attempts: Sequence[RatedAttempt]) -> Outlook | None:
    """The final evaluation is the rating of the whole attempt, or else its score by time."""
    duration = int(np.median([attempt.times[-1] for attempt in attempts]))
    if len(attempts) < FEWEST or not duration:
        return None
    assessor = Assessor(grader._replace(outlook=Outlook(duration, {})))
    constructs = grader.task.constructs
    episodes: list[list[tuple[Floats, float]]] = [[] for _ in constructs]
    for attempt in attempts:
        features = _features(assessor, attempt)
        for index, construct in enumerate(constructs):
            size = len(construct.values)
            whole = [
                r.values[-1]
                for r in attempt.ratings
                if r.whole and r.subject == construct.name and not r.own
            ]
            timed = score(assessor.dwell.times(0, index)[:size]) if construct.by_time else None
            if (final := float(np.mean(whole)) / (size - 1) if whole else timed) is not None:
                episodes[index].append((features[:, index], final))
    weights = {
        c.name: _solve(own)
        for c, own in zip(constructs, episodes, strict=True)
        if len(own) >= FEWEST
    }
    return Outlook(duration, weights) if weights else None


def _features(assessor: Assessor, attempt: RatedAttempt) -> Floats:
    assert assessor.forecaster is not None
    assessor.begin(0, attempt.profile)
    stride, kept, done = -(-len(attempt.times) // _STEPS), [], 0
    for runs, times, values in attempt.batches():
        assessor.step(runs, times, values)
        kept.append(assessor.forecaster.features[-done % stride : len(times) : stride].copy())
        done += len(times)
    return np.concatenate(kept)


def _solve(episodes: list[tuple[Floats, float]]) -> tuple[float, ...]:
    a, b = _RIDGE * np.eye(outlook.FEATURES), _RIDGE * _RUNNING_MEAN
    for features, final in episodes:
        ages = np.subtract.outer(*[np.arange(len(features))] * 2)
        traces = np.tril(_LAMBDA ** np.maximum(ages, 0)) @ features
        a += traces.T @ (features - np.vstack([features[1:], 0 * features[:1]]))
        b = b + traces[-1] * final
    return tuple(np.linalg.solve(a, b).tolist())
