"""The tools that read approved knowledge and add to the review queue."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from contexts.access import Right
from contexts.checks.values import CheckType
from contexts.content import first_few, parse_content, parse_list, redaction_notice
from contexts.models import Context
from contexts.retrieval import Query, count_served
from contexts.serialization import context_json
from contexts.values import MAX_EVIDENCE, Kind, Source
from mcp_bridge.answers import answer_query, path_reader
from mcp_bridge.capture import PROPOSE_RULES
from mcp_bridge.tools import Caller, tool
from proposals.models import Action, Origin

if TYPE_CHECKING:
    from mcp_bridge.paths import PathReader

Repo = Annotated[str, "owner/name; default: the current one"]


class Scope(TypedDict, total=False):
    paths: list[str]
    symbols: list[str]
    callers: Annotated[bool, "Also code that uses the symbols"]


class Citation(TypedDict, total=False):
    path: str
    start: int
    end: int
    commit: str
    quote: str
    source: Annotated[str, "conversation or document"]
    verified: Annotated[bool, "We set this"]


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
    if query.is_briefing and caller.actor.can(Right.PROPOSE):
        return f"{answer.text}\n\n{PROPOSE_RULES}"
    return answer.text


@tool(idempotent=True)
def propose_context(
    caller: Caller,
    kind: Kind,
    summary: Annotated[str, "One fact, up to 200 characters"],
    why: Annotated[str, "Only if given; never invent one"] = "",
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
    new: Annotated[bool, "It is no repeat"] = False,
) -> str:
    """Call when the user states a lasting rule, even one already known, or you learn something
    lasting that the code does not say. Give where it applies and, as evidence, quote only the
    sentence that states it. Not for task progress or personal taste. Tell the user you proposed
    it. A person reviews it before any agent sees it."""
    from mcp_bridge.citations import looked_up, source_of
    from proposals.serialization import describe_submission, proposal_json
    from proposals.submission import refine_proposal, submit_proposal

    paths = (scope or {}).get("paths", [])
    located = caller.locate(repo, paths)
    reader = path_reader(caller.actor, located, caller.folder)
    cited = [
        {**each, "source": source_of(each), "path": path}
        for each in parse_list("evidence", evidence, MAX_EVIDENCE)
        for path in reader.to_store([each.get("path", "")], "evidence.path") or [""]
    ]
    if not caller.looked_up_quotes:
        cited = [looked_up(each, located.root if caller.folder else None) for each in cited]
    fields = {
        "kind": kind,
        "summary": summary,
        "why": why,
        "scope_paths": reader.to_store(paths, "scope.paths"),
        "scope_symbols": (scope or {}).get("symbols"),
        "scope_callers": (scope or {}).get("callers"),
        "checks": [_with_paths_from_root(check, reader) for check in checks],
        "end_condition": end_condition,
        "evidence": cited,
    }
    content = parse_content(fields)
    if refines is not None:
        proposal = refine_proposal(caller.actor, refines, content)
        reply = f"Proposal {proposal.pk} now has your wording, and is pending review."
    else:
        said = (e.quote for e in content.evidence if e.source == Source.CONVERSATION and e.verified)
        typed = next(filter(None, said), "")
        made = submit_proposal(
            caller.actor, located.repository, content, Origin.AGENT, typed=typed, as_new=new
        )
        item = made.item
        row = context_json(item) if isinstance(item, Context) else proposal_json(item)
        reply = describe_submission(row, made.created, content.summary, "call again with new=true")
        reply += " It is served once a person approves it. Tell the user." * made.created
    missing = [e.path or e.commit or "" for e in content.evidence if e.verified is False]
    warning = f"Your quote is not in {first_few(missing, 3)}; reviewers see that." * bool(missing)
    return " ".join(filter(None, (reply, warning, redaction_notice(fields))))


def _with_paths_from_root(check: Mapping[str, Any], reader: "PathReader") -> dict[str, Any]:
    given = (key for key in ("paths", "with") if key in check)
    return {**check, **{key: reader.to_store(check[key], f"checks.{key}") for key in given}}


@tool(idempotent=True)
def flag_context(
    caller: Caller,
    id: Annotated[int, "The #id from get_context"],
    reason: Annotated[str, "What you saw that contradicts it"],
) -> str:
    """Report that an item from get_context is wrong or outdated. A person re-checks it."""
    from proposals.changes import request_change

    proposal = request_change(caller.actor, id, Action.RECHECK, reason, origin=Origin.AGENT)
    reply = f"Context #{id} is flagged for a re-check (proposal {proposal.pk}). A person decides."
    return f"{reply} {redaction_notice(reason)}".strip()
