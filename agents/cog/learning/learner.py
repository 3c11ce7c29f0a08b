"""From rated attempts to a model: open numbers, then each rated construct, then the outlook."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from rightseat.agents.cog.learning import parameters, ratings, value
from rightseat.agents.cog.learning.construct import FOLDS, ConstructLearner, Spread
from rightseat.agents.cog.learning.history import History, RatedAttempt
from rightseat.agents.cog.learning.proposals import base_terms
from rightseat.agents.cog.model import overlay, storage
from rightseat.agents.cog.model.editing import with_parameters
from rightseat.agents.cog.model.model import Model
from rightseat.agents.errors import InputError
from rightseat.agents.task.model import Task

FEWEST = 20  # ratings of one subject
_FEWEST_OF_A_VALUE = 3


class TooFewRatings(InputError):
    """Nothing can be learned yet."""


def learn(
    task: Task,
    attempts: Sequence[RatedAttempt],
    earlier: Model | None = None,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
    spread: Spread = map,
) -> tuple[Model, list[str]]:
    """The model, and a note on each rated subject that could not be learned."""
    if not any(attempt.ratings for attempt in attempts):
        raise TooFewRatings(
            'there are no ratings. Name their column with from="…" on the construct, '
            "or rate attempts live."
        )
    history, rated, notes = History(task, attempts), {}, []
    for subject, values in task.subjects.items():
        placed = ratings.place(history, subject, 0)
        if len(placed.values) and (problem := _problem(np.bincount(placed.values), values)):
            notes.append(f"{subject} {problem}")
        elif len(placed.values):
            rated[subject] = ratings.spread(placed)[0]
    wanted = [i for i, construct in enumerate(task.constructs) if construct.name in rated]
    if not wanted and not (rated and task.teaching.parameters):
        raise TooFewRatings(
            " ".join(notes) or "only beliefs are marked, and the task has no <parameter>."
        )
    if not base_terms(history):
        raise InputError(
            "no variable ever changes, so there is nothing to learn from. Check the task."
        )

    numbers = parameters.fit(task, attempts, rated)
    if numbers:
        history = History(with_parameters(task, numbers), attempts)
    constructs = {learned.construct: learned for learned in earlier.constructs} if earlier else {}
    for index in wanted:
        name = task.constructs[index].name
        learner = ConstructLearner(history, index, constructs.get(name), seed)
        constructs[name] = learner.learn(lambda: progress(1 / len(wanted) / (FOLDS + 1)), spread)
    model = Model(task.xml, numbers, tuple(constructs.values()))
    grader = overlay.grader(task, storage.encode(model))
    return replace(model, outlook=value.learn(grader, attempts)), notes


def _problem(counts: np.ndarray, values: list[str]) -> str | None:
    if counts.sum() < FEWEST:
        return f"has too few ratings to learn from: {counts.sum()}. Give at least {FEWEST}."
    if np.count_nonzero(counts) == 1:
        return f"is only ever rated {values[counts.argmax()]!r}. Give ratings of another value too."
    if np.sort(counts)[-2] < _FEWEST_OF_A_VALUE:
        usual = values[counts.argmax()]
        return f"has too few ratings other than {usual!r}. Give at least {_FEWEST_OF_A_VALUE}."
    return None
