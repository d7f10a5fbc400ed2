"""Ask GitHub whether the issues that workarounds wait for are closed."""

from typing import Any

from ingestion.freshness.endings.issues import awaited_issues, record_closed_issues
from ingestion.github.auth import repository_client
from ingestion.github.client import FULL_NAME, Client, GitHubError
from ingestion.models import GitHubRepository
from ingestion.scan_runs.run import ScanRun

MAX_ISSUES = 200


def check_awaited_issues(run: ScanRun, linked: GitHubRepository) -> None:
    client = repository_client(linked.account, linked.full_name)
    awaited = sorted(awaited_issues(run.repository), key=lambda i: (i.repository, i.number))
    if awaited[MAX_ISSUES:]:
        run.notice(f"Only {MAX_ISSUES} of {len(awaited)} awaited issues were checked.")
    closed = set()
    try:
        for issue in awaited[:MAX_ISSUES]:
            name = issue.repository or linked.full_name
            if not (record := _issue(client, linked, name, issue.number)):
                run.notice(f"The awaited issue {name}#{issue.number} cannot be read from here.")
            elif _is_resolved(record):
                closed.add(issue)
    finally:
        if closed:
            record_closed_issues(run.repository, closed)


def _issue(client: Client, linked: GitHubRepository, name: str, number: int) -> Any:
    # A condition names no host. On an Enterprise host, another owner's is likely on github.com.
    ours = name.lower().partition("/")[0] == linked.full_name.lower().partition("/")[0]
    if not FULL_NAME.fullmatch(name) or not (ours or linked.account.host == "github.com"):
        return None
    try:
        return client.get(f"/repos/{name}/issues/{number}")
    except GitHubError as error:
        if error.absent or error.status == 403:
            return None
        raise


def _is_resolved(issue: dict[str, Any]) -> bool:
    """Closed without a fix, the workaround is still needed."""
    if pull := issue.get("pull_request"):
        return bool(pull.get("merged_at"))
    return issue["state"] == "closed" and issue.get("state_reason") in (None, "completed")
