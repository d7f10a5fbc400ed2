"""What deserves a model's attention. `curate` and `learn` choose alike."""

import re
from collections.abc import Iterator
from itertools import islice

from django.db.models import Count, Max, QuerySet

from contexts.models import Context, Repository, Status
from contexts.scope import covers, is_glob
from contexts.values import fingerprint
from ingestion.git import Snapshot
from ingestion.miners.files import (
    is_generated,
    is_teams_own,
    is_test_case,
    minable_paths,
    place_traits,
)
from ingestion.models import Answered, FileChange, StoredCommit
from ingestion.models.history import Worth
from ingestion.syntax import outline
from ingestion.syntax.grammars import grammar_for
from proposals.models import OPEN, Action, Origin, Proposal
from proposals.models.proposal import ProposalQuerySet

# How many of the busiest files are studied.
STUDIED_FILES = 10
_INDEX_FILE = re.compile(r"(?:^|/)(?:__init__|index|mod)\.\w+$")
_RECENT_COMMITS = 1_000
_MIN_CHANGES = 3
# Programming languages beyond those that we have a grammar for.
_OTHER_CODE = re.compile(
    r"\.(?:kts?|swift|scala|exs?|erl|clj[cs]?|dart|lua|hs|ml|fs|zig|jl|r|pl|pm|mm?|groovy|vue"
    r"|svelte|sol|tf|sh|ps1)$",
    re.IGNORECASE,
)


def mined_proposals(repository: Repository) -> ProposalQuerySet:
    """Best first. Rules and decision records are in the team's own words, so they are left out."""
    mined = Proposal.objects.filter(repository=repository, action=Action.ADD, origin=Origin.SCAN)
    return mined.filter(group="").best_first()


def unrefined_proposals(repository: Repository) -> QuerySet[Proposal]:
    return mined_proposals(repository).filter(status__in=OPEN, refined=False)


def answered_digests(repository: Repository) -> set[str]:
    return set(Answered.objects.filter(repository=repository).values_list("digest", flat=True))


def file_key(path: str) -> str:
    return f"file {path}"


def files_to_study(
    repository: Repository, snapshot: Snapshot | None, within: str = "**"
) -> Iterator[tuple[str, int]]:
    """Those of the busiest files that no model has studied, with their recent changes.

    Without a snapshot, as on a web server, only a file's name can show that it is generated.
    """
    busy = {path: count for path, count in _busy_files(repository) if covers(within, path)}
    own = minable_paths(snapshot, busy) if snapshot else filter(is_teams_own, busy)
    worthwhile = (path for path in own if not snapshot or _has_logic(path, snapshot.text(path)))
    studied = answered_digests(repository)
    cited = Proposal.objects.filter(repository=repository, origin=Origin.AGENT)
    curated = {e["path"] for found in cited.values_list("evidence", flat=True) for e in found}
    for path in islice(worthwhile, STUDIED_FILES):
        if fingerprint(file_key(path)) not in studied and path not in curated:
            yield path, busy[path]


def _has_logic(path: str, text: str | None) -> bool:
    if not text or is_generated(path, text):
        return False
    # A file that only lists imports and exports changes often, and teaches nothing.
    return not _INDEX_FILE.search(path) or len(outline(path, text).symbols) >= 5


def _busy_files(repository: Repository) -> Iterator[tuple[str, int]]:
    """Source files with no context of their own, most changed first, with their recent changes."""
    changes = FileChange.objects.filter(history__repository=repository)
    newest = changes.aggregate(newest=Max("position"))["newest"] or 0
    recent = changes.filter(position__gt=newest - _RECENT_COMMITS)
    renamed = {bytes(old) for old in recent.values_list("renamed_from", flat=True) if old}
    counted = recent.filter(worth__gt=Worth.ROUTINE).values_list("path").annotate(n=Count("pk"))
    active = Context.objects.filter(repository=repository, status=Status.ACTIVE)
    # A rule for a whole folder or language says nothing about one file in it.
    known = {s for scopes in active.values_list("scope_paths", flat=True) for s in scopes}
    for name, count in counted.filter(n__gte=_MIN_CHANGES).order_by("-n", "path"):
        path = bytes(name).decode(errors="replace")
        if bytes(name) not in renamed and path not in known and _is_product_code(path):
            yield path, count


def _is_product_code(path: str) -> bool:
    aside = {"in_test", "in_example", "in_migration", "in_dependencies"} & set(place_traits(path))
    return bool(grammar_for(path) or _OTHER_CODE.search(path)) and not (aside or is_test_case(path))


def telling_commits(repository: Repository, path: str, limit: int) -> QuerySet[StoredCommit]:
    """The commits to a file that are likeliest to give reasons, and still stand."""
    changes = FileChange.objects.filter(history__repository=repository, path=path.encode())
    best = changes.filter(worth__gt=Worth.ROUTINE).order_by("-worth", "-position")
    positions = list(best.values_list("position", flat=True)[:limit])
    commits = StoredCommit.objects.filter(history__repository=repository, position__in=positions)
    return commits.filter(reverted_by="").order_by("-position")


def concerns(proposal: Proposal, scope: str) -> bool:
    paths = [*proposal.scope_paths, *(e["path"] for e in proposal.evidence if e["path"])]
    return any(
        covers(scope, path) or (not is_glob(scope) and covers(path, scope)) for path in paths
    )
