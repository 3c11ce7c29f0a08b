"""The explorer on the bus: it publishes a chart of a task whenever it knows more of its world.

No tick passes through it and nothing waits for it, so it can take minutes, or die. It repeats a
chart until the Recorder has kept it, and attempts that start after that are coached by it.
"""

from collections.abc import Callable, Sequence

from rightseat.agents.explorer.chart import Study, draw
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task
from rightseat.bus import messages as m

Laboratory = Callable[[], Study | None]  # None when nothing is new


class ExplorerAgent:
    def __init__(self, laboratories: Sequence[tuple[Task, Laboratory]]) -> None:
        self._laboratories = laboratories
        self._unkept: dict[str, m.Charted] = {}  # by the task's XML

    def handle(self, message: m.Message) -> list[m.Message]:
        if isinstance(message, m.ChartKept):
            self._unkept = {k: c for k, c in self._unkept.items() if c != message.charted}
        return []

    def work(self) -> list[m.Message]:
        """Study the first world of which there is news, and say all that is not yet kept."""
        for task, laboratory in self._laboratories:
            if (guide := task.coaching.guide) and (study := laboratory()):
                chart = from_xml(draw(task, guide, study)).xml
                self._unkept[task.xml] = m.Charted(task.xml, study.version, chart)
                break
        return list(self._unkept.values())
