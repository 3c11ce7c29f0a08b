"""The kernel that decides formulas with future operators, as the ticks arrive.

A formula is a tree of *lines*, children first. Each line has a ring of *questions*, one for every
tick on which its parent needs its value. A connective's questions pair off with its children's,
so an answer climbs through connectives at once. An `until` reads its children's answers in tick
order, and the oldest of its own questions is always the next to be answered, so each answer is
read once however long the bounds are. It does this twice, for "surely" and for "possibly".
While it waits for one answer, a later one may settle it. It then reads ahead once, in *haste*,
taking what is pending as unknown.
"""

from rightseat.agents.kernel import inline, integer, lean_kernel
from rightseat.agents.task.logic.arena import HEAD, RING, TAIL, Ints, Truths, entry, growth, push
from rightseat.agents.task.logic.graph import FALSE, FOREVER, POSSIBLY, SURELY, TRUE, UNKNOWN, Op
from rightseat.agents.task.logic.monitor import SLOT, START, STOP

# Columns of a line. A leaf has op TRUTH, and LEFT is its row of the monitor's truths.
# Within a tick, HASTE has the bits that are to be read ahead.
OP, LEFT, RIGHT, PARENT, LOW, HIGH, HASTE, CELLS = range(8)
# Columns of an obligation. HELD is a row of truths, and the row after it is for "broken".
WHEN, FIRST, ROOT, HELD, OWN_CELLS = range(5)
# What a report can tell, besides the answers FALSE, UNKNOWN and TRUE.
BEGAN, ENDED = 4, 5

PENDING = SURELY  # the one pair of bits that is no truth
_TIME, _ANSWER, _SITUATION, _LINK = range(4)  # a question; _LINK is its first child question
_INSIDE, _COUNT, _LATEST = range(3)  # an obligation's cells
_NEXT_OWN, _NEXT_CHILD = RING - 1, RING + 1  # plus a bit, an `until`'s two pairs of cursors
OBLIGATION_CELLS, LINE_CELLS = 3, 5
_ASKED = RING + 4


@inline
def _answer(lines: Ints, line: int, index: int, state: Ints, pool: Ints) -> int:
    return pool[entry(state[lines[line, CELLS] :], index), _ANSWER]  # type: ignore[no-any-return]


@lean_kernel
def _report(reports: Ints, kind: int, situation: int, time: int) -> None:
    """Row 0 counts the reports, and holds the row and obligation that the next is about."""
    reports[0, 2] += 1
    at = reports[0, 2]
    reports[at, 0], reports[at, 1] = reports[0, 0], reports[0, 1]
    reports[at, 2], reports[at, 3], reports[at, 4] = kind, situation, time


@lean_kernel
def _settle(
    lines: Ints, line: int, index: int, answer: int, state: Ints, pool: Ints, reports: Ints
) -> None:
    """Answer a question, and those above it that this decides."""
    while answer != PENDING:
        cells = state[lines[line, CELLS] :]
        if index < cells[HEAD] or pool[entry(cells, index), _ANSWER] != PENDING:
            return
        pool[entry(cells, index), _ANSWER] = answer
        child, line = line, lines[line, PARENT]
        if line < 0:
            _report(reports, answer, index, integer(0))
            return
        op = lines[line, OP]
        if op == Op.UNTIL:
            bit, decisive = (SURELY, TRUE) if child == lines[line, RIGHT] else (POSSIBLY, FALSE)
            if answer == decisive and index > state[lines[line, CELLS] + _NEXT_CHILD + bit]:
                lines[line, HASTE] |= bit
            return
        if op == Op.NOT:
            answer = UNKNOWN if answer == UNKNOWN else answer ^ TRUE
        elif op != Op.NEXT and answer != (FALSE if op == Op.AND else TRUE):
            p = _answer(lines, lines[line, LEFT], index, state, pool)
            q = _answer(lines, lines[line, RIGHT], index, state, pool)
            if p == PENDING or q == PENDING:
                return
            answer = p & q if op == Op.AND else p | q


