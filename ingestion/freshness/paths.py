"""Follow files, folders and globs."""

import re
from collections import Counter
from itertools import islice
from pathlib import PurePosixPath

from contexts.scope import covers, is_glob
from ingestion.freshness.parsed_file import ParsedFile, similarity, vocabulary
from ingestion.freshness.symbols import find_definition
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.git import Change
from ingestion.syntax.grammars import grammar_for

# How alike a new file must be to succeed a deleted one, under another name and under its own.
_RENAMED = 0.7
_SAME_NAME = 0.35
_DISTINCTIVE = 8
# A file was split if this share of its code lives on; a piece takes at least the second share.
_SPLIT = 0.5
_PIECE = 0.1
_SYMBOLS_TRACED = 40
_FILES_TRACED = 200
_MAX_SUCCESSORS = 8


def successors(path: str, blob: str, diff: TreeDiff) -> list[str]:
    """The file itself while it exists, else what it was renamed to, ported to or split into."""
    if path in diff.tree.files:
        return [path]
    key = ("successors", path, blob)
    if key not in diff.memo:
        successor = _successor(path, blob, diff)
        diff.memo[key] = [successor] if successor else _split_into(path, blob, diff, [])
    return diff.memo[key]


def files_that_took_over_code(path: str, blob: str, diff: TreeDiff) -> list[str]:
    """As `successors`, with the files that took over code when it lost most of its own."""
    files = successors(path, blob, diff)
    if len(files) != 1 or diff.tree.files[files[0]] == blob:
        return files
    key = ("took over", path, blob)
    if key not in diff.memo:
        old, new = diff.tree.reader.file(path, blob), diff.tree.file(files[0])
        # git calls the largest piece of a split a rename, however much went elsewhere.
        shrunk = old and new and len(new.text) < len(old.text) * (0.5 if path in files else 0.9)
        diff.memo[key] = files + _split_into(path, blob, diff, files) if shrunk else files
    return diff.memo[key]


def _successor(path: str, blob: str, diff: TreeDiff) -> str | None:
    return _renamed(path, diff) or _recreated(path, blob, diff) or _earlier_port(path, blob, diff)


def _renamed(path: str, diff: TreeDiff) -> str | None:
    change = diff.removed.get(path)
    if change and change.old_path and _is_rename(change, diff):
        return change.path
    for step in diff.renames_of(path):
        if not _is_rename(step, diff):
            break
        if step.path in diff.tree.files:
            return step.path
    return None


def _is_rename(change: Change, diff: TreeDiff) -> bool:
    """git also pairs unrelated files that are mostly one licence header."""
    old_path = change.old_path or ""
    if (
        change.blob == change.old_blob
        or PurePosixPath(old_path).stem == PurePosixPath(change.path).stem
    ):
        return True
    old = diff.tree.reader.file(old_path, change.old_blob)
    new = diff.tree.reader.file(change.path, change.blob)
    return not (old and new) or similarity(old.tokens, new.tokens) >= _SAME_NAME


def _recreated(path: str, blob: str, diff: TreeDiff) -> str | None:
    """A new file that git did not pair with it: ported, reformatted, or added in another commit."""
    file = PurePosixPath(path)
    added = [PurePosixPath(p) for p in diff.written if diff.is_new(p)]
    ports = [p for p in added if (p.parent, p.stem) == (file.parent, file.stem)]
    old = diff.tree.reader.file(path, blob)
    if old is None:
        same = [p for p in added if diff.tree.files[str(p)] == blob]
        same = same or [p for p in added if p.name == file.name and diff.since is None]
        return str(same[0]) if len(same) == 1 else None
    same_stem = (diff.tree.file(str(p)) for p in ports + [p for p in added if p.stem == file.stem])
    alike = (s for s in diff.written_with(vocabulary(old.text), _RENAMED) if diff.is_new(s.path))
    ranked = []
    for source in {
        *islice(filter(None, same_stem), _MAX_SUCCESSORS),
        *islice(alike, _MAX_SUCCESSORS),
    }:
        score, other = similarity(old.tokens, source.tokens), PurePosixPath(source.path)
        if other in ports:
            floor = _SAME_NAME / 2
        elif len(old.tokens) < _DISTINCTIVE:
            floor = 1 if old.tokens and other.name == file.name else 2
        else:
            floor = _SAME_NAME if other.stem == file.stem and not _is_index(file) else _RENAMED
        if score >= floor:
            ranked.append((score - floor, source.path))
    return max(ranked)[1] if ranked else None


