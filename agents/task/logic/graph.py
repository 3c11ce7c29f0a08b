"""All of a task's formulas as one graph of a few primitive operators.

A node is known by its index and comes after its arguments. Equal subformulas share a node, so
each is computed once a tick however often it is written.

A truth is two bits, "possibly true" and "surely true". `and` and `or` are then bitwise, and a
three-valued temporal operator is the two-valued one run on each bit. A number is a float, with
NaN for unknown.
"""

from enum import IntEnum, auto
from typing import NamedTuple

POSSIBLY, SURELY = 1, 2
FALSE, UNKNOWN, TRUE = 0, POSSIBLY, POSSIBLY | SURELY
FOREVER = 2**62  # ns; small enough that adding a tick's time cannot overflow


class Op(IntEnum):
    # Numbers
    SQRT = -2
    COS = -1
    TIME = 0  # ns from the attempt's first tick
    COLUMN = auto()  # the tick's value number `low`, NaN if missing and infinite if unreadable
    NUMBER = auto()  # the constant constants[0]
    PROFILE = auto()  # a constant of the attempt; `low` tells it from the others
    LIMIT = auto()  # infinite when outside constants[0:2], or faster than constants[2] a second
    HOLD = auto()  # the last value for `high` ns, then constants[0]; infinite becomes unknown
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    ABS = auto()
    AS_NUMBER = auto()
    PREV_NUMBER = auto()
    MEAN = auto()
    STD = auto()
    MIN = auto()
    MAX = auto()
    CHANGE = auto()
    # Truths
    TRUTH = auto()  # the constant `low`
    ABOVE = auto()
    AT_LEAST = auto()
    EQUAL = auto()
    NOT = auto()
    AND = auto()
    OR = auto()
    PREV = auto()
    SINCE = auto()
    FOR = auto()
    # Truths that later ticks decide
    NEXT = auto()
    UNTIL = auto()


WINDOWS = (Op.MEAN, Op.STD, Op.MIN, Op.MAX, Op.CHANGE)


class Node(NamedTuple):
    op: Op
    args: tuple[int, ...]
    low: int
    high: int
    constants: tuple[float, ...]
    future: bool


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        # For a comparison with a tolerance: the node of how many tolerances apart its sides are.
        self.fuzzy: dict[int, int] = {}
        self._indices: dict[Node, int] = {}
        self.true = self.add(Op.TRUTH, low=TRUE)

    def __getitem__(self, index: int) -> Node:
        return self.nodes[index]

    def add(
        self, op: Op, *args: int, low: int = 0, high: int = 0, constants: tuple[float, ...] = ()
    ) -> int:
        future = op >= Op.NEXT or any(self.nodes[arg].future for arg in args)
        node = Node(op, args, low, high, constants, future)
        if node not in self._indices:
            self._indices[node] = len(self.nodes)
            self.nodes.append(node)
        return self._indices[node]

    def number(self, value: float) -> int:
        return self.add(Op.NUMBER, constants=(value,))

    def negate(self, index: int) -> int:
        node = self.nodes[index]
        return node.args[0] if node.op == Op.NOT else self.add(Op.NOT, index)

    def join(self, op: Op, indices: list[int]) -> int:
        """Fold a list with a binary operator. An empty list is true."""
        joined = indices[0] if indices else self.true
        for index in indices[1:]:
            joined = self.add(op, joined, index)
        return joined
