"""teamlore works outside its checkout, as `uv tool install` leaves it."""

import json
import os
import secrets
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from uv import find_uv_bin

from tests.browser import Browser
from tests.gitserver import GitServer
from tests.installation import Installation, api_client, eventually, free_port, wait_for_server
from tests.mcp_client import over_stdio
from tests.test_main_job import PAYMENTS, make_shop

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.skipif(
    "TEAMLORE_TEST_DATABASE_URL" in os.environ, reason="the same on either database"
)


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True, cwd=ROOT)


def install(source, folder):
    """Into an environment of its own, with the run-time requirements alone."""
    uv("venv", folder)
    uv("pip", "install", "--python", folder, "--constraint", "requirements.lock", source)
    return Path(sysconfig.get_path("scripts", "venv", {"base": folder})) / "teamlore"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder)
    return install(next(folder.glob("*.whl")), folder / "environment")


@pytest.fixture
def from_git(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return install(f"git+{ROOT.as_uri()}", tmp_path / "environment")


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_an_installed_copy_does_the_main_job(source, request, tmp_path):
    teamlore = Installation(tmp_path / "home", [request.getfixturevalue(source)])
    shop = make_shop(tmp_path / "shop")
    teamlore.run("connect", shop.path)
    [proposal] = teamlore.json("proposals", cwd=shop.path)

    with teamlore.serve() as url, Browser(url) as web:
        web.sign_in(teamlore.run("login").stdout)
        assert "must not retry" in web.get("/admin/review/").text
        for asset in ("teamlore/review.js", "unfold/css/styles.css"):
            assert web.get(f"/static/{asset}").status_code == 200
        token = teamlore.run("token", "create", "review", "--scope", "review").stdout.strip()
        approval = f"/api/memory/proposals/{proposal['id']}/approve"
        assert web.put(approval, headers={"Authorization": f"Bearer {token}"}).is_success

    with over_stdio(teamlore, cwd=shop.path) as agent:
        assert proposal["summary"] in agent.call("get_context", paths=["pay/client.py"])


def test_the_compose_files_commands_do_the_main_job(
    from_wheel, postgres_url, redis_server, tmp_path
):
    """Two web processes and two workers, each with a data directory of its own."""
    services = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
    first, second = free_port(), free_port()
    variables = services["web"]["environment"] | {
        "TEAMLORE_PUBLIC_URL": f"http://127.0.0.1:{first}",
        "TEAMLORE_SECRET_KEY": secrets.token_urlsafe(50),
        "TEAMLORE_DATABASE_URL": postgres_url,
        "TEAMLORE_REDIS_URL": redis_server.url,
        "TEAMLORE_LOG_LEVEL": "info",
        "TEAMLORE_PROXY_COUNT": "1",
    }

    def container(name):
        return Installation(tmp_path / name, [from_wheel], **variables)

    def on_loopback(parts, port):
        return [part.replace("8742", str(port)).replace("0.0.0.0", "127.0.0.1") for part in parts]

    operator, log = container("operator"), tmp_path / "log"
    with ExitStack() as running:
        stderr = running.enter_context(log.open("a"))
        # All at once, on an empty database, as compose starts them.
        plan = [("web", first), ("web", second), ("worker", 0), ("worker", 1), ("beat", 0)]
        processes = [
            running.enter_context(
                container(f"{service}-{n}").process(
                    *on_loopback(services[service]["command"], n), stderr=stderr
                )
            )
            for service, n in plan
        ]
        one, other = map(wait_for_server, processes, (first, second))
        _, _, *check = on_loopback(services["web"]["healthcheck"]["test"], first)
        subprocess.run([sys.executable, *check], check=True)
        _, _, *check = services["worker"]["healthcheck"]["test"]
        eventually(lambda: operator.run(*check, check=False).returncode == 0)

        operator.run("org", "create", "Acme", "--owner", "owner@acme.test")
        git_server = running.enter_context(GitServer(tmp_path))
        shop = git_server.repository("shop")
        shop.commit({"README.md": "# Shop"})
        operator.run("connect", f"http://{git_server.host}/shop", "--name", "acme/shop")
        token = operator.run("token", "create", "ci", "--scope", "manage").stdout.strip()
        api = running.enter_context(api_client(one, token))
        shop.commit({"pay/client.py": PAYMENTS})
        [repository] = api.get("repos").json()["results"]
        api.post(f"repos/{repository['id']}/scan").raise_for_status()
        [proposal] = eventually(lambda: api.get("proposals").json()["results"])

        relay = Installation(tmp_path / "laptop", [from_wheel], TEAMLORE_TOKEN=token)
        with over_stdio(relay, "--url", other) as agent:
            assert "retry" not in agent.call("get_context", paths=["pay/client.py"])
            api.put(f"proposals/{proposal['id']}/approve").raise_for_status()
            assert proposal["summary"] in agent.call("get_context", paths=["pay/client.py"])
    records = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    assert {record["level"] for record in records} >= {"INFO"}
    assert token not in log.read_text()


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize(
    "platform", ["linux x86_64", "darwin x86_64", "darwin arm64", "win32 AMD64", "win32 ARM64"]
)
def test_every_requirement_has_an_upper_bound_and_a_pin_within_it(platform, python):
    machine = dict(zip(("sys_platform", "platform_machine"), platform.split(), strict=True))
    machine |= {"python_version": python, "python_full_version": f"{python}.0"}

    def needed(lines):
        return [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(machine)]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    pins = needed((ROOT / "requirements.lock").read_text().splitlines())
    assert not any(pin.url for pin in pins)
    for wanted in needed(project["project"]["dependencies"]):
        assert any(part.operator == "<" for part in wanted.specifier), wanted
        versions = [next(iter(pin.specifier)).version for pin in pins if pin.name == wanted.name]
        assert versions and all(version in wanted.specifier for version in versions), wanted
