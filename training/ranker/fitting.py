"""Logistic regression over `Features`, checked on repositories that it has not seen."""

from collections import defaultdict
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from ingestion.miners.ranking.model import Features, Model

# A phrase seen in fewer repositories is one project's jargon.
_MIN_REPOSITORIES = 4
_MIN_WEIGHT = 0.004
_FOLDS = 6


class Row(NamedTuple):
    repository: str
    features: Features
    # The share of it that counts as a yes.
    target: float
    weight: float = 1.0


def fit(rows: list[Row], strength: float) -> Model:
    """`strength` is the inverse of the penalty on large weights."""
    seen_in = defaultdict(set)
    for row in rows:
        for phrase in row.features.phrases:
            seen_in[phrase].add(row.repository)
    common = {phrase for phrase, names in seen_in.items() if len(names) >= _MIN_REPOSITORIES}
    table = [
        {("value", name): float(value) for name, value in features.values.items()}
        | {("phrase", phrase): features.phrase_value for phrase in features.phrases & common}
        for _, features, *_ in rows
    ]
    vectorizer = DictVectorizer()
    regression = LogisticRegression(C=strength, max_iter=1000).fit(
        vectorizer.fit_transform(table + table),
        [1] * len(rows) + [0] * len(rows),
        sample_weight=[row.weight * row.target for row in rows]
        + [row.weight * (1 - row.target) for row in rows],
    )
    weights: dict[str, dict[str, float]] = {"value": {}, "phrase": {}}
    for (group, name), weight in zip(vectorizer.feature_names_, regression.coef_[0], strict=True):
        if abs(weight) >= _MIN_WEIGHT:
            weights[group][name] = round(float(weight), 3)
    return Model(round(float(regression.intercept_[0]), 3), weights["value"], weights["phrase"])


def unseen_models(rows: list[Row], strength: float, repositories: list[str]) -> dict[str, Model]:
    """For each repository, a model fitted without it."""
    models = {}
    for fold in range(_FOLDS):
        left_out = repositories[fold::_FOLDS]
        fitted = fit([row for row in rows if row.repository not in left_out], strength)
        models |= dict.fromkeys(left_out, fitted)
    return models
