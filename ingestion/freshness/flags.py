"""Mark a context `changed` for a reason that its anchor does not show."""

from django.db import transaction

from contexts.content import clean_text
from contexts.models import Context, Freshness, Status
from contexts.services import save_revisions
from contexts.store import lock_organization
from ingestion.freshness.anchor import Anchor, digest_of
from ingestion.freshness.rechecks import SCAN
from ingestion.freshness.verdict import freshness_of
from proposals.changes import set_reason
from proposals.models import Cause


@transaction.atomic
def flag_context(context: Context, cause: Cause, reason: str, diff: str = "") -> None:
    """Open its re-check or, with no reason, take this cause back.

    The flag stays until a person confirms the context or edits its scope. Repeating a reason
    does nothing, so a dismissal holds.
    """
    lock_organization(context.organization_id)
    context.refresh_from_db()
    before = set(context.anchor.get("flags", ()))
    flags = {flag for flag in before if not flag.startswith(f"{cause}:")}
    flags |= {f"{cause}:{digest_of([reason])}"} if reason else set()
    if flags == before or context.status != Status.ACTIVE:
        return
    context.anchor.pop("flags", None)
    context.anchor |= {"flags": sorted(flags)} if flags else {}
    if anchor := Anchor.read(context.anchor, context.content):
        context.freshness = freshness_of(anchor)
    elif context.freshness in (Freshness.FRESH, Freshness.CHANGED):
        context.freshness = Freshness.CHANGED if flags else Freshness.FRESH
    save_revisions([context], SCAN, clean_text(reason) or "The reason for its re-check has gone.")
    set_reason(context, cause, reason, diff=diff or None)
