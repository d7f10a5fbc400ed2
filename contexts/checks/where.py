"""Which checks look at a path."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, takewhile
from unicodedata import normalize

from contexts.checks.values import Check, Rule
from contexts.marked_blocks import EXPORTED_PREFIX
from contexts.scope import covers, is_glob

Entry = tuple[Rule, Check]


class CheckIndex:
    """Scopes are filed under the folder that they start with, so a path is tried against few."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.entries = [(rule, check) for rule in rules for check in rule.checks]
        self._watched_whole = {
            scope
            for rule, check in self.entries
            for scope in (*check.with_paths, *(() if check.pattern else rule.paths_of(check)))
        }
        self._entries_of: dict[str, list[int]] = {}
        for number, (rule, check) in enumerate(self.entries):
            for scope in rule.paths_of(check):
                self._entries_of.setdefault(scope, []).append(number)
        self._scopes: dict[str, list[str]] = {}
        for scope in self._entries_of:
            names = takewhile(lambda name: name and not is_glob(name), scope.split("/"))
            start = normalize("NFC", "".join(f"{name}/" for name in names))
            self._scopes.setdefault(start, []).append(scope)
        self.covering = lru_cache(maxsize=1024)(self._covering)

    def any_change_counts(self, path: str) -> bool:
        """Whether a check without a pattern looks at it, or a `together` wants it changed."""
        return any(covers(scope, path) for scope in self._watched_whole)

    def _covering(self, path: str) -> list[Entry]:
        if path.rpartition("/")[2].startswith(EXPORTED_PREFIX):
            return []
        names = (f"{name}/" for name in normalize("NFC", path).split("/"))
        numbers = {
            number
            for start in accumulate(names, initial="")
            for scope in self._scopes.get(start, ())
            if covers(scope, path)
            for number in self._entries_of[scope]
        }
        return [self.entries[number] for number in sorted(numbers)]
