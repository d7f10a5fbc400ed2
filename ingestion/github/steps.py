"""What a scan asks of GitHub. For any other repository it costs one query and imports nothing."""

from contexts.models import Repository
from ingestion.git.clone import Access
from ingestion.github.link import github_link
from ingestion.scan_runs.run import ScanRun


def clone_access(repository: Repository) -> Access | None:
    """The address and credential to fetch a linked repository with, after following a rename."""
    if not (linked := github_link(repository)):
        return None
    from ingestion.github.repositories import follow_repository, git_access

    follow_repository(linked)
    return git_access(linked)


def read_pull_requests(run: ScanRun) -> None:
    if linked := github_link(run.repository):
        from ingestion.github.pulls import mine_pulls

        mine_pulls(run, linked)


def read_comments(run: ScanRun) -> None:
    if linked := github_link(run.repository):
        from ingestion.github.remember import collect_remembered

        collect_remembered(run, linked)


def check_issues(run: ScanRun) -> None:
    if linked := github_link(run.repository):
        from ingestion.github.issues import check_awaited_issues

        check_awaited_issues(run, linked)


def check_open_pull_requests(run: ScanRun) -> None:
    if linked := github_link(run.repository):
        from ingestion.github.pull_comments import comment_on_pulls

        comment_on_pulls(run, linked)
