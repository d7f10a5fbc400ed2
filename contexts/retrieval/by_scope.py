"""Contexts whose scope touches some paths or symbols, each with how closely."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from contexts.retrieval.indexes import RepositoryIndex, ScopeEntry
from contexts.scope import covers, is_glob, same_symbol, symbol_parts
from contexts.scope_keys import AT, SYMBOL, TAG, UNDER, WIDE, prefixes

# Closeness. A folder or glob around the path scores by its depth, below all of these.
SAME_SYMBOL, RELATED_SYMBOL, SAME_PATH, USES_SYMBOL, INSIDE_PATH = 2_000, 1_500, 1_000, 900, 500
# Languages that are not named like their files' suffix.
_LANGUAGES = {
    **{"py": "python", "rs": "rust", "rb": "ruby", "kt": "kotlin", "cs": "c#", "cpp": "c++"},
    **{"js": "javascript", "jsx": "javascript", "ts": "typescript", "tsx": "typescript"},
    **{"sh": "shell", "tf": "terraform", "md": "markdown", "yml": "yaml"},
}


class ScopeHit(NamedTuple):
    closeness: int
    entry: ScopeEntry
    # The path or symbol that was asked about; empty for repository-wide knowledge.
    asked: str
    # Set if the caller found the context, rather than its scope.
    label: str = ""

    @property
    def reason(self) -> str:
        if self.label:
            return self.label
        if not self.asked:
            return "applies everywhere"
        if self.entry.scope.rstrip("/") == self.asked:
            return f"scoped to {self.asked}"
        return f"scope {self.entry.scope} matches {self.asked}"


def match_scope(
    index: RepositoryIndex, paths: Sequence[str], symbols: Sequence[str]
) -> dict[int, ScopeHit]:
    folders = {path: prefixes(path) for path in paths}
    names = {symbol: symbol_parts(symbol) for symbol in symbols}
    entries = index.entries(
        [AT + folder for chain in folders.values() for folder in chain]
        + [UNDER + chain[-1] for chain in folders.values()]
        + [SYMBOL + name for parts in names.values() for name in parts[-2:]]
    )
    unanchored = any(is_glob(path) and not chain[-1] for path, chain in folders.items())
    hits = _closest(_path_hits(entries, folders, index.path_entries() if unanchored else []))
    for pk, hit in _closest(_symbol_hits(entries, names)).items():
        # A symbol in one of the named files comes before its namesakes elsewhere.
        in_path = hits[pk].closeness if pk in hits else 0
        hits[pk] = hit._replace(closeness=hit.closeness + in_path)
    return hits


def repository_wide(index: RepositoryIndex) -> dict[int, ScopeHit]:
    def read() -> dict[int, ScopeHit]:
        entries = index.entries([WIDE, AT])
        everywhere = [entry for entry in entries[AT] if entry.scope == "**"]
        return {entry.context_id: ScopeHit(0, entry, "") for entry in entries[WIDE] + everywhere}

    return index.derived("repository wide", read)


def by_tags(index: RepositoryIndex, paths: Sequence[str]) -> list[int]:
    """The standards with a tag that is a word of one of the paths, or its language."""
    words = {word for path in paths for word in re.findall(r"[^\W_]+", path.lower())}
    keys = [TAG + tag for word in words for tag in {word, _LANGUAGES.get(word, word)}]
    entries = index.entries(keys)
    return sorted({entry.context_id for key in keys for entry in entries[key]})


def depth_in_scopes(index: RepositoryIndex, path: str) -> int:
    """How many of a path's leading folders and its name some scope mentions."""
    chain = prefixes(path)[1:]
    entries = index.entries(key + folder for folder in chain for key in (AT, UNDER))
    return sum(bool(entries[AT + folder] or entries[UNDER + folder]) for folder in chain)


def _closest(hits: Iterator[ScopeHit]) -> dict[int, ScopeHit]:
    best: dict[int, ScopeHit] = {}
    for hit in hits:
        known = best.setdefault(hit.entry.context_id, hit)
        if hit.closeness > known.closeness:
            best[hit.entry.context_id] = hit
    return best


def _path_hits(
    entries: dict[str, list[ScopeEntry]],
    folders: dict[str, list[str]],
    under_root: list[ScopeEntry],
) -> Iterator[ScopeHit]:
    for path, chain in folders.items():
        for depth, folder in enumerate(chain):
            # Many contexts share a scope, which is then judged once.
            judged: dict[str, int] = {}
            for entry in entries[AT + folder]:
                if (closeness := judged.get(entry.scope)) is None:
                    closeness = judged[entry.scope] = _closeness(entry.scope, path, depth)
                if closeness:
                    yield ScopeHit(closeness, entry, path)
        for entry in entries[UNDER + chain[-1]] if chain[-1] else under_root:
            if not is_glob(path) or covers(path, entry.scope):
                yield ScopeHit(INSIDE_PATH, entry, path)


def _closeness(scope: str, path: str, depth: int) -> int:
    if scope.rstrip("/") == path:
        return SAME_PATH
    if not covers(scope, path):
        return 0
    # `src/*.py` is narrower than `src/`, and wider than `src/pay/`.
    narrows_folder = is_glob(scope) and not scope.endswith("**")
    return min(1 + 2 * depth + narrows_folder, INSIDE_PATH - 1)


def _symbol_hits(
    entries: dict[str, list[ScopeEntry]], names: dict[str, tuple[str, ...]]
) -> Iterator[ScopeHit]:
    for symbol, asked in names.items():
        for name in asked[-2:]:
            for entry in entries[SYMBOL + name]:
                scoped = symbol_parts(entry.scope)
                if same_symbol(asked, scoped):
                    yield ScopeHit(SAME_SYMBOL, entry, symbol)
                elif same_symbol(asked[:-1], scoped) or same_symbol(asked, scoped[:-1]):
                    yield ScopeHit(RELATED_SYMBOL, entry, symbol)
