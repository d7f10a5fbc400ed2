"""The prompt with which a user's own coding agent does a model's work, with no key."""

from contextlib import nullcontext
from itertools import islice
from pathlib import Path

from contexts.access import Actor, Right
from contexts.content import clean_verbatim, one_line
from contexts.errors import Invalid, NotFound
from contexts.paths import path_in_checkout
from contexts.scope import normalise_scope
from ingestion.git import Snapshot
from ingestion.learning import prompts
from ingestion.learning.material import inert, tagged
from ingestion.learning.targets import concerns, files_to_study, unrefined_proposals
from ingestion.repositories.locate import Located
from proposals.models import Proposal

CANDIDATES = 25
FILES = 5
_MAX_QUOTE = 500
_SOURCES = 2


def curation_prompt(actor: Actor, located: Located, typed: str, folder: Path | None) -> str:
    """`typed`, if not empty, narrows it to a file, folder or glob. The caller runs in `folder`."""
    repository = located.repository
    actor.require_on(repository, Right.PROPOSE)
    path = path_in_checkout(typed, located.root, folder) if typed and located.root else typed
    if path is None:
        raise Invalid("path", f"{typed[:200]!r} is outside the checkout of {repository.name}")
    within = normalise_scope(path)
    proposals = unrefined_proposals(repository).defer("excerpt")
    chosen = islice((p for p in proposals if not path or concerns(p, within)), CANDIDATES)
    with Snapshot.open(located.root) if located.root else nullcontext() as snapshot:
        busy = list(islice(files_to_study(repository, snapshot, within), FILES))
    files = [f"- {clean_verbatim(name)!r}: {count} recent commits" for name, count in busy]
    if path and not files:
        files = [f"- {clean_verbatim(within)!r}"]
    tasks = []
    if candidates := "\n".join(map(_describe, chosen)):
        tasks.append(prompts.CURATE_CANDIDATES + candidates)
    if files:
        tasks.append(prompts.CURATE_FILES + "\n".join(files))
    if not tasks:
        raise NotFound(
            f"{repository.name} has no mined proposals left to refine, and no much-changed code "
            "without contexts. Name a path to have it studied."
        )
    return prompts.curate(repository.name, tasks)


def _describe(proposal: Proposal) -> str:
    content = proposal.content
    scope = ", ".join((*content.scope_paths[:5], *content.scope_symbols[:5]))
    lines = [f"Draft: {content.summary}", f"Scope: {scope or 'the repository'}"]
    for evidence in content.evidence[:_SOURCES]:
        place = f"{evidence.path}:{evidence.start}" if evidence.start else evidence.commit
        quote = one_line(evidence.quote or "", _MAX_QUOTE)
        lines.append(f"From {evidence.source} {place or evidence.path}: {quote}")
    return tagged("candidate", inert("\n".join(lines)), id=proposal.pk)
