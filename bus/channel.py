"""The seat's side of the protocol for one attempt, without a socket or a clock."""

import secrets
from typing import Any

from rightseat.bus import seat
from rightseat.bus.spool import Spool


class Channel:
    def __init__(self, number: int, trainee: str, task: str, offer: seat.Offer) -> None:
        self.number, self.trainee, self.task, self.offer = number, trainee, task, offer
        self.key = secrets.token_hex(16)
        self.spool = Spool()
        self.sent = 0
        self.welcome = False  # whether the SimAgent expects tick `sent` next
        self.subjects: dict[str, list[str]] = {}
        self.ratings: list[seat.Rate] = []
        self.ratings_sent = 0
        self.answers: list[seat.Answer] = []
        self.answers_sent = 0
        self.synced = 0
        self.heard = 0
        self.advice: list[seat.Advice] = []
        self.requested = 0
        self.requests: list[seat.Request] = []
        self.paused = False
        self.wish: seat.Sync | seat.Finish | None = None  # follows the last tick
        self.asked = False  # whether the join, or after that the wish, awaits its answer
        self.result: dict[str, Any] | None = None
        self.refusal: str | None = None

    @property
    def over(self) -> bool:
        return self.result is not None or self.refusal is not None

    def request(self) -> seat.FromSeat | None:
        """What to send besides ticks."""
        if self.asked:
            return None
        if not self.welcome:
            standing = self.spool.stored, self.heard, self.offer
            return seat.Join(self.number, self.key, self.trainee, self.task, *standing)
        sent = self.sent, self.ratings_sent, self.answers_sent
        all_sent = sent == (self.spool.total, len(self.ratings), len(self.answers))
        return self.wish if all_sent else None

    def hear(self, message: seat.ToSeat) -> None:
        match message:
            case seat.Stored():
                self.spool.release(message.ticks)
                self.sent = max(self.sent, self.spool.stored)
            case seat.Advice() if message.number == self.heard:
                self.advice.append(message)
                self.heard += 1
            case seat.Advice() if message.number > self.heard:
                self._rejoin()
            case seat.Request() if message.number == self.requested:
                self.requests.append(message)
                self.requested += 1
                self.paused = self.paused if message.kind == "inject" else message.kind == "pause"
            case seat.Request() if message.number > self.requested:
                self._rejoin()
            case seat.Synced() if message.interventions > self.heard:
                self._rejoin()
            case seat.Synced():
                self.synced = max(self.synced, message.ticks)
            case seat.Welcome():
                self.welcome, self.asked, self.sent = True, False, message.ticks
                self.ratings_sent, self.subjects = message.ratings, message.subjects
                self.answers_sent = 0
            case seat.Rejoin():
                self._rejoin()
            case seat.Outcome():
                self.result = message.result
                for i, said in enumerate(message.result["interventions"][self.heard :], self.heard):
                    fields = (said[name] for name in seat.Advice.__struct_fields__[2:])
                    self.hear(seat.Advice(self.number, i, *fields))
            case seat.Refused():
                self.refusal = message.reason

    def _rejoin(self) -> None:
        if self.welcome:
            self.welcome = self.asked = False
