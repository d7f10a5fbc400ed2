"""One proposal as text, with its evidence and the reviewer's unsaved edits."""

import shutil
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from click import style

from contexts.checks.plain_form import check_line
from contexts.content import clean_verbatim, parse_content
from contexts.values import Content, Evidence, stored_content
from memory_site.management.review.queues import Row

_MOST_EVIDENCE = 5
_MOST_LINES = 16
_LINES_BEFORE_QUOTE = 3
_WIDEST = 100
_DIFF_COLOURS = {"+": "green", "-": "red"}


@dataclass
class Card:
    details: Row
    edits: Row = field(default_factory=dict)
    supersedes: set[int] = field(default_factory=set)

    @property
    def proposal(self) -> Row:
        return self.details["proposal"]

    @property
    def content(self) -> Content:
        """What approval would make stand."""
        target = self.details["target"]
        base = stored_content(target if self.proposal["action"] == "recheck" else self.proposal)
        return parse_content(self.edits, base)

    def lines(self, left: int) -> Iterator[str]:
        proposal, content = self.proposal, self.content
        label = content.kind if proposal["action"] == "add" else proposal["action"]
        facts = (
            f"#{proposal['id']} {label}",
            proposal["repo"] or "the whole organization",
            f"from {proposal['group'] or proposal['learned_from'] or proposal['proposed_by']}",
            proposal["said"],
            f"{proposal['score']:.0%} likely" * (proposal["score"] < 1),
            f"{left} left",
        )
        yield style("─" * screen_width(), dim=True)
        yield from _prose(" · ".join(filter(None, facts)), dim=True)
        yield from _prose(proposal["note"], fg="yellow")
        if proposal["action"] == "edit":
            yield from _prose(self.details["target"]["summary"], "Now says: ", dim=True)
        yield from _prose(content.summary, bold=True)
        yield from _prose(content.why, "Why: ")
        scope = ", ".join((*content.scope_paths, *content.scope_symbols)) or "everywhere"
        yield from _prose(scope + ", and callers" * content.scope_callers, "Applies to: ")
        yield from _prose(", ".join(content.scope_tags), "Tags: ")
        yield from _prose(content.end_condition, "Ends: ")
        for check in content.checks:
            yield _plain(f"Check: {check_line(check)}")
        yield from map(_plain, self.details["trial"])
        yield from _diff(self.details["diff"])
        yield from _evidence(content.evidence, self.details["excerpt"])
        for number, each in enumerate(self.details["resembles"], 1):
            context, verb = (
                each["context"],
                "May contradict" if each["contradicts"] else "Resembles",
            )
            outcome = (
                "will be superseded"
                if context["id"] in self.supersedes
                else f"{number} supersedes it"
            )
            line = f"{verb} context {context['id']}: {context['summary']} ({outcome})"
            yield from _prose(line, fg="yellow")


def screen_width() -> int:
    return max(min(shutil.get_terminal_size().columns - 1, _WIDEST), 30)


def _plain(text: str, **look: Any) -> str:
    """Text from a repository must not drive the terminal."""
    return style(clean_verbatim(text).expandtabs(4), **look)


def _prose(text: str, label: str = "", **look: Any) -> Iterator[str]:
    for paragraph in (label + text).splitlines() if text else ():
        wrapped = textwrap.wrap(
            paragraph, screen_width(), subsequent_indent="  ", break_on_hyphens=False
        )
        yield from (_plain(line, **look) for line in wrapped)


def _first(lines: list[str], most: int = _MOST_LINES) -> Iterator[str]:
    yield from lines[:most]
    if more := len(lines[most:]):
        yield style(f"  … {more} more lines", dim=True)


def _diff(diff: str) -> Iterator[str]:
    lines = [_plain(f"  {line}", fg=_DIFF_COLOURS.get(line[:1])) for line in diff.splitlines()]
    yield from _first(["", *lines], 2 * _MOST_LINES) if lines else ()


def _evidence(evidence: tuple[Evidence, ...], excerpt: Row | None) -> Iterator[str]:
    yield ""
    if not evidence:
        yield style("No evidence was given. Check the claim against the code.", dim=True)
    # A warning must not be among what is left out.
    ordered = sorted(evidence, key=lambda each: each.verified is not False)
    for each in ordered[:_MOST_EVIDENCE]:
        line = f":{each.start}" if each.start else ""
        place = f"{each.path}{line}" if each.path else (each.commit or "")[:10]
        heading = _plain(" ".join(filter(None, (each.source, place, each.url))), fg="cyan")
        if each.verified is False:
            heading += style("  quote not found there", fg="red", bold=True)
        yield heading + style("  quote found", fg="green") * bool(each.verified)
        if excerpt and excerpt["path"] == each.path and each.verified is not False:
            yield from _code(excerpt, each)
            excerpt = None
        else:
            yield from _first(list(_prose(each.quote or "", "  ")))
    if more := len(ordered[_MOST_EVIDENCE:]):
        yield style(f"and {more} more pieces of evidence", dim=True)
    if excerpt:
        yield _plain(excerpt["path"], fg="cyan")
        yield from _code(excerpt, None)


def _code(excerpt: Row, quoted: Evidence | None) -> Iterator[str]:
    start, end = (quoted.start or 0, quoted.end or quoted.start or 0) if quoted else (0, 0)
    numbered = enumerate(textwrap.dedent(excerpt["text"]).splitlines(), excerpt["start"])
    lines = [
        _plain(f"{number:>6}  {line}", dim=not start <= number <= end)
        for number, line in numbered
        if number >= start - _LINES_BEFORE_QUOTE
    ]
    yield from _first(lines, max(_MOST_LINES, end - start + 2 * _LINES_BEFORE_QUOTE))
