import json

import pytest

from contexts.models import Remote
from contexts.tokens import create_token
from tests.factories import make_context

CHARGE = "A charge is never retried"
IDENTITY = "github.com/acme/shop"


@pytest.fixture
def post(client, owner, member, repository):
    make_context(owner, repository, CHARGE, "pay/client.py")
    make_context(owner, repository, "Money is cents")
    Remote.objects.create(organization=owner.organization, repository=repository, identity=IDENTITY)

    def send(route, body, actor=member, **headers):
        headers["Authorization"] = f"Bearer {create_token(actor, 'hook', 'read')[1]}"
        text = body if isinstance(body, str) else json.dumps(body)
        return client.post(f"/hooks/{route}", text, "application/json", headers=headers)

    return send


def read(path, cwd):
    arguments = {"tool_name": "Read", "tool_input": {"file_path": path}}
    return {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": cwd} | arguments


@pytest.mark.parametrize(
    ("path", "cwd", "root"),
    [
        ("/home/é/shop/pay/client.py", "/home/é/shop/pay", "/home/é/shop".encode().decode("latin")),
        ("pay/client.py", "/shop", ""),
        ("c:\\Work\\shop\\pay\\client.py", "/c:/Work/shop", ""),
        ("c:\\Work\\shop\\pay\\client.py", "C:\\Work\\shop", ""),
        ("\\\\wsl.localhost\\Ubuntu\\shop\\pay\\client.py", "/shop", ""),
    ],
)
def test_a_clients_own_http_hook_gets_the_files_contexts_once(post, path, cwd, root):
    route, headers = "claude-code?repo=acme/shop", {"X-Teamlore-Root": root}
    reply = post(route, read(path, cwd), **headers).json()
    assert list(reply) == ["hookSpecificOutput"]
    assert CHARGE in reply["hookSpecificOutput"]["additionalContext"]
    assert post(route, read(path, cwd), **headers).json() == {}


@pytest.mark.parametrize(
    ("path", "cwd", "filed_under", "is_told"),
    [
        ("/shop/.claude/worktrees/x/pay/client.py", "/shop/.claude/worktrees/x", "", True),
        ("client.py", "/shop/.claude/worktrees/x/pay", "-shop--claude-worktrees-x", True),
        ("/trees/x/pay/client.py", "/trees/x", "", True),
        ("/trees/x/pay/client.py", "/trees/x/pay", "-trees-x", True),
        ("/shop/trees/x/pay/client.py", "/shop/trees/x", "-shop-trees-x", True),
        ("/shop/pay/client.py", "/trees/x", "-trees-x", True),
        ("/shop/pay/client.py", "/shop/pay", "-shop", True),
        ("/other/pay/client.py", "/other", "-shop", False),
    ],
)
def test_claude_is_followed_into_a_worktree_but_not_into_another_project(
    post, path, cwd, filed_under, is_told
):
    payload = read(path, cwd) | {"transcript_path": f"/home/.claude/projects/{filed_under}/s.jsonl"}
    reply = post("claude-code?repo=acme/shop", payload, **{"X-Teamlore-Root": "/shop"})
    assert (CHARGE in reply.content.decode()) == is_told


def test_files_of_other_projects_and_other_organizations_get_nothing(post, stranger):
    route = "claude-code?repo=acme/shop"
    assert post(route, read("/other/pay/client.py", "/shop")).json() == {}
    assert post(route, read("../pay/client.py", "/shop")).json() == {}
    assert post(route, read("pay/client.py", "/shop"), actor=stranger).json() == {}


def test_without_a_start_event_the_briefing_comes_with_the_first_prompt(post):
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": ""}
    assert "Money is cents" in post("claude-code", prompt).content.decode()
    assert post("claude-code", prompt).json() == {}


def test_an_event_is_matched_by_remote_and_never_by_being_the_only_repository(post):
    event = {"kind": "files", "client": "codex", "paths": ["pay/client.py"]}
    assert CHARGE in post("event", event | {"remotes": ["x/fork/shop", IDENTITY]}).json()["text"]
    assert post("event", event | {"remotes": ["github.com/me/diary"]}).status_code == 404
    assert post("event", event).status_code == 404


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[", "JSON object"),
        ({"kind": "approve", "client": "codex"}, "kind"),
        ({"kind": "files", "client": "codex", "paths": "a.py"}, "paths"),
        ({"kind": "files", "client": "codex", "paths": ["a"] * 201}, "at most 200"),
        ({"kind": "prompt", "client": "codex", "prompt": 7}, "prompt"),
        ({"kind": "files", "client": "codex", "repo": "acme/shop", "seen": [1]}, "seen"),
    ],
)
def test_a_bad_event_names_its_cause(post, body, cause):
    response = post("event", body)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_the_settings_page_has_config_for_the_chosen_repository(signed_in, member, repository):
    page = signed_in(member).get("/admin/settings/").content.decode()
    assert "http://testserver/mcp?repo=acme/shop" in page
    assert "http://testserver/hooks/claude-code?repo=acme/shop" in page
    assert "bearer_token_env_var" in page
