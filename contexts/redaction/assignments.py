"""Secrets that are given a name, in code, configuration or prose."""

import re
import string
from collections.abc import Iterator

from contexts.redaction.spans import Finder, Span
from contexts.redaction.values import (
    HARMLESS_KEY,
    is_hex,
    is_no_word,
    is_placeholder,
    looks_like_key,
    looks_like_password,
    looks_random,
)

# Any literal that is given a name with one of these at its end is a secret.
_SURE = (
    r"pass(?:wor[dt]|wd|phrase)|(?<![a-z])pwd|(?<=[a-z][_.])(?:pass|pw)|(?:require|store|key)pass"
    r"|(?:root|bind)pw|masterauth|secret|psk"
    r"|(?:api|access|secret|private|account|signing|encryption|auth|master)[_-]?key"
)
_SURE_NAME = re.compile(
    rf"(?:{_SURE})s?(?:_(?:base|prod|production|staging|dev|test|live|v?\d+))?$", re.IGNORECASE
)
# These name a secret if the value looks like a password.
_LIKELY_NAME = re.compile(
    rf"(?:{_SURE}|token|cred(?:ential)?|pass(?:code)?|pw|auth|salt|pepper|(?-i:[A-Z]_KEY))"
    r"s?(?:[_-]?v?\d+)?$",
    re.IGNORECASE,
)
# And these if it looks as if a machine made it.
_HINT = re.compile(
    r"pass|pw|psk|secret|token|key(?:[^bcw]|$)|cred|auth(?:[^o]|oriz|$)|salt|pepper|sig(?:nature)?\b"
    r"|licen[cs]e|cookie|session|dsn|hmac|(?:\b|_)(?:pat|sas|jwt)(?:\b|[_\d])"
)
# A name with one of these at its end says something about a secret, and is not one.
_ABOUT = re.compile(
    r"(?:file|path|dir|url|uri|name|(?<!session)ids?|sha\d*|digest|checksum|fingerprint|arn|version|commit"
    rf"|{HARMLESS_KEY})$",
    re.IGNORECASE,
)
_REST_OF_NAME = re.compile(r"[\w-]{0,60}+")
_QUOTED = r"[bru@]{0,2}(?P<quote>\"\"\"|\\?[\"'`])(?P<quoted>(?:\\.|[^\n\\]){1,2000}?)(?P=quote)"
# A call or a literal is no value, though it may have a secret inside it.
_BARE = (
    r"(?![{\[(]|#\{|&lt;|[@&]?[a-z_][\w.:]{0,200}[(\[{]|(?:await|new|range|yield) )"
    r"(?P<bare>(?:(?!</|\]\]>|[;&]\w+(?: \w+)?=)[^\s\"'`]){1,300})"
)
# What may stand between a name and its value.
_LINKS = {
    # `os.getenv("X", "default")`, `define("X", "v")` and `env.X || "default"`.
    "default": r"[\"'](?:\]|\))?(?:, ?(?:default ?= ?)?| ?(?:\|\||\?\?|\?:|or|\{) ?)(?=[\"'])"
    r"| (?:\|\||\?\?) (?=[\"'])|:[-=](?=[^\s{}]{1,200}\})",
    # Kubernetes, ECS, .NET and Terraform put the name in one field and the value in another.
    "pair": r"[\"']?[\s,{]{1,60}(?:[#/*]{1,2} {0,20})?"
    r"[\"']?(?:value|Value|default)[\"']? {0,20}[:=] ?",
    # A closing quote or emphasis, and a type.
    "equals": r"(?:\\?[\"']\]?|`|\*\*)?(?::? &?(?:str|string|String|bytes)(?= ?=))?"
    r"[ \t]{0,30}(?::=|\?=|=>|=(?![=>]))[ \t]{0,30}|>(?:<!\[CDATA\[)?(?=[^\s<]{1,500}</)",
    "colon": r"(?:\\?[\"']|`|\*\*)?[ \t]{0,20}:(?!:)(?:\*\*(?= ))?[ \t]{0,30}(?:[|>]-?\s{1,40})?",
    # Prose, tables, setters, and formats that put only a space between.
    "loose": r"[\"'`*]{0,2}(?:(?:'s| is| was| to| is now) |[ \t]{0,30}\|?[ \t]{1,30}|\((?=[\"']))",
}
_VALUE = re.compile(
    "(?:{})(?:{}|{})".format("|".join(f"(?P<{k}>{v})" for k, v in _LINKS.items()), _QUOTED, _BARE)
)
_REST_OF_VALUE = re.compile(r"[^\s\"'`]*")
_END_OF_SETTING = re.compile(r"[\r\n}]| +#|$")
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"