@lean_kernel
def _until(
    lines: Ints, line: int, bit: int, hasty: bool, beyond: int,
    state: Ints, pool: Ints, reports: Ints,
) -> None:  # fmt: skip
    """Advance one bit of an `until`. `beyond` is the truth of ticks that will never come."""
    cells, left = state[lines[line, CELLS] :], state[lines[lines[line, LEFT], CELLS] :]
    right, low, high = lines[line, RIGHT], lines[line, LOW], lines[line, HIGH]
    own, child = cells[_NEXT_OWN + bit], cells[_NEXT_CHILD + bit]
    while own < cells[TAIL]:
        question = pool[entry(cells, own)]
        child = max(child, question[_LINK])
        if question[_ANSWER] != PENDING:
            own += 1
            continue
        if child == left[TAIL]:
            if beyond == PENDING:
                break
            holds = beyond & bit != 0
        else:
            tick = pool[entry(left, child)]
            age, q = tick[_TIME] - question[_TIME], _answer(lines, right, child, state, pool)
            p = UNKNOWN if hasty and tick[_ANSWER] == PENDING else tick[_ANSWER]
            q = UNKNOWN if hasty and q == PENDING else q
            outside = tick[_SITUATION] == 0 or tick[_SITUATION] != question[_SITUATION]
            if age > high or (high == FOREVER and outside):
                holds = False
            elif age >= low and q == PENDING:
                break
            elif age >= low and q & bit:
                holds = True
            elif age < high and p == PENDING:
                break
            elif age < high and p & bit:
                child += 1
                continue
            else:
                holds = False
        if holds == (bit == SURELY):
            _settle(lines, line, own, TRUE if holds else FALSE, state, pool, reports)
        elif not hasty and own < cells[_NEXT_OWN + (TRUE ^ bit)]:
            _settle(lines, line, own, integer(UNKNOWN), state, pool, reports)
        own += 1
    if not hasty:
        cells[_NEXT_OWN + bit] = own
        cells[_NEXT_CHILD + bit] = child if own < cells[TAIL] else left[TAIL]


@lean_kernel
def _ask(lines: Ints, duty: Ints, now: int, state: Ints, pool: Ints) -> None:
    """From the root down, drop the questions that nobody waits for and add this tick's."""
    own = state[duty[OWN_CELLS] :]
    for line in range(duty[ROOT], duty[FIRST] - 1, -1):
        cells, op = state[lines[line, CELLS] :], lines[line, OP]
        left = state[lines[line if op == Op.TRUTH else lines[line, LEFT], CELLS] :]
        asks, needed = cells[_ASKED], cells[HEAD]
        if op == Op.NEXT:
            asks = left[TAIL] < cells[TAIL]
        if cells[_ASKED]:
            question = pool[push(cells, pool)]
            question[_TIME], question[_ANSWER], question[_LINK] = now, PENDING, left[TAIL]
            question[_SITUATION] = own[_COUNT] * own[_INSIDE]
        if op == Op.UNTIL:
            for bit in (POSSIBLY, SURELY):
                cells[_NEXT_OWN + bit] = max(cells[_NEXT_OWN + bit], cells[HEAD])
            asks = min(cells[_NEXT_OWN + POSSIBLY], cells[_NEXT_OWN + SURELY]) < cells[TAIL]
            needed = min(cells[_NEXT_CHILD + POSSIBLY], cells[_NEXT_CHILD + SURELY])
        if op != Op.TRUTH:
            for child in (lines[line, LEFT], lines[line, RIGHT]):
                below = state[lines[child, CELLS] :]
                below[_ASKED], below[HEAD] = asks, min(needed, below[TAIL])


