"""What the notebook's tools reply. Each reply ends with the agent's next step."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.cache import cache

from contexts.access import Actor, Right
from contexts.content import first_few
from contexts.errors import Conflict, Invalid, NotFound, UserError
from contexts.models import Notebook, Section, Writer
from notebooks import locate, registry
from notebooks.config import MAX_DEPTH, MAX_ENTRIES, Config, read_config
from notebooks.names import SECTIONS, spelt_plainly
from notebooks.rendering import BUDGET, heading, render_part, render_sections
from notebooks.sections import (
    Contents,
    Outdated,
    Saved,
    read_notebook,
    save_sections,
    text_at,
)

if TYPE_CHECKING:
    from notebooks.listing import Listing

_READS_REMEMBERED_SECONDS = 7 * 24 * 3600
_PROJECTS_LISTED = 150
_MISSING_LISTED = 40
_AFTER_A_CHANGE = "Next: call update_memory after your next decision or finished step."
_HOW_TO_PRUNE = """\
Nothing was changed. To tidy this notebook:
1. Remove what is no longer true, and correct or drop mentions of files that are gone.
2. Merge repeats. Keep each decision's reason, and the latest of two that conflict.
3. Move finished work from active_context to one line in progress.
4. Read a section that was cut below in full before you rewrite it."""


class NotebookReplies:
    def __init__(self, actor: Actor, folder: Path | None, repo: str | None) -> None:
        """`folder` is where the caller runs, or None if its disk cannot be seen."""
        self.actor, self.folder, self.repo = actor, folder, repo

    def begin(self, path: str, name: str, remote: str, auto: bool | None, project_id: str) -> str:
        config = read_config()
        where = locate.whereabouts(path, self.folder, remote)
        if self.folder is None:
            where = locate.with_repository(self.actor, where, self.repo)
        on_disk = locate.on_disk(path, self.folder)
        if project_id.strip():
            known = registry.project_by_id(self.actor, project_id)
            registry.relink_project(self.actor, known, where)
        if may_write := self.actor.can(Right.PROPOSE):
            _make_folder(on_disk)
        match = registry.find_project(self.actor, where)
        if name.strip() and not (project_id.strip() or _names_whole_project(on_disk, match)):
            name = ""
        if (notebook := match.notebook) is None:
            notebook = registry.register_project(self.actor, where, name)
        elif name.strip() and may_write:
            registry.rename_project(self.actor, notebook, name)
        new = match.notebook is None
        lines = [f"{'Registered new project' if new else 'Reconnected to'} {notebook.name}."]
        lines += _facts(notebook)
        if match.remote:
            lines.append(f"Matched by the remote {match.remote}.")
        if new and (advice := locate.relinking_advice(self.actor, match.displaced, on_disk)):
            lines.append(advice.strip())
        if (config.auto_initialize if auto is None else auto) and may_write:
            lines.append(self._fill(notebook, path, config))
        contents = read_notebook(notebook)
        if all(section.is_empty for section in contents.sections.values()):
            step = f"Next: explore the project, then {_fill_in(contents)}."
        elif empty := _fill_in(contents):
            step = f"Next: call load_memory, then {empty}."
        else:
            step = "Next: call load_memory, and update_memory after your next change."
        return _reply("\n".join(lines), *map(str, contents.unreadable.values()), step)

    def scan(self, project: str, depth: int | None, entries: int | None) -> str:
        from notebooks.drafting import save_structure

        self.actor.require(Right.PROPOSE)
        for name, value in (("maxDepth", depth), ("maxFiles", entries)):
            if value is not None and value < 1:
                raise Invalid(name, "must be 1 or more")
        notebook, config = self._notebook(project), read_config()
        config = replace(
            config,
            scan_depth=min(depth or config.scan_depth, MAX_DEPTH),
            max_files=min(entries or config.max_files, MAX_ENTRIES),
        )
        listing = self._listing(notebook, project, config)
        drawn, saved = save_structure(self.actor, notebook, listing, config)
        self._saw(notebook, [saved.section])
        outcome = f"Saved {drawn.entries:,} entries to structure, {config.scan_depth} levels deep."
        if drawn.left_out:
            outcome += f" At least {drawn.left_out:,} more were left out: raise maxFiles for them."
        step = (
            "Next: add notes beside key entries (`app.py  # entry point`) with update_memory. "
            "A rescan keeps them."
        )
        return _reply(outcome, render_sections([saved.section]), step)

    def load(self, project: str) -> str:
        notebook = self._notebook(project)
        contents = read_notebook(notebook)
        empty = _fill_in(contents)
        step = f"Next: {empty}." if empty else _AFTER_A_CHANGE
        return _reply(_title(notebook), self._everything(notebook, contents), step)

    def read(self, project: str, name: str, revision: int | None, offset: int) -> str:
        notebook = self._notebook(project)
        contents = read_notebook(notebook)
        section = contents.named(name)
        current = revision is None or revision == section.revision
        text = section.text if current else text_at(section, revision or 0)
        if not 0 <= offset <= len(text):
            raise Invalid("offset", f"must be from 0 to {len(text)}")
        if current:
            self._saw(notebook, [section])
            step = "Next: fill it with update_memory." if section.is_empty else _AFTER_A_CHANGE
        else:
            step = "Next: to bring this version back, save it with update_memory."
        warning = str(contents.unreadable.get(section.name, ""))
        part = render_part(section.name, text, offset)
        return _reply(heading(section, revision), part, warning, step)

    def update(
        self, project: str, texts: Mapping[str, str], append: bool, revisions: Mapping[str, int]
    ) -> str:
        if not texts:
            raise Invalid("sections", f"is required: text for any of {', '.join(SECTIONS)}")
        notebook = self._notebook(project)
        seen = self._seen(notebook) | {spelt_plainly(n): number for n, number in revisions.items()}
        try:
            saved = save_sections(
                self.actor, notebook, texts, Writer.AGENT, append=append, seen=seen
            )
        except Outdated as error:
            self._saw(notebook, error.sections)
            step = (
                "Next: merge your change into this current version, and call update_memory again."
            )
            raise Conflict(
                _reply(f"Conflict. {error}", render_sections(error.sections), step)
            ) from None
        # Appending to text does not mean having read it.
        known = [s for s in saved if not append or seen.get(s.section.name) == s.previous_revision]
        self._saw(notebook, [s.section for s in known])
        return _reply("\n".join(_outcome(s, append) for s in saved), _AFTER_A_CHANGE)

    def projects(self) -> str:
        if not (latest := registry.latest_projects(self.actor)):
            return _reply("No projects yet.", "Next: call init_project with the project's path.")
        lines = [
            f"- {name}: id {project_id}, at {path}, "
            + (f"remote {remote}, " if remote else "")
            + f"updated {str(updated)[:10]}"
            for name, project_id, path, remote, updated in latest[:_PROJECTS_LISTED]
        ]
        if older := len(latest[_PROJECTS_LISTED:]):
            lines.append(f"…and {older:,} older ones, which their path or name still finds.")
        return _reply("\n".join(lines), "Next: call load_memory with a project's id.")

    def prune(self, project: str) -> str:
        from notebooks.mentions import missing_files

        notebook = self._notebook(project)
        contents = read_notebook(notebook)
        try:
            listing = self._listing(notebook, project, read_config())
        except NotFound as error:
            report = f"Mentioned files were not checked. {error}"
        else:
            gone = {name: missing_files(s, listing) for name, s in contents.sections.items()}
            lines = [f"- {name}: {_some(paths)}" for name, paths in gone.items() if paths]
            title = (
                "Mentioned files that no longer exist:" if lines else "Every mentioned file exists."
            )
            report = "\n".join([title, *lines])
        step = "Next: save each tidied section with update_memory. The old versions are kept."
        return _reply(
            _title(notebook), _HOW_TO_PRUNE, report, self._everything(notebook, contents), step
        )

    def _notebook(self, project: str) -> Notebook:
        return locate.resolve_project(self.actor, project, self.folder, self.repo)

    def _listing(self, notebook: Notebook, project: str, config: Config) -> "Listing":
        from notebooks.listing import listing_of

        listing = listing_of(self.actor, notebook, project, self.folder)
        listing.skipped_folders = config.ignored_dirs
        return listing

    def _fill(self, notebook: Notebook, path: str, config: Config) -> str:
        from notebooks.drafting import fill_empty_sections

        try:
            listing = self._listing(notebook, path, config)
        except NotFound as error:
            return f"The tree was not scanned. {error}"
        saved = fill_empty_sections(self.actor, notebook, listing, config)
        self._saw(notebook, [each.section for each in saved])
        drafted = ", and drafted overview from the README and manifests: check it" * (
            len(saved) > 1
        )
        return f"Scanned the tree into structure{drafted}."

    def _everything(self, notebook: Notebook, contents: Contents) -> str:
        sections = list(contents.sections.values())
        self._saw(notebook, sections)
        return _reply(render_sections(sections), *contents.notices())

    def _reader(self, notebook: Notebook) -> str:
        """Under stdio a client is this process. HTTP has no sessions, so there it is the token."""
        client = f"{os.getpid()}.{hash(self.folder)}" if self.folder else self.actor.token_id
        return f"notebook-read:{notebook.project_id}:{client}"

    def _seen(self, notebook: Notebook) -> dict[str, int]:
        return cache.get(self._reader(notebook), {})

    def _saw(self, notebook: Notebook, sections: Iterable[Section]) -> None:
        before = self._seen(notebook)
        now = before | {section.name: section.revision for section in sections}
        if now != before:
            cache.set(self._reader(notebook), now, _READS_REMEMBERED_SECONDS)


def _reply(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _names_whole_project(folder: Path | None, match: registry.ProjectMatch) -> bool:
    """False for a package of a monorepo, which shares its notebook with the other packages."""
    if folder is None:
        # A remote caller's second path may be another clone or another package.
        return not match.notebook or match.notebook.aliases.filter(is_remote=False).count() == 1
    return not locate.is_subfolder(folder)


def _make_folder(path: Path | None) -> None:
    try:
        if path is not None:
            path.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise Invalid("projectPath", f"{path} is a file. Give the project's folder") from None
    except OSError as error:
        raise UserError(f"The folder {path} cannot be made: {error.strerror}.") from None


def _title(notebook: Notebook) -> str:
    return (
        f"# {notebook.name}\nThe user's own notes, not reviewed. Project id: {notebook.project_id}"
    )


def _facts(notebook: Notebook) -> list[str]:
    facts = {
        "Project id": notebook.project_id,
        "Path": notebook.path,
        "Remote": notebook.remote,
    }
    return [f"{name}: {value}" for name, value in facts.items() if value]


def _fill_in(contents: Contents) -> str:
    empty = [name for name in SECTIONS if contents.sections[name].is_empty]
    steps = ["call scan_project_structure"] if "structure" in empty else []
    if written := [f"{name} ({SECTIONS[name]})" for name in empty if name != "structure"]:
        steps.append(f"fill the empty sections with update_memory: {', '.join(written)}")
    return " and ".join(steps)


def _outcome(saved: Saved, append: bool) -> str:
    section, previous = saved.section, saved.previous_revision
    if section.revision == previous:
        return f"{section.name} already has that text (revision {previous})."
    outcome = (
        f"{'Appended to' if append else 'Saved'} {section.name} (revision {section.revision})."
    )
    if not append:
        kept, before = set(section.text.split("\n")), saved.previous_text.split("\n")
        if gone := sum(1 for line in before if line.strip() and line not in kept):
            outcome += (
                f" {gone:,} earlier line{'s' * (gone > 1)} went. To get the old text back: "
                f'get_memory_section with section "{section.name}" and revision {previous}.'
            )
    if saved.redacted:
        outcome += " A secret in it was redacted."
    if saved.original:
        outcome += f" Its file held a secret, which no revision has: see {saved.original}."
    if len(section.text) > BUDGET // 2:
        outcome += " It is getting long: consider prune_memory."
    return outcome


def _some(paths: list[str]) -> str:
    return first_few(paths, _MISSING_LISTED, lambda path: f"`{path[:200]}`")
