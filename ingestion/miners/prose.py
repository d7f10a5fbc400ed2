"""Paragraphs and sentences, alike in comments, commit messages, Markdown and reStructuredText."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from ingestion.miners.line_breaks import ABBREVIATION, unwrapped

# Longer than any single fact; what follows is not read.
_MAX_LINES = 30
_MAX_LENGTH = 2_000

_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)]|#\.)\s+(?:\[[ x]\]\s+)?")
_TAG = re.compile(
    r"[@\\](?:param|returns?|throws?|exception|raise|since|author|see|example|deprecated|type)\b"
    r"|@(?:private|public|override)$"
    r"|:(?:param|type|returns?|rtype|raises?|keyword|arg)\b|<(?:param|returns|exception)\b"
    r"|(?:Args|Arguments|Parameters|Returns|Raises|Yields|Examples?):$"
)
_MARKER = re.compile(r"(?:TODO|FIXME|NOTE|HACK|XXX|WARNING|SAFETY|IMPORTANT)\b")
_PRAGMA = re.compile(
    r"(?:noqa\b|type:\s*ignore|pragma:|pylint:|pyright:|mypy:|ruff:|fmt:\s*o|nosec\b|rubocop:"
    r"|eslint-(?:dis|en)able|@ts-|prettier-ignore|biome-ignore|nolint\b|NOLINT|go:\w|\+build"
    r"|shellcheck |istanbul |c8 ignore|clang-format |ReSharper |noinspection |:nodoc:|-\*-)"
    r"(?:.*?(?:\s(?:--?|//|#)\s|(?<=@ts-expect-error)\W|(?<=@ts-ignore)\W)|.*)"
)
_LINK_DEFINITION = re.compile(r"\[[^\]]+\]:? \S+$")
_RULE = re.compile(r"([-=~^*#_/+`\"'])\1{2,}")
_HEADING = re.compile(r"(?:#{1,6}|={1,5})\s+(.+?)(?: #+)?")
_ADMONITION = re.compile(
    r"\.\. (?:note|warning|important|caution|attention|danger|tip|hint)::\s*"
    r"|(?:!!!|:::).*|\[![A-Z]+\]"
)
_CODE_START = re.compile(r">>>|\$ |[|}]|[\w.\[\]$\"']+\s*(?:[-+:]?=|=>)\s|at [\w.$]+\(|File \"")
# Each choice opens with a plain character, which lets the search skip all others.
_CODE_END = re.compile(r"\{$|\}$|\)\s*[;:]$|\];$|\((?<=\w\().*\)$")
_COLUMNS = re.compile(r"\S {4,}\S")
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE_END = re.compile(r"`[^`\n]*`|([.!?][\"')]?\s+|[。！？]|\n)")
_ENUMERATOR = re.compile(r"(?<![\w.])[1-5]\. [a-z]")

# Makes one text of a paragraph's lines.
Join = Callable[[list[str]], str]


@dataclass(frozen=True, slots=True)
class Paragraph:
    # Lines counted from 0, inclusive.
    first: int
    last: int
    text: str
    heading: str
    is_item: bool
    # It describes a parameter, a result or the like.
    is_tag: bool
    # For a list item: the sentence that introduces its list.
    lead: str = ""


def paragraphs(lines: list[str], join: Join = unwrapped) -> list[Paragraph]:
    """Each paragraph or list item as one line of prose. Code samples and tables are left out."""
    found: list[Paragraph] = []
    lists_reasons, lead = False, ""
    for paragraph in _laid_out(lines, join):
        lead = lead if found and found[-1].heading == paragraph.heading else ""
        if lists_reasons and paragraph.is_item and paragraph.last - found[-1].first < _MAX_LINES:
            text = f"{found[-1].text}\n{paragraph.text}"[:_MAX_LENGTH]
            found[-1] = replace(found[-1], last=paragraph.last, text=text)
        else:
            found.append(replace(paragraph, lead=lead) if paragraph.is_item else paragraph)
            if not (paragraph.is_item or lines[paragraph.first].startswith(" ")):
                is_label = word_count(paragraph.text) <= 3 or paragraph.text.rstrip("*").endswith(
                    ":"
                )
                lead = sentences(paragraph.text)[-1] if is_label and paragraph.text else ""
            lists_reasons = paragraph.text.endswith(("because:", "reasons:", "since:"))
    return found


def _laid_out(lines: list[str], join: Join) -> Iterator[Paragraph]:
    # The headings above, each by the way it is marked, which stands for its level.
    above: dict[str, str] = {}
    held: list[str] = []
    first = 0
    for number, line in enumerate(_prose_lines([*lines, ""])):
        if _RULE.fullmatch(line):
            if len(held) == 1 and abs(len(held[0]) - len(line)) <= 3:
                above, held = _under(above, line[0], held[0]), []
            line = ""
        title = None if held and line[:2] != "##" else _HEADING.fullmatch(line)
        if held and (not line or title or _starts_paragraph(line)):
            if paragraph := _paragraph(held[:_MAX_LINES], first, _heading(above), join):
                yield paragraph
            held = []
        if title:
            above = _under(above, line.partition(" ")[0], title[1])
        elif line:
            first = first if held else number
            held.append(line)


def _under(above: dict[str, str], mark: str, title: str) -> dict[str, str]:
    return dict(takewhile(lambda item: item[0] != mark, above.items())) | {mark: title}


def _heading(above: dict[str, str]) -> str:
    """The nearest heading, and its parent unless that is the page's title."""
    titles = list(above.values())
    return " > ".join(titles[1:][-2:] or titles)


