"""Tell a new match from an old one that was moved, reformatted or edited where it stands."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, takewhile
from operator import eq

from contexts.checks.texts import Hit, Text, without_layout

# Past this, similar lines are not looked for, and matches of equal text pair up.
_MAX_COMPARISONS = 200_000
_MAX_COMPARED_BYTES = 2_000


class Versions:
    """One file's matches on the side that may have gained some, and on the other side."""

    def __init__(self, text: Text, other: Text, hits: list[Hit], other_hits: list[Hit]) -> None:
        self.text, self.other, self.hits, self.other_hits = text, other, hits, other_hits

    @property
    def is_settled(self) -> bool:
        """Whether every match lies before the first changed line, or after the last."""
        if len(self.hits) != len(self.other_hits):
            return False
        ours, theirs = self.text.lines, self.other.lines
        start = _equal_count(ours, theirs)
        end = _equal_count(reversed(ours[start:]), reversed(theirs[start:]))
        hits = (*self.hits, *self.other_hits)
        return all(hit.last < start or hit.first >= len(hit.text.lines) - end for hit in hits)

    def without_comments(self) -> "Versions":
        def in_code(hits: list[Hit]) -> list[Hit]:
            return [h._replace(text=h.text.without_comments) for h in hits if not h.is_in_comment]

        sides = self.text.without_comments, self.other.without_comments
        return Versions(*sides, in_code(self.hits), in_code(self.other_hits))

    def place(self, hit: Hit) -> bytes | None:
        """The nearest line above the match that each side has exactly once."""
        anchors = self._anchors[hit.text]
        above = bisect_left(anchors, hit.first)
        return hit.text.bare_lines[anchors[above - 1]] if above else None

    @cached_property
    def _anchors(self) -> dict[Text, list[int]]:
        ours, theirs = self.text.line_counts, self.other.line_counts
        return {
            side: [n for n, b in enumerate(side.bare_lines) if b and ours[b] == theirs[b] == 1]
            for side in (self.text, self.other)
        }


Found = tuple[Versions, Hit]


def _equal_count(ours: Iterable[bytes], theirs: Iterable[bytes]) -> int:
    return sum(takewhile(bool, map(eq, ours, theirs)))


def unpaired(files: Sequence[Versions], *, any_text: bool) -> list[Found]:
    """The matches that no match on the other side accounts for.

    With `any_text`, a match that was edited in place is the same match even if its text differs.
    A match in a comment does not account for one in code.
    """
    if all(file.is_settled for file in files):
        return []
    found = _unpaired(files, any_text)
    if any(hit.is_in_comment for file in files for hit in file.other_hits):
        code = {file.without_comments(): file for file in files}
        in_code = _unpaired(list(code), any_text)
        found += [(code[file], hit._replace(text=code[file].text)) for file, hit in in_code]
    return found


def _unpaired(files: Sequence[Versions], any_text: bool) -> list[Found]:
    gained = [(file, hit) for file in files for hit in file.hits]
    lost = [(file, hit) for file in files for hit in file.other_hits]
    before = b"\n".join(without_layout(file.other.content) for file in files)
    if not (lost or any(text in before for text in {hit.matched for _, hit in gained})):
        return gained
    gained, lost = _pair_equal(lambda hit: hit.statement_keys, gained, lost)
    if gained:
        gained, lost = _without_rewrapped(files, gained, lost)
    gained, lost = _pair_equal(lambda hit: hit.line_keys, gained, lost)
    gained, lost = _pair_by(lambda file, hit: (file, file.place(hit), hit.matched), gained, lost)
    if any_text:
        gained, lost = _pair_by(lambda file, hit: (file, file.place(hit)), gained, lost)
    return _pair_similar(gained, lost)[0]


