"""Contexts as Markdown within a budget.

Stored text is folded onto lines that we begin, so it cannot pass for a heading or another item.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum

from contexts.content import first_few, one_line
from contexts.models import Context, Freshness
from contexts.values import Kind

_SCOPES_SHOWN = 4
_SHORT_WHY, _LONG_WHY = 400, 1_500


class Detail(IntEnum):
    SUMMARY = 0
    SHORT = 1
    FULL = 2


def render_context(
    context: Context, detail: Detail = Detail.SHORT, why_limit: int = _LONG_WHY, label: str = ""
) -> str:
    lines = [f"- [#{context.pk} {context.kind}] {context.summary}"]
    if label:
        lines.append(f"  Applies here: {label}")
    if caution := _caution(context):
        lines.append(f"  {caution}")
    if detail > Detail.SUMMARY:
        if context.why:
            limit = why_limit if detail == Detail.FULL else _SHORT_WHY
            lines.append(f"  Why: {one_line(context.why, limit)}")
        if context.end_condition and not context.end_condition_met:
            lines.append(f"  Until: {context.end_condition}")
        lines.append(f"  Scope: {_scope(context)}{_source(context)}")
    return "\n".join(lines)


def _caution(context: Context) -> str:
    cautions = []
    if context.freshness == Freshness.CHANGED:
        cautions.append("Possibly outdated: its code has changed since it was approved.")
    if context.freshness == Freshness.UNMERGED:
        cautions.append("Its code is not on the default branch yet.")
    if context.end_condition_met:
        outcome = "is due" if context.kind == Kind.PLAN else "can go"
        condition = f" ({context.end_condition})" if context.end_condition else ""
        cautions.append(f"This {context.kind} {outcome}: its end condition is met{condition}.")
    return " ".join(cautions)


def _listed(entries: Sequence[str]) -> str:
    return first_few(entries, _SCOPES_SHOWN, lambda entry: one_line(entry, 120))


def _scope(context: Context) -> str:
    paths, symbols = _listed(context.scope_paths), _listed(context.scope_symbols)
    if paths and symbols:
        return f"{paths} ({symbols})"
    return paths or symbols or ("whole repository" if context.repository_id else "all repositories")


def _source(context: Context) -> str:
    for evidence in context.evidence:
        if path := evidence.get("path"):
            line = f":{evidence['start']}" if evidence.get("start") else ""
            return f" | Source: {one_line(path, 120)}{line}"
        if url := evidence.get("url"):
            return f" | Source: {one_line(url, 200)}"
        if commit := evidence.get("commit"):
            return f" | Source: commit {commit[:10]}"
    return f" | Source: {context.evidence[0]['source']}" if context.evidence else ""


def fit(
    contexts: Sequence[Context],
    room: int,
    most: Detail,
    render: Callable[[Context, Detail, int], str],
) -> tuple[list[str], bool]:
    """Render the first contexts that fit in `room` characters, and say if any was shortened.

    As many as possible appear, at least as summaries. What room is left goes to detail, in the
    order given. The first is never reduced to make room for others.
    """
    texts: list[str] = []
    why_limit = max(_SHORT_WHY, room - 1_200) if len(contexts) == 1 else _LONG_WHY
    for context in contexts:
        text = render(context, Detail.SUMMARY if texts else min(most, Detail.SHORT), why_limit)
        if not texts and len(text) >= room:
            text = render(context, Detail.SUMMARY, why_limit)
        if len(text) >= room:
            break
        texts.append(text)
        room -= len(text) + 1
    constraints_first = sorted(range(len(texts)), key=lambda n: contexts[n].kind != Kind.CONSTRAINT)
    for detail in (Detail.SHORT, Detail.FULL)[:most]:
        for n in constraints_first:
            if detail == Detail.FULL and len(contexts[n].why) <= _SHORT_WHY:
                continue
            text = render(contexts[n], detail, why_limit)
            if (growth := len(text) - len(texts[n])) > room:
                return texts, True
            texts[n], room = text, room - growth
    return texts, most == Detail.FULL and any(
        len(c.why) > why_limit for c in contexts[: len(texts)]
    )
