"""Whether a line break wraps a sentence or ends one."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ingestion.miners.ranking.cues import words

_USUAL_WIDTH = 90
_OPEN_MARKS = ",:;(-—"
_LOWER_OPENING = re.compile(r"(?:this (?:is|will|can|should|way|[a-z]+s)|see|note|also)\b")
_OPENING_CONDITION = re.compile(r"(?:unless|until|while|when|since)\b[^,]*, ")
_STATEMENT = re.compile(
    r"(?:return|import|from|if|elif|else|for|while|const|let|var|def|raise|throw|await)\b"
    r".*(?:[=(]|\w\.\w|[:;]$| import )"
    r"|[\w.$@:\[\]-]+(?:\(.*[(){;,]$|\s*=[^=])|[a-z_]+: (?!http)\S+$"
)
_CODE_ENDS = ("{", "}", ");", "];")
_PLAIN_WORD = re.compile(r" [a-z']{2,}(?= [a-z])")
ABBREVIATION = re.compile(r"(?:\b(?:e\.?g|i\.?e|vs|cf|approx|incl|resp|ca|ref|no)|\.\.)$", re.I)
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


def unwrapped(lines: list[str]) -> str:
    """A line break stays where a sentence seems to start though the last one has no stop."""
    width = _width(lines) if len(lines) > 1 else 0
    pieces = lines[:1]
    for before, line in pairwise(lines):
        pieces += ["\n" if _is_new_remark(before, line, width) else " ", line]
    return "".join(pieces)


def _width(lines: list[str]) -> int:
    return max((len(line) for line in lines if "://" not in line and not is_code(line)), default=0)


def _is_new_remark(before: str, line: str, width: int) -> bool:
    first, last = line.partition(" ")[0], before.rpartition(" ")[2]
    follows_code = is_code(before) and (before[-1] in "){};" or not line[0].islower())
    if (follows_code or is_code(line)) and not is_unfinished(before):
        return True
    # The author broke the line though the next word had room.
    is_early = len(before) + len(first) < width
    if before[-1] in ".!?":
        is_word = last[:-1].isalpha() and not ABBREVIATION.search(last[:-1])
        return is_early and is_word and len(last) > 4 and before.count("(") == before.count(")")
    if first.rstrip(":,") in _OPENERS:
        # A sentence can end in "it" or "to", though not in "the".
        # "To get this info" is none unless a clause follows it.
        is_tail = first == "To" and "," not in line
        return not (is_tail or is_unfinished(before) or before[-1] in _OPEN_MARKS)
    if _runs_on(before):
        return False
    if first.startswith("http") and first == line:
        return True
    if first in _CONTINUES or first[0] in "(-—0123456789":
        return False
    is_short = not first[0].islower() and len(before) + len(first) + 10 < min(width, _USUAL_WIDTH)
    return is_short or "://" in last or bool(_LOWER_OPENING.match(line))


def _runs_on(line: str) -> bool:
    """Its last word or mark calls for more."""
    last = line.rpartition(" ")[2]
    return line[-1] in _OPEN_MARKS or last.lower() in _UNFINISHED or not line[-1].isascii()


def doubtful_joins(written: str) -> Iterator[str]:
    """The two words around each line break that may or may not end a sentence.

    An author who closes a paragraph with a full stop is trusted to have closed its sentences.
    """
    for paragraph in written.split("\n\n"):
        lines = [line.strip() for line in paragraph.split("\n") if line.strip()]
        if not lines or lines[-1].endswith("."):
            continue
        width = _width(lines)
        for before, line in pairwise(lines):
            first = line.partition(" ")[0]
            if before[-1] in ".!?" or _runs_on(before) or not first[0].isalnum():
                continue
            is_early = len(before) + len(first) < width
            if first in _CONTINUES:
                is_doubtful = bool(_OPENING_CONDITION.match(line))
            else:
                is_doubtful = is_early or first[0].isupper() or first.capitalize() in _OPENERS
            if is_doubtful:
                yield f"{before.rpartition(' ')[2]} {first}"


def is_code(line: str) -> bool:
    """Commented-out code, as opposed to prose that mentions some."""
    plain_words = len(_PLAIN_WORD.findall(line))
    if plain_words > 1 or not line.isascii():
        return False
    return bool(_STATEMENT.match(line, 0, 200) or (not plain_words and line.endswith(_CODE_ENDS)))


def is_unfinished(text: str) -> bool:
    return text.rpartition(" ")[2].lower() in _LEADS_ON
