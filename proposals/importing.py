"""Read contexts from JSON Lines. An import is all or nothing, and repeating it adds nothing."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from itertools import groupby
from typing import Any

from django.db import transaction

from contexts.access import Actor, Right
from contexts.content import choose, parse_content, parse_text
from contexts.errors import Invalid, UserError
from contexts.models import Context, Freshness, Repository, Status
from contexts.redaction import REDACTED
from contexts.scope import FromRoot
from contexts.services import draft_context, save_revisions
from contexts.store import lock_organization
from contexts.values import CONTENT_FIELDS, Content, fingerprint
from proposals.models import OPEN, Fingerprint, Origin, Proposal
from proposals.review import approve_proposal

MAX_IMPORT_BYTES = 500 * 2**20
MAX_LINE = 2**20

_ALIASES = {name.removeprefix("scope_"): name for name in CONTENT_FIELDS}
_FIELDS = {*CONTENT_FIELDS, "scope", "id", "repo", "status", "freshness", "superseded_by"}
# An export has these too, but they describe the installation that it came from.
_DERIVED = {"revision", "end_condition_met"}


@dataclass(frozen=True, slots=True)
class Row:
    repository: Repository | None
    content: Content
    status: Status
    freshness: Freshness
    id: str
    superseded_by: str


@dataclass
class Report:
    added: int = 0
    known: int = 0
    # Retired or superseded rows, which a proposal would bring back to life.
    inactive: int = 0
    ignored_fields: Counter[str] = field(default_factory=Counter)
    redacted_lines: list[int] = field(default_factory=list)


# Gives the repository for a row's `repo`, or for a row that has none, and how to read its paths.
Locate = Callable[[str | None], tuple[Repository, FromRoot | None]]


def import_contexts(actor: Actor, data: bytes, locate: Locate, *, approve: bool) -> Report:
    actor.require(Right.REVIEW if approve else Right.PROPOSE)
    report = Report()
    rows = list(_read(data, cache(locate), report))
    rows.sort(key=lambda row: row.repository.pk if row.repository else 0)
    with transaction.atomic():
        lock_organization(actor.organization.pk)
        made: list[tuple[Row, Context]] = []
        for repository, group in groupby(rows, key=lambda row: row.repository):
            before = report.added
            made += _store(actor, repository, list(group), approve, report)
            if added := report.added - before:
                noun = "context" if approve else "proposal"
                actor.audit("imported", f"{added} {noun}{'s' * (added != 1)}", repository)
        _link_successors(made)
    return report


def _read(data: bytes, locate: Locate, report: Report) -> Iterator[Row]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"line {number}: not valid UTF-8. Save the file as UTF-8.") from None
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        # Joining files leaves byte order marks in the middle.
        if line := line.lstrip("\ufeff").strip():
            try:
                yield _parse(line, number, locate, report)
            except UserError as error:
                raise UserError(f"line {number}: {error}") from None


def _parse(line: str, number: int, locate: Locate, report: Report) -> Row:
    if len(line) > MAX_LINE:
        raise UserError(f"is longer than {MAX_LINE:,} characters")
    if line.startswith("["):
        raise UserError("starts a JSON array. Write one object on each line, as jq -c '.[]' does.")
    try:
        raw = json.loads(line)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "nested too deeply or a number too long")
        raise UserError(f"not valid JSON ({problem}). Write one object on each line.") from None
    if not isinstance(raw, dict):
        raise UserError("must be a JSON object. Write one on each line.")
    fields = _named_fields(raw)
    report.ignored_fields.update(fields.keys() - _FIELDS - _DERIVED)
    name = fields.get("repo", "")
    repository, from_root = (
        (None, None) if name is None else locate(parse_text("repo", name, 500) or None)
    )
    content = parse_content(fields, None, from_root)
    if repr(content).count(REDACTED) > line.count(REDACTED):
        report.redacted_lines.append(number)
    return Row(
        repository=repository,
        content=content,
        status=choose(Status, "status", fields.get("status") or Status.ACTIVE),
        freshness=choose(Freshness, "freshness", fields.get("freshness") or Freshness.FRESH),
        id=str(fields.get("id")),
        superseded_by=str(fields.get("superseded_by") or ""),
    )


def _named_fields(raw: dict[str, Any]) -> dict[str, Any]:
    pairs = [(key.strip().lower(), value) for key, value in raw.items()]
    # The shape that `propose_context` takes. Ignored, it would leave the row repository-wide.
    scope = dict(pairs).get("scope") or {}
    if not isinstance(scope, dict):
        raise Invalid("scope", "must be an object with paths or symbols; or use scope_paths")
    fields: dict[str, Any] = {}
    for key, value in (*pairs, *((key.strip().lower(), value) for key, value in scope.items())):
        if (name := _ALIASES.get(key, key)) in fields:
            raise Invalid(name, "is given twice")
        fields[name] = value
    return fields


def _identity(content: Content, status: str = Status.ACTIVE) -> str:
    parts = (
        *(status, content.kind, fingerprint(content.summary), fingerprint(content.why)),
        *map(sorted, (content.scope_paths, content.scope_symbols, content.scope_tags)),
        # Without these, a row keeps the identity that releases before them stored.
        *filter(None, (content.scope_callers, content.checks)),
    )
    return blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def _store(
    actor: Actor, repository: Repository | None, rows: list[Row], approve: bool, report: Report
) -> list[tuple[Row, Context]]:
    here = {"organization": actor.organization, "repository": repository}
    passages = Fingerprint.objects.filter(**here)
    known = set(passages.values_list("digest", flat=True))
    waiting = dict(passages.filter(proposal__status__in=OPEN).values_list("digest", "proposal__pk"))
    for context in Context.objects.filter(**here).defer("anchor").iterator():
        known |= {_identity(context.content), _identity(context.content, context.status)}

    contexts, proposals, new_passages = [], [], []
    for row in rows:
        digest = _identity(row.content, row.status)
        if approve and digest in waiting:
            approve_proposal(actor, waiting.pop(digest))
        elif digest in known:
            report.known += 1
            continue
        elif not approve and row.status != Status.ACTIVE:
            report.inactive += 1
            continue
        else:
            proposal = None
            if approve:
                context = draft_context(actor, repository, row.content)
                context.status, context.freshness = row.status, row.freshness
                contexts.append((row, context))
            else:
                proposal = Proposal(**here, origin=Origin.IMPORT, proposer=actor.user)
                proposal.content = row.content
                proposals.append(proposal)
            # With its quotes known too, a scan does not propose their passages again.
            quotes = [fingerprint(e.quote) for e in row.content.evidence if e.quote]
            for passage in {digest, *quotes} - known:
                known.add(passage)
                new_passages.append(Fingerprint(**here, digest=passage, proposal=proposal))
        report.added += 1
    save_revisions([context for _, context in contexts], actor.user.email, "Imported")
    Proposal.objects.bulk_create(proposals, batch_size=500)
    Fingerprint.objects.bulk_create(new_passages, batch_size=500)
    return contexts


def _link_successors(made: list[tuple[Row, Context]]) -> None:
    by_id = {row.id: context for row, context in made}
    linked = []
    for row, context in made:
        if row.status == Status.SUPERSEDED and row.superseded_by in by_id:
            context.superseded_by = by_id[row.superseded_by]
            linked.append(context)
    Context.objects.bulk_update(linked, ["superseded_by"], batch_size=500)
