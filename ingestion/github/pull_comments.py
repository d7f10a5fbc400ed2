"""One comment on an open pull request, kept up to date, with the contexts that it touches."""

from datetime import datetime
from itertools import islice, takewhile
from typing import Any

from contexts.errors import UserError
from ingestion.checks.impact import between_commits, context_impacts
from ingestion.checks.rules import contexts_for, rules_in_force
from ingestion.freshness.anchor import digest_of
from ingestion.git import GitError, Snapshot
from ingestion.git.clone import Clone
from ingestion.github.auth import repository_client
from ingestion.github.client import Client, GitHubError
from ingestion.github.comment_text import MARKER, comment_text
from ingestion.github.repositories import git_access
from ingestion.models import GitHubRepository
from ingestion.repositories.sources import clone_path
from ingestion.scan_runs.run import ScanRun
from ingestion.uses.callers import own_targets

MAX_OPEN_PULLS = 200


def comment_on_pulls(run: ScanRun, linked: GitHubRepository) -> None:
    client = repository_client(linked.account, linked.full_name)
    if not (since := linked.comments_since):
        return
    branch = run.repository.branch or linked.default_branch
    query = {"state": "open", "base": branch, "sort": "updated", "direction": "desc"}
    listing = islice(client.pages_if_enabled(f"{linked.route}/pulls", **query), MAX_OPEN_PULLS)
    active = takewhile(lambda pull: datetime.fromisoformat(pull["updated_at"]) >= since, listing)
    # A comment must not go on reporting a check that has been edited or retired.
    rules = digest_of(ascii(rule) for rule in rules_in_force(run.repository))
    heads = {str(pull["number"]): f"{pull['head']['sha']} {rules}" for pull in active}
    checked = {n: head for n, head in heads.items() if linked.checked_heads.get(n) == head}
    failures = []
    try:
        for number in [number for number in heads if number not in checked]:
            try:
                checked[number] = f"{_check(run, linked, client, number)} {rules}"
            except (GitError, GitHubError) as error:
                failures.append(_failure_message(number, error))
    finally:
        linked.checked_heads = checked
        linked.save(update_fields=["checked_heads"])
    if failures:
        raise UserError(failures[0])


def _check(run: ScanRun, linked: GitHubRepository, client: Client, number: str) -> str:
    """Returns the commit that was checked."""
    clone = Clone(clone_path(run.repository), git_access(linked))
    commit = clone.fetch(f"refs/pull/{number}/head", "pull")
    fork_point = run.snapshot.git.merge_base(run.snapshot.commit, commit)
    impacts = []
    if fork_point:
        with Snapshot(run.snapshot.git, commit) as head:
            change = between_commits(Snapshot(head.git, fork_point), head)
            contexts, targets = list(contexts_for(run.repository)), own_targets(run.repository)
            impacts = context_impacts(contexts, change, run.snapshot.commit, targets)
    _publish(client, linked, number, comment_text(impacts))
    return commit


def _publish(client: Client, linked: GitHubRepository, number: str, text: str) -> None:
    # Looked for each time, not remembered, so that a scan killed after posting posts no second.
    route = f"{linked.route}/issues/{number}/comments"
    earlier = next((c for c in client.pages(route) if _is_ours(c, linked)), None)
    if earlier is None:
        if text:
            client.send("POST", route, {"body": text})
    elif not text:
        client.send("DELETE", f"{linked.route}/issues/comments/{earlier['id']}")
    elif text != earlier["body"]:
        client.send("PATCH", f"{linked.route}/issues/comments/{earlier['id']}", {"body": text})


def _is_ours(comment: dict[str, Any], linked: GitHubRepository) -> bool:
    app = comment.get("performed_via_github_app") or {}
    if linked.account.app_id:
        by_us = app.get("id") == linked.account.app_id  # An App can be renamed.
    else:
        by_us = (comment["user"] or {}).get("login") == linked.account.login
    return by_us and (comment["body"] or "").startswith(MARKER)


def _failure_message(number: str, error: UserError) -> str:
    message = f"Pull request #{number} got no comment: {error}"
    if isinstance(error, GitHubError) and error.status == 403:
        message += ". Let the App or token write to pull requests, or turn comments off."
    return message
