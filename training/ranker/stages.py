"""The five models. Each learns from what the earlier ones say of repositories new to them."""

from statistics import mean

from sklearn.metrics import roc_auc_score

from ingestion.miners.ranking.features import approval_features, context_features, text_features
from ingestion.miners.ranking.model import Model
from ingestion.miners.wording.key_sentence import sentence_features, sentences_of
from ingestion.miners.wording.statements import statements
from training.ranker.examples import WRITTEN, Example, digest
from training.ranker.fitting import Row, fit, unseen_models

# The share of reviewers taken to approve a passage labelled reject, marginal or approve.
_APPROVED = (0.0, 0.35, 1.0)
# The share of those who would still approve it if they had to rewrite its summary.
_DESPITE_REWRITING = 0.5
_STRENGTHS = {"screen": 0.2, "worth": 0.2, "key_sentence": 0.3, "wording": 0.15, "approval": 10.0}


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
    judged = [
        (example, row, statement, example.summaries.get(digest(statement.summary)))
        for example, row in zip(examples, in_context, strict=True)
        for statement in statements(example.passage, key_sentence[example.repository])
        if digest(statement.summary) in example.summaries
    ]
    wording = stage(
        "wording",
        [Row(e.repository, s.features, kept) for e, _, s, kept in judged if kept is not None],
    )
    stage(
        "approval",
        [
            Row(
                row.repository,
                approval_features(
                    worth[row.repository].chance(row.features),
                    wording[row.repository].chance(statement.features),
                ),
                row.target * (1 if kept else _DESPITE_REWRITING),
            )
            for _, row, statement, kept in judged
        ],
    )
    return models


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
