"""One typed entry that stands for several paths or patterns. No Django here."""

import re
from itertools import product
from math import prod

from contexts.values import MAX_SCOPE_ENTRIES, MAX_SCOPE_LENGTH

# Commas separate patterns, except inside braces.
BETWEEN_COMMAS = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*+\})*+\}|[^,])+")
_BRACES = re.compile(r"\{([^{}]*)\}")
_CHOICE = re.compile(r"\{[^{},]*+,[^{}]*+\}|\*\.\[\w+\]")
_EXTENDED = re.compile(r"([@+?])\(([^()/]*)\)")
# Only beside a wildcard: `app/[id]/page.tsx` is a name, `*.[ch]` is not.
_CLASS = re.compile(r"(?<!\\)\[([!^]?[\w-]+)\]")
_PATH_LIKE = re.compile(r"[/\\*]|\.\w+(?::\d+)?$")


def split_paths(typed: str) -> list[str]:
    """`a.{c,h}` and `a.c, a.h` as two paths each.

    Braces without a comma, as in a template's folder, are part of a name. So is a comma unless
    the text on each side of it has a folder or a suffix.
    """
    if len(typed) > MAX_SCOPE_LENGTH or not ("," in typed or "[" in typed):
        return [typed]
    parts = [part for found in BETWEEN_COMMAS.findall(typed) if (part := found.strip())]
    if not all(map(_PATH_LIKE.search, parts)):
        parts = [typed]
    return [path for part in parts for path in _choices(part)]


def _choices(path: str) -> list[str]:
    return expand_glob(path.replace("\\", "/")) if _CHOICE.search(path) else [path]


def expand_glob(glob: str) -> list[str]:
    """A pattern with braces, classes or `@(a|b)`, as patterns that have only `*` and `?`."""
    glob = _EXTENDED.sub(lambda m: f"{{{',' * (m[1] == '?')}{m[2].replace('|', ',')}}}", glob)
    glob = "/".join(
        _CLASS.sub(_class_as_braces, part) if "*" in part else part for part in glob.split("/")
    )
    # `**.py` is a common spelling of `**/*.py`.
    glob = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", re.sub(r"\\(?=[\[\]()])", "", glob))
    patterns = [glob]
    while any(map(_BRACES.search, patterns)):
        room = MAX_SCOPE_ENTRIES // len(patterns)
        patterns = list(dict.fromkeys(p for old in patterns for p in _expand_innermost(old, room)))
    return patterns


def _class_as_braces(found: re.Match[str]) -> str:
    return f"{{{','.join(found[1])}}}" if found[1].isalnum() else "?"


def _expand_innermost(glob: str, room: int) -> list[str]:
    choices = [
        re.split(r" *, *", part) if n % 2 else [part] for n, part in enumerate(_BRACES.split(glob))
    ]
    if prod(map(len, choices)) > room:
        return [_BRACES.sub("*", glob)]
    return ["".join(parts) for parts in product(*choices)]
