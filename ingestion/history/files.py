"""The commits that changed a file or folder, under its present name and its earlier ones."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Q, QuerySet

from ingestion.history.tables import BATCH, in_batches
from ingestion.models import FileChange, History

_Row = tuple[int, int, bytes | memoryview]


class FileCommit(NamedTuple):
    worth: int
    position: int
    # The file's name now, and in that commit.
    path: bytes
    path_then: bytes
    # Where this commit moved it to, if that is outside what was asked about.
    moved_to: bytes = b""


class _Span(NamedTuple):
    """Between these positions, changes under some name were changes to the file `now`."""

    start: float
    end: float
    now: bytes


class _Names:
    """When each name was given up or taken, for the names that a rename ever involved."""

    def __init__(self, history_id: int) -> None:
        changes = FileChange.objects.filter(history=history_id).order_by("position")
        events = changes.filter(Q(added=True) | Q(renamed_from__isnull=False))
        self.arrivals: dict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
        self.departures: dict[bytes, list[int]] = defaultdict(list)
        self.creations: dict[bytes, list[int]] = defaultdict(list)
        self.renames: list[FileCommit] = []
        columns = ("worth", "position", "path", "renamed_from")
        for worth, position, path, old in events.values_list(*columns):
            self.creations[bytes(path)].append(position)
            if old is not None:
                self.arrivals[bytes(path)].append((position, bytes(old)))
                self.departures[bytes(old)].append(position)
                self.renames.append(
                    FileCommit(worth, position, bytes(old), bytes(old), bytes(path))
                )

    def period_of_name(self, name: bytes, position: float) -> tuple[float, float]:
        """The positions between which the file that had `name` at `position` had it.

        Until another file takes the name, edits under it come from branches that had not seen
        the rename yet, so they count too.
        """
        creations = self.creations.get(name, [])
        reuses = [
            creations[index]
            for left in self.departures.get(name, [])
            if (index := bisect_right(creations, left - 1)) < len(creations)
        ]
        start = max((at for at in reuses if at <= position), default=0)
        return start, min((at for at in reuses if at > position), default=math.inf)

    def earlier_names(self, now: bytes) -> Iterator[tuple[bytes, _Span]]:
        waiting, seen = [(now, math.inf)], set()
        while waiting:
            name, position = waiting.pop()
            start, end = self.period_of_name(name, position)
            if (name, start) not in seen:
                seen.add((name, start))
                yield name, _Span(start, end, now)
                arrivals = self.arrivals.get(name, [])
                waiting += [(old, at - 1) for at, old in arrivals if start <= at < end]


@lru_cache(maxsize=8)
def _names(history_id: int, version: str) -> _Names:
    return _Names(history_id)


def commits_changing(history: History, path: str, limit: int) -> list[FileCommit]:
    """One for each commit, the most instructive first and then the latest. "" is everything."""
    if not path:
        return _everything(history, limit)
    name, folder = path.encode(), f"{path}/".encode()
    names = _names(history.pk, history.version)
    spans: dict[bytes, list[_Span]] = defaultdict(list)
    for now in [name, *(found for found in names.arrivals if found.startswith(folder))]:
        for earlier, span in names.earlier_names(now):
            spans[earlier].append(span)
    outside = [earlier for earlier in spans if not earlier.startswith(folder)]
    changes = history.changes.order_by("-worth", "-position", "path")
    # "0" is the byte after "/".
    queries = [changes.filter(path__gte=folder, path__lt=name + b"0")]
    queries += [changes.filter(path__in=batch) for batch in in_batches(outside)]
    found: dict[int, FileCommit] = {}
    for query in queries:
        rows = query.values_list("worth", "position", "path")
        positions: set[int] = set()
        for worth, position, then in _in_growing_pages(rows, 4 * limit):
            then = bytes(then)
            held = (span.now for span in spans.get(then, ()) if span.start <= position < span.end)
            if current := next(held, then if then.startswith(folder) else None):
                found.setdefault(position, FileCommit(worth, position, current, then))
                positions.add(position)
                if len(positions) == limit:
                    break
    since = names.period_of_name(name, math.inf)[0]
    for rename in names.renames:
        left_folder = rename.path.startswith(folder) and not rename.moved_to.startswith(folder)
        if left_folder or (rename.path == name and rename.position > since):
            found.setdefault(rename.position, rename)
    return sorted(found.values(), reverse=True)[:limit]


def _in_growing_pages(rows: "QuerySet[FileChange, _Row]", size: int) -> Iterator[_Row]:
    """With a limit the database keeps only the best rows, instead of sorting a whole folder."""
    start = 0
    while page := list(rows[start : start + size]):
        yield from page
        if len(page) < size:
            return
        start, size = start + size, size * 8


def _everything(history: History, limit: int) -> list[FileCommit]:
    best = history.commits.order_by("-worth", "-position").values_list("worth", "position")
    commits = list(best[:limit])
    changes = history.changes.order_by("-pk").values_list("position", "path")
    if len(commits) <= BATCH:
        changes = changes.filter(position__in=[position for _, position in commits])
    first = dict(changes)
    # A merge changes no file of its own.
    paths = (bytes(first.get(position, b".")) for _, position in commits)
    return [FileCommit(*commit, path, path) for commit, path in zip(commits, paths, strict=True)]
