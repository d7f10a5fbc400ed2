"""Freshness counts, and busy folders with few contexts, from stored rows alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Count, Max, QuerySet

from contexts.models import Context, Freshness, Repository, Status
from contexts.scope_keys import prefixes
from ingestion.models import FileChange, Layout

if TYPE_CHECKING:
    from ingestion.scan_runs.run import ScanRun

RECENT_COMMITS = 500
MAX_FOLDERS = 5_000
# A commit that changes more files than this says nothing of where work happens.
_MAX_COMMIT_FILES = 100
# A gap is one of the busier folders, with less than one context for so many commits.
_BUSY_COMMITS = 5
_COMMITS_A_CONTEXT = 50


@dataclass(frozen=True)
class Folder:
    path: str
    # False for the row of the files that sit directly in the folder that is being shown.
    whole: bool
    files: int
    commits: int
    contexts: int
    has_folders: bool
    is_gap: bool


def record_layout(run: "ScanRun") -> None:
    stored = Layout.objects.filter(repository=run.repository)
    if not run.full and all(change.status == "M" for change in run.changes) and stored.exists():
        return
    counts = Counter(folder for path in run.snapshot.files for folder in _folders_of(path))
    folders = dict(counts.most_common(MAX_FOLDERS))
    Layout.objects.update_or_create(repository=run.repository, defaults={"folders": folders})


def _folders_of(path: str) -> Iterator[str]:
    while path:
        yield (path := path.rpartition("/")[0])


def active_contexts(repository: Repository) -> QuerySet[Context]:
    return Context.objects.filter(repository=repository, status=Status.ACTIVE)


def freshness_counts(repository: Repository) -> dict[str, int]:
    counts = active_contexts(repository).values_list("freshness").annotate(Count("pk"))
    return dict.fromkeys(Freshness.values, 0) | dict(counts)


def folder_map(repository: Repository, parent: str) -> list[Folder] | None:
    """The folders directly in `parent`, the busiest first; None if there is no such folder."""
    layout = Layout.objects.filter(repository=repository).first()
    sizes: dict[str, int] = layout.folders if layout else {"": 0}
    if parent not in sizes:
        return None
    parents = {folder.rpartition("/")[0] for folder in sizes if folder}
    files = {f: size for f, size in sizes.items() if f and f.rpartition("/")[0] == parent}
    files[parent] = sizes[parent] - sum(files.values())

    def row_of(path: str) -> str | None:
        prefix = f"{parent}/" if parent else ""
        child = prefix + path.removeprefix(prefix).partition("/")[0]
        return (child if child in files else parent) if path.startswith(prefix) else None

    commits = Counter(
        row for paths in _recent_commits(repository) for row in set(map(row_of, paths))
    )
    contexts: Counter[str | None] = Counter()
    served = active_contexts(repository).exclude(freshness__in=(Freshness.GONE, Freshness.UNMERGED))
    for scopes in served.values_list("scope_paths", flat=True):
        # One about the whole repository covers no folder in particular.
        places = set(filter(None, (prefixes(scope)[-1] for scope in scopes)))
        contexts.update(
            files.keys() if places & {parent, *_folders_of(parent)} else {*map(row_of, places)}
        )
    busiest = max(commits[folder] for folder in files)

    def is_gap(folder: str) -> bool:
        busy = commits[folder] >= max(_BUSY_COMMITS, busiest / 5)
        return busy and contexts[folder] * _COMMITS_A_CONTEXT < commits[folder]

    rows = (
        Folder(f, f != parent, size, commits[f], contexts[f], f in parents - {parent}, is_gap(f))
        for f, size in files.items()
        if size
    )
    return sorted(rows, key=lambda row: (-row.commits, row.path))


def _recent_commits(repository: Repository) -> Iterator[list[str]]:
    """The files that each changed, under the names that they have today."""
    changes = FileChange.objects.filter(history__repository=repository)
    latest = changes.aggregate(latest=Max("position"))["latest"] or 0
    recent = changes.filter(position__gt=latest - RECENT_COMMITS).order_by("-position")
    today: dict[bytes, bytes] = {}
    by_commit: dict[int, list[str]] = {}
    for position, stored, earlier in recent.values_list("position", "path", "renamed_from"):
        path = today.get(bytes(stored), bytes(stored))
        if earlier:
            today[bytes(earlier)] = path
        by_commit.setdefault(position, []).append(path.decode(errors="replace"))
    return (paths for paths in by_commit.values() if len(paths) <= _MAX_COMMIT_FILES)
