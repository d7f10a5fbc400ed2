"""Which records of a log replace which others."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from ingestion.miners.written.adr_status import PARTLY, Standing
from ingestion.miners.written.document import Document
from ingestion.miners.written.records import Record, record_name, record_number

_REFERENCE = (
    r"\[[^\]]{0,300}\]\(<?(?P<link>[^)>#]{1,300})[^)]{0,200}\)"
    r"|[\[`\"']?(?:(?:adr|decision|record)[ _#-]{0,2}|#)?"
    r"(?P<name>\d{1,14}(?:-[\w.-]*\w)?)[\]`\"]?"
)
_SUPERSEDES = re.compile(
    r"(?<!not )(?<!would )\b(?:super[sc]ee?des|replaces(?=\W{1,5}(?:adr|\[)))\b[\s:*_|\[-]*?"
    r"(?=[\[`\"'#\w])",
    re.I,
)
_NEXT_REFERENCE = re.compile(rf"(?:{_REFERENCE})\**", re.I)
_AND = re.compile(r"(?: \([^()]{0,100}\))?(?:,?\s+and|,| &)\s+\**")
_WAS_IN_FORCE = (None, Standing.ACCEPTED, Standing.DEPRECATED, Standing.SUPERSEDED)
_NARROWED = re.compile(r"['’]s|\s+(?:for|on|in|where|regarding|as to|decision|item|point)\b", re.I)


def link_successors(records: list[Record]) -> None:
    known = defaultdict(list)
    for record in records:
        for key in {record.name, record_number(record.name)}:
            known[key].append(record)
    for record in records:
        if record.standing not in _WAS_IN_FORCE:
            continue
        for reference in _superseded_references(record.document):
            name = record_name(unquote(reference))
            # Numbers restart in each log, and a web address may point to another repository's.
            numbered = [] if "://" in reference else known.get(record_number(name) or name, [])
            found = known.get(name) or [r for r in numbered if r.log == record.log]
            found = [r for r in found if r.log == record.log] or found
            if len(found) == 1 and found[0] is not record:
                found[0].successor = record


def _superseded_references(document: Document) -> Iterator[str]:
    """The file name or number of each record that this one replaces as a whole."""
    passages = [f"supersedes {document.field('supersedes')}", document.field("status")]
    for node, below in zip(document.nodes, document.nodes[1:], strict=False):
        if node.type == "heading" and _SUPERSEDES.match(f"{node.text} 0"):
            passages.append(f"supersedes {below.source}")
    passages += [n.source for node in document.nodes for n in node.walk() if n.type != "code"]
    for passage in passages:
        for verb in _SUPERSEDES.finditer(passage):
            position, references = verb.end(), []
            while found := _NEXT_REFERENCE.match(passage, position):
                # A bare number before a word is a count, as in "supersedes 2 scripts".
                if found[0].isdigit() and re.match(r" (?!and)\w", passage[found.end() :]):
                    break
                references.append(found["link"] or found["name"])
                position = found.end()
                if not (joined := _AND.match(passage, position)):
                    break
                position = joined.end()
            before = re.split(r"[.;\n]", passage[max(0, verb.start() - 40) : verb.start()])[-1]
            after = re.split(r"[.;]\s|\n(?=\W)", passage[position : position + 200])[0]
            if not _NARROWED.match(after) and not PARTLY.search(f"{before} {after}"):
                yield from references
