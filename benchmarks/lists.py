"""Time each admin and API list at 100,000 rows against 1,000, on both databases.

python -m benchmarks.lists
"""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.harness import milliseconds_since, print_table
from tests.browser import Browser
from tests.installation import Installation
from tests.services import PostgresServer, find_postgresql

SIZES = (1_000, 100_000)
REPOSITORIES = 20
PAGES = (
    "/admin/",
    "/admin/review/",
    "/admin/proposals/proposal/",
    "/admin/proposals/proposal/?status=all",
    "/admin/contexts/context/",
    "/admin/contexts/context/?repo=1&status__exact=active",
    "/admin/contexts/auditevent/",
    "/admin/repositories/",
    "/admin/repositories/1/health/",
    "/admin/impact/",
    "/api/memory/repos",
    "/api/memory/repos/1/contexts",
    "/api/memory/org/contexts",
    "/api/memory/proposals",
    "/api/memory/proposals?status=all",
)


def fill(size: int) -> None:
    """Runs inside the installation: `size` contexts, proposals and audit events."""
    from django.db import connection

    from contexts.accounts import operator_actor
    from contexts.models import AuditEvent, Repository
    from contexts.services import draft_context
    from contexts.store import save_contexts
    from proposals.models import Proposal
    from tests.factories import content

    actor = operator_actor()
    repositories = [
        Repository.objects.create(
            organization=actor.organization, name=f"acme/{n}", scan_interval=None
        )
        for n in range(REPOSITORIES)
    ]
    contexts, proposals, events = [], [], []
    for n in range(size):
        place = {"organization": actor.organization, "repository": repositories[n % REPOSITORIES]}
        fact = content(
            f"Queue {n} is drained before a deploy", f"src/{n}.py", why="A reason. " * 20
        )
        contexts.append(draft_context(actor, place["repository"] if n >= 50 else None, fact))
        # Each repository has a full queue; the rest was decided or is in the backlog.
        status = "pending" if n < 25 * REPOSITORIES else ("approved", "rejected", "backlog")[n % 3]
        proposals.append(Proposal(**place, origin="scan", status=status, score=n * 37 % 100 / 100))
        proposals[-1].content = fact
        events.append(
            AuditEvent(**place, actor_name="a", action="approved", subject=f"proposal {n}")
        )
    save_contexts(contexts)
    Proposal.objects.bulk_create(proposals, batch_size=500)
    AuditEvent.objects.bulk_create(events, batch_size=500)
    if connection.vendor == "postgresql":
        # As autovacuum would have done while the rows arrived.
        connection.cursor().execute("VACUUM ANALYZE")


def signed_in_client(running: ExitStack, size: int, database: str) -> httpx.Client:
    folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
    variables = {"TEAMLORE_EMBEDDING_MODEL": "off"}
    if database == "PostgreSQL":
        server = running.enter_context(PostgresServer(find_postgresql()))
        variables["TEAMLORE_DATABASE_URL"] = server.url
    teamlore = Installation(folder / "home", **variables)
    teamlore.run("org", "create", "Acme", "--owner", "owner@acme.test")
    teamlore.run("shell", "-c", f"from benchmarks.lists import fill; fill({size})")
    url = running.enter_context(teamlore.serve())
    client = running.enter_context(Browser(url))
    client.sign_in(teamlore.run("login").stdout)
    return client


def time_page(client: httpx.Client, page: str) -> float:
    started = time.perf_counter()
    client.get(page).raise_for_status()
    return milliseconds_since(started)


def main() -> None:
    for database in ("SQLite", "PostgreSQL"):
        with ExitStack() as running:
            clients = [signed_in_client(running, size, database) for size in SIZES]
            rows = []
            for page in PAGES:
                rounds = [[time_page(client, page) for client in clients] for _ in range(15)]
                small, large = map(statistics.median, zip(*rounds, strict=True))
                rows.append((f"`{page}`", round(small), round(large), large / small))
        print_table((database, "1,000 rows, ms", "100,000 rows, ms", "Ratio"), rows)


if __name__ == "__main__":
    main()
