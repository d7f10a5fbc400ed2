import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.models import SectionRevision
from ingestion.file_tree.overview import draft_overview
from ingestion.models import FileTree
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from notebooks.config import Config
from notebooks.listing import ScannedListing
from notebooks.structure import draw_structure


def tree(agent, **arguments):
    agent.call("scan_project_structure", **arguments)
    return agent.read("structure")


def test_the_tree_honours_gitignore_without_git_and_follows_no_link(agent, tmp_path):
    project = tmp_path / "plain"
    written = {".gitignore": "\ufeff*.log\r\nout/\r\n[\\\n", "a/.gitignore": "!keep.log\n/b.py"}
    for name in [
        *written,
        "x.log",
        "out/o.py",
        "a/keep.log",
        "a/b.py",
        "a/c/b.py",
        "node_modules/m.js",
    ]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(written.get(name, ""), newline="")
    (project / "outside").symlink_to(tmp_path)
    plain = agent.at(project)
    plain.init()
    assert tree(plain).split("\n") == [
        "```",
        "├── a/",
        "│   ├── c/",
        "│   │   └── b.py",
        "│   ├── keep.log",
        "│   └── .gitignore",
        "├── outside",
        "└── .gitignore",
        "```",
    ]


def test_limits_share_the_room_between_folders(agent, repo):
    repo.write({f"big/{number}.py": "" for number in range(50)})
    assert "app.py" not in tree(agent, maxDepth=1)
    limited = tree(agent, maxFiles=8)
    assert "app.py" in limited
    assert "… 46 more" in limited
    assert "maxDepth" in agent.error("scan_project_structure", maxDepth=0)


@pytest.mark.parametrize("note", ["  # entry", " — entry", " <!-- entry -->", ": entry", " entry"])
def test_notes_survive_rescans(agent, repo, note):
    repo.write({"lib/app.py": ""})
    before = tree(agent).replace(
        "├── src/\n│   └── app.py", f"├── src/  # code\n│   └── app.py{note}"
    )
    agent.write(structure=f"Read me first.\n\n{before}\n\nAnd last.")
    repo.write({"src/new.py": ""})
    after = tree(agent)
    assert f"├── src/  # code\n│   ├── app.py{note}\n│   └── new.py" in after
    assert (after.count("entry"), after[:14], after[-9:]) == (1, "Read me first.", "And last.")
    assert f"- `src/app.py`{note}" in tree(agent, maxDepth=1)
    assert tree(agent) == after


def test_the_note_on_a_deleted_file_and_a_hand_written_section_are_kept(agent, repo):
    agent.write(structure="- src holds the code")
    agent.write(structure=tree(agent).replace("app.py", "app.py  # entry"))
    repo.write({"src/app.py": None})
    assert "- `src/app.py`  # entry\n\n- src holds the code" in tree(agent)


NAMES = st.text("ab #.-é`\n", min_size=1, max_size=5)


@given(st.lists(st.lists(NAMES, min_size=1, max_size=3).map("/".join), max_size=6))
def test_redrawing_any_tree_changes_nothing(paths):
    listing = ScannedListing(FileTree(paths=paths))
    drawn = draw_structure(listing, Config(), "").text
    assert draw_structure(listing, Config(), drawn).text == drawn


def test_config(client, owner, repo, data_dir):
    repo.write({"docs/a.md": "", "src/deep/x.py": "", "a.CSV": ""})
    config = {
        "auto_initialize": True,
        "scan_depth": "2",
        "preserve_annotations": False,
        "ignored_dirs": ["docs/"],
        "ignored_extensions": ["csv"],
    }
    (data_dir / "config.json").write_text(json.dumps(config), encoding="utf-8-sig")
    agent = client(owner, repo.path, folder=repo.path)
    agent.init()
    drawn = agent.read("structure")
    assert drawn == "```\n├── src/\n│   ├── deep/\n│   └── app.py\n└── README.md\n```"
    agent.write(structure=drawn.replace("app.py", "app.py  # entry"))
    assert tree(agent) == drawn
    for text, cause in {
        "{,": "not valid JSON",
        '{"max_files": -1}': "max_files must be",
        '{"depth": 1}': "'depth' is not",
    }.items():
        (data_dir / "config.json").write_text(text)
        assert cause in agent.error("scan_project_structure")


