"""`/teamlore remember …` in a collaborator's comment becomes a proposal."""

import re
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.db import transaction
from django.utils import timezone

from contexts.content import clean_text
from contexts.values import Content, Evidence, Kind, Source, fingerprint
from ingestion.github.auth import repository_client
from ingestion.github.client import Client, format_time
from ingestion.github.people import Collaborators, is_bot
from ingestion.miners.wording.records import stated_wording
from ingestion.models import GitHubRepository
from ingestion.scan_runs.run import ScanRun
from proposals.candidate import Candidate
from proposals.intake import submit_candidates
from proposals.models import Origin

FIRST_LOOK_BACK = timedelta(days=30)
MAX_COMMENTS = 3_000
# A pull request with more files than this does not say which of them is meant.
MAX_FILES_IN_SCOPE = 10

_COMMAND = re.compile(r" {0,3}/teamlore[ \t]+remember\b:?[ \t]*", re.IGNORECASE)
# A line with more backticks further on is inline code.
_FENCE = re.compile(r"\s*(?:`{3,}+[^`]*$|~~~)")
_KIND = re.compile(rf"({'|'.join(Kind)}):\s*", re.IGNORECASE)


def own_lines(body: str | None) -> list[str]:
    """A comment's lines, with those blanked that quote others, show code or tick a template."""
    lines, fenced = [], False
    for line in (body or "").replace("\r\n", "\n").split("\n"):
        fence = _FENCE.match(line) is not None
        fenced ^= fence
        lines.append("" if fence or fenced or re.match(r"\s*(>|[-*] \[[ xX]\])", line) else line)
    return lines


def remembered(body: str | None) -> list[str]:
    """What follows each command, up to the next one."""
    said: list[list[str]] = []
    for line in own_lines(body):
        if command := _COMMAND.match(line):
            said.append([line[command.end() :]])
        elif said:
            said[-1].append(line)
    texts = (" ".join(" ".join(lines).split()) for lines in said)
    return [text for text in texts if any(map(str.isalnum, _without_kind(text)))]


def collect_remembered(run: ScanRun, linked: GitHubRepository) -> None:
    client = repository_client(linked.account, linked.full_name)
    since = linked.comments_read_until or timezone.now() - FIRST_LOOK_BACK
    query = {"since": format_time(since), "sort": "updated", "direction": "asc"}
    found, latest, cut_at = [], since, []
    began, collaborators = timezone.now(), Collaborators(client, linked)
    for listing in ("pulls", "issues"):
        pages = client.pages_if_enabled(f"{linked.route}/{listing}/comments", **query)
        for number, comment in enumerate(islice(pages, MAX_COMMENTS), 1):
            latest = max(latest, updated := datetime.fromisoformat(comment["updated_at"]))
            if number == MAX_COMMENTS:
                cut_at.append(updated)
            texts = remembered(comment["body"])
            if texts and not is_bot(comment["user"]) and collaborators.wrote(comment):
                paths = _scope(client, linked, comment)
                found += [_candidate(text, paths, comment) for text in texts]
    with transaction.atomic():
        if found:
            intake = submit_candidates(run.repository, found, origin=Origin.FORGE, requested=True)
            run.added += intake.added
        # The listings are read one after the other, so neither may run ahead of the other.
        linked.comments_read_until = min(latest, began, *cut_at)
        linked.save(update_fields=["comments_read_until"])


def _scope(client: Client, linked: GitHubRepository, comment: dict[str, Any]) -> tuple[str, ...]:
    if path := comment.get("path"):
        return (path,)
    if not (pull := re.search(r"/pull/(\d+)#", comment["html_url"])):
        return ()
    files = list(
        islice(client.pages(f"{linked.route}/pulls/{pull[1]}/files"), MAX_FILES_IN_SCOPE + 1)
    )
    kept = tuple(file["filename"] for file in files if file["status"] != "removed")
    return kept if len(files) <= MAX_FILES_IN_SCOPE else ()


def _without_kind(text: str) -> str:
    named = _KIND.match(text)
    return text[named.end() :] if named else text


def _candidate(text: str, paths: tuple[str, ...], comment: dict[str, Any]) -> Candidate:
    named, statement = _KIND.match(text), _without_kind(text)
    # Redacted before it is cut to a summary: half a secret is not recognised.
    wording = stated_wording(clean_text(statement), Kind(named[1].lower()) if named else None)
    evidence = Evidence(Source.REVIEW, comment.get("path"), quote=text, url=comment["html_url"])
    content = Content(*wording, scope_paths=paths, evidence=(evidence,))
    return Candidate(content, (fingerprint(statement),), score=1)
