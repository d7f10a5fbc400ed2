import json

import pytest

from contexts.models import Notebook, Section, SectionRevision
from notebooks.ide_memory import import_ide_memory

ENTRY = "# Decisions\n\n\n\n### Queue\n_Added: 2026-03-01 10:00 UTC_\n\nUse one queue."
STUB = (
    "# Project Overview: shop\n\nThis project is located at: /old/shop\n\n## Getting Started\n\n"
    "To learn more about this project, check the following sections:\n- `structure`: The tree\n"
)
TREE = (
    "# Project Structure: shop\n_Last scanned: 2026-03-01 10:00 UTC_\n\n```\n├── src/\n"
    "│   └── app.py (12KB)  <!-- entry -->\n└── README.md (30B)\n```\n\n**Total entries shown**: 3"
)


@pytest.fixture
def source(tmp_path):
    project = tmp_path / "ide-memory/projects/0123456789ab"
    (project / ".history").mkdir(parents=True)
    meta = {
        "project_name": "Hat shop",
        "project_path": "/old/shop",
        "git_remote_url": "https://bo:s3cret@github.com/acme/shop.git",
        "sections_updated": {"decisions": "2026-03-01T10:00:00+00:00"},
    }
    texts = {
        "meta.json": json.dumps(meta),
        "overview.md": STUB,
        "decisions.md": ENTRY,
        "structure.md": TREE,
        "active_context.md": "# Active Context\n\n",
        "api_notes.md": "GET /hats",
        ".history/decisions_1.md": "Old.",
    }
    for name, text in texts.items():
        (project / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    return project


def run(owner, source):
    return import_ide_memory(owner, source.parent.parent)


def test_a_folder_comes_in_whole_and_once(source, client, owner, repo):
    assert (run(owner, source).sections, run(owner, source).sections) == (3, 0)
    assert {s.name: s.text for s in Section.objects.all()} == {
        "decisions": ENTRY,
        "structure": TREE,
        "api_notes": "GET /hats",
    }
    assert str(Section.objects.get(name="decisions").updated_at.date()) == "2026-03-01"
    assert "s3cret" not in str(Notebook.objects.values())
    agent = client(owner, repo.path, folder=repo.path)
    assert agent.id() == "0123456789ab"
    agent.write("append", api_notes="POST /hats")
    assert "└── app.py  <!-- entry -->\n└── README.md\n" in agent.call("scan_project_structure")


def test_later_work_on_either_side_is_kept(source, agent, owner):
    agent.write(decisions="Mine.")
    run(owner, source)
    assert agent.read("decisions") == f"Mine.\n\n{ENTRY}"
    agent.write(decisions="Pruned.")
    run(owner, source)
    assert agent.read("decisions") == "Pruned."
    (source / "decisions.md").write_text(f"{ENTRY}\n\n---\nAnd a cache.")
    run(owner, source)
    revisions = SectionRevision.objects.count()
    run(owner, source)
    assert agent.read("decisions") == "Pruned.\n\n---\nAnd a cache."
    assert SectionRevision.objects.count() == revisions


def test_the_command_names_what_it_left_out_and_imports_the_rest(source, installation):
    root = source.parent.parent
    (root / "config.json").write_text('{"scan_depth": 2, "default_sections": []}')
    (root / "projects/broken").mkdir()
    (root / "projects/broken/meta.json").write_text("{")
    done = installation.run("import_ide_memory", root, check=False)
    assert done.returncode == 1
    assert "broken/meta.json is not valid JSON" in done.stderr
    assert "Sections imported: 3" in done.stdout
    assert (installation.home / "projects/0123456789ab/api_notes.md").read_text() == "GET /hats"
    assert json.loads((installation.home / "config.json").read_text())["scan_depth"] == 2
    assert "not an ide-memory folder" in installation.error("import_ide_memory", source)


def test_the_importer_is_told_of_a_redaction(source, owner):
    (source / "progress.md").write_text("Staging has password=hunter22")
    [note] = run(owner, source).notes
    assert "progress.md: What looked like a secret" in note
