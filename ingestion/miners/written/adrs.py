"""Architecture decision records: one candidate each, with status and supersession honoured."""

import re
from collections.abc import Callable

from contexts.content import first_few, shorten
from contexts.values import MAX_SUMMARY, Content, Evidence, Kind, Source, fingerprint
from ingestion.miners.code import Code
from ingestion.miners.docs import doc_passages
from ingestion.miners.files import is_doc
from ingestion.miners.prose import sentences, word_count
from ingestion.miners.written.adr_status import Standing, status_texts
from ingestion.miners.written.document import Document, Node, as_text, plain, shares_subject
from ingestion.miners.written.records import (
    DATED,
    DECISION,
    LABELLED,
    Record,
    may_hold_records,
    read_records,
    record_number,
    section,
)
from ingestion.miners.written.supersession import link_successors
from proposals.candidate import Candidate

SCORE = 0.9
_MAX_DECISION = 1_200
_MAX_BACKGROUND = 600
_MAX_EVIDENCE_LINES = 40
_NAMES_SHOWN = 5

_BACKGROUND = re.compile(
    r"[ck]ontext|problem|background|motivation|контекст|背景|コンテキスト|배경", re.I
)
_REASONS = re.compile(r"rationale|justification|reasons?\b|why\b|begründung|理由", re.I)
_CHOSEN = re.compile(
    r"(?:chosen (?:option|alternative|solution)|option choisie|gewählte option)(?: is)?\s*:?\s*"
    r"(?P<option>.+?)(?:,? (?:because|since|as it|car|parce que|weil)\b|\.\s|\.?$)",
    re.I,
)
_DECIDES = re.compile(
    r"\bwe(?: will|'ll| shall| won't| (?:have )?(?:decided?|chosen?|agreed)| use| adopt)\b", re.I
)
_REFUSES = re.compile(
    r"\b(?:decided? (?:not to|against|to not)|we (?:will not|won't|reject))", re.I
)
_UNFILLED = re.compile(r"\{.*\}|\[.*\]|tb[dc]\W*|todo\W*|the change that we.re proposing.*", re.I)


def mine_adrs(code: Code, notice: Callable[[str], object] | None = None) -> list[Candidate]:
    texts = code.snapshot.read_texts(sorted(filter(may_hold_records, code.paths)))
    records = [record for path, text in texts for record in read_records(path, text)]
    link_successors(records)
    unread = [
        record.path if record.log != record.path else f"{record.path} ({record.title})"
        for record in records
        if record.standing == Standing.UNKNOWN and not record.successor
    ]
    if unread and notice:
        notice(
            'Not proposed, since their status could not be read (write "Accepted" for one in '
            f"force): {first_few(unread, _NAMES_SHOWN)}"
        )
    found = [candidate for record in records if (candidate := _candidate(record, code))]
    # A record may restate the one that it supersedes word for word, and must not go with it.
    in_force = {digest for c in found if not c.obsolete for digest in c.fingerprints}
    return [c for c in found if not c.obsolete or in_force.isdisjoint(c.fingerprints)]


def _candidate(record: Record, code: Code) -> Candidate | None:
    decision = record.decision or _plain_decision(record)
    statement = _statement(decision)
    obsolete = _why_obsolete(record, statement)
    if not obsolete and (
        not statement
        or _UNFILLED.fullmatch(statement)
        or record.standing in (Standing.PROPOSED, Standing.ON_HOLD, Standing.UNKNOWN)
    ):
        return None
    start = decision[0].start if decision else 1
    end = min(decision[-1].end, start + _MAX_EVIDENCE_LINES - 1) if decision else 1
    quote = record.document.quote(start, end)
    content = Content(
        kind=Kind.DECISION,
        summary=_summary(record.title, statement),
        why=_why(record, decision, statement),
        scope_paths=_scope(record, f"{record.title} {statement}", code),
        evidence=(Evidence(Source.ADR, record.path, start, end, quote=quote),),
    )
    # One survives a move and the other an edit, so a record is still known when it is superseded.
    heading = record.name if record.log == record.path else record.title
    passages = (f"{record.title} {as_text(decision)}", f"{record.path} {heading}")
    return Candidate(
        content,
        tuple(map(fingerprint, passages)),
        SCORE,
        code.excerpt(record.path, start, end),
        group=record.log.rstrip("/") or record.path,
        obsolete=obsolete,
        overlaps=_overlapping_fingerprints(record, decision, quote),
    )


def _overlapping_fingerprints(record: Record, decision: list[Node], quote: str) -> tuple[str, ...]:
    """Its decision may be stored as a paragraph of a doc, or under the title of its whole log."""
    title = next((plain(line[2:]) for line in record.document.lines if line[:2] == "# "), "")
    paragraphs = [passage.text for passage in doc_passages(record.path, quote)]
    return tuple(map(fingerprint, [f"{title} {as_text(decision)}", *paragraphs]))


def _why_obsolete(record: Record, statement: str) -> str:
    if record.successor:
        return f"{record.path} is superseded by {record.successor.path}: {record.successor.title}"
    # Some teams mark "we decided not to" as rejected. That decision stands.
    rejected = record.standing == Standing.REJECTED and not _REFUSES.search(statement)
    if rejected or record.standing in (Standing.SUPERSEDED, Standing.DEPRECATED):
        return f"{record.path} is now marked as {record.standing}."
    return ""


