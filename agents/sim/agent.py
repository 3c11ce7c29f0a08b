"""SimAgent: the only agent that simulators talk to. It checks their ticks and frames them.

Its shell gives it what the seats send (`hear`) and what the bus says (`handle`), then takes the
bus's messages (`flush`) and the seats' (`replies`). `now` is in seconds on any steady clock.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from functools import lru_cache

import msgspec
import structlog

from rightseat.agents.errors import InputError, suggest
from rightseat.agents.sim.allowance import Allowance
from rightseat.agents.sim.desk import Desk
from rightseat.agents.sim.seated import Route, Seated, frame
from rightseat.agents.sim.values import RowEncoder
from rightseat.agents.task.loader import from_xml
from rightseat.agents.task.model import Task
from rightseat.bus import messages as m
from rightseat.bus import seat
from rightseat.bus.orders import End

ATTEMPTS = 10_000  # under way at once
OVERLOADED = "the server is overloaded. Try again when fewer attempts are under way."
_CHECKPOINT_SECONDS, _CHECKPOINT_BYTES = 5.0, 32 << 20
_CHECKPOINTS_IN_FLIGHT = 3  # beyond which seats are not read, and so every queue is bounded
_RECEIPT_TICKS = 64  # a seat is told of fewer only when it pings
_FORGOTTEN = "the server has no record of this attempt's ticks. Was its data folder changed?"
_OWN_NOTES = ("mode", "ended by instructor")  # of a result, which only an instructor may cause
_DECODER = msgspec.msgpack.Decoder(list[seat.FromSeat])
_log = structlog.get_logger()


class SimAgent:
    PATIENCE = 5.0  # s by which grading may be behind before new attempts are refused

    def __init__(
        self,
        tasks: Mapping[str, Task],
        enrol: Callable[[Task, str], m.Enrolment] = lambda *_: m.Enrolment(),
        epoch_time: float = 0.0,
        recorded: Callable[[str], object] = lambda _: False,
    ) -> None:
        """`epoch_time` is the date, in seconds since 1970, when `now` is 0. `recorded` tells
        whether an attempt's id is in the archive."""
        self._tasks, self._epoch_time = tasks, epoch_time
        self._encoder = lru_cache(maxsize=None)(lambda xml: RowEncoder(from_xml(xml)))
        self._enrol, self._recorded = enrol, recorded
        self.now = 0.0
        self.refused = 0
        self.strain: str | None = None  # the shell's reason for taking no new attempt
        self.replies: dict[bytes, list[seat.ToSeat]] = defaultdict(list)
        self._stopping = False
        self._complained: dict[bytes, float] = {}
        self._desk = Desk(self._tasks, self.replies)
        self._resume([])

    def _resume(self, standings: list[m.Standing]) -> None:
        self._attempts: dict[int, Seated] = {
            s.joined.attempt: Seated(
                s.joined,
                self._encoder(s.joined.task),
                self.now,
                ticks=s.ticks,
                time=s.time,
                stored=s.ticks,
                finished=s.finished,
                ratings=s.ratings,
                interventions=s.interventions,
                answered=set(s.answered),
            )
            for s in standings
        }
        self._by_id = {seated.joined.id: seated for seated in self._attempts.values()}
        self._desk.resume((self._by_id[s.joined.id], s.orders) for s in standings)
        self._routes: dict[Route, Seated] = {}
        self._inquirers: dict[str, Route] = {}
        self._number = max(self._attempts, default=-1)
        self._waiting: list[Seated] = []
        self._before: list[m.Message] = []
        self._after: list[m.Message] = []
        self.resumed = False
        self._checkpoints = self._completed = 0
        self._begun: deque[float] = deque(maxlen=_CHECKPOINTS_IN_FLIGHT)  # the latest checkpoints
        self._unsaved = len(standings)  # roughly the bytes published since the last checkpoint
        self._saved = self._swept = self.now

    @property
    def accepting(self) -> bool:
        return self.resumed and self._checkpoints - self._completed < _CHECKPOINTS_IN_FLIGHT

    @property
    def stopped(self) -> bool:
        """Whether, since `Stop`, every attempt has been recorded and the journal emptied."""
        idle = not self._attempts and not self._unsaved and self._checkpoints == self._completed
        return self._stopping and self.resumed and idle

    def load(self, ticks: int) -> m.Load:
        return m.Load(self.now, len(self._attempts), ticks, self.refused, self._closed())

    def hear(self, identity: bytes, data: bytes, allowance: Allowance | None = None) -> None:
        """A seat without an allowance is trusted."""
        if allowance:
            allowance.spend(data)
        if len(data) > seat.MESSAGE_BYTES:
            self.refuse(identity, f"a message may be at most {seat.MESSAGE_BYTES:,} bytes")
            return
        try:
            messages = _DECODER.decode(data)
        except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
            self.refuse(identity, f"malformed message: {str(error)[:200]}")
            return
        for message in allowance.meter(messages) if allowance else messages:
            if type(message) is seat.Tick:
                self._tick(identity, message)
            elif isinstance(message, seat.Join):
                self._join(identity, message, allowance)
            elif isinstance(message, seat.Ping):
                for channel in message.channels[:ATTEMPTS]:
                    if seated := self._find(identity, channel):
                        self._receipt(seated)
            elif isinstance(message, seat.Rate):
                self._rate(identity, message, allowance)
            elif isinstance(message, seat.Answer):
                if (seated := self._find(identity, message.channel)) and not seated.finished:
                    seated.hold(message)
                    self._before += seated.release()
            elif isinstance(message, seat.Sync | seat.Finish):
                self._request(identity, message)
            elif isinstance(message, seat.Ready):
                self._desk.stand_by(
                    identity, allowance.own(message) if allowance else message, self.now
                )

    def refuse(self, identity: bytes, reason: str, channel: int | None = None) -> None:
        """Count every refusal, but log a connection's at most once a second."""
        self.refused += 1
        if channel is not None:
            self.replies[identity].append(seat.Refused(channel, reason))
        if self.now - self._complained.get(identity, -1.0) >= 1:
            self._complained[identity] = self.now
            _log.warning("refused", reason=reason, seat=identity.hex(), count=self.refused)
            if channel is None:
                self.replies[identity].append(seat.Notice(reason))

    def handle(self, message: m.Message) -> list[m.Message]:
        match message:
            case m.Stored():
                self.resumed, self._completed = True, message.checkpoints
                for attempt, ticks in message.ticks.items():
                    if seated := self._attempts.get(attempt):
                        seated.stored = ticks
                        if ticks - seated.told >= _RECEIPT_TICKS:
                            self._receipt(seated)
                return [self._desk.stored(key) for key in message.orders]
            case m.Order() if self.resumed:
                return self._obey(message)
            case m.Summons() if self.resumed:
                return [self._desk.summon(message, self.now)]
            case m.Census() if self.resumed:
                return [self._desk.roster(message, self._attempts.values(), self.now)]
            case m.Intervention():
                seated = self._attempts[message.attempt]
                seated.interventions.append(message)
                self._advise(seated, message.number)
            case m.Synced():
                seated = self._attempts[message.attempt]
                if route := seated.route:
                    synced = seat.Synced(route[1], message.ticks, len(seated.interventions))
                    self.replies[route[0]].append(synced)
            case m.Result():
                self._conclude(message)
            case m.Resume():
                self._resume(message.attempts)
            case m.Stop():
                self._stopping = True
        return []

    def flush(self) -> list[m.Message]:
        """One frame for each task, between the attempts that joined and those that ended."""
        if not self.resumed:
            return []
        if self._stopping or self.now >= self._swept + 1:
            self._sweep()
        by_task: dict[RowEncoder, list[Seated]] = defaultdict(list)
        for seated in dict.fromkeys(self._waiting):
            if seated.times:  # unless an answer has taken them ahead
                by_task[seated.encoder].append(seated)
        frames = [frame(attempts) for attempts in by_task.values()]
        out = [*self._before, *frames, *self._after]
        self._waiting, self._before, self._after = [], [], []
        self._unsaved += len(out) + sum(len(f.values) + len(f.times) for f in frames)
        overdue = self.now - self._saved >= _CHECKPOINT_SECONDS
        last = self._stopping and not self._attempts
        if self._unsaved and (overdue or last or self._unsaved > _CHECKPOINT_BYTES):
            self._checkpoints, self._unsaved, self._saved = self._checkpoints + 1, 0, self.now
            self._begun.appendleft(self.now)
            out.append(m.Checkpoint())
        return out

    def _find(self, identity: bytes, channel: int) -> Seated | None:
        if seated := self._routes.get((identity, channel)):
            seated.seen = self.now
        elif (rejoin := seat.Rejoin(channel)) not in self.replies[identity][-1:]:
            self.replies[identity].append(rejoin)
        return seated

    def _tick(self, identity: bytes, tick: seat.Tick) -> None:
        seated = self._find(identity, tick.channel)
        if seated is None or tick.index < seated.ticks or seated.finished:
            return
        if tick.index > seated.ticks:
            self.replies[identity].append(seat.Rejoin(tick.channel))
        elif tick.index >= seated.stored + seat.WINDOW:
            self.refuse(identity, f"at most {seat.WINDOW:,} ticks may wait to be stored")
        elif tick.time < seated.time or (tick.time and not tick.index):
            self.refuse(identity, f"tick {tick.index}: time starts at 0 and never runs backwards")
        else:
            row, wrong = seated.encoder.encode(tick.values)
            if wrong:
                self.refuse(identity, f"{seated.joined.trainee}, tick {tick.index}: {wrong}")
            if not seated.times:
                self._waiting.append(seated)
                seated.ticked = self.now
            seated.ticks, seated.time = tick.index + 1, tick.time
            seated.times.append(tick.time)
            seated.rows.append(row)
            if seated.answers:
                self._before += seated.release()

    def _rate(self, identity: bytes, rate: seat.Rate, allowance: Allowance | None) -> None:
        seated = self._find(identity, rate.channel)
        if seated is None or seated.finished or rate.number != seated.ratings:
            return
        seated.ratings += 1
        if rate.value not in seated.task.subjects.get(rate.subject, ()):
            self.refuse(identity, f"{rate.subject} cannot be rated {rate.value!r}")
            return
        if allowance and not allowance.may_rate(rate.assessor, seated.joined.trainee):
            self.refuse(identity, f"this seat's key is not enrolled to rate as {rate.assessor!r}")
            return
        fields = rate.subject, rate.value, rate.assessor, rate.start, rate.end, rate.span
        self._after.append(m.Rated(seated.joined.attempt, *fields, number=rate.number))

    def _obey(self, order: m.Order) -> list[m.Message]:
        seated = self._by_id.get(order.id)
        effects, replies = self._desk.take(order, seated, self.now)
        if seated and effects:
            self._before += seated.behind_ticks(effects)
            if isinstance(order.deed, End):
                ending: m.Ending = "normal" if order.deed.normal else "aborted"
                self._finish(seated, ending, {"ended by instructor": order.by})
        return replies

    def _request(self, identity: bytes, request: seat.Sync | seat.Finish) -> None:
        seated = self._find(identity, request.channel)
        if seated is None or seated.finished:
            return
        if request.ticks > seated.ticks:
            self.replies[identity].append(seat.Rejoin(request.channel))
        elif isinstance(request, seat.Sync):
            self._after.append(m.SyncAsked(seated.joined.attempt, request.ticks))
        else:
            notes = {name: note for name, note in request.notes.items() if name not in _OWN_NOTES}
            self._finish(seated, "normal" if request.normal else "aborted", notes)

    def _join(self, identity: bytes, join: seat.Join, allowance: Allowance | None) -> None:
        name, route = seat.attempt_id(join.key), (identity, join.channel)
        seated, trainee = self._by_id.get(name), join.trainee
        if seated and (seated.joined.trainee, seated.task.id) != (trainee, join.task):
            self.refuse(identity, "that key is another attempt's. Draw a new one.", join.channel)
            return
        over = seated is None and bool(join.stored or self._recorded(name))
        if allowance and (reason := allowance.take(name, trainee, self._by_id, new=not over)):
            self.refuse(identity, reason, join.channel)
            return
        if over:
            self._inquirers[name] = route
            self._after.append(m.Inquiry(name))
            return
        if seated is None:
            if reason := self._obstacle(join):
                self.refuse(identity, reason, join.channel)
                return
            try:
                task, started = self._tasks[join.task], self._epoch_time + self.now
                enrolment = self._enrol(task, join.trainee)
            except InputError as error:
                self.refuse(identity, str(error), join.channel)
                return
            self._number += 1
            enrolment = msgspec.structs.replace(enrolment, questions=join.offer.questions)
            joined = m.Joined(
                self._number, name, join.trainee, task.xml, started, "live", enrolment
            )
            seated = Seated(joined, self._encoder(task.xml), self.now)
            self._attempts[self._number] = self._by_id[name] = seated
            self._before.append(joined)
        elif join.stored > seated.ticks:
            self.refuse(identity, _FORGOTTEN, join.channel)
            return
        self._unroute(seated)
        if other := self._routes.get(route):
            self._unroute(other)
        self._routes[route], seated.route, seated.seen = seated, route, self.now
        subjects = seated.task.subjects
        welcome = seat.Welcome(join.channel, seated.ticks, seated.ratings, subjects)
        self.replies[identity].append(welcome)
        self._receipt(seated)
        self._advise(seated, join.heard)
        self._desk.seated(seated, join.offer)

    def _obstacle(self, join: seat.Join) -> str | None:
        if join.task not in self._tasks:
            return f"the task {join.task!r} is not being served. {suggest(join.task, self._tasks)}"
        return self._closed()

    def _closed(self) -> str | None:
        if len(self._attempts) >= ATTEMPTS:
            return f"{ATTEMPTS:,} attempts are under way, which is the limit"
        unfinished = self._checkpoints - self._completed
        if any(self.now - at > self.PATIENCE for at in list(self._begun)[:unfinished]):
            return self.strain or OVERLOADED
        return "the server is stopping" if self._stopping else self.strain

    def _unroute(self, seated: Seated) -> None:
        if seated.route:
            del self._routes[seated.route]
        seated.route = None

    def _receipt(self, seated: Seated) -> None:
        if route := seated.route:
            seated.told = seated.stored
            self.replies[route[0]].append(seat.Stored(route[1], seated.stored))

    def _advise(self, seated: Seated, first: int) -> None:
        if route := seated.route:
            self.replies[route[0]] += seated.advice(route[1], first)

    def _finish(self, seated: Seated, ending: m.Ending, notes: dict[str, int | str]) -> None:
        seated.finished = True
        notes = notes | {"mode": "exam"} if seated.joined.enrolment.exam else notes
        self._after.append(m.Finished(seated.joined.attempt, ending, notes))

    def _conclude(self, message: m.Result) -> None:
        route = self._inquirers.pop(message.id, None) if message.inquired else None
        if not message.inquired and (seated := self._by_id.pop(message.id, None)):
            route = seated.route
            self._unroute(self._attempts.pop(seated.joined.attempt))
            self._unsaved += 1
        if route and message.result is None:
            self.replies[route[0]].append(seat.Refused(route[1], _FORGOTTEN))
        elif route and message.result is not None:
            self.replies[route[0]].append(seat.Outcome(route[1], message.result))

    def _sweep(self) -> None:
        """End the attempts whose seat has gone, or all of them when stopping."""
        deaf = not self.accepting or self.now - self._swept > 5  # then silence proves nothing
        self._swept = self.now
        self._desk.sweep(self.now)
        self._complained = {key: at for key, at in self._complained.items() if self.now - at < 1}
        for seated in self._attempts.values():
            seated.seen = self.now if deaf else seated.seen
            if not seated.finished and (self._stopping or self.now - seated.seen > seat.SILENCE):
                self._finish(seated, "interrupted" if self._stopping else "abandoned", {})
