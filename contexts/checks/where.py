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
        # What any `together` wants changed.
        self.wanted_paths = {scope for _, check in self.entries for scope in check.with_paths}
        self._scopes: dict[str, dict[str, list[int]]] = {}
        for number, (rule, check) in enumerate(self.entries):
            for scope in rule.paths_of(check):
                names = takewhile(lambda name: name and not is_glob(name), scope.split("/"))
                start = normalize("NFC", "".join(f"{name}/" for name in names))
                self._scopes.setdefault(start, {}).setdefault(scope, []).append(number)
        self.covering = lru_cache(maxsize=1024)(self._covering)

    def _covering(self, path: str) -> list[Entry]:
        if path.rpartition("/")[2].startswith(EXPORTED_PREFIX):
            return []
        names = (f"{name}/" for name in normalize("NFC", path).split("/"))
        numbers = {
            number
            for start in accumulate(names, initial="")
            for scope, filed in self._scopes.get(start, {}).items()
            if covers(scope, path)
            for number in filed
        }
        return [self.entries[number] for number in sorted(numbers)]
