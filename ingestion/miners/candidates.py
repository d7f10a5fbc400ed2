"""From shortlisted passages to scored, worded candidates."""

from collections.abc import Iterable
from dataclasses import replace

from contexts.redaction import redact
from contexts.values import MAX_EVIDENCE, Content, Evidence, Kind, Source, fingerprint
from ingestion.miners.ageing import age_traits
from ingestion.miners.code import Code
from ingestion.miners.end_conditions import end_condition_in
from ingestion.miners.kinds import kind_of
from ingestion.miners.merging import Draft, merge_repeats
from ingestion.miners.ranking.cues import STRONG, cues
from ingestion.miners.ranking.features import context_features
from ingestion.miners.ranking.model import Model, model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.ranking.score import score
from ingestion.miners.wording.records import revert_wording, trailer_wording
from ingestion.miners.wording.statements import Statement, best_statement
from proposals.candidate import Candidate, Excerpt

MAX_CANDIDATES = 400
_MIN_SCORE = 0.1
# Labels were spent on promising text, so the models overrate plain narration.
_MIN_SCORE_WITHOUT_CUE = 0.22
# No public history has enough trailers to learn from; their authors meant them to be kept.
_TRAILER_SCORE = 0.8


def candidates(code: Code, shortlisted: Iterable[list[Passage]]) -> list[Candidate]:
    worthy = [(group, worth) for group in shortlisted if (worth := _worth(group)) >= _MIN_SCORE]
    ages = age_traits(code.snapshot, [group[0] for group, _ in worthy])
    drafts = (_draft(group, worth, age) for (group, worth), age in zip(worthy, ages, strict=True))
    best = merge_repeats([draft for draft in drafts if draft])
    return [_candidate(code, draft) for draft in best[:MAX_CANDIDATES]]


def _worth(passages: list[Passage]) -> float:
    if passages[0].origin == Origin.TRAILER:
        return _TRAILER_SCORE
    return model("worth").chance(context_features(passages[0], len(passages)))


def _is_promising(passage: Passage, rank: float) -> bool:
    has_cue = cues(passage.text) & (STRONG | {"link", "temporary", "marker", "order"})
    return rank >= (_MIN_SCORE if has_cue else _MIN_SCORE_WITHOUT_CUE)


def _draft(passages: list[Passage], worth: float, age: tuple[str, ...]) -> Draft | None:
    passage = _redacted(replace(passages[0], traits=passages[0].traits + age))
    if passage.origin == Origin.TRAILER:
        return Draft(passages, *trailer_wording(passage), worth)
    statement = statement_of(passage, model("key_sentence"))
    if statement is None:
        return None
    rank = score(passage, statement, worth)
    if not _is_promising(passages[0], rank):
        return None
    said = f"{passage.text}\n{statement.summary}"
    is_guideline = not {"in_contributor_doc", "in_guide"}.isdisjoint(passage.traits)
    kind = Kind.DECISION if passage.reverted_subject else kind_of(said, is_guideline=is_guideline)
    return Draft(passages, kind, statement.summary, statement.why, rank)


def statement_of(passage: Passage, key_sentence: Model) -> Statement | None:
    if passage.origin != Origin.REVERT:
        return best_statement(passage, key_sentence)
    summary, why = revert_wording(passage)
    return Statement(summary, why, summary, key_chance=0.5, flaws=(), traits=())


def _redacted(passage: Passage) -> Passage:
    """A summary can part a secret from the words by which the queue would recognise it."""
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
        scope_callers=all("reaches_callers" in passage.traits for passage in placed),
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
