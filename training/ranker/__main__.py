"""python -m training.ranker CLONES [--more-labels FILE]"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ingestion.miners.ranking.model import WEIGHTS
from training.ranker.examples import examples, written_examples
from training.ranker.stages import train

parser = argparse.ArgumentParser(description="Train the ranker and write its weights.")
parser.add_argument("clones", type=Path, help="holds a clone of each row of repositories.csv")
parser.add_argument("--more-labels", type=Path, help="JSON Lines: repo, evidence, text, label")
arguments = parser.parse_args()

models = train([*examples(arguments.clones, arguments.more_labels), *written_examples()])
stored = {name: asdict(model) for name, model in models.items()}
text = json.dumps(stored, indent=0, sort_keys=True, ensure_ascii=False)
WEIGHTS.write_text(f"{text}\n", encoding="utf-8")
