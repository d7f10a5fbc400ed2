"""Reading and writing sections. Every version is kept, and nothing unseen is written over."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import QuerySet
from django.utils import timezone

from contexts.access import Actor, Right
from contexts.content import clean_verbatim, shorten
from contexts.errors import Conflict, Invalid, NotFound
from contexts.models import Notebook, Section, SectionRevision, Writer
from contexts.raw import built_once
from contexts.redaction import REDACTED
from notebooks import files
from notebooks.files import MAX_SECTION_CHARACTERS, Unreadable
from notebooks.names import SECTIONS, in_order, spelt_plainly

_FIELDS = ("id", "notebook_id", "name", "text", "revision")
# The last entry again within this time is a retry.
_RETRY_WINDOW = timedelta(minutes=15)


class Outdated(Conflict):
    """The writer has not seen what these sections now say."""

    def __init__(self, sections: list[Section]) -> None:
        names = ", ".join(section.name for section in sections)
        super().__init__(f"Nothing was saved: {names} changed since you last read it.")
        self.sections = sections


@dataclass
class Contents:
    sections: dict[str, Section]
    # Why the file of a section could not be taken in. The section is as it last was.
    unreadable: dict[str, Unreadable] = field(default_factory=dict)
    # The files that say more than their sections, such as a secret, as their user typed them.
    as_typed: dict[str, str] = field(default_factory=dict)

    def notices(self) -> list[str]:
        """What a reader should know of the files behind these sections."""
        return [*map(str, self.unreadable.values())] + [
            f"{name} is shown with a secret redacted. Its file is as its user typed it."
            for name, text in self.as_typed.items()
            if _has_redactions(text, self.sections[name].text)
        ]

    def named(self, typed: str) -> Section:
        if section := self.sections.get(typed) or self.sections.get(spelt_plainly(typed)):
            return section
        problem = f"{shorten(typed, 60)!r} is not one of {', '.join(self.sections)}"
        raise Invalid("section", problem)


@dataclass
class Saved:
    section: Section
    # The same as the section's own if nothing changed.
    previous_revision: int
    previous_text: str
    redacted: bool
    # A copy of the file that was written over, if no revision holds all that it said.
    original: Path | None = None


def read_notebook(notebook: Notebook) -> Contents:
    """Every section, with any edit by hand taken in."""
    contents = _stored(notebook)
    if not _differences(notebook, contents):
        return contents
    with _locked(notebook) as contents:
        return contents


def sync_files() -> None:
    """Take in every edit by hand and write every missing file, around a backup or restore."""
    for notebook in Notebook.objects.all():
        read_notebook(notebook)


def text_at(section: Section, number: int) -> str:
    if not 1 <= number <= section.revision:
        known = f"has revisions 1 to {section.revision}" if section.revision else "has none yet"
        raise NotFound(f"There is no revision {number}: {section.name} {known}.")
    revisions = section.revisions.filter(number__lte=number).order_by("number")
    whole = revisions.filter(appended=False).last()
    text = whole.text if whole else ""
    later = revisions.filter(number__gt=whole.number if whole else 0)
    for entry in later.values_list("text", flat=True):
        text = _joined(text, entry)
    return text


def save_sections(
    actor: Actor,
    notebook: Notebook,
    texts: Mapping[str, str],
    writer: Writer,
    *,
    append: bool = False,
    seen: Mapping[str, int] | None = None,
    new: Collection[str] = (),
    when: datetime | None = None,
) -> list[Saved]:
    """Save all of them or none.

    `seen` is the revision of each section that the writer last read. `new` names sections to
    make if they are missing.
    """
    actor.require(Right.PROPOSE)
    cleaned = {typed: _clean(typed, text) for typed, text in texts.items()}
    with _locked(notebook, new) as contents:
        targets = {typed: contents.named(typed) for typed in texts}
        if len({section.name for section in targets.values()}) < len(targets):
            raise Invalid("sections", "names one section twice")
        for section in targets.values():
            if section.name in contents.unreadable:
                raise contents.unreadable[section.name]
        changing = [section for typed, section in targets.items() if section.text != cleaned[typed]]
        if not append and (outdated := [s for s in changing if _unseen(s, seen or {})]):
            # Raised outside the transaction, which may have taken in an edit by hand.
            saved = None
        else:
            saved = [
                _save(section, texts[typed], cleaned[typed], writer, append, when)
                for typed, section in targets.items()
            ]
            changed = (s for s in saved if s.section.revision != s.previous_revision)
            _write_files(
                notebook,
                {s.section.name: _file_text(notebook, contents, s, append) for s in changed},
            )
    if saved is None:
        raise Outdated(outdated)
    return saved


def _file_text(notebook: Notebook, contents: Contents, saved: Saved, append: bool) -> str:
    """What a changed section's file is to say. Redaction never costs a user their own words."""
    section, folder = saved.section, files.folder_of(notebook)
    if not (folder and (typed := contents.as_typed.get(section.name))):
        return section.text
    if append:
        return typed.rstrip("\n") + section.text.removeprefix(saved.previous_text.rstrip("\n"))
    saved.original = files.keep_original(folder, section.name, saved.previous_revision, typed)
    return section.text


