"""From shortlisted passages to scored, worded candidates."""

from collections.abc import Iterable
from dataclasses import replace

from contexts.redaction import redact
from contexts.values import MAX_EVIDENCE, Content, Evidence, Kind, Source, fingerprint
from ingestion.miners.ageing import discount_old_drafts
from ingestion.miners.code import Code
from ingestion.miners.end_conditions import end_condition_in
from ingestion.miners.kinds import kind_of
from ingestion.miners.merging import Draft, merge_repeats
from ingestion.miners.prose import word_count
from ingestion.miners.ranking.cues import STRONG, cues
from ingestion.miners.ranking.features import approval_features, context_features
from ingestion.miners.ranking.model import model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.ranking.substance import adjust_for_length
from ingestion.miners.wording.records import revert_wording, trailer_wording
from ingestion.miners.wording.statements import best_statement, statements
from proposals.candidate import Candidate, Excerpt

MAX_CANDIDATES = 400
_MIN_SCORE = 0.1
# Labels were spent on promising text, so the models overrate plain narration.
_MIN_SCORE_WITHOUT_CUE = 0.22
# No public history has enough trailers to learn from; their authors meant them to be kept.
_TRAILER_SCORE = 0.8


def candidates(code: Code, shortlisted: Iterable[list[Passage]]) -> list[Candidate]:
    drafts = [d for passages in shortlisted if (d := draft(passages)) and _is_promising(d)]
    best = merge_repeats(discount_old_drafts(code.snapshot, drafts))[:MAX_CANDIDATES]
    return [_candidate(code, draft) for draft in best]


def _is_promising(draft: Draft) -> bool:
    has_cue = cues(draft.passages[0].text) & (STRONG | {"link", "temporary", "marker", "order"})
    return draft.score >= (_MIN_SCORE if has_cue else _MIN_SCORE_WITHOUT_CUE)


def draft(passages: list[Passage]) -> Draft | None:
    passage = _redacted(passages[0])
    if passage.origin == Origin.TRAILER:
        return Draft(passages, *trailer_wording(passage), _TRAILER_SCORE)
    worth = model("worth").chance(context_features(passage, len(passages)))
    if passage.origin == Origin.REVERT:
        return Draft(passages, *revert_wording(passage), worth)
    options = statements(passage, model("key_sentence")) if worth >= _MIN_SCORE else []
    statement = best_statement(options, model("wording"))
    if statement is None:
        return None
    usable = model("wording").chance(statement.features)
    approval = model("approval").chance(approval_features(worth, usable))
    score = adjust_for_length(approval, passage, word_count(passage.text)) * statement.discount
    said = f"{passage.text}\n{statement.summary}"
    kind = kind_of(said, is_guideline="in_contributor_doc" in passage.traits)
    return Draft(passages, kind, statement.summary, statement.why, score)


def _redacted(passage: Passage) -> Passage:
    """Rewording can part a secret from the words by which the queue would recognise it."""
    text, heading, code = map(redact, (passage.text, passage.heading, passage.code))
    reverted = redact(passage.reverted_subject)
    return replace(passage, text=text, heading=heading, code=code, reverted_subject=reverted)


def _candidate(code: Code, best: Draft) -> Candidate:
    passages = best.passages[:MAX_EVIDENCE]
    # A comment's place is exact, while a commit's is whatever else it touched.
    passages.sort(key=lambda passage: bool(passage.commit))
    placed = [passage for passage in passages if not passage.commit and passage.paths] or passages
    first = passages[0]
    ending = end_condition_in(best.passages[0].text)
    content = Content(
        Kind.WORKAROUND if ending and best.kind != Kind.PLAN else best.kind,
        best.summary,
        best.why,
        scope_paths=tuple(dict.fromkeys(path for p in placed for path in p.paths)),
        scope_symbols=tuple(dict.fromkeys(symbol for p in placed for symbol in p.symbols)),
        evidence=tuple(_evidence(passage, code.snapshot.commit) for passage in passages),
        end_condition=ending,
    )
    return Candidate(
        content,
        fingerprints=tuple(dict.fromkeys(fingerprint(passage.text) for passage in passages)),
        score=round(best.score, 4),
        excerpt=_excerpt(code, first),
    )


def _evidence(passage: Passage, head: str) -> Evidence:
    if passage.commit:
        quote = passage.quote if passage.start == 1 else f"{passage.heading}\n\n{passage.quote}"
        return Evidence(Source.COMMIT, commit=passage.commit.hash, quote=quote)
    source = Source.DOC if passage.origin == Origin.DOC else Source.COMMENT
    return Evidence(source, passage.path, passage.start, passage.end, head, passage.quote)


def _excerpt(code: Code, passage: Passage) -> Excerpt | None:
    if not passage.commit:
        return code.excerpt(passage.path, passage.start, passage.end)
    lines = passage.surviving_lines.get(passage.paths[0], [])[:200] if passage.paths else []
    if not lines:
        return None
    densest = max(lines, key=lambda start: sum(0 <= line - start < 15 for line in lines))
    return code.excerpt(passage.paths[0], densest, densest)
