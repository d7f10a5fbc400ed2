"""Repository text on its way to a model, and checks of what the model says against it."""

import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from contexts.content import clean_verbatim, parse_content, shorten
from contexts.errors import Invalid
from contexts.redaction import redact
from contexts.scope import covers
from contexts.values import MAX_SUMMARY, Content, Kind

_LINE_WIDTH = 300
# Shorter than this, a quote could be found anywhere.
_MIN_QUOTE = 8
_KEY_BLOCK = re.compile(r"-----BEGIN (?:(?!-----BEGIN )[\s\S]){0,20000}?-----END [^\n]*")
_OUR_TAGS = re.compile(r"<(?=/?(?:candidate|source|code|draft|commit|known)\b)")
_OMISSION = re.compile(r"\.\.\.|…")
_WORDS = re.compile(r"\w+|[<>=]")


class Unsupported(Exception):
    """The model cited a quote or file that it was not shown."""


def passage(text: str, first: int = 1, last: int | None = None) -> list[str]:
    """Lines `first` to `last`, redacted, each still at its own number."""
    # A private key goes first and whole, since a cut through it would leave it unrecognisable.
    text = _KEY_BLOCK.sub(lambda key: _same_height(redact(key[0]), key[0]), text)
    wanted = "\n".join(text.split("\n")[max(first, 1) - 1 : last])
    return [shorten(line, _LINE_WIDTH) for line in clean_verbatim(wanted).split("\n")]


def _same_height(text: str, original: str) -> str:
    return text + "\n" * (original.count("\n") - text.count("\n"))


def inert(text: str) -> str:
    """Text that cannot close the tag it stands in."""
    return _OUR_TAGS.sub("<\u200b", text)


def tagged(tag: str, body: str, **attributes: object) -> str:
    named = "".join(
        f' {name}="{inert(clean_verbatim(str(value)))}"'
        for name, value in attributes.items()
        if value
    )
    return f"<{tag}{named}>\n{body.strip(chr(10))}\n</{tag}>"


def _squeezed(text: str) -> str:
    return "".join(_WORDS.findall(unicodedata.normalize("NFKC", text).casefold()))


def find_quote(quote: object, lines: list[str]) -> tuple[int, int]:
    """The indexes of the first and last line of a quote, whatever its wrapping and markers."""
    squeezed = [_squeezed(line) for line in lines]
    text = "".join(squeezed)
    # Models leave out the middle of a long quote. What remains must be there, in order.
    parts = [
        *filter(None, map(_squeezed, _OMISSION.split(quote if isinstance(quote, str) else "")))
    ]
    starts, end = [], 0
    for part in parts:
        starts.append(text.find(part, end))
        end = starts[-1] + len(part)
    if -1 in starts or max(map(len, parts), default=0) < _MIN_QUOTE:
        raise Unsupported
    ends = list(accumulate(map(len, squeezed)))
    return bisect_right(ends, starts[0]), bisect_right(ends, end - 1)


def value_of(claim: object) -> int:
    value = str(claim.get("value")).removesuffix(".0") if isinstance(claim, Mapping) else ""
    if value not in ("1", "2", "3", "4", "5"):
        raise Invalid("value", "must be 1 to 5")
    return int(value)


def read_claim(claim: Mapping[str, Any], shown: str, files: Collection[str], kind: Kind) -> Content:
    """What the model says, fit to store. `kind` stands unless it names one of ours."""
    named, summary = str(claim.get("kind")).lower(), claim.get("summary")
    content = parse_content(
        {
            "kind": named if named in list(Kind) else kind,
            # Models count characters badly, and an overlong sentence can still be edited.
            "summary": shorten(summary, MAX_SUMMARY) if isinstance(summary, str) else summary,
            "why": claim.get("why"),
            "scope_paths": claim.get("paths"),
            "scope_symbols": claim.get("symbols"),
        }
    )
    mentioned = [path for path in files if posixpath.basename(path) in shown]
    for scope in content.scope_paths:
        if f'"{scope}"' not in shown and not any(covers(scope, path) for path in mentioned):
            raise Unsupported
    words = {*re.findall(r"[\w$?!-]+", shown), *re.findall(r"\w+", shown)}
    symbols = (s for s in content.scope_symbols if re.split(r"[.:#]", s)[-1] in words)
    return replace(content, scope_symbols=tuple(symbols))
