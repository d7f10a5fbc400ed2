"""Import the folder of ide-memory-mcp. Repeating it adds only what is new there."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from contexts.access import Actor
from contexts.content import clean_verbatim, redaction_notice
from contexts.errors import UserError
from contexts.models import Notebook, Writer
from notebooks.config import read_config
from notebooks.files import read_notes, read_object
from notebooks.locate import PROJECT_ID, whereabouts
from notebooks.names import is_section_name, spelt_plainly
from notebooks.registry import projects_of, register_project
from notebooks.sections import read_notebook, save_sections

# The overview that its version 0.1.1 generated, if nobody added to it.
_STUB_OVERVIEW = re.compile(
    r"# Project Overview: .*\s+This project is located at: .*\s+## Getting Started\s+"
    r"To learn more.*(?:\s+- `(?:structure|decisions|active_context|progress)`: .*)*"
)


@dataclass
class Report:
    projects: int = 0
    sections: int = 0
    unchanged: int = 0
    notes: list[str] = field(default_factory=list)
    # What could not be imported. The rest was.
    problems: list[str] = field(default_factory=list)


def import_ide_memory(actor: Actor, root: Path) -> Report:
    if not (root / "projects").is_dir():
        raise UserError(f"{root} is not an ide-memory folder: it has no projects folder.")
    report = Report()
    for folder in sorted(path for path in (root / "projects").iterdir() if path.is_dir()):
        try:
            _import_project(actor, folder, report)
        except UserError as error:
            report.problems.append(str(error))
    try:
        _import_config(root / "config.json", report)
    except UserError as error:
        report.problems.append(str(error))
    return report


def _import_project(actor: Actor, folder: Path, report: Report) -> None:
    meta = _read_meta(folder / "meta.json")
    notebook = _notebook(actor, folder, meta, report)
    report.projects += 1
    dates = meta.get("sections_updated")
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() != ".md" or file.name.startswith("."):
            continue
        name = spelt_plainly(file.name)
        try:
            if not is_section_name(name):
                raise UserError(f"{file} needs a name of letters a-z, digits and underscores.")
            text = clean_verbatim(typed := read_notes(file) or "")
            if not _is_untouched(name, text.strip()):
                written = _moment(dates.get(name) if isinstance(dates, dict) else None, file)
                own = notebook.project_id == folder.name
                changed = _import_section(actor, notebook, name, text, written, own)
                report.sections += changed
                report.unchanged += not changed
                if changed and (notice := redaction_notice(typed)):
                    report.notes.append(f"{file}: {notice}")
        except UserError as error:
            report.problems.append(str(error))
    read_notebook(notebook)


def _read_meta(file: Path) -> dict[str, Any]:
    if not file.exists():
        raise UserError(f"{file} is missing, so nothing says which project that folder is.")
    meta = {spelt_plainly(key): value for key, value in read_object(file).items()}
    if not isinstance(meta.get("project_path"), str) or not meta["project_path"].strip():
        raise UserError(f"{file} has no project_path.")
    return meta


def _notebook(actor: Actor, folder: Path, meta: dict[str, Any], report: Report) -> Notebook:
    if imported := projects_of(actor).filter(project_id=folder.name).first():
        return imported
    # The path is taken as a label: another project may be there by now.
    try:
        where = whereabouts(meta["project_path"], None, str(meta.get("git_remote_url") or ""))
    except UserError:
        where = whereabouts(meta["project_path"], None)
        report.notes.append(f"{folder}: git_remote_url is not a remote, so only its path matches.")
    project_id = folder.name if PROJECT_ID.fullmatch(folder.name) else ""
    notebook = register_project(actor, where, str(meta.get("project_name") or ""), project_id)
    if notebook.project_id == project_id:
        notebook.created_at = _moment(meta.get("created_at"), folder)
        notebook.save(update_fields=["created_at"])
    return notebook


def _is_untouched(name: str, text: str) -> bool:
    only_a_title = text.lower() in ("", f"# {name.replace('_', ' ')}")
    return only_a_title or (name == "overview" and bool(_STUB_OVERVIEW.fullmatch(text)))


def _moment(written: object, file: Path) -> datetime:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(written).strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return datetime.fromtimestamp(file.stat().st_mtime, UTC)


def _import_section(
    actor: Actor, notebook: Notebook, name: str, text: str, written: datetime, own: bool
) -> bool:
    """`own`: the notebook was made from this folder, so newer text there replaces older."""
    section = read_notebook(notebook).sections.get(name)
    ours, revision = (section.text, section.revision) if section else ("", 0)
    imports = section.revisions.filter(writer=Writer.IMPORT) if section and revision else None
    earlier = [] if imports is None else list(imports.values_list("text", flat=True))
    if text.strip() in (known.strip() for known in (ours, *earlier)):
        return False
    with transaction.atomic():
        seen = {name: revision}
        save_sections(
            actor, notebook, {name: text}, Writer.IMPORT, seen=seen, new=[name], when=written
        )
        if ours.strip() and not (own and ours in earlier):
            # Both sides have text of their own: ours stays, and what is new there follows it.
            base = max(
                (known.rstrip() for known in earlier if text.startswith(known.rstrip())),
                key=len,
                default="",
            )
            merged = ours.rstrip("\n") + "\n\n" + text.removeprefix(base).lstrip("\n")
            save_sections(actor, notebook, {name: merged}, Writer.MERGE, seen={name: revision + 1})
    return True


def _import_config(file: Path, report: Report) -> None:
    ours = settings.DATA_DIR / "config.json"
    if settings.EMBEDDED and not ours.exists() and (text := read_notes(file)):
        read_config(file)
        ours.write_text(text, encoding="utf-8")
        report.notes.append(f"Copied its scan settings to {ours}.")