def _has_redactions(given: str, cleaned: str) -> bool:
    return cleaned.count(REDACTED) > given.count(REDACTED)


def _clean(name: str, text: str) -> str:
    _check_size(name, text)
    return clean_verbatim(re.sub(r"\r\n?", "\n", text).lstrip("\ufeff"))


def _check_size(name: str, text: str) -> None:
    if len(text) > MAX_SECTION_CHARACTERS:
        problem = f"would have {len(text):,} characters; the limit is {MAX_SECTION_CHARACTERS:,}"
        raise Invalid(shorten(name, 60), problem)


def _unseen(section: Section, seen: Mapping[str, int]) -> bool:
    if section.name in seen:
        return seen[section.name] != section.revision
    # A writer who never read it may replace an agent's text, but not a person's.
    if section.is_empty:
        return False
    # Appending to a person's text, or rescanning around their notes, leaves it theirs.
    rewrites = section.revisions.filter(appended=False).exclude(writer=Writer.SCAN)
    writer = rewrites.order_by("number").values_list("writer", flat=True).last()
    return writer in (Writer.FILE, Writer.PAGE, Writer.RESTORE)


def _save(
    section: Section, given: str, text: str, writer: Writer, append: bool, when: datetime | None
) -> Saved:
    saved = Saved(section, section.revision, section.text, _has_redactions(given, text))
    if append and not text.strip():
        raise Invalid(section.name, "has nothing to append")
    if not (_is_retry(section, text) if append else section.text == text):
        _add_revision(section, text, writer, append, when)
    return saved


def _is_retry(section: Section, entry: str) -> bool:
    if not section.text.endswith(entry):
        return False
    last = section.revisions.filter(number=section.revision, appended=True, text=entry)
    return last.filter(created_at__gt=timezone.now() - _RETRY_WINDOW).exists()


def _joined(text: str, entry: str) -> str:
    # The blank line keeps an entry that starts with `---` from underlining the one before.
    return text.rstrip("\n") + "\n\n" + entry if text.strip() else entry


def _add_revision(
    section: Section, text: str, writer: Writer, append: bool = False, when: datetime | None = None
) -> None:
    section.text = _joined(section.text, text) if append else text
    _check_size(section.name, section.text)
    section.revision += 1
    section.updated_at = when or timezone.now()
    section.save()
    SectionRevision.objects.create(
        section=section,
        number=section.revision,
        text=text,
        appended=append,
        writer=writer,
        created_at=section.updated_at,
    )


@built_once
def _sections(notebook_id: int) -> QuerySet[Any, Any]:
    return Section.objects.filter(notebook=notebook_id).values_list(*_FIELDS)


@built_once
def _lock(notebook_id: int) -> QuerySet[Any, Any]:
    return Notebook.objects.select_for_update().filter(pk=notebook_id).values_list("pk")


def _stored(notebook: Notebook, new: Collection[str] = ()) -> Contents:
    """A section that was never written has no row yet."""
    stored = (Section.from_db(DEFAULT_DB_ALIAS, _FIELDS, row) for row in _sections(notebook.pk))
    rows = {section.name: section for section in stored}
    folder = files.folder_of(notebook)
    names = {*SECTIONS, *rows, *new, *(files.section_files(folder) if folder else ())}
    ordered = sorted(names, key=in_order)
    return Contents({n: rows.get(n) or Section(notebook=notebook, name=n) for n in ordered})


def _differences(notebook: Notebook, contents: Contents) -> dict[str, str | None]:
    """What each file says that its section does not; None for a missing file."""
    folder = files.folder_of(notebook)
    if folder is None:
        return {}
    differences: dict[str, str | None] = {}
    for name, section in contents.sections.items():
        try:
            text = files.read_notes(f"{folder}{os.sep}{name}.md")
        except Unreadable as error:
            contents.unreadable[name] = error
            continue
        if text is None:
            differences[name] = None
        elif text != section.text:
            # The file keeps a secret that its user typed there. The database never gets it.
            if (cleaned := _clean(name, text)) != text:
                contents.as_typed[name] = text
            if cleaned != section.text:
                differences[name] = cleaned
    return differences


@contextmanager
def _locked(notebook: Notebook, new: Collection[str] = ()) -> Iterator[Contents]:
    with transaction.atomic():
        if not _lock(notebook.pk):
            raise NotFound(f"The notebook of {notebook.name} has been deleted.")
        contents = _stored(notebook, new)
        missing = {}
        for name, text in _differences(notebook, contents).items():
            if text is None:
                missing[name] = contents.sections[name].text
            else:
                _add_revision(contents.sections[name], text, Writer.FILE)
        _write_files(notebook, missing)
        yield contents


def _write_files(notebook: Notebook, texts: dict[str, str]) -> None:
    if texts and (folder := files.folder_of(notebook)):
        files.write_files(folder, texts)
