import io
import json

import pytest
from django.core.management import call_command

from contexts.errors import UserError
from contexts.models import AuditEvent, Context, Repository
from contexts.services import edit_context, retire_context, supersede_context
from contexts.values import Evidence, Source
from proposals.intake import submit_candidates
from proposals.models import Proposal
from tests.factories import candidate, content, make_context

ROWS = [{"kind": "plan", "summary": "Café ünï\u2028code"}, {"kind": "decision", "summary": "Two"}]
TEXT = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def run(tmp_path, monkeypatch, repository):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, data=None):
        if data is not None:
            (tmp_path / "rows").write_bytes(data.encode() if isinstance(data, str) else data)
        call_command(*arguments, stdout=(out := io.StringIO()), stderr=io.StringIO())
        return out.getvalue()

    return run


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        "\n\n" + TEXT.replace("\n", "\r\n\r\n"),
        TEXT.replace("kind", "Kind").replace("plan", "PLAN"),
    ],
)
def test_rows_become_proposals_once_however_the_file_was_saved(run, data):
    assert run("import_contexts", "rows", data=data).startswith("Imported 2 proposals")
    assert run("import_contexts", "rows", data=TEXT).startswith("Imported 0 proposals; 2 already")
    assert [p["summary"] for p in json.loads(run("proposals", "--json"))] == [
        "Café ünï code",
        "Two",
    ]
    assert not Context.objects.exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"{oops", "line 3: not valid JSON"),
        (b'{"a":' + b"[" * 100_000, "line 3: not valid JSON"),
        (b"[", "line 3: starts a JSON array"),
        (b"7", "line 3: must be a JSON object"),
        (b'{"kind": "plan", "summary": "x", "scope": "pay/"}', "line 3: scope: must be an object"),
        (b'{"kind": "idea", "summary": "x"}', "line 3: kind: 'idea' is not one of"),
        (b'{"kind": "plan", "summary": "x", "repo": "no/such"}', "line 3: .*no/such"),
        (b'{"kind": "plan", "summary": "caf\xe9"}', "line 3: not valid UTF-8"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_line_is_named_and_nothing_is_stored(run, line, message):
    with pytest.raises(UserError, match=message):
        run("import_contexts", "rows", "--approve", data=TEXT.encode() + line)
    assert not Context.objects.exists()


def test_approving_later_takes_over_the_open_proposals(run, owner):
    run("import_contexts", "rows", data=TEXT)
    run("import_contexts", "rows", "--approve")
    edit_context(owner, Context.objects.first().pk, content("Reworded"))
    run("import_contexts", "rows", "--approve")
    assert (Context.objects.count(), Proposal.objects.open().count()) == (2, 0)
    assert AuditEvent.objects.filter(action="imported").count() == 2


def test_an_export_comes_back_whole_in_another_organization(run, owner, stranger, repository):
    quote = Evidence(Source.COMMENT, "a.py", 1, 2, "abc123", "The bank says so")
    old = make_context(owner, repository, "Old", "a.py")
    new = make_context(owner, repository, "New", "a.py", why="Because", evidence=(quote,))
    supersede_context(owner, old.pk, new)
    retire_context(owner, make_context(owner, repository, "Gone").pk)
    make_context(owner, None, "Team rule", scope_tags=("python",))
    exported = run("export_contexts", "--all", "--org=Acme")
    assert "0 contexts" in run("import_contexts", "rows", "--approve", "--org=Acme", data=exported)

    copy = Repository.objects.create(organization=stranger.organization, name=repository.name)
    run("import_contexts", "rows", "--approve", "--org=Other")

    def comparable(text):
        rows = {row["id"]: row for row in map(json.loads, text.splitlines())}
        successor = {
            pk: rows.get(row["superseded_by"], {}).get("summary") for pk, row in rows.items()
        }
        own = {"id": None, "revision": None}
        return {r["summary"]: r | own | {"superseded_by": successor[pk]} for pk, r in rows.items()}

    assert comparable(run("export_contexts", "--all", "--org=Other")) == comparable(exported)
    assert len(run("export_contexts", "--org=Other", "--repo=acme/shop").splitlines()) == 3
    assert submit_candidates(copy, [candidate("The bank says so")]).added == 0


def test_a_limit_above_the_cap_reaches_into_the_backlog(run, repository):
    submit_candidates(repository, [candidate(f"Fact {n}", f"{n}.py") for n in range(40)])
    counts = [len(json.loads(run("proposals", "--json", *limit))) for limit in ([], ["--limit=30"])]
    assert counts == [25, 30]
    assert run("proposals", "--limit=1").startswith("#")


def test_a_row_may_be_written_as_an_agent_or_a_data_frame_would(run):
    scope, evidence = {"paths": ["pay/"], "symbols": ["charge"]}, {"path": "a.py", "start": 3.0}
    run(
        "import_contexts", "rows", data=json.dumps(ROWS[1] | {"scope": scope, "evidence": evidence})
    )
    proposal = Proposal.objects.get()
    assert (proposal.scope_paths, proposal.scope_symbols) == (["pay/"], ["charge"])
    assert proposal.evidence[0]["start"] == 3


def test_callers_checks_and_lookups_survive_import_and_export(run):
    checks = [{"type": "forbid", "pattern": r"\bnow\(", "paths": ["db/"]}]
    evidence = [{"source": "conversation", "quote": "No clocks in models", "verified": True}]
    row = ROWS[1] | {"scope": {"callers": True}, "checks": checks, "evidence": evidence}
    run("import_contexts", "rows", "--approve", data=json.dumps(row))
    exported = json.loads(run("export_contexts"))
    assert (exported["scope_callers"], exported["checks"]) == (True, checks)
    assert evidence[0].items() <= exported["evidence"][0].items()
    assert "1 already known" in run("import_contexts", "rows", data=json.dumps(exported))


def test_absolute_paths_are_placed_or_refused(run):
    row = ROWS[1] | {"scope_paths": ["/home/ada/shop/pay/*.{c,h}"]}
    run("import_contexts", "rows", data=json.dumps(row))
    assert Proposal.objects.get().scope_paths == ["pay/*.c", "pay/*.h"]
    with pytest.raises(UserError, match="line 1: scope_paths: /etc/hosts/a is outside"):
        run("import_contexts", "rows", data=json.dumps(ROWS[0] | {"paths": ["/etc/hosts/a"]}))


def test_the_list_marks_a_quote_that_was_not_found(run):
    evidence = [{"path": "a.py", "quote": "Two it is", "verified": False}]
    run("import_contexts", "rows", data=json.dumps(ROWS[1] | {"evidence": evidence}))
    assert "Quote not found in a.py" in run("proposals")
