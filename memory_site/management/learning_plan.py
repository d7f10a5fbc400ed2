"""What `learn` tells a person before it sends anything."""

from collections import Counter
from collections.abc import Sequence

from ingestion.learning.calls import CHARACTERS_PER_TOKEN, MAX_CHARACTERS, Call, second_looks
from mcp_bridge.learning.planning import Request
from mcp_bridge.learning.recipients import name_of, recipients_of

_NOUNS = {
    "message": "typed message",
    "note": "memory note",
    "document": "document",
    "thread": "review thread",
    "fix": "small fix",
    "candidate": "mined proposal",
    "file": "busy file",
}
_CONTENTS = {
    "conversations": "your own words, each after the end of the agent's reply",
    "documents": "the documents' text",
    "reviews": "reviewers' comments with a few lines of code",
    "fixes": "commit messages and diffs",
    "queue": "source code",
}


def describe_plan(repository: str, calls: Sequence[Call], request: Request) -> str:
    if not calls:
        return f"There is nothing new to learn from in {repository}."
    spare = request.budget - len(calls)
    lines = [f"Found in {repository}, and not sent before:"]
    for recipient, theirs in recipients_of(calls, request.recipient).items():
        lines.append(f"  To {name_of(recipient)}: {_cost(theirs)}")
        for source in dict.fromkeys(call.task.source for call in theirs):
            some = [call for call in theirs if call.task.source == source]
            lines.append(f"    {source:<14} {_found(some)} ({_cost(some)})")
        if looks := second_looks(theirs, spare):
            most = _price(looks, looks * MAX_CHARACTERS)
            lines.append(
                f"    and then the best lessons, with lines of today's code (up to {most})"
            )
    contents = (_CONTENTS[source] for source in dict.fromkeys(c.task.source for c in calls))
    lines.append(f"It sends: {'; '.join(contents)}; file names.")
    lines.append("Secrets are redacted first, and the model gets no tools.")
    lines.append("`teamlore learn --dry-run --json` prints the prompts.")
    if second_looks(calls, spare) == spare:
        budget = request.budget
        lines.append(f"This fills the budget (--calls {budget}). A later run goes on from there.")
    return "\n".join(lines)


def _found(calls: Sequence[Call]) -> str:
    pieces = (piece for call in calls for piece in call.pieces)
    # A document is one thing, however many sections it has.
    things = {(p.tag, p.ref if p.tag in ("document", "note") else p.key) for p in pieces}
    counts = Counter(tag for tag, _ in things)
    return ", ".join(_counted(counts[tag], noun) for tag, noun in _NOUNS.items() if counts[tag])


def _cost(calls: Sequence[Call]) -> str:
    return _price(len(calls), sum(len(call.prompt) for call in calls))


def _price(calls: int, characters: int) -> str:
    tokens = round(characters / CHARACTERS_PER_TOKEN, -2)
    return f"{_counted(calls, 'call')}, about {tokens:,.0f} tokens"


def _counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("x") else "s"
    return f"{count:,} {noun}{ending}"
