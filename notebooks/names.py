"""What sections are called."""

import re

# Each standard section, and what belongs in it.
SECTIONS = {
    "overview": "stack, architecture, purpose",
    "structure": "the scanned tree",
    "decisions": "choices and their reasons",
    "active_context": "current work",
    "progress": "milestones, to-dos, known problems",
}
# Others come from an import or a file made by hand. These names are distinct on any file system.
_CUSTOM = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z][a-z0-9_]{0,49}")


def is_section_name(name: str) -> bool:
    return bool(_CUSTOM.fullmatch(name))


def spelt_plainly(typed: str) -> str:
    """`Active Context`, `activeContext` and `active-context.md` are `active_context`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", typed.strip())
    return words.lower().removesuffix(".md")


def in_order(name: str) -> tuple[int, str]:
    return (list(SECTIONS).index(name) if name in SECTIONS else len(SECTIONS)), name
