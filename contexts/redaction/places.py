"""Secrets that have no name, but stand where one goes: in a URL, a command, a header or SQL."""

from contexts.redaction.spans import finder
from contexts.redaction.values import (
    is_literal,
    is_no_word,
    looks_like_key,
    looks_like_password,
    looks_random,
)
from contexts.words import FILLER


def _is_credential(value: str) -> bool:
    return is_literal(value) and (looks_like_password(value) or value.endswith("="))


def _is_phrase(value: str) -> bool:
    """Words drawn by lot, which no grammar holds together."""
    return FILLER.isdisjoint(value.lower().replace("-", " ").split())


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
_IS = r"[\"']?(?: is | ?[:=] ?)[\"'`]?"
_PHRASE = (
    r"(?im)(?:passphrase|mnemonic|(?:seed|recovery) phrase|app password|password(?=.{1,5}[a-z]+-))"
    rf"{_IS}([a-z]+(?:[ -][a-z]+){{3,23}})(?=[\"'`.,]|$)"
)
_NUMBER = (
    r"(?:(?:\b|_)(?:PIN|[Pp]in)|(?i:pass(?:word|code)(?: for [\w ]{1,30})?))"
    rf"{_IS}(\d{{4,12}})(?!\w|[.-]\d)"
)
_AT = r"[:/]\S+@"
FINDERS = [
    finder(_AT, _URL_PASSWORD, is_literal),
    finder(_AT, r"://([\w%+=-]{12,200})@", looks_like_key),
    finder(_AT, _BEFORE_HOST, looks_random),
    finder(r"@\S+:", r"@[\w.-]{1,99}\.[a-z]{2,6}:([a-z]{16})\b", looks_like_key),
    finder("code=", r"[?&]code=([\w%+/=-]{16,200})", looks_like_key),
    finder(r"@(tcp|unix)\(", r"\w:([^\s:]{1,200})@(?:tcp|unix)\(", is_literal),
    finder("sqlplus|oracle:", r"(?:sqlplus |oracle:\w+:)\w{1,60}/([^\s@]{1,200})", is_literal),
    finder(r":(5432|6432|\*):", _PGPASS, looks_like_password),
    finder("curl", _CURL_USER, is_no_word),
    finder("smbclient", rf"-U ?[\"']?[\w\\/.]{{1,60}}%{_VALUE}", is_literal),
    finder("htpasswd -", rf"htpasswd -\w*b\w* (?:\S{{1,200}} ){{1,2}}{_ARGUMENT}", is_no_word),
    finder("pass:", rf"-pass(?:in|out)? pass:{_VALUE}", is_literal),
    *(
        finder(names, rf"(?:{names})\w{{0,9}}{_THEN}{flag}{_ARGUMENT}", is_no_word)
        for flag, names in _TAKES_PASSWORD.items()
    ),
    finder(r"(auth|login|credentials?) ?=? ?\(", _AFTER_USER, looks_like_password),
    finder("bearer|authorization", _AUTHORIZATION, _is_credential),
    finder(r"(by|password)\s+n?'", _SQL_PASSWORD, is_literal),
    finder("phrase|mnemonic|password", _PHRASE, _is_phrase),
    finder(r"pin(\W| is)+\d|pass(word|code)", _NUMBER, bool),
    finder("identified by", rf"IDENTIFIED BY {_ARGUMENT}", is_no_word),
]
