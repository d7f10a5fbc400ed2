"""Recognise text that an owner erased, without keeping it.

Nobody says which part of an erased item was the secret. Any word of it that looks like one is
taken out wherever it stands, and its passages are taken out of what is stored of the repository.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from typing import Any, Self

from django.db.models import Q

from contexts.content import shorten
from contexts.redaction.spans import REDACTED, Span, without_spans
from contexts.redaction.values import is_hex, looks_like_key, looks_like_password
from contexts.values import MAX_SUMMARY, Content
from proposals.models import ErasedText

# A passage is known by each run of this many words or, if it is shorter, as a whole.
_RUN, _SHORTEST_PASSAGE = 6, 3
_WORD = re.compile(r"\w+")
# With its symbols and without, since either may be the password.
_CANDIDATES = (re.compile(r"[A-Za-z0-9]{6,}"), re.compile(r"[\w!#$%^&*+~?@-]{6,}", re.ASCII))


def _digest(organization_id: int, words: Iterable[str]) -> str:
    text = " ".join((str(organization_id), *words))
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def _candidates(text: str) -> Iterator[re.Match[str]]:
    return (word for pattern in _CANDIDATES for word in pattern.finditer(text))


def _is_key(word: str) -> bool:
    """No other item can have it by chance, or as a commit's hash."""
    return looks_like_key(word) and not (is_hex(word) and len(word) == 40)


def remember_erased(
    organization_id: int, repository_id: int | None, stated: list[str], shown: list[str]
) -> list[str]:
    """`stated` is what an item said and quoted, and `shown` the code beside it.

    Returns the keys among their words, which are sought in every repository.
    """
    keys = {word[0] for text in stated + shown for word in _candidates(text) if _is_key(word[0])}
    passwords = {
        word[0]
        for text in stated
        for word in _candidates(text)
        if looks_like_password(word[0]) and not (is_hex(word[0]) and len(word[0]) <= 12)
    }
    runs = {(word,) for word in passwords - keys}
    for text in stated:
        words = _WORD.findall(text.replace(REDACTED, "").casefold())
        if len(words) >= _SHORTEST_PASSAGE:
            runs |= {tuple(words[n : n + _RUN]) for n in range(max(len(words) - _RUN, 0) + 1)}
    places = [(None, (key,)) for key in keys] + [(repository_id, run) for run in runs]
    rows = (
        ErasedText(
            organization_id=organization_id,
            repository_id=place,
            digest=_digest(organization_id, run),
            words=len(run),
        )
        for place, run in places
    )
    ErasedText.objects.bulk_create(rows, batch_size=500)
    return sorted(keys)


class Scrubber:
    """Replaces erased text with the marker of redaction. With nothing erased, it costs nothing."""

    def __init__(self, organization_id: int, erased: Q) -> None:
        rows = ErasedText.objects.filter(erased, organization=organization_id)
        self._organization_id = organization_id
        self._digests = dict(rows.values_list("digest", "words"))
        self._lengths = set(self._digests.values())

    @classmethod
    def of(cls, organization_id: int, repository_id: int | None) -> Self:
        return cls(organization_id, Q(repository=None) | Q(repository=repository_id))

    @classmethod
    def of_history(cls, organization_id: int, repository_id: int | None) -> Self:
        """A checkout's history names no repository, and may be that of any."""
        return (
            cls.of(organization_id, repository_id) if repository_id else cls(organization_id, Q())
        )

    def source(self, text: str) -> str:
        """A copy of the repository's own text: an excerpt, a diff or a commit's message."""
        if not self._digests:
            return text
        return without_spans(text, [*self._words(text, bool), *self._passages(text)])

    def quote(self, text: str) -> str:
        """Another item's evidence keeps its sentences, by which scans follow it."""
        return without_spans(text, self._words(text, bool))

    def wording(self, text: str) -> str:
        """What another item says loses nothing but keys."""
        return without_spans(text, self._words(text, _is_key))

    def content(self, content: Content) -> Content:
        if not self._digests:
            return content
        evidence = (replace(e, quote=e.quote and self.quote(e.quote)) for e in content.evidence)
        summary = shorten(self.wording(content.summary), MAX_SUMMARY)
        return replace(
            content, summary=summary, why=self.wording(content.why), evidence=tuple(evidence)
        )

    def stored(self, value: Any, key: str = "") -> Any:
        """As `content`, for JSON that holds content somewhere: a revision or an undo record."""
        if isinstance(value, dict):
            return {name: self.stored(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.stored(inner) for inner in value]
        if isinstance(value, str) and key in ("summary", "why", "quote"):
            return self.quote(value) if key == "quote" else self.wording(value)
        return value

    def _is_erased(self, words: Iterable[str]) -> bool:
        return _digest(self._organization_id, words) in self._digests

    def _words(self, text: str, counts: Callable[[str], bool]) -> Iterator[Span]:
        for word in _candidates(text) if 1 in self._lengths else ():
            if self._is_erased([word[0]]) and counts(word[0]):
                yield word.span()

    def _passages(self, text: str) -> Iterator[Span]:
        found = list(_WORD.finditer(text.replace(REDACTED, " " * len(REDACTED))))
        words = [word[0].casefold() for word in found]
        for length in self._lengths - {1}:
            for n in range(len(words) - length + 1):
                if self._is_erased(words[n : n + length]):
                    yield found[n].start(), found[n + length - 1].end()
