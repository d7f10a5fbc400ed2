import re
from dataclasses import replace
from io import StringIO

import pytest
import yaml
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from contexts import services
from contexts.errors import UserError
from contexts.marked_blocks import blank_blocks, with_block
from contexts.models import Context, Freshness
from contexts.scope import covers
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from mcp_bridge.rule_export.export import Export
from mcp_bridge.rule_export.knowledge import Knowledge
from mcp_bridge.rule_export.rendering import render_item
from mcp_bridge.setup.parts import rule_text
from proposals.models import Proposal
from proposals.review import approve_proposal
from tests.factories import make_context
from tests.gitrepo import GitRepo

RETRY = "Never retry a charge"
UTC = "Store every time in UTC"
WRITTEN = "# Shop\n\n- Always run the linter before you push.\n"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    checkout = GitRepo(tmp_path / "shop", remote="https://github.com/acme/shop.git")
    checkout.commit({"pay/client.py": "def charge(): ...\n"})
    monkeypatch.chdir(checkout)
    return checkout


@pytest.fixture
def shop(owner, checkout):
    return connect_repository(replace(owner, is_operator=True), str(checkout)).repository


def export(*arguments):
    output = StringIO()
    call_command("export_rules", "--org", "Acme", *arguments, stdout=output, stderr=output)
    return output.getvalue()


def files(root):
    root = getattr(root, "path", root)
    found = (f for f in sorted(root.rglob("*")) if f.is_file() and ".git" not in f.parts)
    return {
        f.relative_to(root).as_posix(): f.read_bytes().decode() for f in found if f.suffix != ".py"
    }


def only(checkout, folder):
    [text] = [text for name, text in files(checkout).items() if name.startswith(folder)]
    return text


def item(number, summary, *paths, **fields):
    return {
        **{"id": number, "repo": "acme/shop", "kind": "constraint", "summary": summary, "why": ""},
        **{"scope_paths": list(paths), "scope_symbols": [], "evidence": [], "revision": 1},
        **{"freshness": "fresh", "end_condition": "", "end_condition_met": False, **fields},
    }


def test_each_client_gets_its_own_format(owner, shop, checkout):
    checkout.write({".windsurf/rules/mine.md": "Mine", ".clinerules/mine.txt": "Mine"})
    make_context(owner, shop, RETRY, "pay", "**/*.sql", why="It bills twice.")
    make_context(owner, shop, UTC)
    make_context(owner, None, "Every service logs JSON")
    export()

    globs = ["**/*.sql", "pay/**"]
    for folder, front_matter in {
        ".claude/": {"paths": globs},
        ".clinerules/teamlore": {"paths": globs},
        ".github/instructions/": {"applyTo": ",".join(globs)},
    }.items():
        assert yaml.safe_load(only(checkout, folder).split("---")[1]) == front_matter
    assert "\nglobs: **/*.sql,pay/**\nalwaysApply: false\n" in only(checkout, ".cursor/")
    windsurf = only(checkout, ".windsurf/rules/teamlore")
    assert windsurf.startswith("---\ntrigger: glob\nglobs: **/*.sql,pay/**\n---\n")
    assert f"{RETRY}\n  Why: It bills twice." in windsurf
    agents = only(checkout, "AGENTS.md")
    assert UTC in agents and "logs JSON" in agents and RETRY not in agents


def test_only_the_marked_block_changes_and_a_repeat_changes_nothing(owner, shop, checkout):
    before = "\ufeff" + with_block(WRITTEN, "tools", "Call get_context.").replace("\n", "\r\n")
    checkout.write({"AGENTS.md": before})
    context = make_context(owner, shop, UTC)
    assert export() == "Updated AGENTS.md\n"
    first = files(checkout)
    assert first["AGENTS.md"].startswith(before) and not re.search(r"(?<!\r)\n", first["AGENTS.md"])
    assert "up to date" in export()
    assert files(checkout) == first

    services.retire_context(owner, context.pk, "")
    export()
    assert files(checkout) == {"AGENTS.md": before}


def test_only_what_is_in_force_is_exported(owner, shop, checkout, repository_of_a_stranger):
    old, new, gone, changed = (make_context(owner, shop, f"Fact {n}", "pay/") for n in "ABCD")
    export()
    services.supersede_context(owner, old.pk, new)
    Context.objects.filter(pk=gone.pk).update(freshness=Freshness.GONE)
    Context.objects.filter(pk=changed.pk).update(freshness=Freshness.CHANGED)
    export()
    assert set(re.findall(r"Fact \w", "".join(files(checkout).values()))) == {"Fact B", "Fact D"}
    assert "Fact D\n  Possibly outdated" in only(checkout, ".cursor/")


