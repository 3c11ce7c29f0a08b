"""Guest codelets, which other packages provide and a task asks for by name.

A guest is a function from a `View` of each broadcast to the salience of whichever of the task's
words it would have said. Those then compete like any other percept. The shell decides how guests
are run, and their bids are recorded, so a replay needs neither the package nor the same luck.
"""

from collections.abc import Callable, Collection

from msgspec import Struct

from rightseat.agents.tutor import speech
from rightseat.agents.tutor.memory import SECOND, Percept, Scene
from rightseat.bus import messages as m


class View(Struct, frozen=True):
    tick: int
    time: float  # s
    broadcast: m.Coalition
    standing: list[str]  # the situations that hold, and their factors as "situation/factor"
    mastery: dict[str, float]  # by situation
    mood: float
    interventions: int


Host = Callable[[Collection[str], View], m.Bids]


def view(scene: Scene, broadcast: m.Coalition) -> View:
    memory = scene.memory
    mastery = {name: scene.skill(name).mastery for name in scene.task.coaching.situations}
    state = list(memory.standing), mastery, memory.mood, memory.interventions
    return View(scene.tick, scene.now / SECOND, broadcast, *state)


def admit(scene: Scene, bids: m.Bids) -> None:
    for codelet, words in scene.task.coaching.codelets.items():
        for name, salience in (bids.get(codelet) or {}).items():
            if name in words and 0 < salience < float("inf"):
                percept = Percept("proposal", scene.now, salience, scene.now)
                scene.memory.percepts.setdefault(f"{codelet}/{name}", percept)


def respond(scene: Scene, cue: str) -> None:
    codelet, _, name = cue.partition("/")
    del scene.memory.percepts[cue]
    text = scene.task.coaching.codelets[codelet][name]
    speech.say(scene, "hint", cue, text, f"the codelet {codelet} proposed it")
