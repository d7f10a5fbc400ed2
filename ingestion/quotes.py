"""Look up the quotes that agents and people cite from a repository."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from contexts.quotes import find_quote, is_quotable
from contexts.redaction import REDACTED
from contexts.values import Evidence, Source
from ingestion.git import Snapshot
from ingestion.scan_runs.run import ScanRun
from proposals.lookups import record_lookups
from proposals.models import Action, Origin


def look_up(
    evidence: Evidence, snapshot: Snapshot | None, read_file: Callable[[str], str | None]
) -> Evidence:
    """With `verified` set, and the lines put right if the quote is elsewhere in its file."""
    quote = (evidence.quote or "").replace(REDACTED, "…")
    if not (is_quotable(quote) and (evidence.path or evidence.commit)):
        return replace(evidence, verified=None)
    if evidence.path and (lines := _lines(quote, read_file(evidence.path) or "", evidence.start)):
        return replace(evidence, start=lines[0], end=lines[1], verified=True)
    if not evidence.commit:
        return replace(evidence, verified=False)
    then = snapshot and snapshot.at(evidence.commit)
    if then is None:
        # A shallow clone lacks commits that do exist.
        return replace(evidence, verified=False if snapshot and not snapshot.shallow else None)
    found = any(find_quote(quote, text) for text in _texts_of_commit(then, evidence.path))
    return replace(evidence, verified=found)


def _lines(quote: str, text: str, cited: int | None) -> tuple[int, int] | None:
    """The first occurrence from the cited line on, or else the first in the file."""
    lines = text.split("\n")
    for skipped in dict.fromkeys(((cited or 1) - 1, 0)):
        rest = "\n".join(lines[skipped:])
        if spans := find_quote(quote, rest):
            first, last = (rest.count("\n", 0, at) for at in (spans[0][0], spans[-1][1]))
            return skipped + first + 1, skipped + last + 1
    return None


def _texts_of_commit(then: Snapshot, path: str | None) -> Iterator[str]:
    yield from (commit.message for commit in then.history(limit=1, changes=False))
    if path:
        yield then.text(path) or ""
    if parent := then.git.resolve(f"{then.commit}^"):
        yield then.patch_since(parent, [path] if path else ())


def look_up_quotes(run: ScanRun) -> None:
    """A scan's step, for proposals that came where no checkout could be seen.

    A quote that was not found is sought again, since its branch may have been merged meanwhile.
    """
    waiting = run.repository.proposals.open().filter(action=Action.ADD).exclude(evidence=[])
    # A mined one holds an agent's quotes only once the agent has refined or repeated it.
    for proposal in waiting.exclude(origin=Origin.SCAN, refined=False).defer("excerpt"):
        content = proposal.content
        evidence = tuple(
            look_up(each, run.snapshot, run.snapshot.text)
            if _is_due(each, proposal.origin, run)
            else each
            for each in content.evidence
        )
        if evidence != content.evidence:
            record_lookups(proposal, replace(content, evidence=evidence))


def _is_due(evidence: Evidence, origin: str, run: ScanRun) -> bool:
    was_cited = evidence.source == Source.AGENT or origin in (Origin.AGENT, Origin.PERSON)
    is_unsettled = evidence.verified is None or not (evidence.verified or run.unchanged)
    return was_cited and is_unsettled and bool(evidence.path or evidence.commit)
