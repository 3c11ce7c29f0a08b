"""The SimAgent's dealings with instructors: their orders, and their view of the seats.

An order is journaled like a tick. Only once it is on disk is the instructor told and the simulator
asked, so a crash can make neither of them believe in an order that the recording lacks.
"""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from rightseat.agents.errors import suggest
from rightseat.agents.sim.seated import Seated
from rightseat.agents.task.loader import from_xml
from rightseat.bus import messages as m
from rightseat.bus import orders as o
from rightseat.bus import seat

ORDERS = 10_000  # in one attempt
_READY = 3.0  # s for which a seat's word that it is there holds
_REMEMBERED = 60.0  # s for which a repeat is known, which is longer than the console repeats
_NO_OFFER = seat.Offer()


class Desk:
    def __init__(self, tasks: Collection[str], replies: dict[bytes, list[seat.ToSeat]]) -> None:
        self._tasks, self._replies = tasks, replies
        self._ready: dict[bytes, tuple[float, dict[str, list[str]]]] = {}  # by connection
        self._unstored: dict[str, tuple[Seated, o.Deed]] = {}
        self._recent: dict[str, float] = {}  # keys, which outlive the attempts that they ended

    def resume(self, journaled: Iterable[tuple[Seated, list[m.Ordered]]]) -> None:
        for key in self._unstored:
            self._recent.pop(key, None)
        self._unstored = {}
        for seated, orders in journaled:
            for ordered in orders:
                _note(seated, ordered.key, ordered.deed)
                self._ask(seated, ordered.deed)

    def take(
        self, order: m.Order, seated: Seated | None, now: float
    ) -> tuple[list[m.Message], list[m.Message]]:
        """What the order adds to its attempt, and the reply if there is one yet."""
        key, deed = order.key, order.deed
        if key in self._unstored:
            return [], []
        if key in self._recent or (seated and key in seated.orders):
            return [], [m.Obeyed(key)]
        if seated is None or seated.finished:
            return [], [m.Obeyed(key, "That attempt is not under way.")]
        returning = seated.offer is None and now - seated.seen < _READY
        if returning and isinstance(deed, o.Pause | o.Inject):
            return [], []
        if refusal := _obstacle(seated, deed):
            return [], [m.Obeyed(key, refusal)]
        _note(seated, key, deed)
        self._unstored[key], self._recent[key] = (seated, deed), now
        return _effects(seated, order), []

    def stored(self, key: str) -> m.Obeyed:
        if key in self._unstored:
            self._ask(*self._unstored.pop(key))
        return m.Obeyed(key)

    def seated(self, seated: Seated, offer: seat.Offer) -> None:
        """A seat has joined, or come back."""
        seated.offer = offer
        if route := seated.route:
            self._replies[route[0]] += seated.asked(route[1], 0)
            self._ready.get(route[0], (0, {}))[1].pop(seated.joined.trainee, None)

    def stand_by(self, identity: bytes, ready: seat.Ready, now: float) -> None:
        served = {
            trainee: [task for task in tasks if task in self._tasks]
            for trainee, tasks in ready.trainees.items()
        }
        self._ready[identity] = now, {name: tasks for name, tasks in served.items() if tasks}

    def summon(self, summons: m.Summons, now: float) -> m.Obeyed:
        if summons.key in self._recent:
            return m.Obeyed(summons.key)
        for identity, (_, trainees) in reversed(self._ready.items()):
            if summons.task in trainees.get(summons.trainee, ()):
                del trainees[summons.trainee]
                self._replies[identity].append(seat.Start(summons.trainee, summons.task))
                self._recent[summons.key] = now
                return m.Obeyed(summons.key)
        return m.Obeyed(summons.key, f"No seat stands by for {summons.trainee} at {summons.task}.")

    def roster(self, census: m.Census, attempts: Iterable[Seated], now: float) -> m.Roster:
        tasks: dict[str, int] = {}
        present = [
            m.Presence(
                (joined := seated.joined).attempt,
                joined.id,
                joined.trainee,
                tasks.setdefault(joined.task, len(tasks)),
                joined.started,
                seated.ticks,
                seated.time,
                now - seated.seen,
                now - seated.ticked,
                seated.paused,
                _in_exam(joined),
                seated.offer or _NO_OFFER,
                seated.interventions[0 if census.id else -1 :],
            )
            for seated in attempts
            if census.id in (None, seated.joined.id)
        ]
        ready = {name: of for _, trainees in self._ready.values() for name, of in trainees.items()}
        return m.Roster(census.key, list(tasks), present, ready)

    def sweep(self, now: float) -> None:
        self._ready = {who: said for who, said in self._ready.items() if now - said[0] < _READY}
        self._recent = {key: at for key, at in self._recent.items() if now - at < _REMEMBERED}

    def _ask(self, seated: Seated, deed: o.Deed) -> None:
        match deed:
            case o.Inject():
                seated.requests.append(("inject", deed.event))
            case o.Pause() | o.Resume():
                seated.requests.append(("pause" if isinstance(deed, o.Pause) else "resume", ""))
            case _:
                return
        if route := seated.route:
            self._replies[route[0]] += seated.asked(route[1], len(seated.requests) - 1)


