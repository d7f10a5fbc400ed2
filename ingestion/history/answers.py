"""What `git_memory`, the `history` command and the API answer. None of it runs git."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from contexts.content import clean_verbatim, parse_text, shorten
from contexts.errors import Invalid, UserError
from contexts.paths import is_absolute, path_from_label, path_in_checkout, plain_path
from ingestion.history.categories import CATEGORIES
from ingestion.history.files import FileCommit, commits_changing
from ingestion.history.prose import without_trailers
from ingestion.history.search import search_hashes
from ingestion.history.statistics import totals
from ingestion.history.tables import in_batches
from ingestion.models import History

DEFAULT_LIMIT = 20
MAX_QUERY = 2_000
MAX_FILES = 200
_TOP = 5
_SUMMARY_CHARACTERS = 300
_DETAIL_CHARACTERS = 600
_COLUMNS = ("hash", "subject", "body", "categories", "date", "author", "reverted_by", "position")

Json = dict[str, Any]


class Action(StrEnum):
    SUMMARY = "summary"
    SEARCH = "search"
    FILES = "files"
    STATS = "stats"


def check_question(action: Action, query: str, files: Sequence[str], limit: int) -> None:
    """Refuse what cannot be answered, before any history is read."""
    if (
        action == Action.SEARCH
        and not clean_verbatim(parse_text("query", query, MAX_QUERY)).strip()
    ):
        raise UserError("query required for search")
    if action == Action.FILES and not any(file.strip() for file in files):
        raise UserError("files array required")
    if len(files) > MAX_FILES:
        raise Invalid("files", f"has {len(files):,} entries; the limit is {MAX_FILES}")
    if limit < 1:
        raise Invalid("limit", "must be 1 or more")


def answer(
    history: History,
    action: Action,
    query: str = "",
    files: Sequence[str] = (),
    limit: int = DEFAULT_LIMIT,
    root: Path | None = None,
    folder: Path | None = None,
) -> Json:
    """`root` is the caller's checkout and `folder` where they run, if they are on this machine."""
    check_question(action, query, files, limit)
    match action:
        case Action.SUMMARY:
            reply = _summary(history, min(limit, _TOP))
        case Action.SEARCH:
            query = clean_verbatim(query)
            reply = {"query": query, "matches": by_words(history, query, slice(limit)).commits}
        case Action.FILES:
            paths = [_from_root(history, file, root, folder) for file in files if file.strip()]
            learnings = _learnings(history, list(dict.fromkeys(paths)), limit)
            reply = {"files": list(map(clean_verbatim, files)), "learnings": learnings}
        case Action.STATS:
            reply = _stats(history)
    return reply | ({"partial": True} if history.partial else {})


def _stats(history: History) -> Json:
    found = totals(history)
    return {
        "totalCommits": found.commits,
        "contributors": found.contributors,
        "firstCommit": found.first and found.first.isoformat(),
        "lastCommit": found.last and found.last.isoformat(),
        "categoryCounts": {name: count for name, count in found.categories.items() if count},
    }


def _summary(history: History, top: int) -> Json:
    found = totals(history)
    not_reverted = history.commits.filter(reverted_by="").order_by("-worth", "-position")
    categories = {}
    for name, (icon, label, _) in CATEGORIES.items():
        if count := found.categories[name]:
            rows = not_reverted.values_list("hash", "subject")
            best = list(rows.filter(categories__startswith=name)[:top])
            best = best or list(rows.filter(categories__contains=name)[:top])
            categories[name] = {
                "icon": icon,
                "label": label,
                "count": count,
                "top": [{"hash": h, "summary": shorten(s, _SUMMARY_CHARACTERS)} for h, s in best],
            }
    return {"totalLearnings": found.commits, "categories": categories}


class Listing(NamedTuple):
    commits: list[Json]
    # Also those outside the window that was asked for.
    total: int


