"""The placement codelet: chooses the next exercise from the explorer's transfer lattice.

After a pass it is the one that this exercise helps most, and after a failure the one that most
helps with this.
"""

from rightseat.agents.tutor import speech
from rightseat.agents.tutor.memory import Scene


def suggest(scene: Scene, passed: bool | None) -> None:
    coaching = scene.task.coaching
    if not (guide := coaching.guide) or scene.exam or passed is None:
        return
    options = []
    for transfer in guide.transfers:
        source, target, ratio = transfer
        here, other = (source, target) if passed else (target, source)
        if here == guide.world and other in guide.exercises and ratio > 1:
            options.append((ratio, other, transfer))
    if options:
        ratio, other, (source, target, _) = max(options)
        why = f"the explorer learns {target} after {source} with a transfer ratio of {ratio:g}"
        speech.say(scene, "exercise", f"world:{other}", guide.exercises[other], why)
