"""A document as front matter and a tree of headings, paragraphs, list items and code."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, Literal

from contexts.marked_blocks import blank_blocks
from ingestion.miners.written.markup import as_markdown
from ingestion.rulefiles.globs import Fields, field_text, read_front_matter

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

# Several times what any client loads. The rest of a longer file or line is not read.
MAX_DOCUMENT = 200_000
MAX_LINE = 4_000
_MAX_TAGS = 500

_INLINE = re.compile(
    r"(?P<code>(`++).{1,500}?\2)|!\[[^\]]{0,200}\]\([^)]{0,500}\)|<!--.{0,500}?-->"
    r"|~~.{1,500}?~~|</?(?:b|i|em|strong|br|sub|sup|kbd) ?/?>|\\(?P<escaped>[_*<>\[\]#.-])"
)
_LINK = re.compile(r"(?<![\w`])\[([^\[\]]{0,300})\](?:\([^)]{0,500}\)|\[[^\]]{0,100}\])")
_EMPHASIS = re.compile(
    r"`[^`]{0,500}`|(?<![*/])\*\*(?![\s/*.])(.{1,500}?)(?<![\s/])\*\*"
    r"|(?<![\w*/])([*_])(?=[^\W_])([^*_`]{1,200})(?<![\s/])\2(?![\w*])"
)
_ORNAMENT = re.compile(r"^(?:\[[ xX]\]|\[![A-Z]+\]|[\s\u2600-\u27bf\U0001f000-\U0001faff\ufe0f])+")
_MARK = re.compile(r"[\s*_]*([\u2600-\u27bf\U0001f000-\U0001faff]\ufe0f?)")
_TAG_LINE = re.compile(r"\s*<(/?)(?!(?:pre|script|style|table)\b)([\w-]+)(?: [^<>]*)?>\s*")
# These only wrap, and say nothing of what is in them.
_WRAPPERS = re.compile(r"rules?|details|div|section|center|p|[uo]l|t(?:[rdh]|head|body)", re.I)
_SUMMARY = re.compile(r"\s*(?:<details[^<>]*>\s*)?<summary>(.*)</summary>\s*")
_HTML_HEADING = re.compile(r"\s*<h([1-6])[^<>]*>(.*)</h\1>\s*")
_BULLET = re.compile(r"^(\s*)(?:•\s|・|<li>)|</li>\s*$")


@dataclass
class Node:
    type: Literal["heading", "paragraph", "item", "code", "row"]
    # Lines, 1-based and inclusive.
    start: int
    end: int
    # As written, without its bullet or hashes.
    source: str
    # A heading's depth, or for an item whether its list is numbered.
    level: int = 0
    children: list["Node"] = field(default_factory=list)
    # For a row: its cells, and those of its table's header.
    cells: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    # The tags that enclose it, such as <never>, and the titles of folded sections.
    tags: tuple[str, ...] = ()

    @property
    def mark(self) -> str:
        return _mark(self.source)

    @property
    def marked_text(self) -> str:
        return f"{self.mark} {self.text}".strip()

    @cached_property
    def text(self) -> str:
        return plain(self.source)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Document:
    lines: list[str]
    front_matter: Fields
    nodes: list[Node]

    def field(self, key: str) -> str:
        return field_text(self.front_matter, key)

    def quote(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start - 1 : end]).strip()


def read_document(path: str, text: str) -> Document:
    lines = [line[:MAX_LINE] for line in blank_blocks(text)[:MAX_DOCUMENT].split("\n")]
    front_matter, length = read_front_matter(lines)
    body = as_markdown(path, [""] * length + [_tidy(line) for line in lines[length:]])
    from markdown_it.tree import SyntaxTreeNode

    tree = SyntaxTreeNode(_parser().parse("\n".join(body)))
    nodes = list(_nodes(tree.children))
    spans = sorted(islice(_tagged_spans(lines), _MAX_TAGS))
    for node in (inner for outer in nodes for inner in outer.walk()):
        node.tags = tuple(name for first, last, name in spans if first < node.start < last)
        while node.end > node.start and not lines[node.end - 1].strip():
            node.end -= 1
    return Document(lines, front_matter, nodes)


def _tidy(line: str) -> str:
    line = unicodedata.normalize("NFC", line).replace("\r", " ").replace("\xa0", " ")
    # Prompts wrap Markdown in tags such as <rules>, which would hide it from the parser.
    if _TAG_LINE.fullmatch(line) or _SUMMARY.fullmatch(line):
        return ""
    if heading := _HTML_HEADING.fullmatch(line):
        return f"{'#' * int(heading[1])} {heading[2]}"
    return _BULLET.sub(lambda found: "" if found[1] is None else f"{found[1]}- ", line)


def _tagged_spans(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The first and last line of each pair of tags, with what it is called."""
    opened: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines, 1):
        if summary := _SUMMARY.fullmatch(line):
            opened["details"] = number, plain(summary[1])
        elif (tag := _TAG_LINE.fullmatch(line)) and tag[1] and tag[2] in opened:
            first, name = opened.pop(tag[2])
            yield first, number, name
        elif tag and not tag[1] and not _WRAPPERS.fullmatch(tag[2]):
            opened[tag[2]] = number, tag[2]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


