import json
from dataclasses import replace

import pytest
from django.apps import apps
from django.core import serializers
from django.db import connection

from contexts.errors import Conflict, Forbidden
from contexts.models import Repository
from contexts.services import edit_context
from contexts.values import Evidence, Source
from ingestion.history.index import searcher_of
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from mcp_bridge.checking.state import open_session
from mcp_bridge.hooks import missed
from mcp_bridge.hooks.payloads import PROMPT, Event
from memory_site.erasure import erase_context, erase_proposal
from proposals.review import approve_proposal
from tests.factories import content, make_context, make_proposal
from tests.gitrepo import GitRepo

NEIGHBOUR = "We must never run two dumps at once because the app user cannot lock tables."
# Too short for redaction to take it for a key where nothing speaks of secrets.
KEY = "Zq8vN2xLp4Tr"


def everything_stored():
    rows = (row for model in apps.get_models() for row in model._base_manager.all())
    return json.dumps(json.loads(serializers.serialize("json", rows)))


@pytest.mark.parametrize("secret", [KEY, "walrus1987", "purple walrus teapot"])
def test_no_copy_stays_and_none_comes_back(owner, tmp_path, settings, secret):
    stated = f"The dump must be opened with {secret} because the vendor's tool asks for it."
    code = f"# {stated}\ndef dump():\n    return 1\n\n# {NEIGHBOUR}\ndef lock():\n    return 2\n"
    git = GitRepo(tmp_path / "shop")
    git.commit({"ops/dump.py": code}, f"Add the dump\n\n{stated}")
    repository = connect_repository(replace(owner, is_operator=True), str(git)).repository
    scan_now(repository)
    searcher_of(repository.history)
    neighbour = repository.proposals.get(summary__contains="two dumps")
    assert secret in neighbour.excerpt["text"]

    erase_proposal(owner, repository.proposals.get(summary__contains=secret).pk)
    assert secret not in everything_stored()
    assert not list(settings.DATA_DIR.glob("history/*/*"))
    git.commit({"ops/dump.py": f"import os\n{code}"}, f"Move it down\n\n{stated}")
    scan_now(repository, full=True)
    assert secret not in everything_stored()
    assert repository.history.commits.latest("position").subject == "Move it down"
    neighbour.refresh_from_db()
    assert neighbour.evidence[0]["quote"] == NEIGHBOUR
    assert "def lock" in neighbour.excerpt["text"]


def test_a_key_leaves_other_repositories_and_ordinary_words_stay(owner, repository):
    blog = Repository.objects.create(organization=owner.organization, name="acme/blog")
    other = make_context(owner, blog, f"Feeds are fetched with {KEY} over mysql8")
    edit_context(owner, other.pk, replace(other.content, why="The feed is private"))
    cited = Evidence(Source.AGENT, "a.py", quote=f"open({KEY})")
    near = make_proposal(owner, repository, "Stay on mysql8", evidence=(cited,))
    context = make_context(owner, repository, f"Dump mysql8 with {KEY}")
    edit_context(owner, context.pk, content("Dump mysql8 with the usual word"))

    erase_context(owner, context.pk)
    assert KEY not in everything_stored()
    other.refresh_from_db(), near.refresh_from_db()
    assert other.summary == "Feeds are fetched with [REDACTED] over mysql8"
    assert near.summary == "Stay on mysql8"


def test_a_refused_erasure_changes_nothing(owner, reviewer, repository):
    proposal = make_proposal(owner, repository, f"Dump it with {KEY}")
    context = approve_proposal(owner, proposal.pk)
    before = everything_stored()
    with pytest.raises(Conflict):
        erase_proposal(owner, proposal.pk)
    with pytest.raises(Forbidden):
        erase_context(reviewer, context.pk)
    assert everything_stored() == before


def test_copies_made_before_an_upgrade_go_too(transactional_db, owner, repository, settings):
    (copy := settings.DATA_DIR / "before-migration-1.sqlite3").write_text(KEY)
    erase_context(owner, make_context(owner, repository, f"Dump it with {KEY}").pk)
    assert copy.exists() == (connection.vendor != "sqlite")


def test_what_hooks_keep_on_this_machine_goes_too(owner, repository, settings):
    state = settings.DATA_DIR / "hooks"
    with open_session(state, "one") as store:
        name = store.keep_copy(KEY.encode())
    missed.keep(state, Event(PROMPT, "codex", "one", (), f"Dump it with {KEY}"))
    erase_context(owner, make_context(owner, repository, f"Dump it with {KEY}").pk)
    assert not list(missed.take(state, "one"))
    with open_session(state, "one") as store:
        assert store.copy(name) is None
