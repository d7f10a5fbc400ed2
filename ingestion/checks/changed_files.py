"""git's changes and trees, in the form that checks are evaluated on."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from contexts.checks.evaluation import Violation, matches_in
from contexts.checks.texts import ChangedFile
from contexts.checks.values import Rule
from contexts.checks.where import CheckIndex
from contexts.scope import covers
from ingestion.git import Change, Snapshot
from ingestion.git.runner import decode_file


def changed_files(
    changes: Iterable[Change], read_blob: Callable[[str], bytes | None]
) -> list[ChangedFile]:
    return changed_texts(changes, lambda b: None if (c := read_blob(b)) is None else decode_file(c))


def changed_texts(
    changes: Iterable[Change], read_text: Callable[[str], str | None]
) -> list[ChangedFile]:
    def read(blob: str) -> str | None:
        return read_text(blob) if blob else ""

    return [
        ChangedFile(c.path, partial(read, c.old_blob), partial(read, c.blob), c.old_path)
        for c in changes
    ]


def reversed_changes(changes: Iterable[Change]) -> list[Change]:
    """What would undo them."""
    return [
        Change(c.status, c.old_path or c.path, c.old_path and c.path, c.blob, c.old_blob)
        for c in changes
    ]


def matches_in_tree(
    snapshot: Snapshot, index: CheckIndex, paths: Iterable[str] | None = None
) -> Iterator[Violation]:
    """Every match at one commit, in all files or in `paths`."""
    listed = sorted(snapshot.files if paths is None else paths)
    searched = (path for path in listed if any(c.pattern for _, c in index.covering(path)))
    for path, text in snapshot.read_texts(searched):
        yield from matches_in(index, path, text)


def with_new_names(rule: Rule, renamed: Mapping[str, str]) -> Rule:
    """Also looking at where its files went. `renamed` gives each new name by the old."""

    def followed(scopes: tuple[str, ...]) -> tuple[str, ...]:
        left = (new for old, new in renamed.items() if any(covers(s, old) for s in scopes))
        return (*scopes, *(new for new in left if not any(covers(s, new) for s in scopes)))

    checks = (
        check._replace(paths=followed(check.paths), with_paths=followed(check.with_paths))
        for check in rule.checks
    )
    return rule._replace(checks=tuple(checks), scope_paths=followed(rule.scope_paths))