def _earlier_port(path: str, blob: str, diff: TreeDiff) -> str | None:
    """A port often exists beside its original for a while before that is deleted."""
    siblings = [other for other in diff.tree.with_stem_of(path) if grammar_for(other)]
    old = diff.tree.reader.file(path, blob) if siblings and grammar_for(path) else None
    if old is None or len(old.tokens) < _DISTINCTIVE:
        return None
    ports = filter(None, map(diff.tree.file, siblings))
    score, port = max(((similarity(old.tokens, p.tokens), p.path) for p in ports), default=(0, ""))
    return port if score >= _RENAMED else None


def _is_index(file: PurePosixPath) -> bool:
    return file.stem.lower() in ("__init__", "index", "main", "mod", "readme")


def _split_into(path: str, blob: str, diff: TreeDiff, files: list[str]) -> list[str]:
    """The other files that its definitions went to, the largest share first."""
    old = diff.tree.reader.file(path, blob)
    if old is None:
        return []
    names = [name for name in old.names if not old.definitions(name.rpartition(".")[0])]
    names = sorted(names, key=lambda name: -old.body(name).total())[:_SYMBOLS_TRACED]
    remaining: list[ParsedFile] = list(filter(None, map(diff.tree.file, files)))
    shares: Counter[str] = Counter()
    for name in names:
        if any(source.definitions(name) for source in remaining):
            continue
        if found := find_definition(old, name, diff, files):
            shares[found[0].path] += old.body(name).total()
    total = sum(old.body(name).total() for name in names)
    if not files and shares.total() < _SPLIT * total:
        return []
    pieces = shares.most_common(_MAX_SUCCESSORS)
    return [piece for piece, size in pieces if size >= _PIECE * total and piece not in files]


def follow_folder(scope: str, diff: TreeDiff) -> list[str]:
    """What a folder or glob has become. It stays itself unless most of its files have left."""
    key = ("folder", scope)
    if key not in diff.memo:
        stays = [scope] if diff.tree.has(scope) else []
        left = [p for p in diff.removed if covers(scope, p)] if diff.removes(scope) else []
        if left and stays and len(left) <= sum(covers(scope, p) for p in diff.tree.files):
            left = []
        diff.memo[key] = stays + _new_places(scope, left, diff, bool(stays))
    return diff.memo[key]


def _new_places(scope: str, left: list[str], diff: TreeDiff, stays: bool) -> list[str]:
    fixed = re.split(r"[*?]", scope)[0].rpartition("/")[0] if is_glob(scope) else scope.rstrip("/")
    sample = left[:: len(left) // _FILES_TRACED + 1]
    places: Counter[str] = Counter()
    scattered = []
    for path in sample:
        successor = _successor(path, diff.removed[path].old_blob, diff)
        if successor is None or covers(scope, successor):
            continue
        # It keeps its depth below the folder that moved.
        depth = path.count("/") - fixed.count("/") if fixed else path.count("/") + 1
        folder = "/".join(successor.split("/")[:-depth])
        place = (folder + "/" * (not fixed) + scope[len(fixed) :]).lstrip("/")
        old_suffix, new_suffix = PurePosixPath(path).suffix, PurePosixPath(successor).suffix
        if old_suffix and place.endswith(f"*{old_suffix}"):
            place = place.removesuffix(old_suffix) + new_suffix
        if place and covers(place, successor) and _is_mostly_new(place, diff):
            places[place] += 1
        else:
            scattered.append(successor)
    if places.total() + len(scattered) < (_SPLIT if stays else _PIECE) * len(sample):
        return []
    found = [place for place, count in places.most_common() if count >= _PIECE * places.total()]
    # A folder that was emptied into a larger one does not make its rules true of all that.
    loose = [path for path in scattered if not any(covers(place, path) for place in found)]
    return found + loose[: _FILES_TRACED // 4]


def _is_mostly_new(scope: str, diff: TreeDiff) -> bool:
    key = ("mostly new", scope)
    if key not in diff.memo:
        inside = [path for path in diff.tree.files if covers(scope, path)]
        diff.memo[key] = [scope] if 2 * sum(map(diff.is_new, inside)) >= len(inside) else []
    return bool(diff.memo[key])