@pytest.fixture
def repository_of_a_stranger(stranger):
    make_context(stranger, None, "Fact X")


def test_files_go_with_their_last_context_but_not_with_what_people_added(owner, shop, checkout):
    context = make_context(owner, shop, RETRY, "pay/")
    export()
    [annotated] = (checkout.path / ".cursor/rules").iterdir()
    annotated.write_text(annotated.read_text() + "\n- My own rule.\n")
    checkout.write({".cursor/rules/teamlore-tools.mdc": with_block("", "tools", "Ask.")})
    services.retire_context(owner, context.pk, "")
    export()
    assert sorted(files(checkout)) == [
        f".cursor/rules/{annotated.name}",
        ".cursor/rules/teamlore-tools.mdc",
    ]
    assert "My own rule" in annotated.read_text() and RETRY not in annotated.read_text()


def test_check_fails_when_out_of_date_and_writes_nothing(owner, shop, checkout):
    make_context(owner, shop, RETRY, "pay/")
    with pytest.raises(UserError, match=r"out of date.*Run: teamlore export_rules"):
        export("--check")
    assert files(checkout) == {}
    export()
    checkout.write({name: text.replace("\n", "\r\n") for name, text in files(checkout).items()})
    assert "up to date" in export("--check")


def test_a_scan_mines_the_text_beside_the_block_and_nothing_from_it(owner, shop, checkout):
    reason = "We must never do otherwise, because the gateway breaks on Windows; see issue #4."
    make_context(owner, shop, f"{RETRY}, because it bills twice", "pay/", why=reason)
    make_context(owner, shop, f"Always {UTC.lower()}", why=reason)
    checkout.write({"AGENTS.md": WRITTEN, "CLAUDE.md": "# Claude\n", "GEMINI.md": "# Gemini\n"})
    export()
    checkout.commit()
    scan_now(shop, full=True)
    [mined] = Proposal.objects.all()
    assert mined.summary == "Shop: Always run the linter before you push."

    approve_proposal(owner, mined.pk)
    export()
    assert only(checkout, "AGENTS.md").count("run the linter") == 1
    assert "run the linter" in only(checkout, "GEMINI.md")
    checkout.write({"AGENTS.md": only(checkout, "AGENTS.md").replace(WRITTEN, "")})
    export()
    assert "run the linter" in only(checkout, "AGENTS.md")


def test_another_installation_cannot_wipe_the_export(tmp_path):
    Export(tmp_path, Knowledge.of("ours", [item(1, RETRY, "pay/"), item(2, UTC)])).write()
    before, empty = files(tmp_path), Knowledge.of("theirs", [])
    with pytest.raises(UserError, match="another teamlore installation"):
        Export(tmp_path, empty).write()
    assert files(tmp_path) == before
    Export(tmp_path, empty, force=True).write()
    assert files(tmp_path) == {}


def test_the_choice_of_clients_is_remembered(owner, shop, checkout):
    make_context(owner, shop, RETRY, "pay/")
    export()
    export("--client", "cursor")
    assert {name.split("/")[0] for name in files(checkout)} == {".cursor", "AGENTS.md"}
    assert "up to date" in export("--check")


