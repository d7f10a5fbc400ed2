"""A remote's identity: its host and full path, however the address is spelt."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_SCHEMES = {
    "https": "https",
    "http": "http",
    "ssh": "ssh",
    "git+ssh": "ssh",
    "ssh+git": "ssh",
    "git": "git",
}
# `git@host:path`. A single letter before the colon is a Windows drive.
_SCP = re.compile(r"(?:(?P<user>[^@/:]+)@)?(?P<host>[^@/\\:]{2,}):(?P<path>(?!:).+)")
_HOST = re.compile(r"\w[\w.-]*|[0-9a-f:]+")
# Forges that answer on a second name.
_SAME_HOST = {
    "www.github.com": "github.com",
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
}
MAX_ADDRESS = 450
PUBLIC_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")


class Address(NamedTuple):
    scheme: str
    host: str
    port: int | None
    # As the forge shows it: no `.git`, no slash at either end.
    path: str
    # What git is given. It holds no secret.
    url: str
    user: str = ""
    password: str = ""

    def __repr__(self) -> str:
        return f"Address({self.url!r})"

    @property
    def identity(self) -> str:
        # SSH and HTTPS use different ports, and forges ignore letter case.
        return f"{_SAME_HOST.get(self.host, self.host)}/{self.path}".lower()

    @property
    def name(self) -> str:
        """`owner/name`."""
        parts = [self.host, *self.path.split("/")]
        return "/".join(parts[-2:]).lstrip("~")

    @property
    def web_url(self) -> str:
        host = _SAME_HOST.get(self.host, self.host)
        if "." not in host or host == "dev.azure.com":
            return ""  # An SSH alias, or a forge whose links have another form.
        if self.scheme in ("http", "https"):
            return self.url.removesuffix(".git")
        return f"https://{host}/{self.path}"


def parse_address(text: str) -> Address | None:
    """None for a folder, and for anything else that is not a network address."""
    text = text.strip().rstrip("/")
    if "://" not in text:
        scp = _SCP.fullmatch(text)
        return scp and _address("ssh", scp["host"].lower(), None, scp["path"], text)
    try:
        parts = urlsplit(text)
        scheme, host, port = _SCHEMES.get(parts.scheme), parts.hostname, parts.port
    except ValueError:
        return None
    if not scheme or not host:
        return None
    # Over SSH the user name selects the account. Over HTTP it may be the token itself.
    account = f"{parts.username}@" if scheme == "ssh" and parts.username else ""
    url = f"{scheme}://{account}{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"
    login = () if scheme == "ssh" else (parts.username or "", parts.password or "")
    return _address(scheme, host, port, unquote(parts.path), url, *map(unquote, login))


def with_real_host(address: Address) -> tuple[Address, ...]:
    """An SSH address and, if its host is an alias, the real one. The better name comes first."""
    if address.scheme != "ssh" or address.host in PUBLIC_FORGES:
        return (address,)
    from ingestion.repositories.ssh_aliases import real_host

    host = real_host(address.host)
    real = host and _address("ssh", host, address.port, address.path, address.url)
    if not real:
        return (address,)
    # A full host name may well be the forge's own, and lead to its SSH gateway.
    is_alias = "." not in address.host or real.identity.partition("/")[0] in PUBLIC_FORGES
    return (real, address) if is_alias else (address, real)


def remote_identity(text: str) -> str | None:
    address = parse_address(text)
    return address and address.identity


def _address(
    scheme: str, host: str, port: int | None, path: str, url: str, *login: str
) -> Address | None:
    parts = [part for part in path.removesuffix("/").removesuffix(".git").split("/") if part]
    if _SAME_HOST.get(host, host) == "dev.azure.com":
        parts = [part for part in parts[scheme == "ssh" :] if part != "_git"]
    elif scheme != "ssh" and len(parts) == 3 and parts[0] == "scm":
        parts = parts[1:]  # Bitbucket Data Center adds this over HTTP only.
    usable = _HOST.fullmatch(host) and (url + path).isprintable() and not url.startswith("-")
    if not parts or ".." in parts or not usable or len(url) > MAX_ADDRESS:
        return None
    return Address(scheme, host, port, "/".join(parts), url, *login)
