"""`check_diff` in a checkout, for the command and the MCP tool alike."""

from collections.abc import Sequence
from typing import NamedTuple

from contexts.checks.evaluation import Excuse, Violation, matches_in
from contexts.checks.values import CheckType
from contexts.checks.where import CheckIndex
from contexts.errors import UserError
from contexts.models import Context, Repository
from ingestion.checks.impact import Impact, context_impacts, listed, up_to_checkout
from ingestion.checks.merging import commits_being_merged
from ingestion.checks.rules import is_in_force, rule_of
from ingestion.git import Snapshot, Worktree
from ingestion.git.branches import has_default_branch
from ingestion.repositories.sources import checkout_tip
from ingestion.uses.targets import Targets

_FETCH = "If this is a shallow clone, fetch its history (actions/checkout: fetch-depth: 0)."


class Findings(NamedTuple):
    base: str
    impacts: list[Impact]


def check_change(
    worktree: Worktree,
    repository: Repository,
    contexts: Sequence[Context],
    base: str = "",
    *,
    targets: Targets | None = None,
    staged: bool = False,
) -> Findings:
    with Snapshot.open(worktree.root) as head:
        start = _merge_base(head, worktree, repository, base or ("HEAD" if staged else ""))

        def impacts_since(commit: Snapshot) -> list[Impact]:
            change = up_to_checkout(commit, head, worktree, staged=staged)
            return context_impacts(contexts, change, repository.scanned_commit, targets)

        impacts = impacts_since(start)
        for theirs in filter(None, map(head.at, commits_being_merged(worktree))):
            ours = {v.identity for impact in impacts_since(theirs) for v in impact.violations}
            for impact in impacts:
                impact.violations = [v for v in impact.violations if v.identity in ours]
        return Findings(start.commit, listed(impacts))


def check_tree(worktree: Worktree, contexts: Sequence[Context], *, staged: bool) -> Findings:
    """Every place that a `forbid` pattern matches, old ones included."""
    by_id = {context.pk: context for context in filter(is_in_force, contexts)}
    index = CheckIndex(
        rule._replace(checks=tuple(c for c in rule.checks if c.type == CheckType.FORBID))
        for rule in map(rule_of, by_id.values())
    )
    violations: dict[int, list[Violation]] = {}
    excuses: dict[int, list[Excuse]] = {}
    with Snapshot.open(worktree.root) as head:
        tree = up_to_checkout(head, head, worktree, staged=staged).tree
        for path in sorted(filter(index.covering, tree.files)):
            for found in matches_in(index, path, tree.reader.text(tree.files[path]) or ""):
                violations.setdefault(found.rule.id, [])
                if found.excused:
                    excuse = Excuse(found.rule, path, found.line or 0, found.text)
                    excuses.setdefault(found.rule.id, []).append(excuse)
                else:
                    violations[found.rule.id].append(found)
    impacts = [
        Impact(by_id[pk], violations=found, excuses=excuses.get(pk, []))
        for pk, found in violations.items()
    ]
    return Findings(head.commit, sorted(impacts, key=Impact.rank))


def _merge_base(head: Snapshot, worktree: Worktree, repository: Repository, named: str) -> Snapshot:
    """Where the change left BASE: what BASE has done since is no part of it."""
    if ".." in named:
        raise UserError(f"BASE is one branch or commit, and {named[:200]!r} is a range.")
    if named:
        commit = head.git.resolve(named) or head.git.resolve(f"origin/{named}")
    else:
        commit = checkout_tip(worktree, repository.branch)
        # With no default branch in sight, HEAD would be compared with itself and always pass.
        if commit == head.commit != repository.scanned_commit and (
            head.shallow or not (repository.branch or has_default_branch(head.git))
        ):
            raise UserError(f"The default branch is not in this clone. Name a BASE. {_FETCH}")
    if commit is None:
        raise UserError(f"There is no branch or commit named {named[:200]!r}. {_FETCH}")
    if base := head.at(head.git.merge_base(commit, head.commit) or ""):
        return base
    raise UserError(f"HEAD shares no history with {named or 'the default branch'}. {_FETCH}")
