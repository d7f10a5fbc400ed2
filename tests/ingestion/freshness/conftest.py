from dataclasses import replace

import pytest

from contexts.values import Evidence, Source
from ingestion.repositories.connect import connect_repository
from ingestion.scanning.scanner import scan_now
from proposals.models import Action, Proposal
from tests.factories import make_context
from tests.gitrepo import GitRepo
from tests.ingestion.freshness.shop import CLIENT, RULE


class Project:
    """A connected repository whose every commit is scanned."""

    def __init__(self, owner, path, files, name="acme/shop"):
        self.owner = owner
        self.git = GitRepo(path, remote=f"https://github.com/{name}.git")
        self.git.commit(files)
        operator = replace(owner, is_operator=True)
        self.repository = connect_repository(operator, str(self.git)).repository
        self.scan()

    def scan(self, **options):
        outcome = scan_now(self.repository, **options)
        assert not outcome.errors
        return outcome

    def commit(self, files=None, message="Change files"):
        commit = self.git.commit(files, message)
        self.scan()
        return commit

    def approve(self, *paths, symbols=(), quote=None, summary="Never retry a charge", **fields):
        if quote:
            fields["evidence"] = (Evidence(Source.COMMENT, paths[0], 1, 1, quote=quote),)
        return make_context(
            self.owner, self.repository, summary, *paths, scope_symbols=symbols, **fields
        )

    def approve_rule(self, path="pay/client.py"):
        return self.approve(path, symbols=("Client.charge",), quote=RULE)

    def state(self, context):
        context.refresh_from_db()
        return context.freshness, *context.scope_paths, *context.scope_symbols

    def rechecks(self, context):
        return list(Proposal.objects.open().filter(target=context, action=Action.RECHECK))


@pytest.fixture
def project_with(owner, tmp_path):
    return lambda files: Project(owner, tmp_path / "shop", files)


@pytest.fixture
def shop(project_with):
    return project_with({"pay/client.py": CLIENT, "pay/fees.py": "RATE = 3\n", "README.md": "Shop"})
