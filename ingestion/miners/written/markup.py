"""Respell reStructuredText and AsciiDoc as Markdown, line for line, so one parser reads all."""

import re
from collections.abc import Iterator

_ADORNMENT = re.compile(r"([-=~^*#+\"'`_.:])\1{2,}\s*")
_RST_NOTICE = re.compile(r"\s*\.\. (?:note|warning|important|caution|attention)::")
_RST_INLINE = (
    (re.compile(r":(?:doc|ref):`([^`<]*?)\s*<([^`>]*)>`"), r"[\1](<\2>)"),
    (re.compile(r":(?:doc|ref):`([^`]*)`"), r"[\1](<\1>)"),
    (re.compile(r"(?<!`)`([^`<]*)<([^`>]*)>`__?"), r"[\1](<\2>)"),
    (re.compile(r"(?<!`)`([^`]+)`__?(?!\w)"), r"\1"),
    (re.compile(r"(?<!\S):[\w:-]{1,30}:(?=`)"), ""),
    (re.compile(r"``"), "`"),
    (re.compile(r"^(\s*)#\. "), r"\g<1>1. "),
)
_ADOC_LINE = (
    (re.compile(r"^(=+) "), lambda m: "#" * len(m[1]) + " "),
    (re.compile(r"^(\*+|\.+) "), lambda m: "  " * (len(m[1]) - 1) + "- "),
    (re.compile(r"^(?:-{4,}|\.{4,}|/{4,})\s*$"), "```"),
    (re.compile(r"^(?://.*|\[.*\]|\|===+|={4,}|\+)\s*$"), ""),
    (re.compile(r"\b(?:link:|xref:|(?=https?:))([^\s\[]{1,300})\[([^\]]*)\]"), r"[\2](\1)"),
)


def as_markdown(path: str, lines: list[str]) -> list[str]:
    suffix = path.rpartition(".")[2].lower()
    if suffix == "rst":
        return list(_from_rst(lines))
    if suffix in ("adoc", "asciidoc"):
        for pattern, replacement in _ADOC_LINE:
            lines = [pattern.sub(replacement, line) for line in lines]
    return lines


def _from_rst(lines: list[str]) -> Iterator[str]:
    # A heading's level is the order in which its adornment first appears.
    styles: list[tuple[str, bool]] = []
    hidden_below: int | None = None
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        indent = len(line) - len(line.lstrip())
        if line.strip() and hidden_below is not None and indent <= hidden_below:
            hidden_below = None
        if hidden_below is not None or not line.strip() or _ADORNMENT.fullmatch(line):
            yield ""
            continue
        if notice := _RST_NOTICE.match(line):
            line = line[notice.end() :].strip()
        elif line.lstrip().startswith(".."):
            hidden_below, line = indent, ""
        elif line.rstrip().endswith("::"):
            hidden_below, line = indent, line.rstrip()[:-1]
        elif _ADORNMENT.fullmatch(below):
            style = (below[0], bool(_ADORNMENT.fullmatch(above)))
            styles += [] if style in styles else [style]
            line = f"{'#' * min(6, styles.index(style) + 1)} {line.strip()}"
        for pattern, replacement in _RST_INLINE:
            line = pattern.sub(replacement, line)
        yield line
