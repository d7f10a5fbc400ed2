"""A change to a caller touches the context of what it calls."""

import json

from tests.gitrepo import GitRepo
from tests.installation import Installation
from tests.mcp_client import over_stdio

JOB = "from pay import charge\n\ncharge()\n"


def test_check_diff_names_the_use_but_nothing_of_another_repository(installation, tmp_path):
    pay, shop = (GitRepo(tmp_path / n, remote=f"git@github.com:a/{n}.git") for n in ("pay", "shop"))
    pay.commit({"pay.py": "def charge(): ...\n", "pyproject.toml": "[project]\nname = 'pay'"})
    shop.commit({"requirements.txt": "pay\n"})
    for repo in (pay, shop):
        installation.run("connect", repo.path)
        repo.write({"job.py": JOB, "other.py": "def charge(): ...\ncharge()\n"})
    rule = {"kind": "constraint", "summary": "Never retry", "scope_callers": True}
    rule |= {"scope_paths": ["pay.py"], "scope_symbols": ["charge"]}
    (tmp_path / "rule.jsonl").write_text(json.dumps(rule))
    installation.run("import_contexts", tmp_path / "rule.jsonl", "--approve", cwd=pay.path)
    token = installation.run("token", "create", "test").stdout.strip()
    laptop = Installation(tmp_path / "laptop", TEAMLORE_TOKEN=token)

    with installation.serve() as url:
        for machine, options in ((installation, ()), (laptop, ("--url", url))):
            [found] = machine.json("check_diff", *options, cwd=pay.path)["contexts"]
            assert found["places"] == [{"path": "job.py", "line": 3, "symbol": "charge"}]
            assert machine.json("check_diff", *options, cwd=shop.path)["contexts"] == []
            with over_stdio(machine, *options, cwd=pay.path) as session:
                assert "At: job.py:3 (charge)" in session.call("check_diff")
    assert "Never retry" in installation.run("context", "--path=job.py", cwd=shop.path).stdout
    installation.run("export_rules", cwd=shop.path, check=False)
    assert not any("Never retry" in file.read_text() for file in shop.path.rglob("*.md*"))