@pytest.mark.parametrize(
    ("claude_md", "copies"), [(None, 1), ("@AGENTS.md\n", 1), ("link", 1), ("# Mine\n", 2)]
)
def test_claude_code_gets_general_rules_exactly_once(tmp_path, claude_md, copies):
    (tmp_path / "AGENTS.md").write_text(WRITTEN)
    if claude_md == "link":
        (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    elif claude_md:
        (tmp_path / "CLAUDE.md").write_text(claude_md)
    Export(tmp_path, Knowledge.of("ours", [item(1, UTC)])).write()
    assert (
        sum(UTC in text for name, text in files(tmp_path).items() if name != "CLAUDE.md") == copies
    )


@pytest.mark.parametrize("link", ["AGENTS.md", ".cursor"])
def test_nothing_is_written_through_a_link_out_of_the_checkout(tmp_path, link):
    root, outside = tmp_path / "shop", tmp_path / "outside"
    root.mkdir()
    (root / link).symlink_to(outside)
    with pytest.raises(UserError, match="out of the checkout"):
        Export(root, Knowledge.of("ours", [item(1, RETRY, "pay/")])).write()
    assert files(tmp_path) == {}


def test_a_damaged_block_is_named_and_left_alone(owner, shop, checkout):
    checkout.write({"AGENTS.md": f"<!-- teamlore:begin rules -->\n{WRITTEN}"})
    make_context(owner, shop, RETRY, "pay/")
    with pytest.raises(UserError, match=r"AGENTS\.md: line 1: "):
        export()
    assert list(files(checkout)) == ["AGENTS.md"]


def test_a_large_team_stays_within_every_limit_and_loses_no_scoped_rule(tmp_path):
    why = "理由 " * 300
    scoped = [item(n, f"Fact {n}.", f"app/m{n % 7}/[id] {n}.py", why=why) for n in range(300)]
    wide = item(300, "Fact 300.", *(f"app/m1/a_long_name_{n}.py" for n in range(200)))
    general = [item(1000 + n, f"General {n} " + "word " * 30, why=why) for n in range(300)]
    (tmp_path / "AGENTS.md").write_text("Mine. " * 2000)
    export = Export(tmp_path, Knowledge.of("ours", [*scoped, wide, *general]))
    export.write()

    written = files(tmp_path)
    assert len(written["AGENTS.md"].encode()) < 32 * 1024
    omitted = 300 - written["AGENTS.md"].count("General")
    assert f"{omitted} more did not fit" in written["AGENTS.md"] and str(omitted) in export.notes[0]
    copilot = [text for name, text in written.items() if name.startswith(".github/")]
    assert max(len(text.replace("\n", "\r\n")) for text in copilot) <= 4_000
    for context in (*scoped, wide):
        [text] = [text for text in copilot if context["summary"] in text]
        globs = yaml.safe_load(text.split("---")[1])["applyTo"].split(",")
        assert any(covers(glob, context["scope_paths"][0]) for glob in globs)


hostile = st.lists(
    st.sampled_from([*"`\\ \na", "``", "@/etc/hosts", "<!-- teamlore:end rules -->", "# ", "---"]),
    max_size=12,
).map("".join)


@given(hostile, hostile, hostile)
def test_stored_text_can_end_no_block_and_import_no_file(summary, why, scope):
    entry = render_item(item(1, summary, f"src/{scope}", why=why))
    assert not blank_blocks(with_block("", "rules", entry)).strip()
    [inline] = [token for token in MarkdownIt().parse(entry) if token.type == "inline"]
    for token in inline.children:
        assert token.type != "html_inline"
        assert token.type != "text" or not re.search(r"(?:^|\s)@/", token.content)


def test_it_will_not_write_one_repository_into_the_checkout_of_another(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(GitRepo(tmp_path / "blog", remote="https://github.com/acme/blog.git"))
    with pytest.raises(UserError, match="not a checkout of acme/shop"):
        export("--repo", "acme/shop")


def test_a_team_server_gives_the_same_files(installation, checkout, tmp_path):
    installation.run("connect", checkout)
    rows = tmp_path / "rows.jsonl"
    rows.write_text(
        f'{{"kind": "constraint", "summary": "{RETRY}", "scope_paths": ["pay/"]}}\n'
        f'{{"kind": "convention", "summary": "{UTC}"}}\n'
    )
    installation.run("import_contexts", rows, "--approve", cwd=checkout)
    installation.run("export_rules", cwd=checkout.path / "pay")
    token = installation.run("token", "create", "ci", "--scope", "read").stdout.strip()

    fork = checkout.clone(tmp_path / "fork")
    fork.set_remote("git@github.com:ada/shop.git")
    fork.set_remote("git@github.com:acme/shop.git", "upstream")
    laptop = {"TEAMLORE_HOME": str(tmp_path / "laptop"), "TEAMLORE_TOKEN": token}
    with installation.serve() as url:
        installation.run("export_rules", "--url", url, cwd=fork, env=laptop)
    assert files(fork) == files(checkout) and RETRY in only(fork, ".claude/")


def test_what_concerns_unmerged_code_says_so():
    assert "not on the default branch" in render_item(item(1, RETRY, "v2.py", freshness="unmerged"))


@pytest.mark.parametrize("name", ["CLAUDE.md", "GEMINI.md"])
def test_a_new_agents_file_hides_no_instructions_from_zed(owner, shop, checkout, name):
    make_context(owner, shop, UTC)
    checkout.write({name: WRITTEN})
    export()
    agents = files(checkout)["AGENTS.md"]
    assert UTC in agents and f"are in `{name}`" in agents and WRITTEN.strip() in agents
    export("--check")
    checkout.write({name: "- A long rule.\n" * 3_000})
    export()
    agents = files(checkout)["AGENTS.md"]
    assert UTC in agents and f"are in `{name}`" in agents and "A long rule" not in agents
    checkout.write({"AGENTS.md": f"Mine.\n\n{agents}"})
    export()
    assert "own instructions" not in files(checkout)["AGENTS.md"]


def test_nor_does_one_that_holds_only_the_rule_of_setup(owner, shop, checkout):
    make_context(owner, shop, UTC)
    checkout.write({"CLAUDE.md": WRITTEN, "AGENTS.md": rule_text("", "")})
    export()
    assert WRITTEN.strip() in files(checkout)["AGENTS.md"]
