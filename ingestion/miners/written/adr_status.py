"""Whether a decision record is in force. A status counts only if it opens with a known word."""

import re
from collections.abc import Iterator
from enum import StrEnum

from ingestion.miners.written.document import Document, Node


class Standing(StrEnum):
    """In the order of a record's life: of several that it states, the last holds."""

    PROPOSED = "proposed"
    ON_HOLD = "on_hold"
    ACCEPTED = "accepted"
    UNKNOWN = "unknown"
    REJECTED = "rejected"
    DEPRECATED = "deprecated"
    SUPERSEDED = "superseded"


_WORDS = {
    Standing.PROPOSED: r"propos\w+|draft\w*|pending|open|wip|(?:in|under) (?:review|discussion)"
    r"|vorgeschlagen|entwurf|brouillon|propuest[oa]|предложен\w*|提案|提议|草案|제안",
    Standing.ON_HOLD: r"on[ _-]hold|deferred|postponed",
    # "Approved pending review" and "Accepted?" are not plainly so.
    Standing.ACCEPTED: r"(?:accept(?:ed|ée?)|approved|adopted|agreed|decided|implemented|active"
    r"|final|done|completed?|provisional|amended|akzeptiert|angenommen|beschlossen|validée?"
    r"|aceptad[oa]|aceit[oa]|apro[bv]ad[oa]|принят[оа]?|(?:承認|採用)(?:済み?)?|已?(?:接受|采纳)"
    r"|(?:승인|채택)됨?)"
    r"(?!\W*(?:\?|not?\b)| +(?!(?:on|in|at|by|as|and|with|am|le|el|em)\b)[^\W\d])",
    Standing.REJECTED: r"rejected|declined|withdrawn|abandoned|cancell?ed|abgelehnt|verworfen"
    r"|rejetée?|rechazad[oa]|rejeitad[oa]|отклон\w+|却下|不採用|已?拒绝|거부\w*",
    Standing.DEPRECATED: r"deprecated|obsoleted?|retired|revoked|reverted|reversed|outdated"
    r"|rolled back|archived?|inactive|veraltet|dépréciée?|obsolète|obsolet[oa]|устарел\w*"
    r"|廃止|非推奨|已?废弃|폐기\w*",
    Standing.SUPERSEDED: r"super[sc]ee?ded|replaced|ersetzt|abgelöst|remplacée?|reemplazad[oa]"
    r"|sustituid[oa]|substituíd[oa]|замен[её]н\w*|置換|已?被?取代|대체\w*",
}
_STATUS_WORD = re.compile(
    "|".join(rf"(?P<{name}>{words})(?![^\W_])" for name, words in _WORDS.items()), re.I
)
_ENDED = "|".join(_WORDS[s] for s in (Standing.REJECTED, Standing.DEPRECATED, Standing.SUPERSEDED))
_LATER_ENDED = re.compile(rf"(?:[^\w\s] ?|\b(?:later|then|now|since|and) )(?:{_ENDED})\b", re.I)
_LABEL = (
    r"(?:(?:adr|rfc|decision|current) )?"
    r"(?:status|state|statut|état|estado|stato|stav|durum|статус|ステータス|状態|状态|狀態|상태"
    r"|situação|stan|stare|státusz|állapot|tila|tilstand|стан|κατάσταση|סטטוס|الحالة|trạng thái)"
)
_STATUS_HEADING = re.compile(rf"[\W\d]*{_LABEL}\W*", re.I)
_STATUS_LINE = re.compile(rf"(?:^\W{{0,9}}|[|·] \W{{0,3}}){_LABEL}[*_ ]*[:：|](.*)", re.I)
_BADGE = re.compile(r"!\[[^\]]*\]\([^)]*/(?:status|adr|rfc)[-/]([^-/)]+)[^)]*\)", re.I)
_REPLACED = re.compile(
    r"(?:^|[,.;(—–-] ?)\W*(?:(?:note|warning|update)\W+)?"
    r"(?:this \w+ (?:is|was|has been) \W*)?(?:(?:now|later|then|since) )?"
    r"(?:super[sc]ee?ded|replaced)[ _-]by\b[\s:*_|]*+(?!none|null|n/a)[\[\w]",
    re.I,
)
PARTLY = re.compile(
    r"\bpart(?:s|ly|ial|ially)?\b|\bsections?\b|§|\bportions?\b|\bonly\b|\bexcept\b", re.I
)
_LINK_TARGET = re.compile(r"(?<=\])\([^)]{0,500}\)")
_LINK = re.compile(r"\[[^\]]{0,300}\]\([^)]{0,500}\)")
# Struck out, a placeholder, or a field that was left empty.
_VOID = re.compile(r"~~[^~]*~~|\{\w+\}|super[sc]eded[ _-]by[*_ ]*:[\W_]*(?:none\b|n/a\b|$)", re.I)
_FOLDER = re.compile(
    r"/(accepted|superseded|deprecated|rejected|proposed|draft|archive)[sd]?/", re.I
)


