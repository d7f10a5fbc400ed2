"""Secrets that stand loose in a sentence or a command, as people type them in a chat.

The less a word looks like a secret, the more plainly the text around it must announce one.
"""

import re
from collections.abc import Iterator

from contexts.redaction.spans import Finder, Span
from contexts.redaction.values import (
    HARMLESS_KEY,
    is_hex,
    looks_like_key,
    looks_random,
    marks_of_a_password,
)

_NEAR = 80
# Anything longer is encoded data.
_SIZES_OF_KEYS = range(20, 130)
# Few words have a digit beside a letter, a symbol inside, or several changes of case.
_ODD = (
    r"[0-9][A-Za-z]|[A-Za-z][0-9]|[A-Za-z][!#$%^&*+@_][0-9]|[a-z][.-][0-9][0-9]|[a-z][A-Z]{2}"
    r"|(?:[A-Z][a-z]{1,2}){2}[A-Z]|[A-Za-z][!#$%^&*+]+[A-Za-z]|[a-z][A-Z][a-z]+!"
)
_IN_WORD = r"[\w+/!#$%^&*~?.@-]"
# Any word but a plain one.
_WORD = re.compile(
    rf"(?<!{_IN_WORD})(?![A-Z]?[a-z_./-]*+(?!{_IN_WORD})){_IN_WORD}{{6,}}+={{0,2}}(?![=(])",
    re.ASCII,
)
_is_odd = re.compile(_ODD).search
_PASSWORD = (
    r"(?:pass(?:wor[dt]|wd|phrase|code)|(?<![a-z])(?:p[/s]?wd?|cred(?:ential)?|kennwort|wachtwoord"
    r"|contraseña|senha|mot de passe|hasło|lösenord)|пароль|密[码碼]|パスワード|비밀번호)s?"
)
_ACCOUNT = r"(?<![a-z])(?:admin(?:istrator)?|root|postgres|sa|guest|[\w.-]+@[\w.-]+\.[a-z]{2,6})"
_LOGIN = r"(?<![a-z])(?:log(?:ging|ged)? ?(?:in|on)|sign.?in|auth|account|sudo|ssh|wi-?fi)s?\b"
# Between a user's name and the next field, as in a table, a call or `bob:…`.
_THEN = r"(?: ?[/|] ?|[:,]|[\"'], ?[\"'])$"
_TAKES_A_LOGIN = rf"{_LOGIN}|\bcreds\b|\bcredentials |connect|localhost[\"']|user\(| -u "
_IS = "is|was|are|est?|ist|lautet"
# What comes next is a password: "the password for staging is", "admin /", "login bob:".
_ANNOUNCES = re.compile(
    # In "password reset" and "password field" it is something else that is spoken of.
    rf"{_PASSWORD}(?![a-z_])(?! (?!(?:for|für|of|on|to|should|will|{_IS}) )[a-z])"
    # Right before it comes a verb, a sign, or another script.
    rf"(?:[^.;?!]|\.\S){{0,50}}(?:\b(?:{_IS}|be|to|still|now|\w+ly) |(?:[:>]| [=-])\s{{1,9}}"
    r"|[^\0-~] ?)[\"'`]?$"
    rf"|(?:{_PASSWORD}|user.* pass|\bp:|\bcommunity)(?: ?|\n\w+,)[\"'`]?$"
    r"|(?:secret|token|api.?key|pass) (?:for|of|on) [^.;?!]{1,40} is \W?$"
    rf"|{_ACCOUNT}(?:{_THEN}|, $)|(?:{_TAKES_A_LOGIN})[^\n]{{0,50}}\w{_THEN}"
)
_NAMES_A_USER = re.compile(r"user(?:name)?\W?(?: ?= ?|: )\W?$")
_AS = r"[\"'`]? (?:is|as|was) (?:\w+ ){0,3}"
_WAS_ANNOUNCED = re.compile(rf"(?:{_AS}|[\"']? \| .*){_PASSWORD}(?![a-z])")
_NAMED_AFTERWARDS = re.compile(rf"{_AS}(?:key|token|secret)\b|.*{_PASSWORD}")
_SPEAKS_OF_LOGINS = re.compile(rf"{_PASSWORD}|{_LOGIN}|\badmin\b")
_SPEAKS_OF_SECRETS = re.compile(
    rf"{_PASSWORD}|{_LOGIN}|pass(?!e[sd]|ing)|secret|secure|token|key(?!word|board)|cred|jwt"
    r"|auth(?!or(?!iz))|cookie|salt|licen[cs]e|user|admin|root|connect|community"
)
# Hashes and ids are in one case too, so it takes more to call such a word a secret.
_NAMES_A_SECRET = re.compile(
    rf"(?:secret|token|[a-z][ ._-]?key|{_PASSWORD}|auth|cookie|login|2fa|otp)s?\b.{{0,40}}$"
    rf"|{_ACCOUNT}:$",
    re.DOTALL,
)
# Long and random, and yet public.
_PUBLIC = re.compile(
    r"(?:://|www\.)\S*$|(?:sha\d*|md5|h1|ssh-\w+|nistp\d+|base64|integrity|hash|digest|checksum"
    rf"|commit|revision|fingerprint|{HARMLESS_KEY}|(?<![a-z])id|_sid|nonce)\W{{0,4}}$"
    r"|[\w+/=]{60} ?$"
)
# An address, a folder on a disk, a digest or the name of a file.
_NO_SECRET = re.compile(r"^//|^[~.]?/[A-Z]?[a-z]{2,}/|^sha\d|\.[a-z]{2,4}(?:/|$)")
_ONE_RUN = re.compile(r"(?:[a-z]{2,10}[_-])?[A-Za-z\d]+")
_FOLDER = re.compile(r"[a-z][a-z\d_-]*(?<!\d\d)")


