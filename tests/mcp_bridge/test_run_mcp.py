"""`run_mcp` and `context` as real processes, in a real checkout."""

import json
import socket
import subprocess

import pytest

from tests.gitrepo import GitRepo
from tests.installation import Installation
from tests.mcp_client import over_stdio
from tests.meaning import model_folder

STREAMS = "Request bodies are streams and cannot be replayed"
HELLO = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def approve(installation, shop, summary, *paths, why=""):
    row = {"kind": "constraint", "summary": summary, "why": why, "scope_paths": paths}
    return installation.run("import_contexts", "-", "--approve", cwd=shop, input=json.dumps(row))


@pytest.fixture
def shop(installation, tmp_path):
    repo = GitRepo(tmp_path / "shop", remote="git@example.com:acme/shop.git")
    repo.commit({"web/src/body.py": "x = 1\n", "uploads.py": "y = 1\n"}, "Start")
    installation.run("connect", repo.path)
    approve(installation, repo.path, STREAMS, "web/src/body.py", why="A resend would be empty.")
    return repo.path


def converse(installation, cwd, *calls, **variables):
    """Every line of stdout, parsed, and stderr, for a client that speaks plain JSON-RPC."""
    messages = [
        {"id": 0, "method": "initialize", "params": HELLO | {"protocolVersion": "2025-06-18"}},
        {"method": "notifications/initialized"},
        *({"id": 1, "method": "tools/call", "params": call} for call in calls),
    ]
    log = installation.home.parent / "stderr"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*installation.command, "run_mcp"],
            cwd=cwd,
            env=installation.env | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
        ) as server,
    ):
        lines = []
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            lines += [server.stdout.readline()] if "id" in message else []
        lines += server.communicate(timeout=60)[0].splitlines()
    assert server.returncode == 0
    return [json.loads(line) for line in lines], log.read_text()


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_both_eras_serve_from_a_subfolder_and_see_other_processes(installation, shop, mode):
    with over_stdio(installation, cwd=shop / "web", mode=mode) as agent:
        for path in ("web/src/body.py", "src/body.py", str(shop / "web/src/body.py")):
            assert STREAMS in agent.call("get_context", paths=[path])
        assert "is outside" in agent.error("get_context", paths=[str(shop.parent / "a.py")])
        assert "No approved" in agent.call("get_context", paths=["uploads.py"], intent="quota")
        approve(installation, shop, "Each account has a quota", "web/")
        assert "has a quota" in agent.call("get_context", intent="quota")
        assert "has a quota" in agent.call("get_context", paths=["src/body.py"])


def test_a_first_start_with_debug_logs_keeps_stdout_for_the_protocol(tmp_path):
    repo = GitRepo(tmp_path / "new", remote="https://example.com/acme/new")
    replies, log = converse(
        Installation(tmp_path / "home"),
        repo.path,
        {"name": "get_context"},
        TEAMLORE_LOG_LEVEL="debug",
    )
    assert [reply["id"] for reply in replies] == [0, 1]
    assert "get_context" in replies[0]["result"]["instructions"]
    assert "teamlore connect" in replies[1]["result"]["content"][0]["text"]
    assert "debug: " in log


def test_a_path_query_imports_nothing_heavy(installation, shop):
    call = {"name": "get_context", "arguments": {"paths": ["web/src/body.py"]}}
    variables = {"PYTHONPROFILEIMPORTTIME": "1", "TEAMLORE_EMBEDDING_MODEL": ""}
    replies, log = converse(installation, shop, call, **variables)
    assert STREAMS in replies[1]["result"]["content"][0]["text"]
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "mcp" in imported
    heavy = {"numpy", "onnxruntime", "huggingface_hub", "tantivy", "celery", "tree_sitter"}
    assert not imported & (heavy | {"detect_secrets", "rest_framework", "openai"})


def test_it_ends_cleanly_while_embedding_a_backlog(installation, shop):
    rows = (json.dumps({"kind": "plan", "summary": f"Ledger rule {n}"}) for n in range(1_500))
    installation.run("import_contexts", "-", "--approve", cwd=shop, input="\n".join(rows))
    call = {"name": "get_context", "arguments": {"intent": "ledger"}}
    replies, _ = converse(installation, shop, call, TEAMLORE_EMBEDDING_MODEL=model_folder())
    assert "1470 more left out" in replies[1]["result"]["content"][0]["text"]


def test_options_choose_the_repository_and_the_tools(installation, shop):
    with over_stdio(installation, "--repo", "acme/shop", "--tools", "context") as agent:
        names = [tool.name for tool in agent.ask("list_tools").tools]
        assert names == ["get_context", "propose_context", "flag_context", "check_diff"]
        assert STREAMS in agent.call("get_context", paths=["web/src/body.py"])
    assert "'notes' is not one of context" in installation.error("run_mcp", "--tools", "notes")


def test_with_the_hub_unreachable_words_still_answer(installation, shop, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = {
            "TEAMLORE_EMBEDDING_MODEL": "",
            "HF_HOME": str(tmp_path / "empty"),
            "HF_HUB_CACHE": str(tmp_path / "empty"),
            "HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}",
            "NO_PROXY": "127.0.0.1",
        }
        done = installation.run("context", "--intent", "replay streams", cwd=shop, env=offline)
    assert STREAMS in done.stdout
    assert "all-MiniLM-L12-v2 cannot be fetched" in done.stderr


def test_the_context_command_searches_by_meaning_or_says_that_it_cannot(installation, shop):
    query = ("context", "--path", "uploads.py", "--intent", "Add retries to uploads")
    without = installation.run(*query, cwd=shop)
    assert STREAMS not in without.stdout
    assert "Search by meaning is off" in without.stderr

    installation.env["TEAMLORE_EMBEDDING_MODEL"] = model_folder()
    assert installation.run("reindex").stdout == "Contexts indexed: 1.\n"
    answer = installation.json(*query, cwd=shop)
    assert (answer["repo"], answer["omitted"]) == ("acme/shop", 0)
    assert [context["summary"] for context in answer["contexts"]] == [STREAMS]


def test_a_path_that_nearly_names_a_file_is_not_taken_for_a_new_one(installation, shop):
    fact = {"kind": "constraint", "summary": "Bodies are read once", "why": "They are streams."}
    with over_stdio(installation, cwd=shop) as agent:
        for path in ("body.py", "src/body.py", "shop/web/src/body.py", "@web/src/Body.py"):
            assert STREAMS in agent.call("get_context", paths=[path])
            refusal = agent.error("propose_context", **fact, scope={"paths": [path]})
            assert "which has web/src/body.py" in refusal
        for new in ("./body.py", str(shop / "body.py"), "api/body.py", "dy.py"):
            assert STREAMS not in agent.call("get_context", paths=[new])
        assert "pending" in agent.call("propose_context", **fact, scope={"paths": ["api/body.py"]})

        (shop / "web" / "body.py").touch()
        subprocess.run(["git", "add", "."], cwd=shop, check=True)
        answer = agent.call("get_context", paths=["body.py"])
        assert STREAMS not in answer
        assert "web/body.py, web/src/body.py" in answer
