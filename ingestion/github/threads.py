"""Review threads of merged pull requests, in the form that miners and `learn` read."""

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from contexts.models import Repository
from ingestion.github.auth import repository_client
from ingestion.github.client import Client
from ingestion.github.link import github_link
from ingestion.github.people import Collaborators, is_bot
from ingestion.github.remember import own_lines, remembered
from ingestion.miners.threads import Remark, Thread
from ingestion.models import GitHubRepository

MAX_COMMENTS = 500


class ReviewedPull(NamedTuple):
    number: int
    title: str
    url: str
    threads: tuple[Thread, ...]


def review_threads(
    repository: Repository, *, limit: int = 500, skip: Callable[[int], bool] = lambda number: False
) -> Iterator[ReviewedPull]:
    """The latest `limit` merged pull requests, without those whose number `skip` accepts.

    Each costs a request when it is reached. There are none unless the repository is linked.
    """
    if not (linked := github_link(repository)):
        return
    client = repository_client(linked.account, linked.full_name)
    collaborators = Collaborators(client, linked)
    for pull in islice((pull for pull in closed_pulls(client, linked) if pull["merged_at"]), limit):
        if not skip(pull["number"]):
            threads = threads_of(pull, collaborators)
            yield ReviewedPull(pull["number"], pull["title"], pull["html_url"], threads)


def closed_pulls(client: Client, linked: GitHubRepository) -> Iterator[dict[str, Any]]:
    """The last updated first."""
    query = {"state": "closed", "sort": "updated", "direction": "desc"}
    return client.pages_if_enabled(f"{linked.route}/pulls", **query)


def threads_of(pull: dict[str, Any], collaborators: Collaborators) -> tuple[Thread, ...]:
    """With what its author and collaborators said, apart from `/teamlore remember`."""
    route = f"{collaborators.linked.route}/pulls/{pull['number']}/comments"
    threads: dict[int, Thread] = {}
    for comment in islice(collaborators.client.pages(route), MAX_COMMENTS):
        user, body = comment["user"], comment["body"]
        by_author = user is not None and user == pull["user"]
        if is_bot(user) or remembered(body) or not (by_author or collaborators.wrote(comment)):
            continue
        outdated = comment.get("line") is None and comment.get("subject_type") != "file"
        first = comment.get("in_reply_to_id") or comment["id"]
        thread = threads.get(first) or Thread(
            comment["path"], (), comment.get("diff_hunk") or "", outdated
        )
        text, author = "\n".join(own_lines(body)), user["login"] if user else ""
        at = datetime.fromisoformat(comment.get("created_at") or comment["updated_at"])
        remark = Remark(text, comment["html_url"], by_author, author=author, at=at)
        threads[first] = thread._replace(remarks=(*thread.remarks, remark))
    return tuple(threads.values())