def _stray_secrets(text: str) -> Iterator[Span]:
    for word in _WORD.finditer(text):
        value, start = word[0].rstrip(".?"), word.start()
        if value.startswith("**") and value.endswith("**"):
            value, start = value[2:-2], start + 2
        if not _is_odd(value) or _NO_SECRET.search(value):
            continue
        end = start + len(value)
        before, after = text[max(start - _NEAR, 0) : start].lower(), text[end : end + 40].lower()
        if not _is_key(value, before, after):
            # As in "root/…".
            account, slash, value = value.rpartition("/")
            sentence = before.rpartition("\n\n")[2] + account.lower() + slash
            is_path = slash and ("/" in account or account[:1] == "@" or _FOLDER.fullmatch(value))
            if is_path or not _is_password(value, sentence, after):
                continue
        if not _PUBLIC.search(before):
            yield end - len(value), end


def _is_key(value: str, before: str, after: str) -> object:
    """A word that a machine made is a secret if the text speaks of one, or if it is long."""
    if len(value) < 10:
        return False
    if is_hex(value):
        # After a word, or in brackets, forty digits are a commit.
        is_commit = len(value) == 40 and not before.endswith(("'", '"', ">", ":", "value "))
        return len(value) >= 32 and not is_commit and _is_named(before, after)
    if value.islower() or value.isupper():
        is_key = len(value) >= 12 and _ONE_RUN.fullmatch(value) and looks_like_key(value)
        return is_key and _is_named(before, after)
    if not looks_random(value):
        return False
    if len(value) >= _SIZES_OF_KEYS.stop:
        return _is_named(before, after)
    return len(value) in _SIZES_OF_KEYS or _SPEAKS_OF_SECRETS.search(f"{before} {after}")


def _is_named(before: str, after: str) -> object:
    return _NAMES_A_SECRET.search(before) or _NAMED_AFTERWARDS.match(after)


def _is_password(value: str, before: str, after: str) -> object:
    """`Winter2026!` needs no help, `Winter2026` talk of logins, and `winter26` an announcement."""
    marks = 0 if _NAMES_A_USER.search(before) else marks_of_a_password(value)
    if value.isalnum() and (value.islower() or value.isupper()):
        # Tickets, versions and people's handles are written like that too.
        marks = min(marks, 1)
    return marks and (
        (marks > 2 and value[0].isupper() and not value.isalnum())
        or (marks > 1 and _SPEAKS_OF_LOGINS.search(f"{before} {after}"))
        or _ANNOUNCES.search(before)
        or _WAS_ANNOUNCED.match(after)
    )


FINDERS = [Finder(f"(?-i:{_ODD})", _stray_secrets)]
