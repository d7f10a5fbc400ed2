"""Secrets that their own form gives away: private keys, vendors' tokens and webhook addresses."""

import re
from collections.abc import Iterator
from functools import cache

from contexts.redaction.spans import Finder, Span, finder
from contexts.redaction.values import looks_like_key

_PEM_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,40}(?:PRIVATE KEY|Static key)[A-Z1 ]{0,10}-----"
    r"(?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [A-Za-z0-9 ]{1,60}-----"
)
# An excerpt may begin or end inside a key, and so hold one of its two markers and part of its body.
_PEM_MARKER = re.compile(r"PRIVATE KEY[A-Z ]{0,10}-----|Private-Lines: ")
_PEM_BODY = re.compile(r"(?<![\w+/])(?=[a-z0-9+/]*+[A-Z])[A-Za-z0-9+/]{32,}=*")
# Formats that detect-secrets lacks, or of which it matches only the start.
_TOKEN_FORMATS = (
    r"\bgithub_pat_\w{20,}",
    r"\bgh[pousr]_[\w.-]{20,}\w",
    r"\bsk-(?=[a-z_-]{0,200}[A-Z0-9])[\w-]{20,}",
    r"\b[rs]k_(?:live|test)_\w{16,}",
    r"\bAIza[\w-]{35}",
    r"\b(?:whsec|hf|npm|tlore|gsk|r8|lin_api|ntn|sbp|shp(?:at|ss|ca|pa)|do[opr]_v1|rubygems|nfp"
    r"|sntry[su]|glsa|glc|dckr_pat|pscale_pw|figd|phx|pnu|secret)_(?=[a-z_]*[A-Z0-9])[\w+/=-]{20,}",
    r"\b(?:xox[a-z]|xapp|xkeysib|pul|PMAK|NRAK|GOCSPX|tskey|pplx|xai|AGE-SECRET-KEY|pat-(?:na|eu)1)"
    r"-(?=[a-z-]*[A-Z0-9])[\w-]{16,}",
    r"\b(?:hv[sb]|ya29|dp\.(?:st|pt))\.[\w.-]{20,}\w",
    r"\d{8,10}:AA[\w-]{30,}",
    r"\b(?:key-|dapi)[0-9a-f]{32}\b",
    r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    # A password's hash, as in /etc/shadow and .htpasswd.
    r"\$(?:2[aby]|apr1|argon2id?|[156y])\$[\w./$+=,]{20,}",
    r"\bbase64:[A-Za-z0-9+/]{22,}=*",
)
# Every vendor's token has a long unbroken run. Most text has none, and skips their patterns.
_LONG_RUN = re.compile(
    r"(?<![\w+=-])(?=[\w+=-]{20})(?![0-9a-f]{40}\b)[a-z_-]*+[A-Z0-9]|\$\w+\$|base64:", re.ASCII
)
# No word is longer than this, and some of the vendors' patterns are quadratic.
_LONG_WORD = re.compile(r"\S{20,4000}+")
# Whoever has such an address can post to it.
_WEBHOOK = (
    r"(?i)https?://(?=[^\s/]{0,60}(?:hook|hc-ping\.|api\.telegram\.)"
    r"|[^\s?#]{0,100}/(?:web-?)?hooks?\w{0,2}/|[^\s?#]{0,100}/(?:trigger|push|ping|heartbeat)/)"
    r"[^\s/]{1,200}/(?:(?:api|v\d|services|workflows|catch|(?:web-?)?hooks?\w{0,2})/){0,4}"
    r"([^\s\"'`<>)]{1,1000})"
)


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        slack,
        square_oauth,
        twilio,
    )

    detectors = (
        aws.AWSKeyDetector,
        azure_storage_key.AzureStorageKeyDetector,
        discord.DiscordBotTokenDetector,
        gitlab_token.GitLabTokenDetector,
        mailchimp.MailchimpDetector,
        pypi_token.PypiTokenDetector,
        sendgrid.SendGridDetector,
        slack.SlackDetector,
        square_oauth.SquareOAuthDetector,
        twilio.TwilioKeyDetector,
    )
    theirs = [pattern for detector in detectors for pattern in detector().denylist]
    return [re.compile("|".join(_TOKEN_FORMATS)), *theirs]


def _holds_key(path: str) -> bool:
    """A commit's hash is no key, as in a link to a file under `hooks/`."""
    names = re.split(r"[/?&=@:#]", path)
    return any(len(name) >= 16 and len(name) != 40 and looks_like_key(name) for name in names)


def _private_keys(text: str) -> Iterator[Span]:
    blocks = [block.span() for block in _PEM_BLOCK.finditer(text)]
    yield from blocks
    if len(_PEM_MARKER.findall(text)) > 2 * len(blocks):
        yield from (body.span() for body in _PEM_BODY.finditer(text))


def _tokens(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):
        if _LONG_RUN.search(word[0]):
            for pattern in _token_patterns():
                for token in pattern.finditer(text, *word.span()):
                    yield token.span()


FINDERS = [
    Finder("key[a-z1 ]*-----|private-lines", _private_keys),
    Finder(r"\w[\w+=-]{19}|\$\w+\$|base64:", _tokens),
    finder("hook|hc-ping|telegram|/(trigger|push|ping|heartbeat)/", _WEBHOOK, _holds_key),
]