def _pair_equal(
    code: Callable[[Hit], Hashable], gained: list[Found], lost: list[Found]
) -> tuple[list[Found], list[Found]]:
    """The nearest first, so that of two equal lines the new one is left."""
    keys: list[Callable[[Versions, Hit], Hashable]] = [
        lambda file, hit: (code(hit), file, file.place(hit), hit.matched, _neighbours(hit)),
        lambda file, hit: (code(hit), file, hit.matched, _neighbours(hit)),
        lambda file, hit: (code(hit), file, file.place(hit)),
        lambda file, hit: (code(hit), file),
        lambda file, hit: code(hit),
    ]
    for key in keys:
        gained, lost = _pair_by(key, gained, lost)
    return gained, lost


def _without_rewrapped(
    files: Sequence[Versions], gained: list[Found], lost: list[Found]
) -> tuple[list[Found], list[Found]]:
    """Layout can make or break a match, as in `a.b()` on two lines. Its statement is not new."""
    growth = Counter(s.key for file in files for s in set(file.text.statements))
    growth.subtract(s.key for file in files for s in set(file.other.statements))

    def changed(matches: list[Found], sign: int) -> list[Found]:
        return [
            (file, hit)
            for file, hit in matches
            if len(keys := hit.statement_keys) > 1 or sign * growth[keys[0]] > 0
        ]

    return changed(gained, 1), changed(lost, -1)


def without_split_exceptions(hits: list[Hit], other: Text, unless: str) -> list[Hit]:
    """A formatter may put a match and what `unless` finds beside it on different lines."""
    text = hits[0].text
    exceptions = {other.bare_lines[hit.first] for hit in other.matches(unless)}
    split = list(map(_unwrapped, exceptions - text.line_counts.keys()))
    if not split or len(split) * len(hits) > _MAX_COMPARISONS:
        return hits
    lines = list(map(_unwrapped, text.bare_lines))
    whole, starts = b"".join(lines), list(accumulate(map(len, lines), initial=0))

    def was_on(line: bytes, hit: Hit) -> bool:
        around = whole[
            max(0, starts[hit.first] - len(line) + 1) : starts[hit.last + 1] + len(line) - 1
        ]
        return _unwrapped(hit.matched) in line and line in around

    return [hit for hit in hits if not any(was_on(line, hit) for line in split)]


def _unwrapped(bare_line: bytes) -> bytes:
    """What is wrapped is often put in parentheses too."""
    return bare_line.translate(None, b"()")


def _neighbours(hit: Hit) -> tuple[int, ...]:
    lines = hit.text.bare_lines
    around = (*lines[max(0, hit.first - 1) : hit.first], *lines[hit.last + 1 : hit.last + 2])
    return tuple(map(hash, around))


def _pair_by(
    key: Callable[[Versions, Hit], Hashable], gained: list[Found], lost: list[Found]
) -> tuple[list[Found], list[Found]]:
    if not (gained and lost):
        return gained, lost
    waiting: dict[Hashable, deque[Found]] = defaultdict(deque)
    for found in lost:
        waiting[key(*found)].append(found)
    left = []
    for found in gained:
        if same := waiting.get(key(*found)):
            same.popleft()
        else:
            left.append(found)
    return left, [found for same in waiting.values() for found in same]


def _pair_similar(gained: list[Found], lost: list[Found]) -> tuple[list[Found], list[Found]]:
    """Moved and slightly edited: the same match, on lines that share half of their other words."""
    if len(gained) * len(lost) > _MAX_COMPARISONS:
        return _pair_by(lambda file, hit: hit.matched, gained, lost)
    waiting, left = [(found, _other_words(found[1])) for found in lost], []
    for file, hit in gained:
        words = _other_words(hit)
        for index, ((_, old), old_words) in enumerate(waiting):
            if old.matched == hit.matched and 2 * len(words & old_words) >= len(words | old_words):
                del waiting[index]
                break
        else:
            left.append((file, hit))
    return left, [found for found, _ in waiting]


def _other_words(hit: Hit) -> set[bytes]:
    words = re.findall(rb"\w+", hit.text.lines[hit.first][:_MAX_COMPARED_BYTES])
    return {word for word in words if word not in hit.matched}
