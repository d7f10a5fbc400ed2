"""Read the clients' globs from front matter, and translate between them and our scopes."""

import re
from collections.abc import Container, Iterable

from contexts.errors import Invalid
from contexts.globs import BETWEEN_COMMAS, expand_glob
from contexts.scope import is_glob, normalise_scope
from contexts.values import MAX_SCOPE_LENGTH

_EVERYTHING = ("**", "**/*", "**/*.*", "**/**")
_NO_PATTERN = ("null", "none", "~", "[]")
_ALL_BUT = re.compile(r"!\(([^()]*)\)")
_FIELD = re.compile(r"([\w-]+)\s*:(.*)")

# Front matter: each key in lower case, with its value or the entries of its list.
Fields = dict[str, list[str]]


def split_globs(value: str) -> list[str]:
    """The patterns in one front matter value: bare, quoted, with commas or as a [list]."""
    if re.match(r"\[(?![\w.]+\][/.]).*\]$", value):
        value = value[1:-1]
    globs = (glob.strip().strip("\"'`").strip() for glob in BETWEEN_COMMAS.findall(value))
    return [glob for glob in globs if glob and glob.lower() not in _NO_PATTERN]


def scopes_of(globs: Iterable[str], base: str, files: Container[str]) -> tuple[str, ...]:
    """What a rule file in folder `base` covers; empty for the whole repository.

    Exclusions (`!glob`) are left to `ingestion.rulefiles.exclusions`, which needs the tree.
    """
    scopes = []
    for glob in globs:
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


def read_front_matter(lines: list[str]) -> tuple[Fields, int]:
    """Read by line, because Cursor's own `globs: *.ts` is not valid YAML."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    fences = [number for number in filled if lines[number].strip() == "---"]
    if len(fences) < 2 or fences[0] != filled[0]:
        return {}, 0
    if not re.match(r"[\w-]+\s*:|#|---", lines[filled[1]].strip()):
        return {}, 0
    fields: Fields = {}
    values: list[str] = []
    for line in lines[fences[0] + 1 : fences[1]]:
        if named := _FIELD.fullmatch(line.rstrip()):
            values = fields.setdefault(named[1].lower(), [])
            line = named[2]
        value = re.sub(r"(?:^|\s)#(?:\s.*|$)", "", line).strip().removeprefix("- ").strip()
        if value.strip("[]|>-,"):
            values.append(value)
    return (fields, fences[1] + 1) if fields else ({}, 0)


def field_text(fields: Fields, key: str) -> str:
    return " ".join(fields.get(key, ())).strip("\"' ")


def is_always_on(fields: Fields) -> bool:
    always = field_text(fields, "alwaysapply").lower() == "true"
    return always or field_text(fields, "trigger").lower() == "always_on"


def stated_globs(fields: Fields, *keys: str) -> list[str]:
    """Those of the first key that has any."""
    values = next((fields[key] for key in map(str.lower, keys) if fields.get(key)), [])
    globs = [] if is_always_on(fields) else [glob for each in values for glob in split_globs(each)]
    # `src/!(old)/**` is `src/*/**` without `src/old/**`.
    negated = ["!" + _ALL_BUT.sub(r"@(\1)", glob) for glob in globs if _ALL_BUT.search(glob)]
    return [*(_ALL_BUT.sub("*", glob) for glob in globs), *negated]
