"""Read a source file in the language that its name suggests."""

import re
from importlib import import_module

from ingestion.uses.facts import NAME, Facts, read_with

# Larger files are bundles or data.
MAX_SOURCE_BYTES = 500_000
PYTHON, JAVASCRIPT, GO = "python", "javascript", "go"
# In these, imports are followed. In the others, a name is all there is to go by.
FOLLOWED = (PYTHON, JAVASCRIPT, GO)
_SUFFIXES = {
    PYTHON: "py pyi",
    JAVASCRIPT: "js jsx mjs cjs ts tsx mts cts vue svelte",
    GO: "go",
    "jvm": "java kt kts scala groovy",
    "c": "c h cc cpp cxx hh hpp hxx m mm",
    **{"csharp": "cs", "ruby": "rb rake", "php": "php", "rust": "rs", "swift": "swift"},
    **{"dart": "dart", "elixir": "ex exs", "shell": "sh bash"},
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_STRINGS = r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\\n]|\\.){0,200}+'(?!\w)"""
_SLASH_NOISE = re.compile(
    rf"//[^\n]*+|/\*.*?(?:\*/|\Z)|#(?: |include)[^\n]*+|{_STRINGS}", re.DOTALL
)
_HASH_NOISE = re.compile(rf"#[^\n]*+|{_STRINGS}", re.DOTALL)
_DEFINED = re.compile(
    r"\b(?:class|struct|enum|trait|interface|record|protocol|object|module|defmodule|type|fn|fun"
    rf"|func|function|defp?|define|macro_rules!) ++(?:self\.)?({NAME})"
    # A function that has a type before it, a shell function, and a constant.
    rf"|[\w>\]*&](?<!\bnew)(?<!\breturn)(?<!\bif)(?<!\bin)[ *&]{{1,9}}+"
    rf"(?:\w++::)?({NAME})\([^(){{}};]*+\)[\w\s,]{{0,80}}+(?:\{{|=>)"
    rf"|^({NAME})\(\) *+\{{|\b([A-Z][A-Z\d_]++)(?:: [^=\n]{{1,40}}+)? ?=(?![=>])",
    re.MULTILINE,
)
_NAMES = re.compile(NAME)


def language_of(path: str) -> str:
    """Empty if it is no source file."""
    _, dot, suffix = path.rpartition(".")
    return _LANGUAGES.get(suffix.lower(), "") if dot else ""


def read_facts(path: str, text: str) -> Facts:
    language, text = language_of(path), text.replace("\r\n", "\n").replace("\r", "\n")
    if language in FOLLOWED:
        module = import_module(f"ingestion.uses.{language}")
        is_component = path.lower().endswith((".vue", ".svelte"))
        return read_with(module.SYNTAX, module.script_of(text) if is_component else text)
    code = (_HASH_NOISE if language in ("ruby", "elixir", "shell") else _SLASH_NOISE).sub("", text)
    defined = map("".join, _DEFINED.findall(code))
    return Facts({}, [], {name: [] for name in defined}, sorted(set(_NAMES.findall(code))))
