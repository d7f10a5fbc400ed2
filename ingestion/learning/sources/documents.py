"""Postmortems, notes, wiki pages and chat exports, in the repository or named by the user."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from html.parser import HTMLParser
from pathlib import Path
from xml.sax.saxutils import unescape

from contexts.errors import UserError
from contexts.quotes import is_quotable
from contexts.redaction import REDACTED, redact
from contexts.values import Evidence, Source
from ingestion.git import Snapshot
from ingestion.git.runner import decode_file
from ingestion.learning import prompts
from ingestion.learning.material import Ledger, Material, Piece, Task, inert, sections
from ingestion.miners.files import is_postmortem, minable_paths

TASK = Task("documents", prompts.DOCUMENTS, {3: 0.45, 4: 0.86, 5: 0.95})
MAX_BYTES = 20_000_000
MAX_FILES = 20_000
_PROSE = (".md", ".mdx", ".markdown", ".txt", ".text", ".rst", ".adoc")
_HTML, _JSON = (".html", ".htm"), (".json", ".jsonl", ".ndjson")
_FORMATS = "Give Markdown, text, HTML or JSON."
# Ids, dates and addresses have no space. Neither has prose in some scripts.
_WORDS = re.compile(r"\S\s+\S|[^\x00-\u2e7f]{4}")
_BLOCKS = r"p|div|br|[uo]l|li|table|tr|h[1-6]|pre|blockquote|section|article|nav|d[dt]|title"


def postmortems(snapshot: Snapshot, ledger: Ledger) -> Material:
    """Those in the repository. Their names usually hold a date, so the last name is the newest."""

    def groups() -> Iterator[list[Piece]]:
        named = (p for p in snapshot.files if p.lower().endswith(_PROSE) and is_postmortem(p))
        paths = [p for p in minable_paths(snapshot, named) if "template" not in p.lower()]
        for path, text in snapshot.read_texts(sorted(paths, reverse=True)):
            yield _pieces(text, path, path, ledger)

    return Material(TASK, groups())


def documents(
    named: Sequence[Path],
    root: Path | None,
    snapshot: Snapshot,
    ledger: Ledger,
    notice: Callable[[str], None],
) -> Material:
    """Files and folders that the user named. `root` is their checkout, if they are in one."""
    files = list(dict.fromkeys(file for path in named for file in _files_at(path)))

    def groups() -> Iterator[list[Piece]]:
        for file in files:
            try:
                text = read_document(file)
            except (UserError, OSError) as error:
                if file in named:
                    raise
                notice(f"Skipped: {error}")
                continue
            inside = root and file.resolve().is_relative_to(root)
            path = file.resolve().relative_to(root).as_posix() if root and inside else ""
            # Evidence can point at it only if it is committed as it stands.
            yield _pieces(text, str(file), path if snapshot.text(path) == text else "", ledger)

    return Material(TASK, groups())


def _pieces(text: str, ref: str, path: str, ledger: Ledger) -> list[Piece]:
    return [
        Piece(
            f"document {section}",
            ref,
            "document",
            inert(section),
            section,
            Evidence(Source.DOCUMENT, path or None, line if path else None),
            {"name": path or Path(ref).name, "part": number},
        )
        for number, (line, section) in enumerate(sections(text), 1)
        if is_quotable(section) and not ledger.is_answered(f"document {section}")
    ]


def _files_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise UserError(f"There is no file or folder {path}.")
    files: list[Path] = []
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if name[0] != "." and name != "node_modules")
        wanted = (n for n in names if n[0] != "." and n.lower().endswith(_PROSE + _HTML + _JSON))
        # A link could lead to a file that the user never meant to send.
        found = (Path(folder, name) for name in sorted(wanted))
        files += (file for file in found if file.is_file() and not file.is_symlink())
        if len(files) > MAX_FILES:
            raise UserError(f"{path} holds over {MAX_FILES:,} documents. Name a smaller folder.")
    if not files:
        raise UserError(f"{path} holds no documents. {_FORMATS}")
    return files


def read_document(file: Path) -> str:
    """Its words as plain text."""
    if (size := file.stat().st_size) > MAX_BYTES:
        raise UserError(f"{file} has {size:,} bytes; the limit is {MAX_BYTES:,}. Split it.")
    text = decode_file(file.read_bytes())
    if text is None or text.startswith("%PDF-"):
        raise UserError(f"{file} is not text. {_FORMATS}")
    if file.suffix.lower() in _HTML:
        text = _html_text(text)
    elif file.suffix.lower() in _JSON:
        try:
            text = _json_text(text)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{file} is not valid JSON ({error}).") from None
    if not text.strip():
        raise UserError(f"{file} holds no words to read.")
    return text


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._is_preformatted = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._is_preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        self.parts.append("\n" if re.fullmatch(_BLOCKS, tag) else " " * (tag in ("td", "th")))
        self._is_preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data if self._is_preformatted else re.sub(r"\s+", " ", data))


def _html_text(html: str) -> str:
    parser = _HtmlText()
    parser.feed(html)
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.parts).split("\n"))))


def _json_text(text: str) -> str:
    """Every chat tool has its own shape, so this takes each string that reads as prose."""
    decoder, space = json.JSONDecoder(strict=False), re.compile(r"\s*")
    lines, position = [""], len(text) - len(text.lstrip())
    while position < len(text):
        value, end = decoder.raw_decode(text, position)
        position = end + len(space.findall(text, end, end + 1_000)[0])
        for string in filter(_WORDS.search, _strings(value)):
            # Teams and Confluence write HTML. Slack escapes a message, then repeats it in parts.
            is_html = re.match(rf"<(?:{_BLOCKS})\b", string)
            if (words := _html_text(string) if is_html else unescape(string)) not in lines[-1]:
                lines.append(words)
    return "\n".join(lines[1:])


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner)
    elif isinstance(value, dict):
        # A setting may have its name in one field and its value in another.
        name = next((str(v)[:200] for k, v in value.items() if k.lower() in ("name", "key")), "")
        for key, inner in value.items():
            if not _names_a_secret(name if name and key.lower() == "value" else key):
                yield from _strings(inner)


@lru_cache(maxsize=1_000)
def _names_a_secret(key: str) -> bool:
    """Without its key, a passphrase would pass for prose."""
    return REDACTED in redact(f'{key} = "x7Kq!2mZp9"')
