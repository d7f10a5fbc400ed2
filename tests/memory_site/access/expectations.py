"""Who may use each URL and MCP tool. A new one fails the walk until it is listed here.

A route is written as Django gives it, with `<>` for each parameter. `at` names what fills them,
and "{name}" in any value is filled likewise: see `world.places`. A case is tried in every place
that has those names. It must succeed for exactly the callers who have its right and see the place.
"""

from dataclasses import dataclass, field

from contexts.access import Right

READ, PROPOSE, REVIEW, MANAGE = Right
# How a route knows its caller.
SESSION, TOKEN = {"session"}, {"token"}
EITHER = SESSION | TOKEN


@dataclass(frozen=True)
class Case:
    method: str
    # None: it is refused to everyone.
    right: Right | None
    accepts: set[str]
    at: tuple[str, ...] = ()
    data: dict = field(default_factory=dict)
    # Whether success stores something, which shows that the case is a real attempt.
    writes: bool = False
    # It changes the organization as a whole, which a token bound to a repository may not.
    organization_wide: bool = False
    # Given an id that the caller cannot see, it answers 200 but shows and changes nothing.
    ignores_unseen: bool = False


def page(right, *at, **options):
    return Case("GET", right, SESSION, at, **options)


def form(right, *at, writes=True, ignores_unseen=False, **data):
    return Case("POST", right, SESSION, at, data, writes, ignores_unseen=ignores_unseen)


def api(method, right, *at, writes=None, organization_wide=False, accepts=EITHER, **data):
    writes = method != "GET" if writes is None else writes
    return Case(method, right, accepts, at, data, writes, organization_wide)


@dataclass(frozen=True)
class Public:
    """Anyone may ask, with a GET and an empty POST. It shows no data and stores nothing."""

    at: tuple[str, ...] = ()


def listing(right):
    """A model's list in the admin: plain, searched, and filtered by repository."""
    filtered = page(right, data={"repo": "{repo}", "_facets": "1"}, ignores_unseen=True)
    return [page(right), page(right, data={"q": "z"}), filtered]


def bulk(action, name):
    return form(REVIEW, action=action, _selected_action=f"{{{name}}}", ignores_unseen=True)


RULE = {"kind": "plan", "summary": "Something new"}
HOOK_EVENT = {"kind": "files", "client": "codex", "repo": "{name}", "paths": ["app.py"]}

