"""The five models. Each learns from what the earlier ones say of repositories new to them."""

from dataclasses import replace
from statistics import mean

from sklearn.metrics import roc_auc_score

from ingestion.miners.candidates import statement_of
from ingestion.miners.ranking.features import context_features, text_features
from ingestion.miners.ranking.model import Model
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.ranking.score import approval_features, news_features
from ingestion.miners.wording.key_sentence import sentence_features, sentences_of
from ingestion.miners.wording.statements import Statement, statements
from training.ranker.examples import WRITTEN, Example, Verdict, digest
from training.ranker.fitting import Row, fit, unseen_models

# The share of reviewers taken to approve a passage labelled reject, marginal or approve.
_APPROVED = (0.0, 0.35, 1.0)
# The share of those who would still approve it if they had to rewrite its summary.
_DESPITE_REWRITING = 0.3
# A passage that was labelled without its summary counts less, and is usable unless it is flawed.
_UNWORDED_WEIGHT = 0.4
_STRENGTHS = {"screen": 0.2, "worth": 0.2, "key_sentence": 0.3, "approval": 0.15, "news": 1.0}


def train(examples: list[Example]) -> dict[str, Model]:
    repositories = sorted({example.repository for example in examples})
    models = {}

    def stage(name: str, rows: list[Row]) -> dict[str, Model]:
        models[name] = fit(rows, _STRENGTHS[name])
        unseen = unseen_models(rows, _STRENGTHS[name], repositories)
        rows = [row for row in rows if row.repository != WRITTEN]
        chances = [unseen[row.repository].chance(row.features) for row in rows]
        area = roc_auc_score([row.target == 1 for row in rows], chances)
        print(f"{name}: {len(rows)} rows, AUC {area:.3f} on repositories left out")
        if name == "approval":
            _print_calibration(chances, rows)
        return unseen

    stage(
        "screen",
        [Row(e.repository, text_features(e.unscoped), _APPROVED[e.label]) for e in examples],
    )
    in_context = [
        Row(e.repository, context_features(e.passage, e.repeats), _APPROVED[e.label])
        for e in examples
    ]
    worth = stage("worth", in_context)
    key_sentence = stage("key_sentence", [row for e in examples for row in _sentence_rows(e)])
    approval, news = [], []
    for example, row in zip(examples, in_context, strict=True):
        verdict = example.verdict
        passage = replace(example.passage, traits=example.passage.traits + example.age)
        chance = worth[row.repository].chance(row.features)
        if statement := _judged_statement(passage, verdict, key_sentence[row.repository]):
            usable = verdict.usable if verdict else not statement.flaws
            target = row.target * (1 if usable else _DESPITE_REWRITING)
            features = approval_features(passage, statement, chance)
            approval.append(
                Row(row.repository, features, target, 1 if verdict else _UNWORDED_WEIGHT)
            )
        if verdict and example.label:
            news.append(Row(row.repository, news_features(passage), verdict.news))
    stage("approval", approval)
    stage("news", news)
    return models


def _judged_statement(
    passage: Passage, verdict: Verdict | None, key_sentence: Model
) -> Statement | None:
    """None if the wording code no longer gives the summary that was judged."""
    if not verdict or passage.origin == Origin.REVERT:
        return statement_of(passage, key_sentence)
    options = [statement_of(passage, key_sentence), *statements(passage, key_sentence)]
    return next((s for s in options if s and digest(s.sentence) == verdict.summary), None)


def _sentence_rows(example: Example) -> list[Row]:
    found = sentences_of(example.passage)
    is_key = [digest(sentence) in example.key_sentences for sentence in found]
    described = zip(sentence_features(example.passage, found), is_key, strict=True)
    return [Row(example.repository, *pair) for pair in described] if any(is_key) else []


def _print_calibration(chances: list[float], rows: list[Row]) -> None:
    for low, high in ((0, 0.15), (0.15, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 1)):
        band = [(c, row.target) for c, row in zip(chances, rows, strict=True) if low <= c < high]
        if band:
            scored, approved = map(mean, zip(*band, strict=True))
            print(
                f"  score {low}-{high}: {len(band)} rows at {scored:.2f}, approved {approved:.2f}"
            )
