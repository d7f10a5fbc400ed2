"""Follow files through renames, ports and splits."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath

from ingestion.freshness.anchor import Part, State
from ingestion.freshness.blocks import distinct_lines
from ingestion.freshness.parsed_file import ParsedFile, similarity, vocabulary
from ingestion.freshness.symbols import find_definition
from ingestion.freshness.tree_diff import BaselineDiff, TreeDiff, memoized
from ingestion.git import Change
from ingestion.syntax.grammars import grammar_for

# How alike a new file must be to succeed a deleted one, under another name and under its own.
_RENAMED = 0.7
_SAME_NAME = 0.35
_DISTINCTIVE = 8
# Below this, a version is another file. A rival must be more alike by the second figure.
_OTHER_FILE = 0.6
_CLEARLY = 0.25
# A file was split if this share of its code lives on. A file that was there before is one of the
# pieces if it took the second share; a new one is, however small.
_SPLIT = 0.5
_PIECE = 0.1
_SYMBOLS_TRACED = 60
_FILES_TRIED = 8


@memoized
def successors(path: str, blob: str, diff: TreeDiff) -> list[str]:
    """The file itself while it exists, else what it was renamed to, ported to or split into."""
    if diff.tree.files.get(path) == blob:
        return [path]
    successor = successor_of(path, blob, diff)
    return [successor] if successor else _split_into(path, blob, diff, [])


def follow_file(part: Part, diff: TreeDiff, since_approval: TreeDiff) -> list[str]:
    """As `successors`, with the files that took over code when it lost most of its own."""
    path, blob = part.path, part.blob
    files = successors(path, blob, diff)
    if files == [path]:
        if diff.tree.files[path] == blob or not diff.touches(path):
            return files
        files = successors(path, blob, since_approval)
    files = files + _other_pieces(path, blob, tuple(files), diff)
    if path not in files and _keeps_a_piece(path, blob, files, diff):
        files = [path, *files]
    if part.state == State.PRESENT and part.first_blob != blob:
        # It may have been split a piece at a time.
        return files + _other_pieces(path, part.first_blob, tuple(files), since_approval)
    return files


def may_be_elsewhere(part: Part, diff: TreeDiff) -> bool:
    """Whether an edit left so little of a file that `follow_file` may find it in others."""
    blobs = (part.first_blob, *diff.blobs_of(part.path))
    first, old, new = (diff.tree.reader.text(blob) or "" for blob in blobs)
    shrunk = len(new) < min((1 - _PIECE) * len(old), _SPLIT * max(len(old), len(first)))
    removed = diff.line_changes(part.path).removed
    return shrunk or len(removed) > (1 - _OTHER_FILE) * len(distinct_lines(old.split("\n")))


def is_other_file(old: ParsedFile | None, new: ParsedFile | None) -> bool:
    """Whether two versions under one name have little in common."""
    if not (old and new and _lines_differ(old, new)):
        return False
    return len(old.tokens) >= _DISTINCTIVE and similarity(old.tokens, new.tokens) < _OTHER_FILE


def _lines_differ(old: ParsedFile, new: ParsedFile) -> bool:
    """A quick test that spares parsing most files."""
    before, after = distinct_lines(old.lines), distinct_lines(new.lines)
    return len(before & after) < _OTHER_FILE * len(before)


def _keeps_a_piece(path: str, blob: str, others: list[str], diff: TreeDiff) -> bool:
    """Whether a file that gave most of its code to others still has a definition of its own."""
    old, new = diff.tree.reader.file(path, blob), diff.tree.file(path)
    if not (old and new):
        return False
    taken = {name for other in filter(None, map(diff.tree.file, others)) for name in other.names}
    kept = (name for name in new.names if name in old.names and name not in taken)
    return any(similarity(old.body(name), new.body(name)) >= _RENAMED for name in kept)


@memoized
def _other_pieces(path: str, blob: str, files: tuple[str, ...], diff: TreeDiff) -> list[str]:
    old = diff.tree.reader.file(path, blob)
    sizes = (len(new.text) for new in map(diff.tree.file, files) if new)
    # git calls the largest piece of a split a rename, however much went elsewhere.
    shrunk = old and sum(sizes) < len(old.text) * (_SPLIT if path in files else 0.9)
    return _split_into(path, blob, diff, files) if shrunk else []


def successor_of(path: str, blob: str, diff: TreeDiff) -> str | None:
    if path in diff.tree.files:
        return _displaced_to(path, blob, diff) or path
    return _renamed(path, diff) or _recreated(path, blob, diff) or _earlier_port(path, blob, diff)


def _displaced_to(path: str, blob: str, diff: TreeDiff) -> str | None:
    """Where a file went when another took its name. git reports that as an edit."""
    if not diff.written:
        return None
    old, new = diff.tree.reader.file(path, blob), diff.tree.file(path)
    if not (old and new and _lines_differ(old, new) and old.tokens):
        return None
    stayed, ranked = similarity(old.tokens, new.tokens), []
    if stayed >= _RENAMED:
        return None
    floor = _RENAMED if len(old.tokens) >= _DISTINCTIVE else 1
    for other in islice(diff.written_with(vocabulary(old.text), _RENAMED, path), _FILES_TRIED):
        earlier = diff.earlier(other.path)
        had = similarity(old.tokens, earlier.tokens) if earlier else 0
        score = similarity(old.tokens, other.tokens)
        if score >= max(floor, stayed + _CLEARLY, had + _CLEARLY):
            ranked.append((score, other.path))
    return max(ranked)[1] if ranked else None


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
    added = [PurePosixPath(new) for new in diff.new_by_stem.get(file.stem, ())]
    ports = [p for p in added if p.parent == file.parent]
    old = diff.tree.reader.file(path, blob)
    if old is None:
        same = [p for p in diff.written if diff.tree.files[p] == blob and diff.is_new(p)]
        same = same or [str(p) for p in added if p.name == file.name]
        return same[0] if len(same) == 1 else None
    same_stem = (diff.tree.file(str(p)) for p in ports + added)
    written = diff.written_with(vocabulary(old.text), _RENAMED, path)
    alike = (new for new in written if diff.is_new(new.path))
    ranked = []
    for source in {
        *islice(filter(None, same_stem), _FILES_TRIED),
        *islice(alike, _FILES_TRIED),
    }:
        score, other = similarity(old.tokens, source.tokens), PurePosixPath(source.path)
        if other in ports:
            floor = _SAME_NAME / 2
        elif len(old.tokens) < _DISTINCTIVE:
            floor = 1 if old.tokens and other.name == file.name else 2
        else:
            # Over many commits, files of one name are often new and unrelated.
            by_name = not (_is_index(file) or isinstance(diff, BaselineDiff))
            floor = _SAME_NAME if by_name and other.stem == file.stem else _RENAMED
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


def _split_into(path: str, blob: str, diff: TreeDiff, files: Sequence[str]) -> list[str]:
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
    return [
        piece
        for piece, size in shares.most_common()
        if piece not in files and (size >= _PIECE * total or diff.is_new(piece))
    ]
