"""Contexts that would only repeat what the agent has before it."""

import re
from collections.abc import Callable
from functools import lru_cache

from django.db.models import Q

from contexts.models import Context, Freshness
from contexts.values import Source
from contexts.words import search_terms, terms
from mcp_bridge.clients import CLIENTS
from mcp_bridge.hooks.payloads import FILES, Event
from mcp_bridge.hooks.seen import Quote, is_in_output, is_triggered, may_load
from proposals.models import OPEN, Action, Proposal

# For a context and one of its quotes: the line where the agent has that quote, or 0.
LineSeen = Callable[[Context, Quote], int]
# The line of code under a comment, as miners put it in front: "`charge`, at `bank.send()`: ".
_CODE_LABEL = re.compile(r"\A(?:[^:]*, at `[^`]*`|`[^`]*` in [^:]*): ")


class Echoes:
    def __init__(self, repository_id: int, event: Event, line_seen: LineSeen) -> None:
        self._repository_id, self._event, self._line_seen = repository_id, event, line_seen
        # The contexts that were found to be loaded.
        self.loaded: set[int] = set()
        self.pointer = lru_cache(maxsize=None)(self._pointer)

    def is_loaded(self, context: Context) -> bool:
        """Whether it stands unchanged in a rule file that the client has loaded by itself."""
        client = CLIENTS[self._event.client]
        rules = (quote for quote in self._quotes(context) if quote.is_rule)
        possible = (rule for rule in rules if may_load(client, rule.path))
        if any(self._line_seen(context, rule) for rule in possible) and _is_unchanged(context):
            self.loaded.add(context.pk)
        return context.pk in self.loaded

    def _pointer(self, context: Context) -> str | None:
        """A few words in place of its text, if the agent has just read its source."""
        for quote in self._quotes(context) if self._event.kind == FILES else ():
            is_echo = quote.path in self._event.paths and _says_no_more(context, quote)
            line = is_echo and self._line_seen(context, quote._replace(is_rule=False))
            if line and _is_unchanged(context):
                return f"- [#{context.pk} {context.kind}] As you just read at {quote.path}:{line}."
        return None

    def _quotes(self, context: Context) -> list[Quote]:
        # The paths of any other context are another repository's.
        if context.repository_id != self._repository_id or not context.evidence:
            return []
        from ingestion.freshness.anchor import quoted_passages

        passages = quoted_passages(context.content)
        return [Quote(e.path or "", e.quote or "", e.source == Source.RULE) for e in passages]


def line_as_scanned(event: Event, context: Context, quote: Quote) -> int:
    """For a caller whose checkout cannot be seen, which is taken to be like the last scan's."""
    from ingestion.freshness.anchor import Anchor, State, quoted_passages

    content = context.content
    passages = quoted_passages(content)
    number = [(each.path, each.quote) for each in passages].index((quote.path, quote.text))
    anchor = Anchor.read(context.anchor, content)
    if anchor and anchor.passages[number].state != State.PRESENT:
        return 0
    line = (anchor and anchor.passages[number].line) or passages[number].start or 0
    if not quote.is_rule:
        return line if is_in_output(quote.text, event.tool.output or "") else 0
    # The file's front matter gave the context its scope.
    scope = [",".join(context.scope_paths)]
    stated = {"paths": scope, "globs": scope, "applyto": scope} if context.scope_paths else {}
    client = CLIENTS[event.client]
    is_read = may_load(client, quote.path, lambda name: name == client.main_rule_file)
    is_loaded = is_read and is_triggered(quote.path, stated, event)
    return (line or 1) if is_loaded else 0


def _says_no_more(context: Context, quote: Quote) -> bool:
    """Miners put the name of the code in front of its comment, which tells the agent nothing."""
    known = terms(" ".join([quote.text, quote.path, *context.scope_symbols]))
    said = search_terms(f"{_CODE_LABEL.sub('', context.summary)} {context.why}")
    return set(said) <= set(known)


def _is_unchanged(context: Context) -> bool:
    """Whether nobody has reworded, flagged or ended it, and its code is as it was."""
    if context.end_condition_met or context.freshness == Freshness.CHANGED:
        return False
    about_it = Q(context=context, action=Action.ADD) | Q(target=context, status__in=OPEN)
    proposals = list(Proposal.objects.filter(about_it).values_list("target", "summary", "why"))
    if any(target for target, _, _ in proposals):
        return False
    wordings = {(summary, why) for _, summary, why in proposals}
    if context.revision > 1:
        first = context.revisions.filter(number=1).values_list("snapshot", flat=True)
        wordings |= {(snapshot["summary"], snapshot["why"]) for snapshot in first}
    return wordings <= {(context.summary, context.why)}
