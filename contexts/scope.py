"""The one place that decides whether a scope covers a path or a symbol.

A scope is a file, a folder or a glob, anchored at the repository root. Only `*`, `**` and `?`
make a glob, and `*` stops at a slash. Brackets are literal.
"""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from fnmatch import fnmatchcase

from contexts.errors import Invalid
from contexts.globs import split_paths
from contexts.paths import is_absolute, plain_path
from contexts.values import MAX_SCOPE_ENTRIES

# Turns an absolute path into one from the repository root, or raises `Invalid`.
FromRoot = Callable[[str], str]


def is_glob(scope: str) -> bool:
    return "*" in scope or "?" in scope


def normalise_scope(typed: str) -> str:
    """A scope as a person or agent typed it, in stored form."""
    text = typed.strip().replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if ".." in parts or re.match(r"[A-Za-z]:/|~/|//", text):
        raise Invalid("scope_paths", f"{typed!r} must be relative to the repository root")
    if not parts:
        return "**"
    return "/".join(parts) + ("/" if text.endswith("/") else "")


def read_scopes(
    typed: Iterable[str], from_root: FromRoot | None = None, stored: Container[str] = ()
) -> tuple[str, ...]:
    """Scopes from any interface, in stored form. One that could never match is refused.

    Those that are already `stored` stay as they are, since a file's name may look like two.
    """
    scopes: list[str] = []
    for entry in typed:
        scopes += [entry] if entry in stored else [_read(p, from_root) for p in split_paths(entry)]
    if len(scopes) > MAX_SCOPE_ENTRIES:
        raise Invalid("scope_paths", f"stands for more than {MAX_SCOPE_ENTRIES} paths")
    return tuple(scopes)


def _read(typed: str, from_root: FromRoot | None) -> str:
    if typed.startswith("!"):
        raise Invalid("scope_paths", f"{typed[:200]!r} excludes files, which a scope cannot do")
    try:
        path = plain_path(typed.strip("`\"'"))
        # `/docs/` is too short to lead into a checkout, so it starts at the repository's root.
        if "://" in path or (is_absolute(path) and "/" in path.strip("/")):
            if from_root is None or "://" in path:
                problem = "must be relative to the repository root, as in src/app.py"
                raise Invalid("paths", f"{typed[:200]!r} {problem}")
            path = from_root(path)
    except Invalid as error:
        raise Invalid("scope_paths", error.problem) from None
    return normalise_scope(path)


def covers(scope: str, path: str) -> bool:
    # macOS spells accented file names in another Unicode form than git stores.
    scope, path = unicodedata.normalize("NFC", scope), unicodedata.normalize("NFC", path)
    path = path.rstrip("/")
    if not is_glob(scope):
        folder = scope.rstrip("/")
        return path == folder or path.startswith(folder + "/")
    pattern = (scope + "**" if scope.endswith("/") else scope).replace("[", "[[]")
    names = path.split("/")
    # How many names the pattern can have consumed so far. Keeping the set, rather than
    # backtracking, bounds the work for any pattern.
    reached = {0}
    for part in pattern.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
        if not reached:
            return False
    return len(names) in reached


def symbol_parts(symbol: str) -> tuple[str, ...]:
    """The names in `Type.member`, `Type::member`, `Type#member` or `(*Type).member(x)`."""
    bare = re.sub(r"(?<=\w)(\(.*\)$|<[^<>]*>|\[[^\[\]]*\])", "", symbol.strip())
    return tuple(filter(None, re.split(r"->|[.:#/\\\s()*]", bare)))


def same_symbol(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two symbols' parts agree as far as both are qualified."""
    shared = min(len(one), len(other))
    return shared > 0 and one[-shared:] == other[-shared:]