def _nodes(branches: Iterable["SyntaxTreeNode"]) -> Iterator[Node]:
    for branch in branches:
        first, end = branch.map or (0, 0)
        match branch.type:
            case "heading":
                yield Node("heading", first + 1, end, _inline(branch), int(branch.tag[1]))
            case "paragraph":
                yield Node("paragraph", first + 1, end, _inline(branch))
            case "fence" | "code_block":
                yield Node("code", first + 1, end, branch.content.strip("\n"))
            case "list_item":
                children = list(_nodes(branch.children))
                opens = children and children[0].type in ("paragraph", "heading")
                source = children.pop(0).source if opens else ""
                yield Node("item", first + 1, end, source, branch.markup in ".)", children)
            case "html_block" if branch.content.lstrip().startswith("<table"):
                rows = (row.strip() for row in branch.content.split("</tr>"))
                cells = (re.sub(r"</t[dh]>\s*(?=<t[dh])", " | ", row) for row in rows)
                texts = filter(None, (re.sub(r"<[^<>]*>", "", row).strip() for row in cells))
                yield Node("paragraph", first + 1, end, "; ".join(texts))
            case "table":
                yield from _rows([row for part in branch.children for row in part.children])
            case _:
                yield from _nodes(branch.children)


def _rows(rows: list["SyntaxTreeNode"]) -> Iterator[Node]:
    sources = [[_inline(cell) for cell in row.children] for row in rows]
    header, *cells = (tuple(f"{_mark(s)} {plain(s)}".strip() for s in row) for row in sources)
    for row, source, own in zip(rows[1:], sources[1:], cells, strict=True):
        first, end = row.map or (0, 0)
        yield Node("row", first + 1, end, " | ".join(source), cells=own, header=header)


def _mark(source: str) -> str:
    """The symbol that opens a line, such as a cross, which may be all that says "do not"."""
    found = _MARK.match(source)
    return found[1] if found else ""


def _inline(branch: "SyntaxTreeNode") -> str:
    return branch.children[0].content if branch.children else ""


def plain(source: str) -> str:
    """One line without links, emphasis or struck-out text. Code keeps its backticks."""
    text = _INLINE.sub(lambda m: m["code"] or m["escaped"] or "", " ".join(source.split()))
    text = _EMPHASIS.sub(lambda m: m[1] or m[3] or m[0], _LINK.sub(r"\1", text))
    text = re.sub(r"&(?:amp|lt|gt|nbsp|quot);", lambda entity: html.unescape(entity[0]), text)
    return " ".join(_ORNAMENT.sub("", text).split())


def as_text(nodes: Iterable[Node], indent: str = "", *, marked: bool = False) -> str:
    """Nodes as readable lines, with their lists and code."""
    lines = []
    for node in nodes:
        if node.type == "code":
            lines.append(f"```\n{node.source}\n```")
        elif node.text:
            text = node.marked_text if marked else node.text
            lines.append(f"{indent}{'- ' * (node.type in ('item', 'row'))}{text}")
        if node.children:
            lines.append(as_text(node.children, indent + "  ", marked=marked))
    return "\n".join(lines)


def shares_subject(topic: str, text: str) -> bool:
    """Whether `text` names at least half of what `topic` does, so needs no introduction."""
    wanted, found = (
        {word[:5] for word in re.findall(r"\w{3,}", part.casefold())} for part in (topic, text)
    )
    wanted -= {"use", "using", "the", "for", "and", "with"}
    return len(wanted & found) * 2 >= len(wanted)