URLS = {
    "": Public(),
    "^healthz/?$": Public(),
    ".well-known/oauth-authorization-server": Public(),
    ".well-known/oauth-protected-resource": Public(),
    ".well-known/oauth-protected-resource/mcp": Public(),
    **{f"oauth/{name}": Public() for name in ("authorize", "token", "revoke", "register")},
    **{f"accounts/{name}/": Public() for name in ("login", "logout", "inactive", "cancelled")},
    **{f"accounts/{name}/": Public() for name in ("password/change", "password/set", "linked")},
    "invitation/<>": Public(("unknown",)),
    "sign-in/<>": Public(("unknown",)),
    #
    "admin/": [page(READ)],
    "admin/login/": Public(),
    "admin/logout/": Public(),
    "admin/jsi18n/": [page(READ)],
    "admin/<>/": [page(READ, "contexts")],
    "admin/<>": [page(None, "nothing/here")],
    "admin/settings/": [page(READ), form(READ, name="New", scope="read")],
    "admin/try/": [page(READ)],
    "admin/impact/": [page(READ), page(READ, data={"repo": "{repo}"})],
    "admin/tokens/<>/revoke/": [form(MANAGE, "{owners_token}")],
    "admin/organizations/": [page(READ)],
    "admin/organizations/<>/switch/": [form(READ, "{organization}", writes=False)],
    "admin/organization/rename/": [form(MANAGE, name="Renamed")],
    "admin/members/": [page(MANAGE), form(MANAGE, email="new@new.test", role="owner")],
    "admin/members/<>/role/": [form(MANAGE, "{member}", role="owner")],
    "admin/members/<>/remove/": [form(MANAGE, "{member}")],
    "admin/invitations/<>/withdraw/": [form(MANAGE, "{invitation}")],
    #
    "admin/contexts/auditevent/": listing(MANAGE),
    "admin/contexts/auditevent/add/": [page(None)],
    "admin/contexts/auditevent/<>/": [page(READ, "1")],
    "admin/contexts/auditevent/<>/change/": [page(MANAGE, "{event}"), form(None, "{event}")],
    "admin/contexts/auditevent/<>/delete/": [form(None, "{event}", post="yes")],
    "admin/contexts/auditevent/<>/history/": [page(None, "{event}")],
    "admin/contexts/context/": [*listing(READ), bulk("retire", "context")],
    "admin/contexts/context/add/": [
        page(REVIEW),
        form(REVIEW, repository="org", **RULE),
        form(REVIEW, repository="{repo}", **RULE, ignores_unseen=True),
    ],
    "admin/contexts/context/<>/": [page(READ, "1")],
    "admin/contexts/context/<>/change/": [
        page(READ, "{context}"),
        form(REVIEW, "{context}", repository="{repo}", **RULE),
    ],
    "admin/contexts/context/<>/delete/": [form(None, "{context}", post="yes")],
    "admin/contexts/context/<>/history/": [page(None, "{context}")],
    "admin/contexts/<>/status/": [
        form(REVIEW, "{context}", decision="retire"),
        form(MANAGE, "{context}", decision="erase"),
    ],
    "admin/contexts/<>/flag/": [form(PROPOSE, "{context}", reason="Stale")],
    "admin/propose/": [
        page(PROPOSE),
        form(PROPOSE, repository="org", **RULE),
        form(PROPOSE, repository="{repo}", **RULE, ignores_unseen=True),
    ],
    "admin/proposals/proposal/": [
        *listing(READ),
        bulk("approve", "proposal"),
        bulk("reject", "proposal"),
    ],
    "admin/proposals/proposal/add/": [page(None)],
    "admin/proposals/proposal/<>/": [page(READ, "1")],
    "admin/proposals/proposal/<>/change/": [page(READ, "{proposal}")],
    "admin/proposals/proposal/<>/delete/": [form(None, "{proposal}", post="yes")],
    "admin/proposals/proposal/<>/history/": [page(None, "{proposal}")],
    "admin/review/": [page(REVIEW), page(REVIEW, data={"repo": "{repo}"}, ignores_unseen=True)],
    "admin/review/<>/withdraw/": [form(None, "{grouped}")],
    "admin/review/<>/": [
        page(READ, "{proposal}"),
        form(REVIEW, "{proposal}", decision="approve", **RULE),
        form(REVIEW, "{proposal}", decision="reject"),
        form(REVIEW, "{decided}", decision="undo"),
        form(MANAGE, "{proposal}", decision="erase"),
    ],
    "admin/review/<>/scopes/": [page(REVIEW, "{proposal}")],
    "admin/review/reopen/": [
        page(REVIEW, data={"ids": "{decided}"}, ignores_unseen=True),
        form(REVIEW, proposal="{decided}", ignores_unseen=True),
    ],
    "admin/review/more/<>/": [form(REVIEW, "{repo}")],
    "admin/review/group/<>/": [
        page(REVIEW, "{grouped}"),
        form(REVIEW, "{grouped}", decision="approve", proposal="{grouped}"),
    ],
    #
    "admin/repositories/": [page(READ), page(READ, data={"q": "z"})],
    "admin/repositories/connect/": [page(MANAGE), form(MANAGE, source="https://github.com/a/b")],
    "admin/repositories/<>/": [page(READ, "{repo}")],
    "admin/repositories/<>/settings/": [page(MANAGE, "{repo}")],
    "admin/repositories/<>/scan/": [form(REVIEW, "{repo}")],
    "admin/repositories/<>/disconnect/": [form(MANAGE, "{repo}")],
    "admin/repositories/<>/delete/": [form(MANAGE, "{repo}", name="{name}")],
    "admin/history/": [page(READ), page(READ, data={"of": "{history}", "q": "working"})],
    "admin/notebooks/": [page(READ)],
    "admin/notebooks/<>/": [page(READ, "{project}")],
    "admin/notebooks/<>/sections/<>/": [
        page(PROPOSE, "{project}", "overview"),
        form(PROPOSE, "{project}", "overview", text="New", revision="2"),
    ],
    "admin/notebooks/<>/sections/<>/<>/": [
        page(PROPOSE, "{project}", "overview", "1"),
        form(PROPOSE, "{project}", "overview", "1", revision="2"),
    ],
    "admin/notebooks/<>/propose/": [page(PROPOSE, "{project}", data={"passage": "overview:1:0:1"})],
    "admin/notebooks/<>/delete/": [form(PROPOSE, "{project}")],
    "admin/repositories/<>/health/": [page(READ, "{repo}")],
    "admin/ownership/": [page(REVIEW), form(REVIEW, handles="@ada")],
    "admin/github/": [page(MANAGE)],
    "admin/github/token/": [form(MANAGE, writes=False)],
    "admin/github/app/": [form(MANAGE, writes=False)],
    "admin/github/app/created/": [page(MANAGE)],
    "admin/github/app/installed/": [page(MANAGE)],
    "admin/github/<>/": [page(MANAGE, "{github}")],
    "admin/github/<>/comments/": [form(MANAGE, "{github}", writes=False)],
    "admin/github/<>/webhook/": [page(MANAGE, "{github}")],
    "admin/github/<>/unlink/": [form(MANAGE, "{github}")],
    "webhooks/github/<>": Public(("{webhook}",)),
    "hooks/<>": [api("POST", READ, "event", accepts=TOKEN, writes=False, **HOOK_EVENT)],
    #
    "api/memory/": [api("GET", READ)],
    "api/memory/<>": Public(("nothing/here",)),
    "api/memory/schema": Public(),
    "api/memory/docs": Public(),
    "api/memory/me": [api("GET", READ)],
    "api/memory/repos": [
        api("GET", READ),
        api("GET", READ, name="{name}"),
        api("POST", MANAGE, url="https://github.com/a/b", organization_wide=True),
    ],
    "api/memory/repos/<>": [api("GET", READ, "{repo}"), api("DELETE", MANAGE, "{repo}")],
    "api/memory/repos/<>/anchors": [api("GET", READ, "{repo}")],
    "api/memory/repos/<>/checks": [api("GET", READ, "{repo}")],
    "api/memory/repos/<>/check-counts": [api("POST", READ, "{repo}", writes=False)],
    "api/memory/repos/<>/scan": [api("POST", REVIEW, "{repo}")],
    "api/memory/repos/<>/history": [api("GET", READ, "{repo}", query="working")],
    "api/memory/repos/<>/contexts": [
        api("GET", READ, "{repo}"),
        api("POST", REVIEW, "{repo}", **RULE),
    ],
    "api/memory/org/contexts": [
        api("GET", READ),
        api("POST", REVIEW, **RULE, organization_wide=True),
    ],
    "api/memory/matching": [api("GET", READ, repo="{name}")],
    "api/memory/context": [
        api("GET", READ, repo="{name}", path="app.py"),
        api("POST", READ, repo="{repo}", paths=["app.py"], writes=False),
    ],
    "api/memory/contexts/<>": [
        api("GET", READ, "{context}"),
        api("PUT", REVIEW, "{context}", **RULE),
        api("PATCH", REVIEW, "{context}", **RULE),
        api("DELETE", MANAGE, "{context}"),
    ],
    "api/memory/contexts/<>/retire": [api("PUT", REVIEW, "{context}")],
    "api/memory/contexts/<>/flag": [api("POST", PROPOSE, "{context}", reason="Stale")],
    "api/memory/contexts/<>/revisions": [api("GET", READ, "{context}")],
    "api/memory/proposals": [
        api("GET", READ, status="all"),
        api("GET", READ, repo="{repo}"),
        api("POST", PROPOSE, repo="{name}", **RULE),
        api("POST", PROPOSE, repo=None, **RULE, organization_wide=True),
    ],
    "api/memory/proposals/<>": [
        api("GET", READ, "{proposal}"),
        api("DELETE", MANAGE, "{proposal}"),
    ],
    "api/memory/proposals/<>/approve": [api("PUT", REVIEW, "{proposal}")],
    "api/memory/proposals/<>/reject": [api("PUT", REVIEW, "{proposal}")],
    "api/memory/proposals/<>/undo": [api("PUT", REVIEW, "{decided}")],
    "api/memory/proposals/<>/trial": [api("GET", READ, "{proposal}")],
    "api/memory/proposals/<>/details": [api("GET", READ, "{proposal}")],
    # Nobody wrote a mined proposal, so nobody may withdraw it.
    "api/memory/proposals/<>/withdraw": [api("PUT", None, "{grouped}")],
    "api/memory/repos/<>/refill": [api("POST", REVIEW, "{repo}")],
    "api/memory/repos/<>/lessons": [
        api("POST", PROPOSE, "{repo}", lessons=[RULE | {"score": 0.9, "source": "fixes"}])
    ],
}


