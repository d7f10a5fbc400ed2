from django.utils.html import escape

from contexts.models import Repository
from contexts.retrieval import Query, retrieve
from tests.factories import make_context


def test_it_shows_the_agents_answer_and_why(signed_in, owner, member, repository):
    make_context(owner, repository, "Never <script>retry</script> a charge", "pay/")
    asked = {"repo": repository.pk, "paths": "a.py\r\npay/client.py", "intent": "retry payments"}
    page = signed_in(member).get("/admin/try/", asked).text
    query = Query(paths=["a.py", "pay/client.py"], intent="retry payments")
    assert escape(retrieve(member, repository, query).text) in page
    assert "<script>retry" not in page
    assert "Scope pay/ matches pay/client.py" in page
    assert escape("Has 1 of the intent's 2 words") in page
    assert "Search by meaning is off" in page


def test_a_bad_path_is_explained_in_place(signed_in, owner, repository):
    page = signed_in(owner).get("/admin/try/", {"paths": "../x"})
    assert "Give paths from the repository root" in page.text


def test_a_repository_out_of_sight_is_not_found(signed_in, member, stranger, repository):
    Repository.objects.update(restricted=True)
    for actor in (member, stranger):
        client = signed_in(actor)
        assert client.get("/admin/try/", {"repo": repository.pk}).status_code == 404
        assert repository.name not in client.get("/admin/try/").text