def _prose_lines(lines: list[str]) -> Iterator[str]:
    """Every line, stripped; empty for those in fences and literal blocks."""
    fence = ""
    literal_indent: int | None = None
    for raw in lines:
        line = raw.replace("\xa0", " ").strip()[:_MAX_LENGTH].removeprefix("> ")
        if not line:
            yield ""
            continue
        indent = len(raw) - len(raw.lstrip())
        if literal_indent is not None and indent <= literal_indent:
            literal_indent = None
        if fence:
            fence = "" if fence in line else fence
            line = ""
        elif literal_indent is not None:
            line = ""
        elif line.startswith(("```", "~~~", "<pre", "<!--")) and not _is_underline(line):
            closer = {"<pr": "</pre>", "<!-": "-->"}.get(line[:3], line[:3])
            fence, line = ("" if closer in line[3:] else closer), ""
        elif notice := _ADMONITION.match(line := line.removeprefix("<p>")):
            line = line[notice.end() :]
        elif _LINK_DEFINITION.match(line):
            line = ""
        elif line.startswith(".. "):
            literal_indent, line = indent, ""
        elif line.endswith("::"):
            literal_indent, line = indent, line[:-1]
        elif pragma := _PRAGMA.match(line):
            line = line[pragma.end() :]
        yield "" if line == ">" else line.strip()


def _is_underline(line: str) -> bool:
    return len(line) > 4 and bool(_RULE.fullmatch(line))


def _starts_paragraph(line: str) -> bool:
    return bool(_BULLET.match(line) or _TAG.match(line) or _MARKER.match(line))


def _looks_like_code(line: str) -> bool:
    line = line[:200]
    has_columns = "    " in line and _COLUMNS.search(line)
    return bool(has_columns or _CODE_START.match(line) or _CODE_END.search(line))


def _paragraph(lines: list[str], first: int, heading: str, join: Join) -> Paragraph | None:
    if sum(map(_looks_like_code, lines)) * 2 > len(lines) and (
        len(lines) > 1 or len(re.findall(r" [a-z]{2,}(?= [a-z])", lines[0])) < 4
    ):
        return None
    text = join(lines)
    bullet = _BULLET.match(text)
    text = text[bullet.end() if bullet else 0 : _MAX_LENGTH]
    last = first + len(lines) - 1
    return Paragraph(first, last, text, heading, bool(bullet), bool(_TAG.match(text)))


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        sentence = text[start : end.end()]
        if end[1] and (
            "\n" in end[1]
            or not (
                ABBREVIATION.search(text, max(start, end.start() - 8), end.start())
                or _ENUMERATOR.match(text, max(0, end.start() - 1))
                or sentence.count("(") > sentence.count(")")
                or _goes_on(sentence, text[end.end() : end.end() + 1])
            )
        ):
            found.append(sentence.strip())
            start = end.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]


def _goes_on(sentence: str, following: str) -> bool:
    """The stop ends an abbreviation such as "env.", or a name such as Ruby's `empty?`."""
    last = sentence.rstrip().rpartition(" ")[2]
    return following.islower() and (sentence[0].isupper() or len(last) <= 4 or last[-1] in "?!")


def word_count(text: str) -> int:
    """Chinese and Japanese have no spaces; two of their characters count as a word."""
    count = text.count(" ") + text.count("\xa0") + 1
    return count if text.isascii() else count + len(_IDEOGRAPH.findall(text)) // 2
