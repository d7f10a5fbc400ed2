"""Reading the comments of a file that has no grammar."""

import re
from collections.abc import Iterator
from fnmatch import translate
from functools import cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Comment as CommentToken

from ingestion.syntax.comments import comment, docstring, join_runs
from ingestion.syntax.indented import indented_symbols
from ingestion.syntax.values import Comment, Outline

# Config and CI files. A lexer would take the scripts embedded in them for strings, and miss the
# comments there.
_HASH_COMMENTED = re.compile(
    r".*\.(ya?ml|toml|cfg|conf|ini|properties|dockerfile|mk|bazel|bzl)"
    r"|(.*requirements.*|constraints.*)\.(txt|in)|(docker|container)file.*"
    r"|(gem|make|just|proc|pip|brew)file|\.(\w+ignore|gitattributes|editorconfig|npmrc|flake8)"
    r"|\.env\.(example|sample)"
)
_HASH_COMMENT = re.compile(r"""^(?:[^#"'\n]|"[^"\n]*"|'[^'\n]*'|(?<=\S)#)*+(#.*)""", re.MULTILINE)
# Where Pygments knows no lexer, or several.
_LEXER_NAMES = {
    "go.mod": "go", "jenkinsfile": "groovy", ".jsonc": "javascript", ".json5": "javascript",
    ".svelte": "html", ".vue": "html", ".html": "html", ".xml": "xml",
    ".m": "objective-c", ".pl": "perl", ".sql": "sql", ".r": "r", ".csproj": "xml",
    ".props": "xml", ".txt": "", ".json": "", ".md": "", ".rst": "", ".diff": "", ".patch": "",
    "cmakelists.txt": "cmake", ".tfvars": "terraform", ".prisma": "javascript", ".astro": "html",
    ".ex": "elixir", ".exs": "elixir", ".resource": "",
}  # fmt: skip
# A lexer is slow, and many files of these languages have no comment to find.
_OPENERS = {
    "elixir": re.compile(r"#(?!\{)"),
    **dict.fromkeys(("kotlin", "swift", "scala"), re.compile(r"(?<!:)//|/\*")),
    "html": re.compile(r"(?<!:)//|/\*|<!--"),
}
_ELIXIR_DOC = re.compile(
    r'^[ \t]*@(?:module|type)?doc +(?:~[sS])?("""(?s:.*?)"""|"[^\n]*")', re.MULTILINE
)
_SHEBANG = re.compile(r"#!.*\b(?:(?:ba|z|k|da)?sh|(python|ruby|perl|node))[\d.]*\b")


def read_tokens(path: str, text: str) -> Outline:
    text = text.removeprefix("\ufeff")
    file = PurePosixPath(path)
    in_requirements = file.parent.name == "requirements" and file.suffix in (".txt", ".in")
    if in_requirements or _HASH_COMMENTED.fullmatch(file.name.lower()):
        found = ((match.start(1), match[1]) for match in _HASH_COMMENT.finditer(text))
        return Outline("config", join_runs(_locate(found, text)))
    name = _lexer_name(file, text)
    if not name:
        return Outline()
    if file.suffix == ".astro":
        # Its front matter is a script.
        text = re.sub(r"(?s)\A(\s*)---(.*?\n)---", r"\1<script>\2</script>", text)
    has_none = name in _OPENERS and not _OPENERS[name].search(text)
    comments = () if has_none else join_runs(_locate(_comment_tokens(_lexer(name), text), text))
    if name == "elixir":
        comments = tuple(sorted([*comments, *_elixir_docs(text)], key=lambda c: c.start))
    return Outline(name, comments, tuple(indented_symbols(name, text, comments)))


def _elixir_docs(text: str) -> Iterator[Comment]:
    line, counted = 1, 0
    for found in _ELIXIR_DOC.finditer(text):
        line, counted = line + text.count("\n", counted, found.start(1)), found.start(1)
        yield docstring(found[1], line)


def _lexer_name(file: PurePosixPath, text: str) -> str:
    for key in (file.name.lower(), file.suffix.lower()):
        if key in _LEXER_NAMES:
            return _LEXER_NAMES[key]
    if shebang := _SHEBANG.match(text):
        return {None: "bash", "node": "javascript"}.get(shebang[1], shebang[1])
    by_suffix, by_pattern = _filenames()
    matches = (name for pattern, name in by_pattern if pattern.match(file.name))
    return by_suffix.get(file.suffix) or next(matches, "")


@cache
def _filenames() -> tuple[dict[str, str], list[tuple[re.Pattern[str], str]]]:
    """Pygments' own look-up tries every pattern and searches for plugins, for each file."""
    by_suffix: dict[str, str] = {}
    by_pattern = []
    for _, names, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns if names else ():
            if re.fullmatch(r"\*\.\w+", pattern):
                by_suffix.setdefault(pattern[1:], names[0])
            else:
                by_pattern.append((re.compile(translate(pattern)), names[0]))
    return by_suffix, by_pattern


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name)


def _comment_tokens(lexer: Lexer, text: str) -> Iterator[tuple[int, str]]:
    """Whole comments with their offsets; some lexers give a block comment in pieces."""
    offset = 0
    pieces: list[str] = []
    start = 0
    for _, kind, value in lexer.get_tokens_unprocessed(f"{text}\n"):
        is_comment = kind in CommentToken and kind not in (
            CommentToken.Preproc,
            CommentToken.PreprocFile,
            CommentToken.Hashbang,
        )
        if pieces and (not is_comment or (kind in CommentToken.Single and "\n" in pieces[-1])):
            yield start, "".join(pieces)
            pieces = []
        if is_comment:
            start = start if pieces else offset
            pieces.append(value)
        offset += len(value)
    if pieces:
        yield start, "".join(pieces)


def _locate(found: Iterator[tuple[int, str]], text: str) -> Iterator[tuple[Comment, int]]:
    line, counted, line_start = 1, 0, 0
    for offset, token in found:
        offset += len(token) - len(token.lstrip())
        if newlines := text.count("\n", counted, offset):
            line += newlines
            line_start = text.rfind("\n", counted, offset) + 1
        counted = offset
        is_trailing = bool(text[line_start:offset].strip())
        yield comment(token, line, is_trailing=is_trailing), offset - line_start
