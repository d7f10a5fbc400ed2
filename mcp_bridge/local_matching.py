"""With a team server, match rules against a member's files on their own machine. No Django here.

The server sends the rules. What goes back is which of them matched, never a file's content.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from contexts.rule_matching import Rule, RuleMatcher
from ingestion.uses.modules import ImportRoots, SourceTree
from ingestion.uses.targets import Target, Targets, labels
from mcp_bridge.team_server import TeamServer

_TIMEOUT_SECONDS = 10
# Calls that come closer together than this share one question to the server.
_TRUSTED_SECONDS = 1


class LocalMatcher:
    def __init__(self, server: TeamServer, repo: str) -> None:
        self._server, self._repo = server, repo
        self._trusted_until = 0.0
        self._rules = _Rules({"version": "", "rules": [], "targets": [], "roots": [[], {}, {}]})

    def match(
        self, root: Path, paths: Sequence[str], written: str = "", version: str | None = None
    ) -> dict[int, str]:
        """For `Query.also`. Unless `version` is the one that it has, it asks the server first."""
        return self._current(version).match(root, paths, written)

    def targets(self) -> Targets:
        return self._current(None).targets

    def _current(self, version: str | None) -> "_Rules":
        if version is None and time.monotonic() < self._trusted_until:
            version = self._rules.version
        if version != self._rules.version:
            query = {"repo": self._repo, "have": self._rules.version}
            reply = self._server.api("GET", "matching", query=query, timeout=_TIMEOUT_SECONDS)
            self._rules = _Rules(reply) if "rules" in reply else self._rules
            self._trusted_until = time.monotonic() + _TRUSTED_SECONDS
        return self._rules


class _Rules:
    def __init__(self, sent: dict[str, Any]) -> None:
        self.version = sent["version"]
        self._matchers = [RuleMatcher(Rule(*rule) for rule in rules) for rules in sent["rules"]]
        targets = (Target(*target) for target in sent["targets"])
        self.targets = Targets(targets, ImportRoots(*sent["roots"]))

    def match(self, root: Path, paths: Sequence[str], written: str) -> dict[int, str]:
        text = "\n".join([*paths, written])
        ids = [pk for matcher in self._matchers if written for pk in matcher.match(text)]
        uses = self.targets.used_in(SourceTree.on_disk(self.targets.roots, root), paths)
        return dict.fromkeys(ids, "") | labels(uses)


_matchers: dict[tuple[str, str, str], LocalMatcher] = {}


def local_matcher(server: TeamServer, repo: str) -> LocalMatcher:
    """This process's, which keeps what it has fetched."""
    key = (server.url, server.token, repo)
    return _matchers.get(key) or _matchers.setdefault(key, LocalMatcher(server, repo))
