import re

import pytest

from tests.gitrepo import GitRepo
from tests.mcp_client import in_process


class Agent:
    """A client at work on one project."""

    def __init__(self, session, path):
        self.session, self.path = session, str(path)

    def init(self, **arguments):
        return self.session.call("init_project", projectPath=self.path, **arguments)

    def id(self, **arguments):
        return re.search(r"Project id: (\w+)", self.init(**arguments))[1]

    def call(self, tool, **arguments):
        return self.session.call(tool, projectIdOrPath=self.path, **arguments)

    def error(self, tool, **arguments):
        return self.session.error(tool, projectIdOrPath=self.path, **arguments)

    def write(self, mode="overwrite", **sections):
        return self.call("update_memory", sections=sections, mode=mode)

    def read(self, section, **arguments):
        """The section's text, without the heading and the next step."""
        reply = self.call("get_memory_section", section=section, **arguments)
        return reply.partition("\n\n")[2].rpartition("\n\nNext: ")[0]

    def at(self, path):
        return Agent(self.session, path)


@pytest.fixture
def client(transactional_db, tmp_path):
    """Opens another client. Without a folder it is a remote one."""
    from contextlib import ExitStack

    with ExitStack() as stack:

        def open_client(actor, path, folder=None, repo=None):
            return Agent(stack.enter_context(in_process(actor, folder, repo)), path)

        yield open_client


@pytest.fixture
def repo(tmp_path):
    repo = GitRepo(tmp_path / "work/shop", remote="git@github.com:acme/shop.git")
    repo.commit({"src/app.py": "", "README.md": "# Shop\n\nSells hats to people online.\n"})
    return repo


@pytest.fixture
def agent(client, owner, repo):
    agent = client(owner, repo.path, folder=repo.path)
    agent.init()
    return agent


@pytest.fixture
def files(agent, data_dir, settings):
    """The folder of the project's files."""
    if not settings.EMBEDDED:
        pytest.skip("sections are files only beside the embedded database")
    return data_dir / "projects" / agent.id()
