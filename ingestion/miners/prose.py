"""Paragraphs and sentences, alike in comments, commit messages, Markdown and reStructuredText."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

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
_STATEMENT = re.compile(
    r"(?:return|import|from|if|elif|else|for|while|const|let|var|def|raise|throw|await)\b"
    r".*(?:[=(]|\w\.\w|[:;]$| import )"
    r"|[\w.$@:\[\]-]+(?:\(.*[(){;,]$|\s*=[^=])|[a-z_]+: (?!http)\S+$"
)
_CODE_ENDS = ("{", "}", ");", "];")
_PLAIN_WORD = re.compile(r" [a-z']{2,}(?= [a-z])")
_ENUMERATOR = re.compile(r"(?<![\w.])[1-5]\. [a-z]")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.?g|i\.?e|vs|cf|approx|incl|resp|ca|ref|no)|\.\.)$", re.I)
_OPENERS = words(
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
# No sentence ends with one of these.
_LEADS_ON = words(
    """a an the and or but of for from with as if when where while which because since is are we
    they their our than into via like such unless until e.g i.e see use"""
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
    # For a list item: the sentence that introduces its list.
    lead: str = ""


def paragraphs(lines: list[str]) -> list[Paragraph]:
    """Each paragraph or list item as one line of prose. Code samples and tables are left out."""
    found: list[Paragraph] = []
    lists_reasons, lead = False, ""
    for paragraph in _laid_out(lines):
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


def _laid_out(lines: list[str]) -> Iterator[Paragraph]:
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
            if paragraph := _paragraph(held[:_MAX_LINES], first, _heading(above)):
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
    follows_code = is_code(before) and (before[-1] in "){};" or not line[0].islower())
    if (follows_code or is_code(line)) and not is_unfinished(before):
        return True
    if before[-1] in ".!?,:;(-—" or last.lower() in _UNFINISHED or not before[-1].isascii():
        return False
    if first.rstrip(":,") in _OPENERS or (first.startswith("http") and first == line):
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
        if end[1] and (
            "\n" in end[1]
            or not (
                _ABBREVIATION.search(text, max(start, end.start() - 8), end.start())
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


def is_code(line: str) -> bool:
    """Commented-out code, as opposed to prose that mentions some."""
    plain_words = len(_PLAIN_WORD.findall(line))
    if plain_words > 1 or not line.isascii():
        return False
    return bool(_STATEMENT.match(line, 0, 200) or (not plain_words and line.endswith(_CODE_ENDS)))


def is_unfinished(text: str) -> bool:
    return text.rpartition(" ")[2].lower() in _LEADS_ON


def word_count(text: str) -> int:
    """Chinese and Japanese have no spaces; two of their characters count as a word."""
    count = text.count(" ") + text.count("\xa0") + 1
    return count if text.isascii() else count + len(_IDEOGRAPH.findall(text)) // 2