def _assigned_secrets(text: str) -> Iterator[Span]:
    lowered = text.encode("ascii", "replace").decode().lower()
    end = 0
    for hint in _HINT.finditer(lowered):
        if hint.start() < end:
            continue
        rest = _REST_OF_NAME.match(text, hint.start())
        assert rest
        if not (found := _VALUE.match(text, end := rest.end())):
            continue
        before = text[max(hint.start() - 30, 0) : hint.start()]
        name = before[len(before.rstrip(_NAME_CHARACTERS)) :] + rest[0]
        group = "quoted" if found["quoted"] else "bare"
        value = found["quoted"] or found["bare"].rstrip(".,;:)]}")
        if value and _is_secret(name, value, found):
            start = found.start(group)
            longer = _REST_OF_VALUE.match(text, start + len(value)) if len(value) > 290 else None
            yield start, (end := longer.end() if longer else start + len(value))


def _is_secret(name: str, value: str, found: re.Match[str]) -> bool:
    if is_placeholder(value) or "://" in value or _SURE_NAME.search(value[:60].partition("=")[0]):
        # What names a secret itself is a variable or a label, unless a setting is given just that.
        return bool(found["equals"] == "=" and found["bare"] == value and _is_setting(name, value))
    if not _LIKELY_NAME.search(name):
        return _is_key(name, value, found)
    if found["loose"] is not None:
        # Emphasis and links end where a word does.
        value = value.partition("](")[0].rstrip("!?*")
        if is_hex(value) and len(value) in range(7, 13):
            return False
        # Prose puts all sorts of things after "token" and "auth".
        is_stated = found["loose"].strip() not in ("", "to")
        if _SURE_NAME.search(name):
            if found["quote"] not in ('"', "'"):
                return looks_like_password(value)
            is_word = " is " in found["loose"] and value.isalpha()
            return is_no_word(value) or (is_word and _is_plain_password(name, value, found))
        return looks_like_password(value) if is_stated else _is_key(name, value, found)
    if looks_like_password(value):
        return bool(found["quoted"] or looks_like_key(value) or not _is_code(value, found))
    return bool(_SURE_NAME.search(name)) and _is_plain_password(name, value, found)


def _is_setting(name: str, value: str) -> bool:
    is_phrase = re.fullmatch(r"[a-z]+_[a-z_]+", value) and not is_placeholder(value)
    return bool(is_phrase and name.isupper() and _SURE_NAME.search(name))


def _is_key(name: str, value: str, found: re.Match[str]) -> bool:
    if _ABOUT.search(name) or len(value) < 10 or " " in value:
        return False
    # After a mere word, forty hexadecimal digits are a commit.
    is_named = found["loose"] is None or not name.isalpha() or name.isupper()
    return looks_random(value) or (looks_like_key(value) and (is_named or len(value) != 40))


def _is_code(value: str, found: re.Match[str]) -> bool:
    """As `password = password2` and `Client(token=oauth2Token)` are."""
    is_passed = found["bare"][-1] in ",);" or " " in (found["equals"] or "")
    return (
        is_passed
        and re.fullmatch(r"[a-z_]+(?:\d?[A-Z_][a-z]+)+\d?|(?:pass|tok|pw)\w*", value) is not None
    )


def _is_plain_password(name: str, value: str, found: re.Match[str]) -> bool:
    """Whether plain words are the secret itself, and not prose, a label or a variable."""
    if not value.isascii() or len(value) < 4 or not re.search(r"[a-z0-9]", value):
        return False
    if found["quoted"]:
        is_label = re.match(r"[A-Z][a-z]|[ ,.:+/^]", value) or _HINT.search(value.lower())
        return not is_label and found["default"] is None and not re.search(r"[{}<>]|%s", value)
    if found["equals"] is None:
        # "password: required" is prose, but not under a name in capitals, nor as a line of YAML.
        is_setting = (name.isupper() and "_" in name) or _is_yaml_password(name, found)
        return is_setting and _END_OF_SETTING.match(found.string, found.end()) is not None
    is_passed = found["bare"][-1] in ",);" and not name.istitle()
    return not is_passed and (name.isupper() or " " not in found["equals"])


def _is_yaml_password(name: str, found: re.Match[str]) -> bool:
    before = found.string[max(found.start() - 100, 0) : found.start()].rpartition("\n")[2]
    is_key = before.strip() == name and "pass" in name
    return is_key and re.fullmatch(r"[a-z0-9]+", found["bare"]) is not None


FINDERS = [Finder(_HINT.pattern, _assigned_secrets)]
