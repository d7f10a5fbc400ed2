"""Put each open proposal's owners on its row, and find those that are a member's."""

import json
from collections import defaultdict

from django.db import transaction
from django.db.models import Q

from contexts.access import Actor
from contexts.content import clean_verbatim
from contexts.errors import Invalid
from contexts.models import Membership
from ingestion.models import CodeOwners, Ownership
from ingestion.scan_runs.run import ScanRun
from proposals.models import OPEN, Proposal, State
from proposals.queue import assign_owners

MAX_HANDLES = 50
# Stands for a proposal about the whole repository, which only a rule for everything matches.
_ANYWHERE = "\x01"


def store_code_owners(run: ScanRun) -> None:
    if run.unchanged:
        return
    from ingestion.owners.codeowners import find_file

    remotes = run.repository.remotes.values_list("identity", flat=True)
    path, gitlab = find_file(run.snapshot.files, [remote.partition("/")[0] for remote in remotes])
    text = clean_verbatim((path and run.snapshot.text(path)) or "")
    if text:
        fields = {"text": text, "on_gitlab": gitlab}
        CodeOwners.objects.update_or_create(repository=run.repository, defaults=fields)
    elif CodeOwners.objects.filter(repository=run.repository).delete()[0]:
        assign_owners(run.repository.proposals.open().values_list("pk", flat=True), ())


def route_proposals(run: ScanRun) -> None:
    if not (stored := CodeOwners.objects.filter(repository=run.repository).first()):
        return
    from ingestion.owners.codeowners import OwnerRules

    rules, rerouted = OwnerRules(stored.text, stored.on_gitlab), defaultdict(list)
    statuses = [State.PENDING] if run.unchanged else OPEN
    proposals = Proposal.objects.filter(repository=run.repository, status__in=statuses)
    for pk, paths, before in proposals.values_list("pk", "scope_paths", "owners"):
        owners = sorted({owner for path in paths or [_ANYWHERE] for owner in rules.owners_of(path)})
        if owners != before:
            rerouted[tuple(owners)].append(pk)
    for names, ids in rerouted.items():
        assign_owners(ids, names)


def ownership_of(actor: Actor) -> Ownership:
    membership = Membership.objects.get(organization=actor.organization, user=actor.user)
    return Ownership.objects.filter(membership=membership).first() or Ownership(
        membership=membership
    )


def owned_by(actor: Actor) -> Q:
    """Filters proposals down to the "mine" view."""
    names = [actor.user.email, *ownership_of(actor).handles]
    # SQLite cannot look inside a JSON list, but both databases can search its text.
    return Q(*[Q(owners__icontains=json.dumps(name)) for name in names], _connector=Q.OR)


@transaction.atomic
def set_ownership(actor: Actor, handles: str, *, wants_digest: bool) -> None:
    """`handles` as typed: users, teams and further addresses, between spaces or commas."""
    from ingestion.owners.codeowners import OWNER

    typed = handles.lower().replace(",", " ").split()
    names = list(dict.fromkeys(name if "@" in name else f"@{name}" for name in typed))
    if len(names) > MAX_HANDLES:
        raise Invalid("handles", f"give at most {MAX_HANDLES}")
    for name in names:
        if len(name) > 200 or not OWNER.fullmatch(name):
            raise Invalid("handles", f"{name[:60]!r} is not a @user, @org/team or e-mail address")
    ownership = ownership_of(actor)
    ownership.handles, ownership.wants_digest = names, wants_digest
    ownership.save()
