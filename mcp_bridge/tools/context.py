"""The tools that read approved knowledge and add to the review queue."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from contexts.checks.values import CheckType
from contexts.content import parse_content
from contexts.models import Context
from contexts.retrieval import Query, count_served
from contexts.values import Kind, Source
from mcp_bridge.answers import answer_query, path_reader
from mcp_bridge.tools import Caller, tool
from proposals.models import Action, Origin, Proposal, State

Repo = Annotated[str, "owner/name; default: the current one"]


class Scope(TypedDict, total=False):
    paths: list[str]
    symbols: list[str]
    callers: Annotated[bool, "Also applies to code that uses the symbols"]


class Citation(TypedDict, total=False):
    path: str
    start: int
    end: int
    commit: str
    quote: str
    source: Annotated[str, "conversation or document"]


CheckFields = TypedDict(
    "CheckFields",
    {
        "type": CheckType,
        "pattern": Annotated[str, "RE2"],
        "unless": str,
        "paths": list[str],
        "with": list[str],
    },
    total=False,
)


@tool(read_only=True, always_load=True)
def get_context(
    caller: Caller,
    paths: Annotated[Sequence[str], "Files or folders you will touch"] = (),
    symbols: Annotated[Sequence[str], "name or Type.member"] = (),
    intent: Annotated[str, "The task, in a sentence"] = "",
    repo: Repo = "",
    ids: Sequence[int] = (),
    offset: int = 0,
) -> str:
    """Call before you edit code. Returns the team's approved decisions, constraints, workarounds
    and conventions for those files and that task, with reasons the code does not show. No
    arguments: a short briefing."""
    query = Query(
        paths=paths,
        symbols=symbols,
        intent=intent,
        ids=ids,
        offset=offset,
        also=caller.also,
        as_of=caller.as_of,
    )
    answer = answer_query(caller.actor, caller.locate(repo, query.paths), query, caller.folder)
    count_served(answer.ids)
    return answer.text


@tool(idempotent=True)
def propose_context(
    caller: Caller,
    kind: Kind,
    summary: Annotated[str, "One fact, up to 200 characters"],
    why: Annotated[str, "Only if it was given; never invent one"] = "",
    repo: Repo = "",
    scope: Annotated[Scope | None, "The narrowest code it concerns"] = None,
    evidence: Sequence[Citation] = (),
    checks: Annotated[
        Sequence[CheckFields],
        "A change breaks it if it adds pattern (forbid), removes it (keep), or changes paths "
        "but none of with (together)",
    ] = (),
    end_condition: Annotated[str, "If temporary: a date, 'lib >= 2.4' or '#123'"] = "",
    refines: Annotated[int | None, "Id of a proposal that this rewrites"] = None,
) -> str:
    """Call when you learn something lasting that the code does not say: a choice and its reason,
    an outside limit, a workaround, a team rule. Not for task progress. A person reviews it before
    any agent sees it."""
    from proposals.submission import refine_proposal, submit_proposal

    paths = (scope or {}).get("paths", [])
    located = caller.locate(repo, paths)
    reader = path_reader(caller.actor, located, caller.folder)
    fields = {
        "kind": kind,
        "summary": summary,
        "why": why,
        "scope_paths": reader.to_store(paths, "scope.paths"),
        "scope_symbols": (scope or {}).get("symbols"),
        "scope_callers": (scope or {}).get("callers"),
        "checks": checks,
        "end_condition": end_condition,
        "evidence": [
            {**cited, "source": _source(cited), "path": path}
            for cited in evidence
            for path in reader.to_store([cited.get("path", "")], "evidence.path") or [""]
        ],
    }
    content = parse_content(fields)
    if refines is not None:
        proposal = refine_proposal(caller.actor, refines, content)
        return f"Proposal {proposal.pk} now has your wording, and is pending review."
    submission = submit_proposal(caller.actor, located.repository, content, Origin.AGENT)
    if not submission.created:
        return _already_known(submission.item)
    return (
        f"Proposal {submission.item.pk} for {located.repository.name} is pending review. "
        "It is served once a person approves it."
    )


@tool(idempotent=True)
def flag_context(
    caller: Caller,
    id: Annotated[int, "The #id from get_context"],
    reason: Annotated[str, "What you saw that contradicts it"],
) -> str:
    """Report that an item from get_context is wrong or outdated. A person re-checks it."""
    from proposals.changes import request_change

    proposal = request_change(caller.actor, id, Action.RECHECK, reason, origin=Origin.AGENT)
    return f"Context #{id} is flagged for a re-check (proposal {proposal.pk}). A person decides."


def _source(cited: Citation) -> str:
    """An agent's evidence never passes for what a scan found."""
    named = cited.get("source", "").strip().lower()
    return named if named in (Source.CONVERSATION, Source.DOCUMENT) else Source.AGENT


def _already_known(item: Context | Proposal) -> str:
    if isinstance(item, Context):
        return f"Nothing added: context #{item.pk} already says this."
    if item.status == State.REJECTED:
        return f"Nothing added: a reviewer rejected this before, as proposal {item.pk}."
    return f"Nothing added: proposal {item.pk} already says this, and is pending review."
