"""Passages in comments and docstrings."""

import re
from collections.abc import Iterator

from ingestion.miners.blocks import MIN_WORDS, split_block
from ingestion.miners.files import place_traits
from ingestion.miners.line_breaks import is_code
from ingestion.miners.prose import paragraphs, word_count
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.syntax import Comment, Outline, Symbol

_LICENCE = re.compile(
    r"copyright\s+(\(c\)|©|\d{4})|SPDX-License|licensed (under|to)|is hereby granted"
    r"|governed by a \S+ license|GNU (\w+ )?General Public",
    re.IGNORECASE,
)
_INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{", re.MULTILINE)


def comment_passages(path: str, text: str, outline: Outline) -> Iterator[Passage]:
    lines = text.split("\n")
    place = place_traits(path)
    tests = _INLINE_TESTS.search(text) if outline.language == "rust" else None
    last_line = text.count("\n", 0, tests.start()) if tests else len(lines)
    for comment in outline.comments:
        if comment.start > last_line or word_count(comment.text) < MIN_WORDS:
            continue
        if _LICENCE.search(comment.text):
            continue
        written = comment.text.split("\n")
        symbol = outline.subject_of(comment)
        if symbol and symbol.name.rpartition(".")[2].startswith("test_"):
            continue
        if symbol and comment.start == 1 and comment.end > 2 and symbol.start == symbol.end:
            symbol = None  # A file's opening remarks are not about the constant that follows.
        code = _code_line(comment, lines)
        origin = _origin(comment, outline)
        traits = (
            *place,
            *_traits(comment, symbol, code, outline.language),
            *_layout(comment, lines),
        )
        for part in split_block(paragraphs(written), whole=origin != Origin.DOCSTRING):
            yield Passage(
                origin,
                part.text,
                comment.start + part.first,
                comment.start + part.last,
                quote="\n".join(written[part.first : part.last + 1]).strip(),
                path=path,
                block=f"{path}:{comment.start}",
                traits=traits + part.traits,
                code=code,
                paths=(path,),
                symbols=(symbol.name,) if symbol else (),
            )


def _origin(comment: Comment, outline: Outline) -> Origin:
    if outline.language in ("config", "xml", "cmake"):
        return Origin.CONFIG
    return Origin.DOCSTRING if comment.is_doc else Origin.COMMENT


def _code_line(comment: Comment, lines: list[str]) -> str:
    if comment.is_trailing:
        remark = comment.text.strip().partition("\n")[0]
        return lines[comment.start - 1].partition(remark)[0].rstrip("#/*-; \t").strip()
    following = (line.strip() for line in lines[comment.end : comment.end + 2])
    return next((line for line in following if line), "")


def _traits(comment: Comment, symbol: Symbol | None, code: str, language: str) -> Iterator[str]:
    if comment.is_trailing:
        yield "trailing"
    if symbol is None:
        yield "file_header" if comment.start <= 3 else "top_level"
    elif symbol.start > comment.end:
        yield "above_definition"
        if comment.text.lstrip().startswith(symbol.name.rpartition(".")[2]):
            yield "opens_with_name"
        if symbol.end - symbol.start < 2:
            yield "above_value"
    # Elsewhere, a doc comment inside a definition is about a local one.
    elif comment.is_doc and language in ("python", "elixir"):
        yield "in_definition"
    else:
        yield "in_body"
    if symbol and (symbol.name.rpartition(".")[2].startswith("_") or code.startswith("private ")):
        yield "private"
    if code.startswith(("#", "//", "/*")) and not code.startswith(("#[", "#if", "#def", "#inc")):
        yield "above_comment"


def _layout(comment: Comment, lines: list[str]) -> Iterator[str]:
    if not (comment.is_trailing or "".join(lines[comment.end : comment.end + 1]).strip()):
        yield "stands_apart"
    if any(is_code(line.strip()) for line in comment.text.split("\n")):
        yield "beside_dead_code"
