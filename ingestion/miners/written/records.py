"""Finding decision records, in files of their own or several to a file, and their sections."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ingestion.miners.files import is_doc, is_postmortem
from ingestion.miners.written.adr_status import Standing, standing_of
from ingestion.miners.written.document import Document, Node, read_document

_PATH = re.compile(
    r"(?:^|/)\.?(?:[\w-]*[-_ ])?(?:adrs?|decisions|decision[-_ ]?(?:records?|logs?)|rfcs?)/"
    r"|(?:^|/)adr[-_ ]?\d[^/]*$|(?:^|/)architecture/\d{3,4}[-_][^/]*$",
    re.I,
)
_RFC = re.compile(r"(?:^|[/._ -])rfcs?/", re.I)
_LOG_FILE = re.compile(
    r"(?:^|[/_ .-])(?:adrs?|decisions|decision[-_ ]?(?:records?|log))\.\w+$", re.I
)
_NOT_A_RECORD = re.compile(
    r"(?:(?:\w+-)?adr|rfc|[\W\d_x])*+template|_?(?:readme|index|toc|summary|sidebar|agents|claude)(?:\..*)?",
    re.I,
)
_NUMBER = re.compile(
    r"^\W?(?:(?:(?:\w+-)?adr|rfc|(?:architecture )?decision(?: record)?)[\s_#:-]*\d[\d.-]*\W*?\s"
    r"|adr ?[:-]\s"
    r"|\d+\s?[.:)–—-]\s*(?!\d)|0\d+\s)[\s:–—-]*",
    re.I,
)
DECISION = re.compile(
    r"(?:(?:the|final|our|architecture) )?"
    r"(?:decisions?(?: (?:outcomes?|made|taken|summary|and .*))?"
    r"|outcome|resolution|chosen (?:option|solution)|entscheidung(?:sergebnis)?"
    r"|(?:résultat de la )?décisions?|decisi[oó]n(?:es)?|decisão|decisione|besluit|решение"
    r"|決定(?:事項|内容)?|决[定策]|결정(?: ?사항)?)(?:\s*[:：(（–—].*| \d+\b.*)?",
    re.I,
)
_PROPOSAL = re.compile(r"proposal|(?:proposed )?solution|what|summary|abstract", re.I)
_AFTERMATH = re.compile(r"consequences|confirmation|pros and cons|alternatives|options", re.I)
DATED = re.compile(r"\W?\d{4}-\d\d-\d\d\]?[\s:–—-]*")
_LINKS_TO_PAGE = re.compile(r"\]\([^)]*\.(?:md|rst|adoc)\)")
LABELLED = re.compile(r"(?:\*\*)?([^\W\d][\w ]{1,30}?)(?::\*\*|\*\*:|:|\*\*$)\s*(.*)", re.S)


@dataclass
class Record:
    path: str
    title: str
    standing: Standing | None
    document: Document
    decision: list[Node]
    # Its file's name or, in a log of one file, its heading, in lower case.
    name: str
    # The folder or file that holds it and its kin.
    log: str
    successor: "Record | None" = None


def record_name(path: str) -> str:
    """A record's file name or, for `0007-cache/README.md`, its folder's."""
    folder, name = posixpath.split(re.sub(r"\.[a-z]+$", "", path.lower()))
    return posixpath.basename(folder) if name in ("readme", "index") else name


def is_adr(path: str) -> bool:
    if not (is_doc(path) and _PATH.search(path)) or is_postmortem(posixpath.dirname(path)):
        return False
    name = record_name(path)
    is_index = name not in posixpath.basename(path).lower() and not re.search(r"\d", name)
    return not is_index and not _NOT_A_RECORD.fullmatch(name)


def may_hold_records(path: str) -> bool:
    return is_adr(path) or bool(is_doc(path) and _LOG_FILE.search(path))


def read_records(path: str, text: str) -> list[Record]:
    """None for a page that is named like a log, but has no entries."""
    document = read_document(path, text)
    is_named_log = bool(_LOG_FILE.search(path)) and not re.search(r"\d", record_name(path))
    for level in (1, 2, 3):
        entries = [_entry(path, part) for part in _parts(document, level)]
        entries = [entry for entry in entries if _is_entry(entry, is_named_log)]
        # One heading of the first level is the file's title.
        if len(entries) > (0 if is_named_log and level > 1 else 1):
            return entries
    if not is_adr(path):
        return [_entry(path, part) for part in _listed(document)] if is_named_log else []
    record = _record(path, document)
    # An RFC asks for comments until it says otherwise.
    return [
        record
        if record.standing or not _RFC.search(path)
        else replace(record, standing=Standing.UNKNOWN)
    ]


def _entry(path: str, part: Document) -> Record:
    return replace(_record(path, part), name=part.nodes[0].text.lower(), log=path)


def _listed(document: Document) -> Iterator[Document]:
    """A log with a row, or a dated item, for each decision: each as if it had a heading."""
    for node in document.nodes:
        fields = dict(zip(node.header, node.cells, strict=False))
        decided = next((cell for name, cell in fields.items() if DECISION.fullmatch(name)), "")
        if node.type == "item" and (dated := DATED.match(node.text)):
            decided = node.text[dated.end() :]
            fields = {"Decision": decided}
        # A list of links is an index of records that are kept elsewhere.
        if decided and not _LINKS_TO_PAGE.search(node.source):
            lines = [f"{name}: {cell}" for name, cell in fields.items() if cell]
            nodes = [Node("paragraph", node.start, node.end, line) for line in lines]
            yield Document(document.lines, {}, [Node("heading", 0, 0, decided), *nodes])


def _is_entry(part: Record, in_named_log: bool) -> bool:
    """Elsewhere, a part needs more to tell it from a section of a single record."""
    is_decision = bool(part.decision or record_number(part.name) or DATED.match(part.name))
    return (
        (is_decision or bool(part.standing))
        if in_named_log
        else is_decision and bool(part.standing)
    )


def _parts(document: Document, level: int) -> list[Document]:
    """What stands under each heading of one level, unless that heading names a record's section."""
    parts: list[list[Node]] = []
    inside = False
    for node in document.nodes:
        if node.type == "heading" and node.level <= level:
            inside = node.level == level and not _is_section_title(node.text)
            parts += [[]] * inside
        if inside:
            parts[-1].append(node)
    return [Document(document.lines, {}, nodes) for nodes in parts]


