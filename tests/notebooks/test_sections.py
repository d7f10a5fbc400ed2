import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from contexts.models import Notebook, Section, SectionRevision, Writer
from notebooks.sections import save_sections, sync_files

LONG = "".join(f"Line {number} of the plan.\n" for number in range(200))


def test_an_overwrite_says_what_went_and_keeps_it(agent):
    agent.write(progress=LONG)
    reply = agent.write(progress="Done.")
    assert "200 earlier lines went" in reply
    assert 'section "progress" and revision 1' in reply
    assert agent.read("progress") == "Done."
    assert agent.read("progress", revision=1) == LONG.rstrip()
    assert "revisions 1 to 2" in agent.error("get_memory_section", section="progress", revision=3)


def test_an_overwrite_after_an_outdated_read_is_a_conflict(agent, client, owner, tmp_path):
    agent.write(decisions="One.")
    other = client(owner, agent.path, folder=tmp_path)
    other.call("load_memory")
    agent.write(decisions="Two.")
    other.write("append", decisions="Three.")
    conflict = other.error("update_memory", sections={"progress": "New.", "decisions": "Mine."})
    assert "## decisions (revision 3)\n\nTwo.\n\nThree." in conflict
    assert "empty" in agent.read("progress")
    assert "revision 4" in other.write(decisions="Merged.")
    assert "Conflict" in other.error(
        "update_memory", sections={"decisions": "x"}, revisions={"decisions": 3}
    )


def test_an_append_comes_back_intact_once(agent):
    entry = "---\ntitle: x\n---\n\n## Notes\n\n  indented  \n---"
    agent.write(decisions="First")
    agent.write("append", decisions=entry)
    assert "already has" in agent.write("append", decisions=entry)
    agent.write("append", decisions="Last")
    assert agent.read("decisions") == f"First\n\n{entry}\n\nLast"
    assert agent.read("decisions", revision=2) == f"First\n\n{entry}"
    agent.write(decisions="")
    agent.write("append", decisions="Last")
    assert agent.read("decisions") == "Last"


def test_appends_from_many_clients_all_land(agent, owner):
    notebook = Notebook.objects.get()

    def append(number):
        save_sections(owner, notebook, {"progress": f"Step {number}."}, Writer.AGENT, append=True)
        connection.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(18)))
    assert sorted(agent.read("progress").split("\n\n")) == sorted(f"Step {n}." for n in range(18))
    assert Section.objects.get().revision == 18


def test_bad_sections_are_refused_and_nothing_is_saved(agent):
    for name in ("設計", "../x", "decision", ""):
        error = agent.error("update_memory", sections={"overview": "x", name: "y"})
        assert "is not one of overview, structure" in error
    assert "sections" in agent.error("update_memory", sections={})
    assert "twice" in agent.error("update_memory", sections={"overview": "a", "Overview": "b"})
    assert "limit" in agent.error("update_memory", sections={"overview": "x " * 500_001})
    assert "nothing to append" in agent.error(
        "update_memory", sections={"overview": " "}, mode="append"
    )
    assert not SectionRevision.objects.exists()
    agent.call("update_memory", sections='{"Active Context": "Carts."}')
    assert agent.read("activeContext") == "Carts."


def test_a_long_notebook_is_cut_and_can_be_read_on(agent):
    agent.write(overview="Short.", progress=LONG * 20 + "Newest.")
    loaded = agent.call("load_memory")
    assert len(loaded) < 26_000
    assert all(text in loaded for text in ("Short.", "Newest.", "characters cut here"))
    parts, offset = [], 0
    while cut := re.search(
        r"\n\n\[.* offset (\d+)\.\]$", part := agent.read("progress", offset=offset)
    ):
        parts.append(part[: cut.start()])
        offset = int(cut[1])
    assert "\n".join([*parts, part]) == LONG * 20 + "Newest."


def test_secrets_are_redacted(agent):
    assert "redacted" in agent.write(overview="Login with password=hunter2x")
    assert "hunter2x" not in agent.call("load_memory") + str(SectionRevision.objects.values())


def test_notes_are_never_team_context(agent, repository):
    agent.write(decisions="Always use zeppelins in src/app.py")
    served = agent.session.call("get_context", repo="acme/shop", paths=["src/app.py"])
    assert "zeppelin" not in served


