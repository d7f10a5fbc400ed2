"""Checks on where the knowledge comes from: this machine's database, or a team server."""

import subprocess
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from django.utils import timezone
from django.utils.timesince import timesince

from contexts.access import Actor
from contexts.errors import UserError
from contexts.models import Context, Status
from contexts.retrieval import Query, retrieve
from ingestion.git import Worktree
from ingestion.models import Scan
from ingestion.repositories.locate import resolve_repository
from mcp_bridge.doctor.findings import Finding
from mcp_bridge.setup.installed import repository_on
from mcp_bridge.setup.launch import own_program
from mcp_bridge.team_server import ServerError, TeamServer

_STALE = timedelta(days=7)
_PROBE = "check that search by meaning works"


def check_migrations(*, embedded: bool) -> None:
    """Those of the web site too, whose apps this process has not loaded.

    The embedded database is migrated, as `serve` and `backup` would. A team's is only looked at.
    """
    command = [*own_program(), "migrate" if embedded else "showmigrations"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("teamlore: ")
        raise UserError(f"`serve` and `backup` cannot start: {cause}")
    if "[ ]" in done.stdout:
        raise UserError("it has not been migrated to this release")


def check_local(actor: Actor, folder: Path, repo: str | None) -> Iterator[Finding]:
    try:
        located = resolve_repository(actor, repo, folder)
    except UserError as error:
        yield Finding("FAIL", "repository", str(error))
        return
    repository = located.repository
    approved = Context.objects.filter(repository=repository, status=Status.ACTIVE).count()
    yield _repository(f"{repository.name} {located.note}".strip(), approved, "teamlore up")
    scan = Scan.objects.filter(repository=repository).first() or Scan()
    yield _scan(scan.error, scan.finished_at, "teamlore scan")
    yield _model(retrieve(actor, repository, Query(intent=_PROBE)).warnings)


def check_team(
    server: TeamServer, worktree: Worktree | None, repo: str | None
) -> Iterator[Finding]:
    try:
        who = server.whoami()
    except ServerError as error:
        if error.status != 401:
            yield Finding("FAIL", "server", str(error))
            return
        yield Finding("ok", "server", server.url)
        yield Finding("FAIL", "token", str(error), f"teamlore setup --url {server.url} --token NEW")
        return
    yield Finding("ok", "server", server.url)
    yield Finding("ok", "token", f"{who['user']} in {who['organization']}, may {who['right']}")
    try:
        found = repository_on(server, worktree, repo) if worktree else None
        if found is None:
            fix = f"have an owner connect it at {server.url}/admin/, or: teamlore setup --repo NAME"
            yield Finding("FAIL", "repository", "none that this token sees is this folder's", fix)
            return
        route = f"repos/{found['id']}"
        query = {"status": "active", "page_size": 1}
        approved = server.api("GET", f"{route}/contexts", query=query)["count"]
        yield _repository(found["name"], approved, f"{server.url}/admin/")
        finished = found["scan"]["finished_at"]
        fix = f"check the server's worker, and rescan at {server.url}/admin/"
        yield _scan(found["scan"]["error"], finished and datetime.fromisoformat(finished), fix)
        answer = server.api("GET", "context", query={"repo": found["name"], "intent": _PROBE})
        yield _model(answer["warnings"])
    except ServerError as error:
        yield Finding("FAIL", "repository", str(error))


def _repository(name: str, approved: int, where: str) -> Finding:
    if not approved:
        detail = f"{name} has no approved context yet"
        return Finding("warn", "repository", detail, f"review its proposals: {where}")
    return Finding("ok", "repository", f"{name}, with {approved:,} approved")


def _scan(error: str, finished_at: datetime | None, fix: str) -> Finding:
    if error:
        return Finding("FAIL", "last scan", error, fix)
    if finished_at is None:
        return Finding("warn", "last scan", "none has finished yet", fix)
    age = f"{timesince(finished_at, depth=1)} ago".replace("\xa0", " ")
    if timezone.now() - finished_at > _STALE:
        return Finding("warn", "last scan", age, fix)
    return Finding("ok", "last scan", age)


def _model(warnings: Sequence[str]) -> Finding:
    if warnings:
        return Finding("warn", "model", " ".join(warnings))
    return Finding("ok", "model", "search by meaning works")