def _in_exam(joined: m.Joined) -> bool:
    chosen = joined.enrolment.exam
    return from_xml(joined.task).coaching.exam if chosen is None else chosen


def _note(seated: Seated, key: str, deed: o.Deed) -> None:
    seated.orders.add(key)
    if isinstance(deed, o.Pause | o.Resume):
        seated.paused = isinstance(deed, o.Pause)


def _obstacle(seated: Seated, deed: o.Deed) -> str | None:
    offer = seated.offer or _NO_OFFER
    match deed:
        case o.End():
            pass
        case _ if len(seated.orders) >= ORDERS:
            return f"An attempt takes at most {ORDERS:,} orders."
        case o.Rate():
            return _unratable(seated, deed)
        case o.Pause() if not offer.pause:
            return "This simulator does not offer to pause."
        case o.Pause() | o.Resume() if seated.paused == isinstance(deed, o.Pause):
            return f"The attempt is {'already' if seated.paused else 'not'} paused."
        case o.Inject(event) if event not in offer.events:
            return f"This simulator offers no event {event!r}. {suggest(event, offer.events)}"
    return None


def _unratable(seated: Seated, rate: o.Rate) -> str | None:
    subjects = from_xml(seated.joined.task).subjects
    if rate.subject not in subjects:
        return f"{rate.subject!r} cannot be rated. {suggest(rate.subject, subjects)}"
    if rate.value not in (values := subjects[rate.subject]):
        return f"{rate.subject} cannot be rated {rate.value!r}. {suggest(rate.value, values)}"
    if not seated.ticks:
        return "There is nothing to rate before the first tick."
    if rate.start is not None and round(rate.start * 1e9) > _moment(seated, rate.end):
        return "A stretch must start before it ends, and before now."
    return None


def _moment(seated: Seated, seconds: float | None) -> int:
    return seated.time if seconds is None else min(round(seconds * 1e9), seated.time)


def _effects(seated: Seated, order: m.Order) -> list[m.Message]:
    attempt, deed = seated.joined.attempt, order.deed
    if isinstance(deed, o.Bookmark):
        deed = replace(deed, time=_moment(seated, deed.time) / 1e9)
    ordered = m.Ordered(attempt, seated.ticks, seated.time, order.key, order.by, deed)
    if not isinstance(deed, o.Rate):
        return [ordered]
    rating, end = (attempt, deed.subject, deed.value, order.by), _moment(seated, deed.end)
    if deed.start is None:
        return [ordered, m.Rated(*rating, end, end, "moment", ordered=True)]
    return [ordered, m.Rated(*rating, _moment(seated, deed.start), end, "stretch", ordered=True)]
