"""Work out how a checkout's rule files must change. Nothing is written until all of it is known."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from contexts.errors import Conflict, UserError
from contexts.marked_blocks import EXPORTED_PREFIX, blank_blocks, find_block, with_block
from contexts.values import Source
from ingestion.rulefiles.formats import AGENTS, CLAUDE, FORMATS, GEMINI, RuleFormat, format_of
from mcp_bridge.clients import RULE_FORMATS
from mcp_bridge.rule_export.knowledge import Item, Knowledge
from mcp_bridge.rule_export.rendering import render_section, render_within
from mcp_bridge.rule_export.scoped import divide, entries_of
from mcp_bridge.setup.files import newline_of, read_exactly, write_exactly

BLOCK = "rules"
# The others are exported where the checkout shows that someone uses them.
_USUAL = ("claude", "cursor", "copilot")
# Codex's limit covers nested AGENTS.md files too, and a Windows checkout has longer line ends.
_HEADROOM = 4_096
_FRONT_MATTER = re.compile(r"\A\ufeff?---\r?\n.*?\n---\r?\n", re.DOTALL)
_IMPORTS_AGENTS = re.compile(r"(?<!\S)@(?:\.{1,2}/)?AGENTS\.md\b")


@dataclass(frozen=True)
class FileChange:
    name: str
    action: str
    text: str


class Export:
    """`clients` defaults to those of the last export. `force` takes over another's blocks."""

    def __init__(
        self, root: Path, knowledge: Knowledge, clients: Collection[str] = (), force: bool = False
    ) -> None:
        self.root, self.knowledge, self.force = root.resolve(), knowledge, force
        self.notes: list[str] = []
        self._texts: dict[str, str] = {}
        self._chosen = sorted(set(clients) or self._last_choice())
        self.formats = [
            rule_format
            for name, rule_format in RULE_FORMATS.items()
            if name in (self._chosen or _USUAL) or (not self._chosen and self._is_used(rule_format))
        ]

    @cached_property
    def changes(self) -> list[FileChange]:
        wanted: dict[Path, tuple[str, str, str]] = {}
        # Where two names are links to one file, the first decides what it holds.
        for name, front_matter, body in (*self._wanted(), *((n, "", "") for n in self._ours())):
            wanted.setdefault(Path(os.path.realpath(self.root / name)), (name, front_matter, body))
        changes = [self._change(*file) for file in wanted.values()]
        return sorted(filter(None, changes), key=lambda change: change.name)

    def write(self) -> None:
        for change in self.changes:
            file = self.root / change.name
            with _about(change.name):
                if change.action == "remove":
                    file.unlink()
                else:
                    write_exactly(file, change.text)

    def _read(self, name: str) -> str:
        if name not in self._texts:
            with _about(name):
                self._texts[name] = read_exactly(self.root / name) if self._is_inside(name) else ""
        return self._texts[name]

    def _is_inside(self, name: str) -> bool:
        """A repository can hold a link to any file of its user's."""
        real = Path(os.path.realpath(self.root / name))
        return real.is_relative_to(self.root) and ".git" not in real.relative_to(self.root).parts

    def _last_choice(self) -> set[str]:
        with _about("AGENTS.md"):
            block = find_block(self._read("AGENTS.md"), BLOCK)
        names = _fields(block.note if block else "").get("clients", "").split(",")
        return RULE_FORMATS.keys() & names

    def _is_used(self, rule_format: RuleFormat) -> bool:
        places = (*rule_format.files, *rule_format.folders)
        return any((self.root / place).exists() for place in places)

    def _folder(self, rule_format: RuleFormat) -> str | None:
        present = [folder for folder in rule_format.folders if (self.root / folder).exists()]
        folder = next(iter(present or rule_format.folders), None)
        if folder and (self.root / folder).is_file():
            self.notes.append(f"{folder} is a file. Make it a folder to get path-scoped rules.")
            return None
        return folder

    def _wanted(self) -> Iterator[tuple[str, str, str]]:
        """Each file's name, front matter and block."""
        scoped = entries_of([i for i in self.knowledge.items if i["scope_paths"]], self.root)
        files, pointer = [], ""
        for rule_format in self.formats:
            folder = self._folder(rule_format)
            entries = [e for e in scoped if folder and not self._has(rule_format, e.item)]
            ending = rule_format.suffixes[0]
            for stem, globs, texts in divide(entries, rule_format.limit):
                front_matter = rule_format.front_matter(globs)
                files.append((f"{folder}/{stem}{ending}", front_matter, render_section(texts)))
                pointer = pointer or (
                    f"More applies to particular paths. If your client has not loaded it, search "
                    f"`{folder}/{EXPORTED_PREFIX}*{ending}` for a file's name or folder "
                    "before you edit it."
                )
        if scoped and not any(rule_format.folders for rule_format in self.formats):
            self.notes.append(f"No client named has path-scoped rules: {len(scoped)} are left out.")
        yield self._general("AGENTS.md", AGENTS, pointer)
        # These two do not read AGENTS.md beside a file of their own, unless it imports it.
        own = [name for name in CLAUDE.files if (self.root / name).exists()]
        if CLAUDE in self.formats and own and not any(map(self._leads_to_agents, own)):
            yield self._general(f"{CLAUDE.folders[0]}/{EXPORTED_PREFIX}general.md", CLAUDE, "")
        if GEMINI in self.formats and not self._leads_to_agents("GEMINI.md"):
            yield self._general("GEMINI.md", GEMINI, pointer)
        yield from files

    def _leads_to_agents(self, name: str) -> bool:
        linked = os.path.realpath(self.root / name) == os.path.realpath(self.root / "AGENTS.md")
        return linked or bool(_IMPORTS_AGENTS.search(self._read(name)))

    def _general(self, name: str, rule_format: RuleFormat, pointer: str) -> tuple[str, str, str]:
        items = [
            i
            for i in self.knowledge.items
            if not i["scope_paths"] and not self._has(rule_format, i)
        ]
        if not items and not pointer:
            return name, "", ""
        with _about(name):
            written = with_block(self._read(name), BLOCK, "").replace("\r\n", "\n")
        room = (rule_format.limit or AGENTS.limit) - _HEADROOM - len(os.fsencode(written))
        if name == "AGENTS.md" and not blank_blocks(written).strip():
            pointer = "\n\n".join(filter(None, (pointer, self._hidden_instructions(room // 2))))
        body, omitted = render_within(items, room, pointer)
        if omitted:
            self.notes.append(f"{name}: {omitted} contexts do not fit within the client's limit.")
        return name, "", body

    def _hidden_instructions(self, room: int) -> str:
        """Zed reads one rule file, and prefers AGENTS.md. One that we make must hide nothing."""
        for name in ("CLAUDE.md", "GEMINI.md"):
            with _about(name):
                text = blank_blocks(self._read(name)).replace("\r\n", "\n").strip("\ufeff \n")
            if _IMPORTS_AGENTS.sub("", text).strip():
                notice = f"The team's own instructions are in `{name}`. Read it before you start."
                if self._leads_to_agents(name) or len(os.fsencode(text)) > room:
                    return notice
                return f"{notice} When this was exported, it said:\n\n{text}"
        return ""

    def _has(self, rule_format: RuleFormat, item: Item) -> bool:
        """Whether it was mined from this client's own rules, where it still stands unchanged."""
        for evidence in item["evidence"] if item["revision"] == 1 else ():
            place = evidence["source"] == Source.RULE and format_of(evidence["path"] or "")
            if place and place[0] is rule_format and evidence["quote"]:
                if not (self.root / evidence["path"]).is_file():
                    continue
                written = blank_blocks(self._read(evidence["path"])).replace("\r\n", "\n")
                if evidence["quote"] in written:
                    return True
        return False

    def _ours(self) -> Iterator[str]:
        """Every file that an earlier export may have written to."""
        yield "GEMINI.md"
        for rule_format in FORMATS:
            for folder in rule_format.folders:
                for file in sorted(
                    (self.root / folder).glob(f"{EXPORTED_PREFIX}*{rule_format.suffixes[0]}")
                ):
                    yield f"{folder}/{file.name}"

    def _change(self, name: str, front_matter: str, body: str) -> FileChange | None:
        before = self._read(name)
        note = f"installation={self.knowledge.installation}"
        if name == "AGENTS.md" and self._chosen:
            note += f" clients={','.join(self._chosen)}"
        with _about(name):
            if body and not self._is_inside(name):
                raise UserError("a link leads from it out of the checkout, so nothing was written.")
            block = find_block(before, BLOCK)
        if not block and not body:
            return None
        writer = _fields(block.note).get("installation") if block else self.knowledge.installation
        if writer != self.knowledge.installation and not self.force:
            raise Conflict(
                f"{name} was exported from another teamlore installation, so nothing was changed. "
                "Export from that one (--url names a team server), or take it over with --force."
            )
        after = with_block(before, BLOCK, body, note)
        if front_matter:
            rest = _FRONT_MATTER.sub("", after).lstrip("\r\n")
            after = f"{front_matter}\n".replace("\n", newline_of(before)) + rest
        left = _FRONT_MATTER.sub("", after) if EXPORTED_PREFIX in name else after
        if not left.strip() and not (self.root / name).is_symlink():
            return FileChange(name, "remove", "")
        return (
            None if after == before else FileChange(name, "update" if before else "create", after)
        )


def _fields(note: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=(\S*)", note))


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Say which file a problem is in."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
