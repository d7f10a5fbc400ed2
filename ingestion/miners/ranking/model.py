"""Logistic models, with weights that `training/ranker` writes as plain JSON."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.json")
_PHRASE_SCALE = 4.5


@dataclass(slots=True)
class Features:
    values: dict[str, float]
    phrases: set[str] = field(default_factory=set)

    @property
    def phrase_value(self) -> float:
        """Each phrase counts for less in a longer text."""
        return _PHRASE_SCALE / math.sqrt(len(self.phrases) + 10)


@dataclass(frozen=True)
class Model:
    bias: float
    values: Mapping[str, float]
    phrases: Mapping[str, float]

    def odds(self, features: Features) -> float:
        """Log odds. `fsum` makes them independent of the order in which a set is read."""
        known = features.phrases & self.phrases.keys()
        by_phrase = math.fsum(map(self.phrases.__getitem__, known)) * features.phrase_value
        weight = self.values.get
        by_value = math.fsum(weight(name, 0) * value for name, value in features.values.items())
        return self.bias + by_phrase + by_value

    def chance(self, features: Features) -> float:
        return 1 / (1 + math.exp(-max(self.odds(features), -30)))


def log_odds(chance: float) -> float:
    return math.log((chance + 1e-6) / (1 - chance + 1e-6))


@cache
def _models() -> dict[str, Model]:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return {name: Model(**weights) for name, weights in stored.items()}


def model(name: str) -> Model:
    return _models()[name]
