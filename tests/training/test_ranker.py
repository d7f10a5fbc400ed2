import csv
import json
from dataclasses import asdict

from ingestion.miners.ranking.features import text_features
from ingestion.miners.ranking.model import Model
from tests.gitrepo import GitRepo
from training.ranker import examples
from training.ranker.fitting import Row, fit


def test_fitted_weights_are_plain_data_that_rank_unseen_passages():
    rows = [
        Row(f"repository {number % 5}", text_features(example.passage), example.label / 2)
        for number, example in enumerate(examples.written_examples())
    ]
    fitted = Model(**json.loads(json.dumps(asdict(fit(rows[::2], 1.0)))))
    right = [(fitted.chance(row.features) > 0.5) == row.target for row in rows[1::2]]
    assert sum(right) > 0.8 * len(right)


def test_a_label_finds_its_passage_by_reference(tmp_path, monkeypatch):
    rule = "Never retry, because the bank charges twice."
    commit = GitRepo(tmp_path / "shop").commit({"a.py": f"x = 1\n# {rule}\ny = 2\n"}, "Start")
    (tmp_path / "repositories.csv").write_text(f"repository,commit\nacme/shop,{commit}\n")
    (tmp_path / "labels.csv").write_text(
        "repository,place,line,label\nacme/shop,a.py,2,2\nacme/shop,gone.py,1,0\n"
    )
    (tmp_path / "verdicts.csv").write_text(
        "repository,place,line,label,summary,usable,news\nacme/shop,a.py,2,1,abc,1,0\n"
    )
    monkeypatch.setattr(examples, "HERE", tmp_path)
    [found] = examples.examples(tmp_path, None)
    assert (found.passage.text, found.label, found.verdict) == (rule, 1, ("abc", True, False))


def test_no_yardstick_repository_is_trained_on(shared):
    with (examples.HERE / "repositories.csv").open() as file:
        trained = {row["repository"] for row in csv.DictReader(file)}
    measured = {json.loads(p.read_text())["repo"] for p in shared.glob("yardstick/*/repo.json")}
    assert measured
    assert not trained & measured