@lean_kernel
def _resolve(
    lines: Ints, duty: Ints, now: Truths, beyond: int, state: Ints, pool: Ints, reports: Ints
) -> None:
    """From the leaves up, answer what this tick's truths or the end of the attempt decide."""
    for line in range(duty[FIRST], duty[ROOT] + 1):
        cells, op = state[lines[line, CELLS] :], lines[line, OP]
        if op == Op.TRUTH and cells[_ASKED] and beyond == PENDING:
            answer = integer(now[lines[line, LEFT]])
            _settle(lines, line, cells[TAIL] - 1, answer, state, pool, reports)
        elif op == Op.NEXT and state[lines[lines[line, LEFT], CELLS] :][TAIL] < cells[TAIL]:
            _settle(lines, line, cells[TAIL] - 1, beyond, state, pool, reports)
        elif op == Op.UNTIL:
            for turn in range(4 if lines[line, HASTE] else 2):
                bit, hasty = 1 + turn % 2, turn > 1
                if not hasty or lines[line, HASTE] & bit:
                    _until(lines, line, bit, hasty, beyond, state, pool, reports)
            lines[line, HASTE] = 0
    root = state[lines[duty[ROOT], CELLS] :]
    while root[HEAD] < root[TAIL] and pool[entry(root, root[HEAD]), _ANSWER] != PENDING:
        root[HEAD] += 1


@lean_kernel
def needs(lines: Ints, states: Ints, runs: Ints) -> tuple[int, int]:
    """The most entries that a batch can take from the pool, and the most reports that it gives."""
    entries, reports = 0, 0
    for run in range(len(runs)):
        state, ticks = states[runs[run, SLOT]], runs[run, STOP] - runs[run, START]
        for line in range(len(lines)):
            cells = state[lines[line, CELLS] :]
            entries += growth(cells, ticks)
            if lines[line, PARENT] < 0:  # a tick begins or ends a situation, and each is answered
                reports += cells[TAIL] - cells[HEAD] + 2 * ticks
    return entries, reports


@lean_kernel
def step(
    lines: Ints,
    duties: Ints,
    states: Ints,
    pool: Ints,
    truths: Truths,
    runs: Ints,
    times: Ints,
    beyond: int,
    reports: Ints,
) -> None:
    """Advance by a batch or, when `beyond` is a truth, end the attempts that `runs` names."""
    reports[0, 2] = 0
    for index in range(len(duties)):
        duty = duties[index]
        truths[duty[HELD]][: len(times)] = FALSE
        truths[duty[HELD] + 1][: len(times)] = FALSE
        for run in range(len(runs)):
            state = states[runs[run, SLOT]]
            own, root = state[duty[OWN_CELLS] :], state[lines[duty[ROOT], CELLS] :]
            for row in range(runs[run, START], runs[run, STOP]):
                when = truths[duty[WHEN], row] if beyond == PENDING else FALSE
                if when != TRUE and not own[_INSIDE] and root[HEAD] == root[TAIL]:
                    continue
                reports[0, 0], reports[0, 1], reported = row, index, reports[0, 2]
                root[_ASKED] = when == TRUE and not own[_INSIDE]
                if root[_ASKED]:
                    _report(reports, integer(BEGAN), own[_COUNT], times[row])
                    own[_INSIDE], own[_COUNT] = 1, own[_COUNT] + 1
                if when == TRUE:
                    own[_LATEST] = times[row]
                elif when == FALSE and own[_INSIDE]:
                    _report(reports, integer(ENDED), own[_COUNT] - 1, own[_LATEST])
                    own[_INSIDE] = 0
                if root[_ASKED] or root[HEAD] < root[TAIL]:
                    if beyond == PENDING:
                        _ask(lines, duty, times[row], state, pool)
                    # Only a whole attempt's normal finish closes what is open.
                    rest = UNKNOWN if beyond == FALSE and duty[WHEN] != 0 else beyond
                    _resolve(lines, duty, truths[:, row], rest, state, pool, reports)
                for at in range(reported + 1, reports[0, 2] + 1):
                    if reports[at, 2] == TRUE or reports[at, 2] == FALSE:
                        truths[duty[HELD] + (reports[at, 2] == FALSE), row] = TRUE