def by_words(history: History, query: str, window: slice, category: str = "") -> Listing:
    if not history.tip:
        return Listing([], 0)
    hashes, total = search_hashes(history, query, window.stop, category)
    commits = _commits(history, "hash", hashes[window])
    return Listing([_describe(commits[h], query) for h in hashes[window] if h in commits], total)


def by_path(history: History, typed: str, window: slice, category: str = "") -> Listing:
    every = max(1, totals(history).commits)
    found = commits_changing(history, _from_root(history, typed, None, None), every)
    if category:
        of_category = history.commits.filter(categories__contains=category)
        positions = set(of_category.values_list("position", flat=True))
        found = [change for change in found if change.position in positions]
    return Listing(_with_files(history, found[window]), len(found))


def latest(history: History, window: slice, category: str = "") -> Listing:
    commits = history.commits.filter(categories__contains=category).order_by("-position")
    return Listing(list(map(_describe, commits.values(*_COLUMNS)[window])), commits.count())


def _learnings(history: History, paths: list[str], limit: int) -> list[Json]:
    # Taking turns keeps one busy file from crowding out the others.
    turns = chain.from_iterable(enumerate(commits_changing(history, path, limit)) for path in paths)
    ranked = sorted(turns, key=lambda turn: (-turn[1].worth, turn[0]))
    return _with_files(history, list(dict.fromkeys(change for _, change in ranked))[:limit])


def _with_files(history: History, changes: list[FileCommit]) -> list[Json]:
    commits = _commits(history, "position", list({change.position for change in changes}))
    described = []
    for change in changes:
        if commit := commits.get(change.position):
            formerly = change.path_then if change.path_then != change.path else b""
            names = {"file": change.path, "formerly": formerly, "movedTo": change.moved_to}
            known = {key: name.decode(errors="replace") for key, name in names.items() if name}
            described.append(_describe(commit) | known)
    return described


def _from_root(history: History, typed: str, root: Path | None, folder: Path | None) -> str:
    """The path as git names it. Everything is ""."""
    if typed == ".":
        return ""
    if not typed.isprintable() or typed != plain_path(typed):
        # What looks like a separator, a line number or padding may be the name itself.
        exact = typed.encode(errors="replace")
        if history.changes.filter(path=exact).exists():
            return typed
    if root is not None:
        path = path_in_checkout(typed, root, folder)
    else:
        path = path_from_label(
            typed, fit=lambda end: bool(commits_changing(history, end, 1)), guess=True
        )
        if path and is_absolute(plain_path(typed)) and not commits_changing(history, path, 1):
            path = None
    if path is None:
        raise Invalid("files", f"{shorten(typed, 200)!r} is not a path in this repository")
    return "" if path == "." else path.encode(errors="replace").decode()


def _commits(history: History, column: str, keys: Sequence[object]) -> dict[object, Json]:
    rows = history.commits.values(*_COLUMNS)
    return {
        row[column]: row
        for batch in in_batches(keys)
        for row in rows.filter(**{f"{column}__in": batch})
    }


def _describe(commit: Any, query: str = "") -> Json:
    undone = commit["reverted_by"]
    return {
        "hash": commit["hash"],
        "summary": shorten(commit["subject"], _SUMMARY_CHARACTERS),
        "categories": commit["categories"].split(),
        "details": _excerpt(without_trailers(commit["body"]), query),
        "date": commit["date"].isoformat(),
        "author": commit["author"],
    } | ({"reverted": True, "revertedBy": undone} if undone else {})


def _excerpt(body: str, query: str) -> str:
    """The start of a long body or, if the query's words come later, the place where they do."""
    if len(body) > _DETAIL_CHARACTERS:
        lowered = body.lower()
        places = [lowered.find(word) for word in query.lower().split() if len(word) > 3]
        first = min((place for place in places if place >= 0), default=0)
        if first > _DETAIL_CHARACTERS - 100:
            body = "…" + body[max(body.rfind("\n", 0, first) + 1, first - 200) :]
    return shorten(body, _DETAIL_CHARACTERS)
