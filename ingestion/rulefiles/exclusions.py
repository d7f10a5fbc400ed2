"""A scope cannot exclude, so `!glob` is met by naming the parts of the tree that remain."""

import posixpath
from collections.abc import Collection, Iterator, Sequence

from contexts.scope import covers, is_glob
from contexts.values import MAX_SCOPE_ENTRIES
from ingestion.rulefiles.globs import scopes_of


def exclusions_of(globs: Sequence[str], base: str, files: Collection[str]) -> tuple[str, ...]:
    negated = [glob[1:] for glob in globs if glob.startswith("!")]
    # Alone, a pattern that means nothing would stand for the whole folder.
    found = (scope for glob in negated for scope in scopes_of([glob], base, files) if scope != base)
    return tuple(dict.fromkeys(found))


def without(
    scopes: tuple[str, ...], excluded: Sequence[str], files: Collection[str]
) -> tuple[str, ...]:
    """Scopes that cover the same files but the excluded; unchanged if that takes too many."""
    left_out = {path for path in files for scope in excluded if covers(scope, path)}
    if not left_out:
        return scopes
    remains = (part for scope in scopes or ("**",) for part in _remains(scope, left_out, files))
    parts = tuple(dict.fromkeys(remains))
    return parts if 0 < len(parts) <= MAX_SCOPE_ENTRIES else scopes


def _remains(scope: str, left_out: set[str], files: Collection[str]) -> Iterator[str]:
    inside = {path for path in files if covers(scope, path)}
    if inside.isdisjoint(left_out):
        yield scope
        return
    last = posixpath.basename(scope)
    name = last if is_glob(last) and last != "**" else "*"
    kept = inside - left_out
    others = [path for path in files if path not in kept and covers(f"**/{name}", path)]
    # The folders that hold a file which must stay out: directly, and at any depth.
    holding = {posixpath.dirname(path) for path in others}
    above = {folder for path in others for folder in _folders(path)}
    for path in sorted(kept):
        own = posixpath.dirname(path)
        if not covers(f"**/{name}", path) or own in holding:
            yield path
        elif clear := next((folder for folder in _folders(path) if folder not in above), None):
            yield f"{clear}/**" if name == "*" else f"{clear}/**/{name}"
        else:
            yield posixpath.join(own, name)


def _folders(path: str) -> list[str]:
    """Outermost first."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names))]
