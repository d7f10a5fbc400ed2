"""How much a value looks like a secret, whatever surrounds it."""

import re
from functools import lru_cache

# What stands in for a value in code and docs: a variable, a call, a blank to fill in.
_PLACEHOLDER = re.compile(
    r"[$%<{\[(*.…]|#\{|@\{|\\\(|![A-Za-z]+$|&lt;|[a-z_][\w.]*[(\[]|[a-z_]+(?:[?!]?\.[a-z_]\w*)+!?$"
    r"|(?:none|null|nil|true|false|undefined|str|string|bytes|text|x+|pass(?:w(?:or)?d)?|secret"
    r"|token|key|value|required|optional|redacted|hidden|test|foo|bar)(?:\W*$|&[a-z])"
    r"|(?:your|insert|enter|replace|change_?-?me|example|dummy|fake|placeholder)[a-z _-]*$"
    r"|[\w.+-]{1,64}@[a-z.-]{1,99}\.[a-z]{2,6}\b|[\w-]{0,12}(?:x{6}|\.\.\.|\*\*\*)",
    re.IGNORECASE,
)
# A password may start with the same sign as a variable does.
_SIGNED_PASSWORD = re.compile(r"[$%*.](?![{(.*])(?=\S*[a-z])(?=\S*\d)|\$\d\S")
_ADDRESS = re.compile(r"^[\w.+-]+@[a-z.-]+\.[a-z]{2,6}\b")
_TERM_IN_A_NAME = re.compile(
    r"(?i)oauth[12]?|base64|sha-?\d{3}|utf-?8|ipv[46]|int(?:16|32|64)|i18n|GHSA(?:-\w{4}){3}"
)
# Keys that open nothing.
HARMLESS_KEY = (
    r"(?:pub|public|site|unique|cache|primary|foreign|sort|partition|idempotency|dedup\w*).?key"
)
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_RUN = re.compile(r"[A-Za-z0-9]+")
_SYLLABLES = re.compile(r"(?:[^aeiouy]{0,3}[aeiouy]{1,3})+[^aeiouy]{0,4}", re.IGNORECASE)
_HEX = re.compile(r"(?:0x)?(?=[a-f-]*[0-9])(?=[0-9-]*[a-f])[0-9a-f][0-9a-f-]+", re.IGNORECASE)
# Names of algorithms, encodings and types have digits too: a version, or a size in bits.
_TECHNICAL = re.compile(
    r"(?i:(?:[rhep]s|sha|md|aes|des|rsa|utf|base|pbkdf|argon|ed|o?auth|rc|crc|u?int|float|ipv|tls"
    r"|ssl|http|pkcs|rfc|iso|ec|blake|chacha|poly|secp|curve|jinja|python|py|win|web|[a-z])"
    r"\d{1,5}[a-z]{0,3}\d?|\d{1,4}[a-z]{0,8}|[a-z]{1,2}\d\d?[a-z])|[A-Z]{2,7}\d{1,3}|\w+[A-Z]v\d"
    r"|\w+[a-z]V\d"
)
# Words and a number, as in `Basalt-Orchid-77`. Names in code seldom end in two digits.
_NUMBERED = re.compile(r"(?:[A-Za-z]{3,}[-_.]){1,3}[A-Za-z]*\d{2,4}[a-z!]?")
_PREFIXED_HEX = re.compile(r"[a-z]{2,10}[_-][0-9a-f]{32,}")
# What joins words into a term, as in `AES-256-GCM` and `OAuth2+PKCE`.
_JOINER = re.compile(r"[-_./:=+(]")
_NOT_MADE_UP = re.compile(
    # An option, a person, a date, `shop#12`, `node@20`, or a form's second field.
    r"^[@-]|^\d{4}-|^[a-z-]+(?:#[a-z\d]+|@v?\d\d?)$|^password\d\W*$"
    # A name from code.
    r"|(?i:[a-z]_[a-z])|\.[A-Za-z\d]|^[a-z]{2,}[A-Z][a-z]+[A-Z]"
)
_WORD_WITH_DIGITS = re.compile(r"(?=.*\d)[A-Za-z][\w!#$%^&*@?-]+")
_EXCLAIMED = re.compile(r"^([A-Z]*[a-z\d]*)!$")
# What people do to a word to make it a password.
_MARKS = (
    # But `Issue#1234` has none.
    re.compile(r"[!$%^&*@?]|#(?!\d+$)"),
    re.compile(r"123|\d{4}(?![a-z])"),
    re.compile(r"(?:^[A-Za-z]|[a-z])[01345@$]{1,2}[a-z]{2}|[a-z]{2}[013][a-z]"),
)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.match(value)) and not (
        _SIGNED_PASSWORD.match(value) or looks_random(value) or _is_numbered(value)
    )


