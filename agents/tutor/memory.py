"""Working memory: what the codelets know about one attempt, for as long as it matters."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct, field

from rightseat.agents.task.model import Task
from rightseat.agents.tutor.briefing import Briefing, Lesson
from rightseat.agents.tutor.skill import Skill
from rightseat.bus import messages as m
from rightseat.bus.episode import Moment

SECOND = 10**9
_HALF_LIFE, _FORGOTTEN = 5 * SECOND, 0.25
TIME_TO_ACT = 1.5  # s, without which a warning is only noise
_NO_LESSON = Lesson()


class Percept(Struct):
    """Something that has not been attended to yet.

    A hint, a danger or a guest's proposal goes by its cue. The rest go by their situation's id, so
    that each replaces the one before.
    """

    kind: Literal["hint", "danger", "proposal", "risk", "mistake", "success"]
    time: int
    weight: float
    fades_from: int | None  # None while what was found still stands
    because: dict[str, m.Value] = {}

    def activation(self, now: int) -> float:
        if self.fades_from is None:
            return 1.0
        return float(0.5 ** ((now - self.fades_from) / _HALF_LIFE))

    def forgotten(self, now: int) -> bool:
        return self.activation(now) < _FORGOTTEN


class Visit(Struct):
    """The latest passage through a situation."""

    start: int
    factors: dict[str, int]  # and since when
    values: dict[str, m.Value]
    open: bool = True  # until its first mistake, or its end
    warning: float | None = None  # s
    mistake: str | None = None
    explained: bool = False  # which stands for the hints of its mistakes


class Question(Struct):
    number: int  # of the intervention
    options: list[str]


class WorkingMemory(Struct):
    briefing: Briefing = field(default_factory=Briefing)  # whose skills go on learning
    percepts: dict[str, Percept] = {}
    standing: dict[str, int] = {}  # the situations and factors that hold, and since when
    visits: dict[str, Visit] = {}  # by situation
    questions: dict[str, Question] = {}  # unanswered, by situation
    busy: bool = False
    mood: float = 0.0  # the valence of recent outcomes
    rested: bool = False  # a pause has been offered
    quiet_until: int = 0  # only danger interrupts the pause after an intervention
    interventions: int = 0
    exam: bool | None = None  # as an instructor has chosen, or None for as the task says
    answering: bool = True  # whether the trainee has a way to answer a question


@dataclass(slots=True)
class Scene:
    """All that a codelet can see and change, after one tick of one attempt."""

    task: Task
    memory: WorkingMemory
    attempt: int
    tick: int
    now: int
    out: list[m.Message]

    @property
    def exam(self) -> bool:
        return self.task.coaching.exam if self.memory.exam is None else self.memory.exam

    def uses(self, faculty: str) -> bool:
        return faculty not in self.task.coaching.without

    def skill(self, situation: str) -> Skill:
        skills = self.memory.briefing.skills
        return skills.get(situation) or skills.setdefault(situation, Skill())

    def lesson(self, situation: str) -> Lesson:
        return self.memory.briefing.lessons.get(situation, _NO_LESSON)

    def remember(self, moment: Moment) -> None:
        self.skill(moment.situation).learn(moment)
        self.out.append(m.Remembered(self.attempt, moment))


@dataclass(slots=True)
class Thought:
    """What the codelets make of a broadcast about a situation. Each adds its part in turn."""

    situation: str
    visit: Visit
    reasons: list[str]
    valence: float = -0.5
    intensity: float = 0.5
    risk: float = 0.0  # of a mistake on this occasion, without a warning
    grounds: str = ""  # for that figure
    cause: str | None = None
    suspects: tuple[str, ...] = ()  # worth asking about
    warnings_work: float = 1.0  # for this trainee, where 1 is usual
    explanations_work: float = 1.0
