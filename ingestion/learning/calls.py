"""Pack pieces into calls, and share a budget of calls among the sources."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import ceil

from ingestion.learning.layout import Layout
from ingestion.learning.material import Material, Piece, Task, inert, tagged
from proposals.lessons import SOURCES

MAX_CHARACTERS = 50_000
DEFAULT_CALLS = 40
CHARACTERS_PER_TOKEN = 3.5
PEOPLES_WORDS = ("conversations", "documents", "reviews")
# The list of files gets this part of a call.
_LAYOUT_SHARE = 14
# Fewer calls of fixes than the first number give no more lessons than the queue takes. From there,
# so many of them as the second get one call for a second look.
_LEAST_LOOKED_AT, _FOR_ONE_LOOK = 3, 8
# The tags around that list, and the widest number that a piece can have.
_FRAME, _WIDEST_ID = 30, 1_000


@dataclass(frozen=True)
class Call:
    task: Task
    pieces: tuple[Piece, ...]
    layout: Layout
    size: int
    client: str = ""

    @cached_property
    def material(self) -> str:
        is_prose = self.task.source in PEOPLES_WORDS
        prose = "\n".join(piece.quotable for piece in self.pieces) if is_prose else ""
        limit = self.size // _LAYOUT_SHARE
        listing = tagged("layout", inert(self.layout.listing(limit, prose))[:limit])
        return "\n\n".join([listing, *(p.shown(n) for n, p in enumerate(self.pieces, 1))])

    @property
    def prompt(self) -> str:
        return f"{self.task.instructions}\n\n{self.material}"

    @property
    def refs(self) -> list[str]:
        return list(dict.fromkeys(piece.ref for piece in self.pieces))

    def json(self) -> dict[str, object]:
        return {"source": self.task.source, "refs": self.refs, "prompt": self.prompt}

    def split(self, size: int) -> Iterator["Call"]:
        """The same pieces in smaller calls."""
        return pack(Material(self.task, [list(self.pieces)], self.client), self.layout, size)


def room_for_pieces(task: Task, size: int) -> int:
    return size - len(task.instructions) - size // _LAYOUT_SHARE - _FRAME


def pack(material: Material, layout: Layout, size: int = MAX_CHARACTERS) -> Iterator[Call]:
    task, room = material.task, room_for_pieces(material.task, size)
    pieces: list[Piece] = []
    free = room
    for group in material.groups:
        fitting = [_cut_to(piece, room) for piece in group]
        # A group that fits in one call is not split. A longer one fills this call first.
        whole = sum(map(_length, fitting))
        for number, piece in enumerate(fitting):
            needed = whole if number == 0 and whole <= room else _length(piece)
            if pieces and (needed > free or len(pieces) >= task.max_pieces):
                yield Call(task, tuple(pieces), layout, size, material.client)
                pieces, free = [], room
            pieces.append(piece)
            free -= _length(piece)
    if pieces:
        yield Call(task, tuple(pieces), layout, size, material.client)


def _length(piece: Piece) -> int:
    return len(piece.shown(_WIDEST_ID)) + 2


def _cut_to(piece: Piece, room: int) -> Piece:
    excess = _length(piece) - room
    return replace(piece, body=f"{piece.body[: -excess - 1]}…") if excess > 0 else piece


def plan_calls(materials: Sequence[Material], layout: Layout, budget: int) -> list[Call]:
    """People's words take up to three quarters of the budget, and whatever the code leaves."""
    ordered = sorted(materials, key=lambda material: SOURCES.index(material.task.source))
    packed = [(material.task.source, pack(material, layout)) for material in ordered]
    words = in_turns(calls for source, calls in packed if source in PEOPLES_WORDS)
    # The queue has two tasks, so it would get twice the turns of the fixes.
    code = in_turns(
        in_turns([calls for source, calls in packed if source == wanted])
        for wanted in ("fixes", "fixes", "queue")
    )
    first = list(islice(words, budget - budget // 4))
    last = list(islice(code, budget - len(first)))
    while (spare := budget - len(first) - len(last) - _fixes(last) // _FOR_ONE_LOOK) < 0:
        last.pop()
    return [*first, *islice(words, spare), *last]


def second_looks(calls: Sequence[Call], spare: int) -> int:
    """How many of the `spare` calls may follow these, for a second look at their lessons."""
    fixes = _fixes(calls)
    return min(ceil(fixes / _FOR_ONE_LOOK), spare) if fixes >= _LEAST_LOOKED_AT else 0


def _fixes(calls: Sequence[Call]) -> int:
    return sum(call.task.source == "fixes" for call in calls)


def in_turns(streams: Iterable[Iterator[Call]]) -> Iterator[Call]:
    waiting = deque(streams)
    while waiting:
        if call := next(waiting[0], None):
            yield call
            waiting.rotate(-1)
        else:
            waiting.popleft()
