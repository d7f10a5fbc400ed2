"""Literal filters for contexts and proposals, which give the same rows on both databases."""

import json
import re
import unicodedata

from django.db.models import Q

_MOST_WORDS = 50


def containing(text: str) -> Q:
    """Every word is in the summary, why, paths or symbols, in any letter case."""
    words = unicodedata.normalize("NFC", text.replace("\0", "")).split()
    return Q(*map(_containing, words[:_MOST_WORDS]))


def tagged(tag: str) -> Q:
    return _listing("scope_tags", unicodedata.normalize("NFC", tag).lower(), whole=True)


def _containing(word: str) -> Q:
    lookup, value = ("icontains", word) if word.isascii() else ("regex", _in_any_case(word))
    in_text = Q((f"summary__{lookup}", value)) | Q((f"why__{lookup}", value))
    return in_text | _listing("scope_paths", word) | _listing("scope_symbols", word)


def _in_any_case(word: str) -> str:
    """SQLite folds the case of ASCII alone, and so does PostgreSQL in some locales."""
    spellings = (sorted({char, char.lower(), char.upper()}) for char in word)
    return "".join(f"(?:{'|'.join(map(re.escape, each))})" for each in spellings)


def _listing(field: str, text: str, whole: bool = False) -> Q:
    # As text, SQLite's JSON has escapes where PostgreSQL's has the characters themselves.
    spellings = sorted({json.dumps(text), json.dumps(text, ensure_ascii=False)})
    found = ((f"{field}__icontains", each if whole else each[1:-1]) for each in spellings)
    return Q(*found, _connector=Q.OR)
