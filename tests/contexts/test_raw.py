from django.forms.models import model_to_dict

from contexts.models import Context, Repository
from contexts.raw import fetch, select_all
from tests.factories import make_context


def test_fetch_gives_what_a_queryset_gives(owner, repository):
    make_context(owner, repository, "Charge once", "pay/", scope_symbols=("charge",))
    for model in (Context, Repository):
        expected = model.objects.get()
        for query in ((select_all(model), ()), model.objects.all().query.sql_with_params()):
            (row,) = fetch(model, *query)
            assert model_to_dict(row) == model_to_dict(expected)
            assert row.created_at == expected.created_at and not row.get_deferred_fields()