def test_an_edit_by_hand_shows_and_is_not_overwritten(agent, files, client, owner, tmp_path):
    assert len(list(files.glob("*.md"))) == 5
    agent.write(overview="By the agent.")
    assert (files / "overview.md").read_text() == "By the agent."
    edited = "\ufeffBy hand.\r\npassword=hunter2x\r\n".encode()
    (files / "overview.md").write_bytes(edited)
    newcomer = client(owner, agent.path, folder=tmp_path)
    for writer in (agent, newcomer):
        assert "By hand." in writer.error("update_memory", sections={"overview": "Mine."})
    assert agent.read("overview") == "By hand.\npassword=[REDACTED]"
    assert (files / "overview.md").read_bytes() == edited
    assert Section.objects.get().revision == 2
    (files / "overview.md").write_text("Again.")
    agent.write("append", overview="More.")
    assert (files / "overview.md").read_text() == "Again.\n\nMore."


def test_an_append_or_a_rescan_leaves_an_edit_by_hand_guarded(
    agent, files, client, owner, tmp_path
):
    for name in ("progress", "structure"):
        (files / f"{name}.md").write_text("By hand.")
    agent.write("append", progress="More.")
    agent.call("scan_project_structure")
    newcomer = client(owner, agent.path, folder=tmp_path)
    for name in ("progress", "structure"):
        assert "By hand." in newcomer.error("update_memory", sections={name: "Mine."})
        assert "Saved" in newcomer.write(**{name: "Merged."})


def test_saving_a_file_in_another_form_is_no_edit(agent, files):
    agent.write(overview="One.\nTwo.\n")
    (files / "overview.md").write_bytes("\ufeffOne.\r\nTwo.\r\n".encode())
    assert "revision 2" in agent.write(overview="Three.")


def test_an_unreadable_file_is_named_and_left_alone(agent, files):
    agent.write(overview="Before.")
    (files / "overview.md").write_text("Café", encoding="utf-16")
    loaded = agent.call("load_memory")
    assert "Before." in loaded
    assert "overview.md is not UTF-8" in loaded
    assert "not UTF-8" in agent.error("update_memory", sections={"overview": "x"}, mode="append")
    agent.write(progress="Others still work.")
    assert (files / "overview.md").read_text(encoding="utf-16") == "Café"


def test_a_new_file_is_a_section_and_a_link_stays_a_link(agent, files, tmp_path):
    (tmp_path / "mine.md").write_text("GET /hats")
    (files / "api.md").symlink_to(tmp_path / "mine.md")
    agent.write("append", api="POST /hats")
    assert (tmp_path / "mine.md").read_text() == agent.read("api") == "GET /hats\n\nPOST /hats"


def test_sync_takes_edits_in_and_rebuilds_lost_files(agent, files):
    (files / "progress.md").write_text("By hand.")
    sync_files()
    shutil.rmtree(files.parent)
    sync_files()
    assert (files / "progress.md").read_text() == "By hand."


def test_a_full_disk_changes_nothing(agent, files, monkeypatch):
    agent.write(overview="Old.", progress="Old.")
    calls = []

    def fail_the_second(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_the_second)
    assert "No space" in agent.error("update_memory", sections={"overview": "N", "progress": "N"})
    assert agent.read("overview") == agent.read("progress") == "Old."


def test_an_entry_repeated_after_another_is_no_retry(agent):
    entries = ["- tests pass", "- tests FAIL", "- tests pass", "pass"]
    for entry in entries:
        assert "Appended" in agent.write("append", progress=entry)
    assert agent.read("progress") == "\n\n".join(entries)


def test_redaction_never_costs_a_file_its_own_words(agent, files):
    typed = "Staging:\npassword=hunter2x\n"
    (files / "decisions.md").write_text(typed)
    agent.write("append", decisions="One.")
    agent.write("append", decisions="Two.")
    assert (files / "decisions.md").read_text() == f"{typed}\nOne.\n\nTwo."
    loaded = agent.call("load_memory")
    assert "decisions is shown with a secret redacted" in loaded and "hunter2x" not in loaded
    reply = agent.write(decisions="Tidied.")
    assert str(original := files / "decisions.3.md") in reply
    assert original.read_text() == f"{typed}\nOne.\n\nTwo."
    assert (files / "decisions.md").read_text() == "Tidied."
    assert "decisions.3" not in agent.call("load_memory")
    assert not SectionRevision.objects.filter(text__contains="hunter2x")


def test_a_linked_file_is_replaced_whole_and_keeps_its_mode(agent, files, tmp_path):
    own = tmp_path / "notes.md"
    own.write_text("Mine.")
    own.chmod(0o600)
    (files / "progress.md").unlink()
    (files / "progress.md").symlink_to(own)
    with own.open() as opened_before:
        agent.write("append", progress="More.")
        assert opened_before.read() == "Mine."
    assert (own.read_text(), own.stat().st_mode & 0o777) == ("Mine.\n\nMore.", 0o600)
    assert (files / "progress.md").is_symlink()
