"""A team's server on PostgreSQL, behind nginx with HTTPS."""

import shutil
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

import httpx
import httpx2
import pytest
import yaml
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.conftest import need
from tests.gitrepo import GitRepo
from tests.installation import Installation, free_port
from tests.mcp_client import connected
from tests.programs import listening

COMPOSE = Path(__file__).parents[2] / "docker/compose.yaml"
# It connects from 127.0.0.2, which the server trusts no more than it does Docker's gateway.
NGINX = """
daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
  access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {folder}/site.crt; ssl_certificate_key {folder}/site.key;
    location / {{
      proxy_pass {upstream};
      proxy_bind 127.0.0.2;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }}
  }}
}}
"""


@dataclass
class Site:
    installation: Installation
    url: str
    trust: ssl.SSLContext


@pytest.fixture
def site(tmp_path, postgres_url):
    nginx = need(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    proxies = yaml.safe_load(COMPOSE.read_text())["services"]["web"]["environment"]
    installation = Installation(
        tmp_path / "home",
        TEAMLORE_PUBLIC_URL=url,
        TEAMLORE_DATABASE_URL=postgres_url,
        TEAMLORE_SECRET_KEY="k" * 50,
        TEAMLORE_PROXY_COUNT=proxies["TEAMLORE_PROXY_COUNT"].partition(":-")[2].rstrip("}"),
    )
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout site.key -out site.crt"
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    with installation.serve() as upstream:
        config = tmp_path / "nginx.conf"
        config.write_text(NGINX.format(folder=tmp_path, port=port, upstream=upstream))
        with listening([nginx, "-e", "stderr", "-c", config], port):
            yield Site(installation, url, ssl.create_default_context(cafile=tmp_path / "site.crt"))


def test_from_a_sign_in_link_to_an_agents_answer_and_each_visitors_allowance(site, page):
    link = site.installation.run("org", "create", "Acme", "--owner", "own@acme.test").stdout.strip()
    assert link.startswith(site.url)
    shop = GitRepo(site.installation.home.parent / "shop", remote="git@github.com:acme/shop.git")
    shop.commit({"app.py": "x = 1\n"})
    site.installation.run("connect", shop.path)
    page = page.context.browser.new_page(ignore_https_errors=True)
    for _ in range(2):
        page.goto(link)
    page.get_by_role("button", name="Sign in").press("Enter")
    page.wait_for_url(f"{site.url}/admin/")
    assert all(cookie["secure"] for cookie in page.context.cookies())

    page.goto(f"{site.url}/admin/members/")
    page.get_by_label("E-mail address").fill("new@acme.test")
    page.get_by_role("button", name="Invite").press("Enter")
    assert page.get_by_label("Invitation link").input_value().startswith(f"{site.url}/invitation/")
    page.goto(f"{site.url}/admin/settings/")
    page.get_by_label("Name", exact=True).fill("agent")
    page.get_by_role("button", name="Create token").press("Enter")
    headers = {"Authorization": f"Bearer {page.get_by_label('New token').input_value()}"}
    page.goto(f"{site.url}/admin/propose/")
    page.get_by_label("Summary").fill("Logs are JSON")
    page.get_by_role("button", name="Propose").press("Enter")
    page.get_by_role("link", name="Logs are JSON").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Approve").press("Enter")
    expect(page.get_by_text("Approved: Logs are JSON")).to_be_visible(timeout=30_000)

    client = httpx2.AsyncClient(trust_env=False, timeout=60, verify=site.trust, headers=headers)
    with connected(streamable_http_client(f"{site.url}/mcp", http_client=client)) as agent:
        assert "Logs are JSON" in agent.call("get_context", repo="acme/shop")

    def is_refused(visitor, n):
        transport = httpx.HTTPTransport(verify=site.trust, local_address=visitor)
        with httpx.Client(base_url=site.url, transport=transport, timeout=60) as browser:
            browser.get("/accounts/login/")
            form = {"login": f"user{n}@acme.test", "password": "guess"}
            form["csrfmiddlewaretoken"] = browser.cookies["teamlore_csrf"]
            forged = {"Origin": site.url, "X-Forwarded-For": f"127.0.1.{n}"}
            return "Too many" in browser.post("/accounts/login/", data=form, headers=forged).text

    assert [is_refused("127.0.0.3", n) for n in range(11)] == [False] * 10 + [True]
    assert not is_refused("127.0.0.4", 11)