def standing_of(path: str, document: Document) -> Standing | None:
    """None if the record does not say, as MADR allows."""
    notices = [node.source for node in _preamble(document)]
    notices += [f"superseded by {document.field(k)}" for k in ("superseded_by", "superseded-by")]
    if any(_REPLACED.match(notice) and not _is_partial(notice) for notice in notices):
        return Standing.SUPERSEDED
    stated = filter(None, map(_read, [*status_texts(document)] or _FOLDER.findall(f"/{path}")))
    return max(stated, key=list(Standing).index, default=None)


def _preamble(document: Document) -> Iterator[Node]:
    """What comes before the first section, and the sections of links."""
    inside, titled = True, False
    for node in document.nodes:
        if node.type == "heading":
            inside = not titled or bool(re.match(r"links|deprecat|metadata", node.text, re.I))
            titled = True
        elif inside and node.type != "code":
            yield node


def status_texts(document: Document) -> Iterator[str]:
    if status := document.field("status") or document.field("state"):
        yield status
    for title in [node for node in document.nodes if node.type == "heading"][:1]:
        yield from filter(_STATUS_WORD.fullmatch, re.findall(r"[(\[]([\w ]+)[)\]]", title.text))
    preamble = list(_preamble(document))
    for node, below in zip(preamble, [*preamble[1:], None], strict=False):
        columns = zip(node.header, node.cells, strict=False)
        yield from (cell for name, cell in columns if _STATUS_HEADING.fullmatch(name))
        if _STATUS_HEADING.fullmatch(node.source) and below:
            yield below.source
        elif _BADGE.search(node.source) or _STATUS_WORD.fullmatch(node.text.strip("`[]().")):
            yield node.source
        lines = [" | ".join(node.header), *node.source.split("\n")]
        is_header = len(node.header) > 2 or not _STATUS_WORD.match("".join(node.header[1:]))
        yield from (found[1] for line in lines[is_header:] if (found := _STATUS_LINE.search(line)))
    opened: int | None = None
    for number, node in enumerate(document.nodes):
        if node.type == "heading":
            opened = number if _STATUS_HEADING.fullmatch(node.text) else None
            yield from _STATUS_LINE.findall(node.source)
        elif opened is not None and node.type != "code":
            first, *lines = node.source.split("\n")
            yield from [node.source] if number == opened + 1 else filter(_is_status, [first])
            yield from (line for line in lines if not line[:1].islower() and _is_status(line))


def _is_status(line: str) -> bool:
    """A later line of the section counts if it states a status, not if it merely mentions one."""
    bare = re.sub(r"^[\W\d]+|[\W\d]+$", "", line)
    return bool(_STATUS_WORD.match(bare) or _REPLACED.match(line) or bare.isalpha())


def _is_partial(text: str) -> bool:
    return bool(PARTLY.search(re.split(r"[.;—] ", _LINK.sub("link", text))[0]))


def _read(text: str) -> Standing | None:
    text = " ".join(_BADGE.sub(r"\1", _VOID.sub("", text)).replace("%20", " ").split())
    stage = re.sub(r"^(?:[\W\d_]|(?<=:)\w+:)+", "", re.split(r"->|→|=>", text)[-1])
    if not any(map(str.isalpha, stage)):
        return None
    if (replaced := _REPLACED.search(stage)) and not _is_partial(stage[replaced.end() - 1 :]):
        return Standing.SUPERSEDED
    stage = _LINK_TARGET.sub("", stage)
    found = _STATUS_WORD.match(stage)
    if re.match(r"part\w+ super[sc]", stage, re.I) or (found and found["superseded"]):
        return Standing.ACCEPTED if _is_partial(stage) else Standing.SUPERSEDED
    # "Accepted, later withdrawn".
    if found and found["accepted"] and _LATER_ENDED.search(stage) and not PARTLY.search(stage):
        return Standing.UNKNOWN
    # A template's list of choices, left as it was.
    if not found or _STATUS_WORD.match(re.sub(r"^\W*[|/]\W*", "", stage[found.end() :])):
        return Standing.UNKNOWN
    return Standing(found.lastgroup or "")