def _is_section_title(text: str) -> bool:
    is_numbered = re.match(r"decision \d", text, re.I)
    is_section = DECISION.fullmatch(text) or re.fullmatch(r"status\b.*|context.*", text, re.I)
    return bool(is_section and not is_numbered)


def _record(path: str, document: Document) -> Record:
    first = next((node for node in document.nodes if node.type == "heading"), None)
    is_title = first and not (_is_section_title(first.text) or _PROPOSAL.fullmatch(first.text))
    title = first.text if first and is_title else document.field("title")
    title = (
        title or re.sub(r"^(?:adr)?[\d_ -]*", "", record_name(path)).replace("-", " ").capitalize()
    )
    decision = section(document, DECISION, whole=True)
    decision = decision or section(document, _PROPOSAL, whole=True)
    title, standing = _NUMBER.sub("", title), standing_of(path, document)
    return Record(path, title, standing, document, decision, record_name(path), _log(path))


def section(document: Document, name: re.Pattern[str], whole: bool = False) -> list[Node]:
    """What stands under a heading or, in a plain record, after a label such as `Decision:`."""
    matches = name.fullmatch if whole else name.match
    nodes = document.nodes
    for number, node in enumerate(nodes):
        if node.type == "heading" and matches(re.sub(r"^[\d.]+\s*", "", node.text)):
            body = []
            for later in nodes[number + 1 :]:
                if later.type == "heading" and (
                    later.level <= node.level or _AFTERMATH.search(later.text) or not number
                ):
                    break
                body.append(later)
            # A title such as "Decision: use Redis" has the whole record under it.
            if (number or name is _PROPOSAL) and any(inner.text for inner in body):
                return body
    for number, node in enumerate(nodes):
        for offset, line in enumerate(lines := node.source.split("\n")):
            label = LABELLED.fullmatch(line) if node.type in ("paragraph", "item") else None
            if label and matches(label[1]):
                rest = [label[2], *_until_label(lines[offset + 1 :])]
                start = node.start + offset
                own = Node("paragraph", start, start + len(rest) - 1, "\n".join(rest))
                return [own] if own.text else node.children or nodes[number + 1 : number + 2]
    return []


def _until_label(lines: list[str]) -> list[str]:
    end = next((n for n, line in enumerate(lines) if LABELLED.fullmatch(line)), len(lines))
    return lines[:end]


def record_number(name: str) -> str:
    number = re.match(r"(?:(?:adr|rfc|decision)[-_ #]?)?0*(\d+)(?!\d|-\d\d-\d\d)", name)
    return f"#{number[1]}" if number else ""


def _log(path: str) -> str:
    """The folder of records that this one belongs to, whatever subfolder it is filed in."""
    found = _PATH.search(path)
    inside = found and found[0].endswith("/")
    return path[: found.end()] if found and inside else posixpath.dirname(path) + "/"