def call(right, **arguments):
    return Case("CALL", right, TOKEN, data=arguments)


# Tools and prompts.
MCP = {
    "get_context": [
        call(READ, repo="{name}", paths=["app.py"]),
        call(READ, repo="{name}", intent="rule"),
        call(READ, repo="{name}", ids=list(range(1, 200))),
    ],
    "propose_context": [call(PROPOSE, repo="{name}", why="Because", **RULE)],
    # It needs a checkout, which a server cannot see.
    "check_diff": [call(None)],
    "flag_context": [call(PROPOSE, id="{context}", reason="Stale")],
    "git_memory": [call(READ, repo="{name}", action="search", query="working")],
    "list_projects": [call(READ)],
    "init_project": [call(PROPOSE, projectPath="/work", projectId="{project}")],
    "scan_project_structure": [call(PROPOSE, projectIdOrPath="{project}")],
    "load_memory": [call(READ, projectIdOrPath="{project}")],
    "get_memory_section": [call(READ, projectIdOrPath="{project}", section="overview")],
    "update_memory": [call(PROPOSE, projectIdOrPath="{project}", sections={"progress": "Done"})],
    "prune_memory": [call(READ, projectIdOrPath="{project}")],
    "curate": [call(PROPOSE, repo="{name}")],
}
