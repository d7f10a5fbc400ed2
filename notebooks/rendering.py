"""Sections as Markdown for an agent, within a budget."""

from collections.abc import Sequence

from contexts.models import Section
from notebooks.names import SECTIONS

BUDGET = 24_000


def heading(section: Section, revision: int | None = None) -> str:
    if revision is None or revision == section.revision:
        return f"## {section.name}" + (
            f" (revision {section.revision})" if section.revision else ""
        )
    return f"## {section.name} (revision {revision} of {section.revision})"


def render_sections(sections: Sequence[Section], budget: int = BUDGET) -> str:
    """Short sections come whole, and the long ones share what is left."""
    shares = {}
    for done, section in enumerate(sorted(sections, key=lambda section: len(section.text))):
        shares[section.name] = min(len(section.text), budget // (len(sections) - done))
        budget -= shares[section.name]
    return "\n\n".join(f"{heading(s)}\n\n{_within(s, shares[s.name])}" for s in sections)


def render_part(name: str, text: str, offset: int) -> str:
    """As much of one section as a reply holds, from `offset`."""
    end = offset + BUDGET
    if end >= len(text):
        return text[offset:].rstrip("\n") if text.strip() else _empty(name)
    end = text.rfind("\n", offset + BUDGET // 2, end) + 1 or end
    return text[offset:end].rstrip("\n") + f"\n\n{_cut(name, end, len(text) - end)}"


def _within(section: Section, share: int) -> str:
    text = section.text
    if section.is_empty:
        return _empty(section.name)
    if len(text) <= share:
        return text.rstrip("\n")
    # Entries are appended, so the end is the newest.
    third = share // 3
    head = text.rfind("\n", third // 2, third) + 1 or third
    tail = len(text) - 2 * third
    tail = text.find("\n", tail, tail + third) + 1 or tail
    return f"{text[:head]}\n{_cut(section.name, head, tail - head)}\n\n{text[tail:].rstrip()}"


def _cut(name: str, offset: int, size: int) -> str:
    return (
        f"[{size:,} characters cut here. "
        f'To read them: get_memory_section with section "{name}" and offset {offset}.]'
    )


def _empty(name: str) -> str:
    return f"(empty: {SECTIONS[name]})" if name in SECTIONS else "(empty)"