def _is_numbered(value: str) -> bool:
    """`SHA-256`, `Python-311` and `hash_sha256` are not."""
    if value.isupper() or not _NUMBERED.fullmatch(value):
        return False
    last = re.split(r"[-_.](?=[A-Za-z])", value)[-1]
    return not _TECHNICAL.fullmatch(_JOINER.sub("", last))


def is_hex(value: str) -> bool:
    """A hash, a UUID or a key: only what surrounds it can tell."""
    return _HEX.fullmatch(value) is not None


@lru_cache(maxsize=4096)
def looks_random(value: str) -> bool:
    """Unlike a name, it keeps changing between cases and digits, and has few words in it."""
    value = _TERM_IN_A_NAME.sub("Term", value[:200])
    if _ADDRESS.search(value):
        return False
    runs = [_PART.findall(run) for run in _RUN.findall(value) if not is_hex(run)]
    parts = [part for run in runs for part in run]
    size, changes = sum(map(len, parts)), len(parts) - len(runs)
    changes += len(re.findall(r"(?<=[A-Za-z0-9])[!#$%^&*+?~](?=[A-Za-z0-9])", value))
    in_words = sum(len(part) for part in parts if len(part) > 2 and _SYLLABLES.fullmatch(part))
    # Names in camel case change often too, but are made of words and seldom have inner digits.
    inner_digits = len(re.findall(r"[0-9][A-Za-z]", value))
    wordiest = (0.45, 0.65, 0.8)[min(inner_digits, 2)]
    return size >= 8 and changes >= max(4, 0.2 * size) and in_words < wordiest * size


def looks_like_key(value: str) -> bool:
    """A machine made it."""
    if len(value) >= 16 and value.isalnum() and (value.islower() or value.isupper()):
        # Words in one case have few of these.
        return len(re.findall(r"(?i)[jkqwxz]|\d[a-z]", value)) >= len(value) / 6 or is_hex(value)
    is_long_hex = (is_hex(value) and len(value) >= 16) or bool(_PREFIXED_HEX.fullmatch(value))
    return is_long_hex or looks_random(value)


def looks_like_password(value: str) -> bool:
    """Unlike prose or a technical term, it mixes letters with digits or symbols."""
    return looks_like_key(value) or _has_mixed_word(value)


def _has_mixed_word(value: str) -> bool:
    if len(value) < 6 or " " in value or not value.isascii() or is_placeholder(value):
        return False
    if _is_numbered(value):
        return True
    words = (word for word in _JOINER.split(value) if not _TECHNICAL.fullmatch(word))
    return any(re.search(r"[A-Za-z]", w) and re.search(r"[\d!@#$%^&*]", w) for w in words)


def marks_of_a_password(value: str) -> int:
    """How much a word is like those that people make up: 1 if it mixes letters with more."""
    if _is_numbered(value):
        return 1 + (not value.islower() and not re.search(r"-\d", value))
    if len(value) > 32 or _NOT_MADE_UP.search(value) or is_hex(value):
        return 0
    if not _has_mixed_word(_EXCLAIMED.sub(r"\1", value)):
        return 0
    is_one_word = _WORD_WITH_DIGITS.fullmatch(value)
    return 1 + sum(1 for mark in _MARKS if is_one_word and mark.search(value))


def is_no_word(value: str) -> bool:
    """For a place that takes only passwords, though prose may stand there when it is discussed."""
    is_odd = re.search(r"[a-z][A-Z]{2}|[a-z][A-Z]\w*[A-Z!]|[a-z]\d.*[A-Z]", value) is not None
    return looks_like_password(value) or (is_odd and is_literal(value))


def is_literal(value: str) -> bool:
    return not is_placeholder(value)
