"""Secrets that have no name, but stand where one goes: in a URL, a command, a header or SQL."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from contexts.redaction.spans import Span
from contexts.redaction.values import (
    HARMLESS_KEY,
    is_hex,
    is_literal,
    is_no_word,
    looks_like_key,
    looks_like_password,
    looks_random,
    secrets_matching,
)


class _Place(NamedTuple):
    # Unless the text has one of these, in lower case, the pattern is not tried.
    hints: tuple[str, ...]
    # Its last group that takes part is the secret.
    pattern: str
    is_secret: Callable[[str], object]


def _place(hints: str, pattern: str, is_secret: Callable[[str], object]) -> _Place:
    return _Place(tuple(hints.split("|")), pattern, is_secret)


def _is_credential(value: str) -> bool:
    return is_literal(value) and (looks_like_password(value) or value.endswith("="))


_VALUE = r"([^\s\"'`]{1,500})"
_ARGUMENT = rf"(?:'([^'\n]{{1,200}})'|\"([^\"\n]{{1,200}})\"|{_VALUE})"
# The rest of a command, up to one of its options.
_THEN = r"(?:\b(?:[^\n|;]|\\\n){0,200}?\s|(?<= ))"
_TAKES_PASSWORD = {
    "-p ?": "mysql|mariadb|sshpass|mongo|docker login|podman login|az login|registry login|7z",
    "-P ?": "sqlcmd|bcp |mosquitto_|ipmitool|zip ",
    "-a ": "redis-cli",
    "-w ": "ldap",
}
# The user's name may be an e-mail address.
_URL_PASSWORD = r"://[^\s/:]{0,200}:(?!\d+/)([^\s/\\]{1,500}|[\w+/=]{16,200})@"
_BEFORE_HOST = (
    r"(?<![\w/.:-])(?!mailto:)[\w.:-]{1,60}[:/]([^\s/:@\"']{6,200})@(?=[a-zA-Z/]|\d+\.\d+\.\d+\.)"
)
_PGPASS = r":(?:\d{4,5}|\*):[\w*-]{1,63}:[\w*.-]{1,63}:([^\s:\"'`]{4,200})(?!\S)"
_CURL_USER = rf"curl{_THEN}(?:-[uU]|--(?:proxy-)?user)[ =]?[\"']?[^\s:]{{0,200}}:{_VALUE}"
# As in `auth=("admin", "…")` and `smtp.login(user, "…")`.
_AFTER_USER = r"(?i)(?:auth|login|credentials?) ?=? ?\([^(),\n]{1,80}, ?[\"']([^\"'\n]{1,200})[\"']"
_AUTHORIZATION = (
    r"(?i)\b(?:bearer|authorization[\"']?\s{0,3}[:=,]?\s{0,3}[\"']?[a-z-]{3,12})\s{1,3}"
    r"([\w.~+/|:-]{8,}=*)"
)
_SQL_PASSWORD = (
    r"(?i)\b(?:identified (?:with \w+ )?by|(?:with|encrypted|login|set|(?:user|role) \S{1,63})"
    r" password)\s{1,3}N?'([^'\n]{1,200})'"
)
_PLACES = (
    _place("@", _URL_PASSWORD, is_literal),
    _place("@", r"://([\w%+=-]{12,200})@", looks_like_key),
    _place("@", _BEFORE_HOST, looks_random),
    _place("code=", r"[?&]code=([\w%+/=-]{16,200})", looks_like_key),
    _place("@tcp(|@unix(", r"\w:([^\s:]{1,200})@(?:tcp|unix)\(", is_literal),
    _place("sqlplus|oracle:", r"(?:sqlplus |oracle:\w+:)\w{1,60}/([^\s@]{1,200})", is_literal),
    _place(":5432:|:6432:|:*:", _PGPASS, looks_like_password),
    _place("curl", _CURL_USER, is_no_word),
    _place("smbclient", rf"-U ?[\"']?[\w\\/.]{{1,60}}%{_VALUE}", is_literal),
    _place("htpasswd -", rf"htpasswd -\w*b\w* (?:\S{{1,200}} ){{1,2}}{_ARGUMENT}", is_no_word),
    _place("pass:", rf"-pass(?:in|out)? pass:{_VALUE}", is_literal),
    *(
        _place(names, rf"(?:{names})\w{{0,9}}{_THEN}{flag}{_ARGUMENT}", is_no_word)
        for flag, names in _TAKES_PASSWORD.items()
    ),
    _place("auth|login|credential", _AFTER_USER, looks_like_password),
    _place("bearer|authorization", _AUTHORIZATION, _is_credential),
    _place("identified |password", _SQL_PASSWORD, is_literal),
    _place("identified by", rf"IDENTIFIED BY {_ARGUMENT}", is_no_word),
)
_BY_HINT = [(hint, place) for place in _PLACES for hint in place.hints]
_ANY_HINT = re.compile("|".join(re.escape(hint) for hint, _ in _BY_HINT)).search

_WORD = re.compile(r"(?<![\w+/!#$%^&*~?.@-])[\w+/!#$%^&*~?.@-]{10,}+={0,2}(?![=(])", re.ASCII)
_SPEAKS_OF_SECRETS = re.compile(
    r"pass(?!e[sd]|ing)|pwd|secret|secure|token|key(?!word|board)|cred|auth(?!or(?!iz))|jwt"
    r"|log ?(?:in|on)|sign.?in|cookie|salt|licen[cs]e|user|admin|root|connect|sudo|wifi|community"
)
# Hashes and ids are in one case too, so it takes more to call such a word a secret.
_NAMES_A_SECRET = re.compile(
    r"(?:secret|token|[a-z][ ._-]?key|passw(?:or)?d|auth|cred(?:ential)?|cookie|login)s?\b.{0,40}$",
    re.DOTALL,
)
# Long and random, and yet public.
_PUBLIC = re.compile(
    r"(?:://|www\.)\S*$|(?:sha\d*|md5|h1|ssh-\w+|nistp\d+|base64|integrity|hash|digest|checksum"
    rf"|commit|revision|fingerprint|{HARMLESS_KEY}|(?<![a-z])id|_sid|nonce)\W{{0,4}}$"
    r"|[\w+/=]{60} ?$"
)
# A quick test for the few words that could be random.
_CHANGE = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])|[!#$%^&*+]")
_FILE_NAME = re.compile(r"\.[a-z]{2,4}(?:/|$)")
_NEAR = 80
# Anything longer is encoded data.
_SIZES_OF_KEYS = range(20, 130)


def placed_secrets(text: str, lowered: str) -> Iterator[Span]:
    hinted = {place for hint, place in _BY_HINT if hint in lowered} if _ANY_HINT(lowered) else ()
    for _, pattern, is_secret in hinted:
        yield from secrets_matching(pattern, text, is_secret)
    for word in _WORD.finditer(text):
        value = word[0].rstrip(".?")
        if len(_CHANGE.findall(value)) >= 2:
            start, end = word.start(), word.start() + len(value)
            before, after = lowered[max(start - _NEAR, 0) : start], lowered[end : end + _NEAR // 2]
            if _is_stray_secret(value, before, after):
                yield start, end


def _is_stray_secret(value: str, before: str, after: str) -> bool:
    """A random word is a secret if the text around it speaks of one, or if it is long."""
    is_secret: object
    if is_hex(value):
        # After a word, or in brackets, forty digits are a commit.
        is_commit = len(value) == 40 and not before.endswith(("'", '"', ">", ":", "value "))
        is_secret = len(value) >= 32 and not is_commit and _NAMES_A_SECRET.search(before)
    elif not looks_random(value):
        return False
    elif len(value) >= _SIZES_OF_KEYS.stop:
        is_secret = _NAMES_A_SECRET.search(before)
    elif value.islower() or value.isupper():
        is_secret = value.isalnum() and len(value) >= 12 and _NAMES_A_SECRET.search(before)
    else:
        is_secret = len(value) in _SIZES_OF_KEYS or _SPEAKS_OF_SECRETS.search(f"{before} {after}")
    if not is_secret or value.startswith(("//", "sha")) or _FILE_NAME.search(value):
        return False
    return not _PUBLIC.search(before)
