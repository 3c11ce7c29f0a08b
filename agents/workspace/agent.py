"""The Workspace: in each cognitive cycle, one coalition wins and is broadcast to all codelets."""

from rightseat.bus import messages as m


class Workspace:
    def handle(self, message: m.Message) -> list[m.Message]:
        if not isinstance(message, m.Contest):
            return []
        winner = max(message.coalitions, key=lambda c: (c.danger, c.salience))
        return [m.Broadcast(message.attempt, message.tick, message.time, winner)]
