import pytest

from contexts.retrieval import Query, retrieve
from ingestion.repositories.locate import Located
from mcp_bridge.answers import answer_query
from tests.factories import make_context
from tests.meaning import model_folder


@pytest.fixture
def add(owner, repository):
    return lambda summary, *paths, **more: make_context(owner, repository, summary, *paths, **more)


@pytest.fixture
def ask(owner, repository):
    def answer(checkout=None, **query):
        if checkout:
            return retrieve(owner, repository, Query(**query), checkout)
        return answer_query(owner, Located(repository), Query(**query), None)

    return answer


@pytest.fixture
def found(ask):
    return lambda **query: [match.context.summary for match in ask(**query).matches]


@pytest.fixture
def meaning(settings):
    settings.EMBEDDING_MODEL = model_folder()


@pytest.fixture(params=["words alone", "with the model"])
def either_way(request):
    if request.param == "with the model":
        request.getfixturevalue("meaning")
