"""Paragraphs and sentences, alike in comments, commit messages, Markdown and reStructuredText."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from ingestion.miners.ranking.cues import words

# Longer than any single fact; what follows is not read.
_MAX_LINES = 30
_MAX_LENGTH = 2_000

_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)]|#\.)\s+(?:\[[ x]\]\s+)?")
_TAG = re.compile(
    r"[@\\](?:param|returns?|throws?|exception|raise|since|author|see|example|deprecated|type)\b"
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
_HEADING = re.compile(r"(?:#{1,6}|={1,5})\s+(.+)")
_ADMONITION = re.compile(
    r"\.\. (?:note|warning|important|caution|attention|danger|tip|hint)::\s*"
    r"|(?:!!!|:::).*|\[![A-Z]+\]"
)
_CODE_LINE = re.compile(
    r"(?:[{}]|\)\s*[;:]|\w\(.*\)|[\])];)$|^(?:>>>|\$ |[|}])|^[\w.\[\]$\"']+\s*(?:[-+:]?=|=>)\s"
    r"|^at [\w.$]+\(|^File \"|\S {4,}\S"
)
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_SENTENCE_END = re.compile(r"`[^`\n]*`|([.!?][\"')]?\s+|[。！？]|\n)")
_LOWER_OPENING = re.compile(r"(?:this (?:is|will|can|should|way|[a-z]+s)|see|note|also)\b")
_ENUMERATOR = re.compile(r"(?<![\w.])[1-5]\. [a-z]")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.?g|i\.?e|vs|cf|approx|incl|resp|ca|ref|no)|\.\.)$", re.I)
OPENERS = words(
    """The This That These We It If When In For See Note Use Do Don't Otherwise Also So But Since
    Because However There They To Only Without Ref Fixes Closes A An As On Avoid Make Keep Check
    Set Add Remove Skip We're It's Some Not No Always Never After Before Once Instead Using
    Thus Therefore Hence Exclude Ignore Disable Must Need Can't Cannot Prevent Ensure Try Return
    Those Its Doing Such"""
)
_UNFINISHED = words(
    """a an the and or but of to in on at by for from with without as if when where while that which
    because since so is are was were be been it we they this these those its their our not no can
    cannot will would should must may might has have had do does than then into via per like such
    any all some each only also after before until unless though otherwise why how what whether
    use using call need needs want make get set"""
)
_CONTINUES = words(
    """and or but of to in on at by for from with without as that which because since so is are was
    were be than into via like unless until while where when will would can has have instead"""
)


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


def paragraphs(lines: list[str]) -> list[Paragraph]:
    """Each paragraph or list item as one line of prose. Code samples and tables are left out."""
    found: list[Paragraph] = []
    lists_reasons = False
    for paragraph in _laid_out(lines):
        if lists_reasons and paragraph.is_item and paragraph.last - found[-1].first < _MAX_LINES:
            text = f"{found[-1].text}\n{paragraph.text}"[:_MAX_LENGTH]
            found[-1] = replace(found[-1], last=paragraph.last, text=text)
        else:
            found.append(paragraph)
            lists_reasons = paragraph.text.endswith(("because:", "reasons:", "since:"))
    return found


def _laid_out(lines: list[str]) -> Iterator[Paragraph]:
    heading = ""
    held: list[str] = []
    first = 0
    for number, line in enumerate(_prose_lines([*lines, ""])):
        if _RULE.fullmatch(line):
            if len(held) == 1 and abs(len(held[0]) - len(line)) <= 3:
                heading, held = held[0], []
            line = ""
        title = None if held and line[:2] != "##" else _HEADING.fullmatch(line)
        if held and (not line or title or _starts_paragraph(line)):
            if paragraph := _paragraph(held[:_MAX_LINES], first, heading):
                yield paragraph
            held = []
        if title:
            heading = title[1]
        elif line:
            first = first if held else number
            held.append(line)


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


def _paragraph(lines: list[str], first: int, heading: str) -> Paragraph | None:
    if sum(bool(_CODE_LINE.search(line, 0, 200)) for line in lines) * 2 > len(lines) and (
        len(lines) > 1 or len(re.findall(r" [a-z]{2,}(?= [a-z])", lines[0])) < 4
    ):
        return None
    text = _unwrapped(lines)
    bullet = _BULLET.match(text)
    text = text[bullet.end() if bullet else 0 : _MAX_LENGTH]
    last = first + len(lines) - 1
    return Paragraph(first, last, text, heading, bool(bullet), bool(_TAG.match(text)))


def _unwrapped(lines: list[str]) -> str:
    """A line break stays where a sentence seems to start though the last one has no stop."""
    width = min(90, max((len(line) for line in lines if "://" not in line), default=0))
    has_stops = any(line[-1] == "." or ". " in line for line in lines)
    pieces = lines[:1]
    for before, line in pairwise(lines):
        pieces += ["\n" if _is_new_remark(before, line, width, has_stops) else " ", line]
    return "".join(pieces)


def _is_new_remark(before: str, line: str, width: int, has_stops: bool) -> bool:
    first, last = line.partition(" ")[0], before.rpartition(" ")[2]
    if before[-1] in ".!?,:;(-—" or last.lower() in _UNFINISHED or not before[-1].isascii():
        return False
    if first.rstrip(":,") in OPENERS or (first.startswith("http") and first == line):
        return True
    if first in _CONTINUES or first[0] in "(-—0123456789":
        return False
    return (
        len(before) + len(first) + 20 < width
        or (not has_stops and first.isalpha() and first.istitle())
        or "://" in last
        or bool(_LOWER_OPENING.match(line))
    )


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        sentence = text[start : end.end()]
        if (
            end[1]
            and (
                "\n" in end[1]
                or not (
                    _ABBREVIATION.search(text, max(start, end.start() - 8), end.start())
                    or _ENUMERATOR.match(text, max(0, end.start() - 1))
                    or sentence.count("(") > sentence.count(")")
                    # Ruby's `empty?`, or an exclamation within a sentence.
                    or (end[1][0] in "?!" and text[end.end() : end.end() + 1].islower())
                )
            )
        ):
            found.append(sentence.strip())
            start = end.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]


def word_count(text: str) -> int:
    """Chinese and Japanese have no spaces; two of their characters count as a word."""
    count = text.count(" ") + text.count("\xa0") + 1
    return count if text.isascii() else count + len(_IDEOGRAPH.findall(text)) // 2
