"""Follow folders and globs."""

import re
from collections import Counter
from pathlib import PurePosixPath

from contexts.scope import covers, is_glob
from ingestion.freshness.anchor import Part, State
from ingestion.freshness.paths import successor_of
from ingestion.freshness.tree_diff import TreeDiff, memoized

# The share of its files that must have gone to one place, if it still exists and if it does not.
_MOST = 0.5
_SOME = 0.1
_FILES_TRACED = 200


def follow_folder(part: Part, diff: TreeDiff, since_approval: TreeDiff) -> list[str]:
    """What a folder or glob has become. It stays itself unless most of its files have left."""
    places = _places(part.name, diff)
    if any(place != part.name and place not in diff.tree.files for place in places):
        return places
    if part.state == State.LOST:
        may_have_moved = any(map(diff.is_new, diff.changes))
    else:
        moved_out = (
            c for c in diff.removed.values() if c.old_path and not covers(part.name, c.path)
        )
        may_have_moved = diff.removes(part.name) and (
            not places or any(covers(part.name, c.old_path or "") for c in moved_out)
        )
    if not (may_have_moved and part.first_name):
        return places
    # Its files may have been copied earlier, or moved a few at a time.
    new = [p for p in _places(part.first_name, since_approval) if p != part.first_name]
    return [place for place in places if place == part.name] + new if new else places


@memoized
def _places(scope: str, diff: TreeDiff) -> list[str]:
    stays = [scope] if diff.tree.has(scope) else []
    if not diff.removes(scope):
        return stays
    left = [path for path in (*diff.removed, *diff.overwritten) if covers(scope, path)]
    inside = (path for path in diff.tree.files if covers(scope, path))
    stayed = sum(not (diff.is_new(path) or path in diff.overwritten) for path in inside)
    new = _new_places(scope, left, diff, bool(stays)) if len(left) > stayed else []
    # If all its files went to another folder, what has its name now is a different one.
    renamed = not stayed and any(place not in diff.tree.files for place in new)
    return new if renamed and not is_glob(scope) else stays + new


def _new_places(scope: str, left: list[str], diff: TreeDiff, stays: bool) -> list[str]:
    fixed = re.split(r"[*?]", scope)[0].rpartition("/")[0] if is_glob(scope) else scope.rstrip("/")
    sample = left[:: len(left) // _FILES_TRACED + 1]
    places: Counter[str] = Counter()
    scattered = []
    for path in sample:
        successor = successor_of(path, diff.blob_before(path), diff)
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
    if places.total() + len(scattered) < (_MOST if stays else _SOME) * len(sample):
        return []
    found = [place for place, count in places.most_common() if count >= _SOME * places.total()]
    # A folder that was emptied into a larger one does not make its rules true of all that.
    loose = [path for path in scattered if not any(covers(place, path) for place in found)]
    return found + loose[: _FILES_TRACED // 4]


@memoized
def _is_mostly_new(scope: str, diff: TreeDiff) -> bool:
    inside = [path for path in diff.tree.files if covers(scope, path)]
    return 2 * sum(map(diff.is_new, inside)) >= len(inside)