def _plain_decision(record: Record) -> list[Node]:
    """Without a section for it: the paragraph that decides, or else the first."""
    prose = [node for node in record.document.nodes if node.type == "paragraph"]
    deciding = [node for node in prose if _DECIDES.search(node.text) or _CHOSEN.match(node.text)]
    sections = sum(node.type == "heading" for node in record.document.nodes)
    is_entry = record_number(record.name) or (
        record.log == record.path and DATED.match(record.name)
    )
    is_record = record.standing or (is_entry and sections <= 1)
    if not deciding and is_record and not _section_is_empty(record.document):
        deciding = [n for n in prose if word_count(n.text) > 4 and not LABELLED.fullmatch(n.source)]
    return deciding[:1]


def _section_is_empty(document: Document) -> bool:
    """It has a heading for the decision, and nothing under it: nothing was decided."""
    return any(n.type == "heading" and DECISION.fullmatch(n.text) for n in document.nodes[1:])


def _statement(decision: list[Node]) -> str:
    """The sentence that says what was decided."""
    prose = [node for node in decision if node.type in ("paragraph", "item") and node.text]
    if not prose:
        return ""
    options = [
        (node, sentence)
        for node in prose[:2]
        for sentence in sentences(re.sub(r"^\d+[.)] ", "", node.text))[:3]
    ]
    if chosen := next((node for node in prose if _CHOSEN.match(node.text)), None):
        return chosen.text
    node, sentence = next((o for o in options if _DECIDES.search(o[1])), options[0])
    if re.search(r"\b(?:will|must|shall)\b", options[0][1]):
        node, sentence = options[0]
    if sentence.endswith(":"):
        below = node.children or decision[decision.index(node) + 1 :]
        parts = [n for n in below if n.type == below[0].type == "item" and n.text]
        listed = "; ".join(sentences(part.text)[0].rstrip(".,;:") for part in parts)
        return f"{sentence} {listed}" if listed else sentence
    # A Y-statement opens with its context.
    if re.match("in the context of", sentence, re.I) and (decides := _DECIDES.search(sentence)):
        return "W" + sentence[decides.start() + 1 :]
    return sentence


def _summary(title: str, statement: str) -> str:
    """A title can name just the topic, or even the option that lost, so it rarely stands alone."""
    if chosen := _CHOSEN.match(statement):
        option = re.sub(r"(?i)^option \w+\W+", "", chosen["option"].strip("\"“”'«» ,"))
        named = option.casefold() in title.casefold() and not re.search(r"\?| (?:or|vs)\b", title)
        return shorten(title if named else f"{title}: chose “{option}”", MAX_SUMMARY)
    alone = shares_subject(title, statement) and word_count(statement) > 3
    alone = alone and not re.match(r"(?:this|it|that|these|they|option|instead)\b", statement, re.I)
    summary = statement if alone else f"{title}: {statement}".removesuffix(": ")
    # The rest of a sentence that leads into a table or code is not there to be quoted.
    if statement.endswith(":"):
        summary = title if word_count(title) > 3 else summary[:-1]
    if len(summary) > MAX_SUMMARY:
        summary = re.split(r",? (?:because|since|as they|as it|in order to) ", summary)[0]
    return title if len(summary) > MAX_SUMMARY > len(title) > 30 else shorten(summary, MAX_SUMMARY)


def _why(record: Record, decision: list[Node], statement: str) -> str:
    document = record.document
    decided = as_text(node for node in decision if node.type != "code")
    if statement in _summary(record.title, statement):
        decided = decided.removeprefix("- ").removeprefix(statement).strip()
    reasons = [node for node in section(document, _REASONS) if node not in decision]
    background = as_text(n for n in reasons or section(document, _BACKGROUND) if n.type != "code")
    # A reader must know of an amendment.
    notes = [
        f"Status: {plain(text)}"
        for text in status_texts(document)
        if re.search(r"amended|super[sc]ee?ded", text, re.I)
    ]
    parts = (
        *(shorten(note, _MAX_BACKGROUND) for note in notes[:1]),
        _whole_sentences(decided, _MAX_DECISION),
        _whole_sentences(background, _MAX_BACKGROUND),
    )
    return "\n\n".join(filter(None, parts))


def _whole_sentences(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    end = max(text.rfind(mark, 0, limit) for mark in (". ", ".\n", "。"))
    return text[: end + 1] if end > limit // 3 else shorten(text, limit)


def _scope(record: Record, decision: str, code: Code) -> tuple[str, ...]:
    """The code that the decision names or else, in a monorepo, the package that keeps the log."""
    logs = record.log
    named = [
        path
        for path in code.named_files(decision, near=record.path)
        if not is_doc(path) and not logs.startswith(f"{path}/")
    ]
    package = re.match(r"(.+?/)docs?/", logs)
    if not named and package and not re.match(r"docs?/|\.|(?:src|site|website)/$", package[1]):
        return (package[1],)
    return tuple(named)
