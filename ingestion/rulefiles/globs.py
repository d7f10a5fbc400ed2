"""Translate between the clients' globs and our scopes, which have no braces or classes."""

import re
from collections.abc import Container, Iterable

from contexts.errors import Invalid
from contexts.globs import BETWEEN_COMMAS, expand_glob
from contexts.scope import is_glob, normalise_scope
from contexts.values import MAX_SCOPE_LENGTH

_EVERYTHING = ("**", "**/*", "**/*.*", "**/**")
_NO_PATTERN = ("null", "none", "~", "[]")


def split_globs(value: str) -> list[str]:
    """The patterns in one front matter value: bare, quoted, with commas or as a [list]."""
    if re.match(r"\[(?![\w.]+\][/.]).*\]$", value):
        value = value[1:-1]
    globs = (glob.strip().strip("\"'`").strip() for glob in BETWEEN_COMMAS.findall(value))
    return [glob for glob in globs if glob and glob.lower() not in _NO_PATTERN]


def scopes_of(globs: Iterable[str], base: str, files: Container[str]) -> tuple[str, ...]:
    """What a rule file in folder `base` covers; empty for the whole repository."""
    scopes = []
    for glob in globs:
        # A scope cannot exclude, so a rule keeps the wider scope that it had without this.
        if glob.startswith("!") or len(glob) > MAX_SCOPE_LENGTH:
            continue
        for pattern in expand_glob(glob):
            try:
                scope = normalise_scope(pattern)
            except Invalid:  # It points outside the repository.
                continue
            # As in .gitignore, `*.go` means a Go file in any folder.
            if not re.search(r"[/\\]", pattern) and base + scope not in files:
                scope = f"**/{scope}"
            if scope in _EVERYTHING:
                return (base,) if base else ()
            scopes.append(scope if scope.startswith(base) else base + scope)
    return tuple(dict.fromkeys(scopes)) or ((base,) if base else ())


def glob_of(scope: str, is_folder: bool) -> str:
    """A pattern that every client reads as `scope`.

    Clients differ on escapes, so `?` stands in for each character that one of them treats
    specially.
    """
    glob = re.sub(r"[\[\]{}(),\"'\\:#\s]|^[!&@%`|>-]", "?", scope)
    if scope.endswith("/") or (is_folder and not is_glob(scope)):
        return f"{glob.rstrip('/')}/**"
    return glob
