"""A list makes the same number of queries however long it is."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from contexts.members import invite
from contexts.models import Repository, Role
from contexts.services import edit_context
from contexts.tokens import create_token
from proposals.changes import request_change
from proposals.models import Action, Origin
from tests.factories import content, join, make_context, make_proposal

LISTS = [
    *("api/memory/repos", "api/memory/proposals", "api/memory/org/contexts"),
    *("api/memory/repos/{repo}/contexts", "api/memory/contexts/{context}/revisions"),
    *("admin/", "admin/members/", "admin/settings/", "admin/repositories/"),
    *("admin/contexts/auditevent/", "admin/contexts/context/", "admin/proposals/proposal/"),
]


@pytest.mark.parametrize("route", LISTS)
def test_queries_do_not_grow_with_rows(route, owner, repository, signed_in):
    context = make_context(owner, repository, "Edited often")
    client, url = signed_in(owner), "/" + route.format(repo=repository.pk, context=context.pk)

    client.get(url)  # The first page notes the organization in the session.

    def queries_after_adding(numbers):
        for n in numbers:
            member = join(owner.organization, f"m{n}@acme.test", Role.MEMBER)
            other = Repository.objects.create(organization=owner.organization, name=f"acme/r{n}")
            create_token(member, "laptop", repository=other)
            invite(owner, f"i{n}@acme.test", "member")
            edit_context(owner, context.pk, content(f"Edit {n}"))
            make_proposal(member, other, f"Idea {n}")
            for place in (None, repository, other):
                target = make_context(owner, place, f"Rule {n}")
            request_change(member, target.pk, Action.RECHECK, "Stale", origin=Origin.AGENT)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    assert queries_after_adding([0]) == queries_after_adding(range(1, 5))
