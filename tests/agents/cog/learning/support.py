"""Shared by the learning tests and benchmarks."""

import numpy as np

from rightseat.agents.cog.assessor import Assessor
from rightseat.agents.cog.learning import learner
from rightseat.agents.cog.learning.history import RatedAttempt, Ratings
from rightseat.agents.cog.model import overlay, storage
from tests.support import make_task

SIX = ["VehicleSpeedInstantaneous", "VehicleSpeedVariation", "LongitudinalAcceleration"]
SIX += ["VerticalAcceleration", "EngineLoad", "EngineRPM"]
DRIVING_STYLE = f"""<task id="style"><time rate="1"/>
    {"".join(f'<variable name="{name}"/>' for name in SIX)}
    <construct name="Style" values="AggressiveStyle EvenPaceStyle" from="drivingStyle"/></task>"""


def observe(task, model, attempts, read):
    """What `read` takes from CogAgent's kernels after each batch, for all the attempts' ticks."""
    assessor, found = Assessor(overlay.grader(task, model and storage.encode(model))), []
    for attempt in attempts:
        assessor.begin(0, attempt.profile)
        for runs, times, values in attempt.batches():
            assessor.step(runs, times, values)
            found.append(read(assessor)[: len(times), 0].copy())
    return np.concatenate(found)


def verdicts(task, model, attempts):
    return observe(task, model, attempts, lambda assessor: assessor.inference.verdicts)


def attempt_of(name, columns, labels=None, *, subject="C", period=10**9, trainee=None, profile=()):
    """`labels` is one for each tick, with -1 for none."""
    times, ratings = np.arange(len(columns[0])) * period, []
    if labels is not None:
        rows = np.flatnonzero(np.asarray(labels) >= 0)
        bounds, values = times[np.array([rows, rows])], np.asarray(labels, np.int64)[rows]
        ratings = [Ratings(subject, "scripted", False, False, None, bounds, values)]
    values = np.column_stack(columns).astype(float)
    return RatedAttempt(str(name), trainee or str(name), times, values, dict(profile), ratings)


def halfway_errors(seed):
    """Root mean squared errors in the final score, of the outlook and of the running mean.

    Scripted trainees drift in and out of speeding, each at their own rate, and settle down.
    """
    rng, attempts, goods = np.random.default_rng(seed), [], []
    for index in range(120):
        lapses, fast, speeds = rng.uniform(0.01, 0.08), False, []
        for tick in range(200):
            fast = rng.random() > 0.08 if fast else rng.random() < lapses * (1.5 - tick / 200)
            speeds.append(rng.normal(62 if fast else 40, 2))
        goods.append(np.array(speeds) < 50)
        attempts.append(attempt_of(index, [speeds], np.where(rng.random(200) < 0.1, goods[-1], -1)))
    task = make_task('<variable name="Speed"/><construct name="C" values="bad good"/>')
    model, goods = learner.learn(task, attempts[:60])[0], np.array(goods[60:])
    outlooks = observe(task, model, attempts[60:], lambda a: a.forecaster.outlooks).reshape(60, -1)
    guesses = np.array([outlooks[:, 100], goods[:, :100].mean(1)])
    return np.sqrt(((guesses - goods.mean(1)) ** 2).mean(1))
