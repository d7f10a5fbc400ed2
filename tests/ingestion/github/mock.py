"""A GitHub Enterprise host on loopback: TLS, the REST API as documented, and real git."""

import json
import re
import secrets
import ssl
from datetime import UTC, datetime, timedelta
from functools import cache
from ipaddress import ip_address
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.gitserver import GitHandler, GitServer

APP_ID, TOKEN, WEBHOOK_SECRET = 7, "ghp_" + "mock" * 9, "made-by-github"
ADA = {"login": "ada", "type": "User"}
APP_BOT = {"login": "teamlore-acme[bot]", "type": "Bot"}


@cache
def keys():
    """One private key, as PEM, for both the App and TLS, and a certificate for loopback."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "mock")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, plain)
    return private.decode(), certificate.public_bytes(pem).decode(), key.public_key()


def stamp(time):
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


class Hosted:
    """One repository on the mock."""

    def __init__(self, hub, full_name):
        self.hub, self.full_name, self.id = hub, full_name, next(hub.ids)
        self.git = hub.repository(full_name)
        self.git.commit({"README.md": f"# {full_name}\n"})
        self.pulls, self.issues, self.writers = [], {}, set()
        self.private_members, self.has_pull_requests = set(), True
        self.comments = {"pulls": [], "issues": []}

    def record(self):
        return {
            "id": self.id,
            "full_name": self.full_name,
            "default_branch": "main",
            "private": True,
            "has_pull_requests": self.has_pull_requests,
        }

    def open_pull(self, files, title="Change things", body=None, user=ADA):
        number = next(self.hub.ids)
        pull = {
            "number": number,
            "title": title,
            "body": body,
            "user": user,
            "state": "open",
            "merged_at": None,
            "merge_commit_sha": None,
            "html_url": f"{self.hub.url}/{self.full_name}/pull/{number}",
            "base": {"ref": "main"},
            "own_commits": [],
            "files": [{"filename": name, "status": "modified"} for name in files],
        }
        self.pulls.append(pull)
        self.git.git("branch", f"pull-{number}")
        return self.push(pull, files)

    def push(self, pull, files):
        self.git.git("switch", f"pull-{pull['number']}")
        head = self.git.commit(files, "Work")
        written = datetime.fromisoformat(self.git.git("log", "-1", "--format=%aI"))
        described = {"message": "Work", "author": {"date": stamp(written.astimezone(UTC))}}
        pull["own_commits"].append({"sha": head, "commit": described})
        self.git.git("update-ref", f"refs/pull/{pull['number']}/head", head)
        self.git.git("switch", "main")
        pull.update(head={"sha": head}, updated_at=self.hub.now())
        return pull

    def merge(self, pull, method="merge"):
        """After a rebase, `merge_commit_sha` is the last of the copied commits."""
        branch = f"pull-{pull['number']}"
        if method == "rebase":
            self.git.git("cherry-pick", f"main..{branch}")
        elif method == "squash":
            self.git.git("merge", "--squash", branch)
            self.git.commit(message=pull["title"])
        else:
            self.git.git("merge", "--no-ff", branch, "-m", "Merge pull request")
        now = self.hub.now()
        pull.update(state="closed", merged_at=now, updated_at=now, merge_commit_sha=self.git.head)
        return pull

    def comment(self, pull, body, path=None, user=ADA, association="MEMBER", reply_to=None):
        number = next(self.hub.ids)
        comment = {
            "id": number,
            "on": pull["number"],
            "body": body,
            "user": user,
            "author_association": association,
            "updated_at": self.hub.now(),
            "html_url": f"{pull['html_url']}#{'discussion_r' if path else 'issuecomment-'}{number}",
        }
        comment |= {"performed_via_github_app": {"id": APP_ID} if user == APP_BOT else None}
        comment |= {"path": path, "line": 1, "diff_hunk": "@@ -0,0 +1 @@"} if path else {}
        comment |= {"in_reply_to_id": reply_to["id"]} if reply_to else {}
        self.comments["pulls" if path else "issues"].append(comment)
        return comment

    def rename(self, full_name):
        self.git.path = self.git.path.rename(self.hub.root / full_name)
        self.hub.former_names[self.full_name], self.full_name = self, full_name


class Handler(GitHandler):
    def answer(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        if url.path.startswith("/api/v3/"):
            self.api(url.path.removeprefix("/api/v3"))
        elif url.path.endswith("/settings/apps/new"):
            self.server.manifest = json.loads(dict(parse_qsl(self.body.decode()))["manifest"])
            hook = self.server.manifest.get("hook_attributes", {}).get("url", "")
            if urlsplit(hook).hostname in ("localhost", "127.0.0.1", "::1"):
                self.reply(422, b"Hook url is not supported because it isn't reachable")
                return
            back = urlencode({"code": "one-time", "state": self.query["state"]})
            self.reply(302, headers={"Location": f"{self.server.manifest['redirect_url']}?{back}"})
        elif url.path.endswith("/installations/new"):
            setup = f"{self.server.manifest['setup_url']}?installation_id=1"
            self.reply(302, headers={"Location": setup})
        else:
            super().answer()

    def json(self, value, status=200, **headers):
        self.reply(status, json.dumps(value).encode(), headers)

    def page(self, items, within=None):
        size = min(int(self.query.get("per_page", 30)), self.server.page_size)
        number = int(self.query.get("page", 1))
        shown, headers = items[(number - 1) * size : number * size], {}
        if items[number * size :]:
            following = f"{urlsplit(self.path).path}?{urlencode(self.query | {'page': number + 1})}"
            headers["Link"] = f'<{self.server.link_url or self.server.url}{following}>; rel="next"'
        self.json({within: shown, "total_count": len(items)} if within else shown, **headers)

    def api(self, route):
        hub = self.server
        assert self.headers["X-GitHub-Api-Version"] == "2022-11-28" and self.headers["User-Agent"]
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if route == "/app-manifests/one-time/conversions" and self.command == "POST":
            app = {"id": APP_ID, "slug": "teamlore-acme", "webhook_secret": WEBHOOK_SECRET}
            page = f"{hub.url}/github-apps/teamlore-acme"
            return self.json(app | {"pem": keys()[0], "html_url": page}, 201)
        if route.startswith("/app/") or route.endswith("/installation"):
            return self.as_app(route, bearer)
        if not hub.admits(bearer):
            return self.json({"message": "Bad credentials"}, 401)
        if hub.refusal and hub.refusal[0] in route:
            return self.json({"message": hub.refusal[2]}, hub.refusal[1], **hub.refusal[3])
        records = [hosted.record() for hosted in hub.hosted]
        match route.split("/")[1:], bearer == TOKEN:
            case ["user"], True:
                return self.json(ADA)
            case ["user", "repos"], True:
                return self.page(records)
            case ["installation", "repositories"], False:
                return self.page(records, "repositories")
            case ["repositories", number, *rest], _:
                return self.in_repository(next(h for h in hub.hosted if h.id == int(number)), rest)
            case ["repos", owner, name, *rest], _:
                if hosted := hub.find(f"{owner}/{name}"):
                    return self.in_repository(hosted, rest)
                if hosted := hub.former_names.get(f"{owner}/{name}"):
                    moved = "/".join([f"{hub.url}/api/v3/repositories/{hosted.id}", *rest])
                    return self.json({"message": "Moved Permanently"}, 301, Location=moved)
        return self.json({"message": "Not Found"}, 404)

    def as_app(self, route, bearer):
        claims = jwt.decode(bearer, keys()[2], ["RS256"], issuer=str(APP_ID))
        assert claims["exp"] - claims["iat"] <= 600
        if route == "/app/installations":
            return self.page([{"id": 1, "suspended_at": None}])
        if route == "/app/installations/1/access_tokens" and self.command == "POST":
            self.server.tokens.add(token := f"ghs_{APP_ID}_{secrets.token_urlsafe(380)}")
            expires = stamp(datetime.now(UTC) + self.server.token_life)
            return self.json({"token": token, "expires_at": expires}, 201)
        name = re.fullmatch("/repos/(.*)/installation", route)[1]
        known = self.server.find(name) or name in self.server.former_names
        return self.json({"id": 1}) if known else self.json({"message": "Not Found"}, 404)

    def in_repository(self, hosted, rest):
        pulls = {str(pull["number"]): pull for pull in hosted.pulls}
        match self.command, rest:
            case "GET", []:
                self.json(hosted.record())
            case _, ["pulls", *_] if not hosted.has_pull_requests:
                self.json({"message": "Not Found"}, 404)
            case "GET", ["pulls"]:
                listed = [pull for pull in hosted.pulls if pull["state"] == self.query["state"]]
                base = self.query.get("base")
                self.page(self.ordered(p for p in listed if base in (None, p["base"]["ref"])))
            case "GET", [kind, "comments"]:
                since = self.query["since"]
                comments = self.comments(hosted, kind)
                self.page(self.ordered(c for c in comments if c["updated_at"] >= since))
            case "GET", [kind, number, "comments"]:
                self.page([c for c in self.comments(hosted, kind) if c["on"] == int(number)])
            case "GET", ["pulls", number, "commits"]:
                self.page(pulls[number]["own_commits"])
            case "GET", ["pulls", number, "files"]:
                self.page(pulls[number]["files"])
            case "GET", ["collaborators", login, "permission"]:
                writes = login in hosted.writers | hosted.private_members
                self.json({"permission": "write" if writes else "read"})
            case "GET", ["issues", number] if int(number) in hosted.issues:
                self.json(hosted.issues[int(number)])
            case "POST", ["issues", number, "comments"]:
                author = ADA if TOKEN in self.headers["Authorization"] else APP_BOT
                self.json(
                    hosted.comment(pulls[number], json.loads(self.body)["body"], None, author), 201
                )
            case "PATCH" | "DELETE", ["issues", "comments", number]:
                [comment] = [c for c in hosted.comments["issues"] if c["id"] == int(number)]
                if self.command == "DELETE":
                    hosted.comments["issues"].remove(comment)
                    return self.reply(204)
                comment.update(json.loads(self.body))
                self.json(comment)
            case _:
                self.json({"message": "Not Found"}, 404)
        return None

    def comments(self, hosted, kind):
        """To an App, a private member of the organization looks like any contributor."""
        hidden = () if TOKEN in self.headers["Authorization"] else hosted.private_members
        masked = {"author_association": "CONTRIBUTOR"}
        return [
            comment | masked if (comment["user"] or {}).get("login") in hidden else comment
            for comment in hosted.comments[kind]
        ]

    def ordered(self, items):
        assert self.query["sort"] == "updated"
        return sorted(
            items, key=lambda i: i["updated_at"], reverse=self.query["direction"] == "desc"
        )


class GitHub(GitServer):
    handler = Handler
    page_size = 100
    token_life = timedelta(hours=1)
    # (part of a route, status, message, headers): what the API answers there instead.
    refusal = None
    link_url = manifest = None

    def __init__(self, root):
        super().__init__(root)
        self.root.mkdir(parents=True)
        self.certificate = self.root / "certificate.pem"
        self.certificate.write_text(keys()[1])
        (self.root / "key.pem").write_text(keys()[0])
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, self.root / "key.pem")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://{self.host}"
        self.tokens, self.hosted, self.former_names, self.ids = {TOKEN}, [], {}, count(100)
        self._clock = datetime.now(UTC) - timedelta(hours=1)

    def now(self):
        self._clock += timedelta(seconds=1)
        return stamp(self._clock)

    def admits(self, password):
        return password in self.tokens

    def create(self, full_name):
        self.hosted.append(Hosted(self, full_name))
        return self.hosted[-1]

    def find(self, full_name):
        return next((hosted for hosted in self.hosted if hosted.full_name == full_name), None)

    def api_calls(self):
        return [request.path for request in self.requests if request.path.startswith("/api/")]
