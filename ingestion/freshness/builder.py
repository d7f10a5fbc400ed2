"""Build anchors: find each context's paths, symbols and quotes in one tree."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from contexts.scope import covers
from contexts.values import Content
from ingestion.freshness.anchor import Anchor, Part, State, basis_of, quoted_passages
from ingestion.freshness.parsed_file import identifiers, last_word
from ingestion.freshness.passages import anchor_passage
from ingestion.freshness.symbols import find_symbol
from ingestion.freshness.tree import Tree
from ingestion.git.absent import deletions

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# A name that is defined in more files than this is a common one, such as `main`, and is ignored.
MAX_DEFINING_FILES = 10
_FILES_PARSED = 200
_DELETIONS_READ = 20_000


class AnchorBuilder:
    def __init__(self, tree: Tree, symbols: Iterable[str]) -> None:
        """`symbols` are all that will be asked about, so that each file is searched once."""
        self.tree = tree
        self._wanted = set(map(last_word, symbols))
        self._words: dict[str, set[str]] = {}
        self._indexes: dict[tuple[str, ...], dict[str, list[str]]] = {}
        self._ignores: dict[str, GitIgnoreSpec] = {}

    def anchor(self, content: Content, absent: State = State.AWAITED) -> Anchor:
        paths = tuple(self._path(scope, absent) for scope in content.scope_paths)
        outside = bool(paths) and all(part.state == State.WAIVED for part in paths)
        symbols = tuple(
            part
            for name in content.scope_symbols
            for part in self._symbol(name, content.scope_paths, State.WAIVED if outside else absent)
        )
        passages = tuple(anchor_passage(e, self.tree) for e in quoted_passages(content))
        commit = self.tree.commit
        return Anchor(commit, commit, basis_of(content), paths, symbols, passages)

    def last_commit_with(self, scopes: Iterable[str]) -> str | None:
        """For paths that are missing: where the history last had one of them."""
        commits = (self._deleted.get(scope.rstrip("/")) for scope in scopes)
        return next((f"{commit}^" for commit in commits if commit), None)

    def _path(self, scope: str, absent: State) -> Part:
        if scope in self.tree.files:
            return Part(scope, State.PRESENT, scope, self.tree.files[scope]).as_baseline()
        if self.tree.has(scope):
            return Part(scope, State.PRESENT).as_baseline()
        return Part(scope, State.WAIVED if self._is_kept_outside(scope) else absent)

    def _symbol(self, name: str, scopes: tuple[str, ...], absent: State) -> list[Part]:
        if " " in name.partition("(")[0] or not last_word(name):  # A phrase, such as "retry logic".
            return [Part(name, State.WAIVED)]
        holders = self._index(scopes).get(last_word(name), [])
        parsed = filter(None, map(self.tree.file, holders[:_FILES_PARSED]))
        seen = [part.as_baseline() for file in parsed if (part := find_symbol(name, file))]
        files = [p for p in seen if p.defined] or [p for p in seen if p.path in scopes]
        if 0 < len(files) <= MAX_DEFINING_FILES:
            return files
        unreadable = any(s in self.tree.files and not self.tree.file(s) for s in scopes)
        waived = seen or unreadable or self._is_defined_outside(name, scopes)
        return [Part(name, State.WAIVED if waived else absent)]

    def _is_defined_outside(self, name: str, scopes: tuple[str, ...]) -> bool:
        """People also name a symbol that is only related to the paths."""
        if not scopes or not all(map(self.tree.has, scopes)):
            return False
        holders = self._index(()).get(last_word(name), [])[:_FILES_PARSED]
        return any(s.definitions(name) for s in map(self.tree.file, holders) if s)

    def _index(self, scopes: tuple[str, ...]) -> dict[str, list[str]]:
        """The files in scope that hold each wanted word."""
        if scopes not in self._indexes:
            files = self.tree.files
            paths = [scope for scope in scopes if scope in files]
            wider = [scope for scope in scopes if scope not in files and self.tree.has(scope)]
            if wider or not scopes:
                paths += [p for p in files if not scopes or any(covers(s, p) for s in wider)]
            index = self._indexes[scopes] = {}
            for path in dict.fromkeys(paths):
                if path not in self._words:
                    text = self.tree.reader.text(files[path]) or ""
                    self._words[path] = self._wanted & identifiers(text)
                for word in self._words[path]:
                    index.setdefault(word, []).append(path)
        return self._indexes[scopes]

    def _is_kept_outside(self, scope: str) -> bool:
        """`dist/`, `.env` or a submodule will never be merged, and rules about them still hold."""
        names = scope.rstrip("/").split("/")
        for depth in range(len(names)):
            if "/".join(names[: depth + 1]) in self.tree.snapshot.links_and_submodules:
                return True
            rules = self._ignore_rules("/".join([*names[:depth], ".gitignore"]))
            rest = "/".join(names[depth:])
            if rules and (rules.match_file(rest) or rules.match_file(f"{rest}/")):
                return True
        return False

    def _ignore_rules(self, path: str) -> "GitIgnoreSpec | None":
        if path not in self._ignores and (file := self.tree.file(path)):
            from pathspec import GitIgnoreSpec

            # git skips the two malformed lines that pathspec refuses.
            lines = (line for line in file.lines if not re.search(r"^!\s*$|\\\s*$", line))
            self._ignores[path] = GitIgnoreSpec.from_lines(lines)
        return self._ignores.get(path)

    @cached_property
    def _deleted(self) -> dict[str, str]:
        """The commit that removed each file, or the last file of each folder."""
        removed: dict[str, str] = {}
        for path, commit in deletions(self.tree.snapshot, _DELETIONS_READ).items():
            while path and path not in removed:
                removed[path] = commit
                path = path.rpartition("/")[0]
        return removed