def test_auto_initialize_drafts_an_overview_once(agent, repo):
    manifest = {"name": "shop", "dependencies": {"react": "1"}, "scripts": {"test": "x"}}
    repo.write({"package.json": json.dumps(manifest), "pyproject.toml": "[broken"})
    agent.init(autoInitialize=True)
    overview = agent.read("overview")
    for fact in ("Sells hats", "Languages: Python", "Depends on: react", "Scripts: test"):
        assert fact in overview
    agent.write(overview="Mine.")
    agent.init(autoInitialize=True)
    assert agent.read("overview") == "Mine."


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["lib>=1"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nlib = "1"'),
        ("requirements.txt", "# pins\n-r base.txt\ngit+https://x.test/y\nlib==1"),
        ("Cargo.toml", '[dependencies]\nlib = "1"'),
        ("go.mod", "module m\nrequire (\n\tlib v1.0.0\n\tother v1.0.0 // indirect\n)"),
        ("Gemfile", "gem 'lib'"),
        ("composer.json", '{"require": {"lib": "1"}}'),
        ("pom.xml", "<dependency><groupId>g</groupId><artifactId>lib</artifactId>"),
        ("app/build.gradle.kts", '  implementation("g:lib:1")'),
        ("src/A/A.csproj", '<PackageReference Include="lib" />'),
    ],
)
def test_manifests(path, text):
    assert draft_overview([path], lambda _: text).endswith("Depends on: lib\n")


def test_over_http_the_tree_is_the_connected_repositorys(client, owner, member, repo):
    repository = connect_repository(replace(owner, is_operator=True), str(repo)).repository
    scan_now(repository)
    repo.write({"uncommitted.py": ""})
    remote = client(member, repo.path)
    remote.init(gitRemoteUrl="https://github.com/acme/shop", autoInitialize=True)
    loaded = remote.call("load_memory")
    assert ("app.py" in loaded, "Sells hats" in loaded, "uncommitted" in loaded) == (
        True,
        True,
        False,
    )
    repository.restricted = True
    repository.save()
    assert "cannot see" in remote.error("scan_project_structure")


def test_prune_names_missing_files_and_changes_nothing(agent, repo):
    repo.write({"src/old.py": "", ".gitignore": "local.json", "local.json": "", "app/[id].tsx": ""})
    agent.call("scan_project_structure")
    repo.write({"src/old.py": None})
    agent.write(
        decisions="Keep app.py, ./src/app.py:12, src\\app.py, local.json and `app/[id].tsx`. Use "
        "Node.js and/or os.path, see https://x.test/a.py, `src/*.py`, /etc/x.json and `text/html`. "
        "Dropped lib/gone.ts, [legacy.rb] and `cache/`."
    )
    before = SectionRevision.objects.count()
    reply = agent.call("prune_memory")
    assert "- structure: `src/old.py`\n- decisions: `lib/gone.ts`, `legacy.rb`, `cache/`\n" in reply
    assert "Merge repeats" in reply
    assert "Use Node.js" in reply
    assert SectionRevision.objects.count() == before


def test_the_purpose_is_not_a_badge_or_a_sponsor():
    readme = (
        "[![Build](https://x.test/b.svg)](https://x.test)\n\n"
        "## Sponsors\n\nAcme pays for all this.\n\n"
        "## What is it?\n\nA [shop](https://x.test) that sells hats.\n\n"
        "## Install\n\nRun the installer now."
    )
    drafted = draft_overview(["README.md"], lambda _: readme)
    assert drafted == "### Purpose\n\n**What is it?**: A shop that sells hats.\n"


def test_a_waiting_note_returns_although_an_editor_padded_the_lines(agent):
    agent.write(structure=tree(agent).replace("app.py", "app.py  # entry"))
    agent.write(structure=tree(agent, maxDepth=1).replace("\n", " \n"))
    assert "└── app.py  # entry" in tree(agent)
