"""The fields of a context, wherever a person writes or edits them."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest

from contexts.access import Actor
from contexts.checks.plain_form import HELP, checks_text
from contexts.checks.values import Check
from contexts.content import first_few, parse_content, redaction_notice
from contexts.end_conditions import FORMS
from contexts.errors import Invalid
from contexts.models import Repository
from contexts.scope_choices import covered_files
from contexts.values import CONTENT_FIELDS, MAX_SUMMARY, Content, Kind, content_json
from ingestion.models import FileTree
from memory_site.admin.base import RepositoryFilter
from memory_site.admin.stale import ShownForm
from memory_site.scopes import absolute_paths

_PATHS_LOOKED_UP = 20


class TextField(forms.CharField):
    def __init__(self, rows: int, placeholder: str = "", **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "placeholder": placeholder})
        super().__init__(widget=widget, **options)

    def to_python(self, value: Any) -> Any:
        # Browsers send CRLF, which is no edit.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(forms.Field):
    """A list of names, one a line."""

    def __init__(self, separators: str = "", **options: Any) -> None:
        widget = forms.Textarea({"rows": 1 if separators else 2, "spellcheck": "false"})
        super().__init__(required=False, widget=widget, **options)
        self.newlines = str.maketrans(separators, "\n" * len(separators))

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> list[str]:
        lines = (value or "").translate(self.newlines).splitlines()
        return [line.strip() for line in lines if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(self.prepare_value(initial)) != self.to_python(data)


class ChecksField(TextField):
    def prepare_value(self, value: Any) -> Any:
        return checks_text(map(Check.from_json, value)) if isinstance(value, list) else value


class ContentForm(ShownForm):
    """Yields `edits` and `content` for a service. `base` is the content that it edits, if any."""

    summary = TextField(2, max_length=MAX_SUMMARY, help_text="One statement that stands alone.")
    why = TextField(3, required=False, help_text="The reason, if you know one.")
    scope_paths = LinesField(
        label="Paths",
        help_text="Files, folders or globs, one a line. With no paths or symbols it applies to "
        "the whole repository.",
    )
    scope_symbols = LinesField(",", label="Symbols", help_text="name or Type.member")
    scope_callers = forms.BooleanField(
        label="Also applies to code that uses these symbols", required=False
    )
    kind = forms.ChoiceField(choices=[(kind.value, kind.title()) for kind in Kind])
    scope_tags = LinesField(",", label="Tags")
    end_condition = forms.CharField(label="Ends when", help_text=FORMS, required=False)
    checks = ChecksField(1, required=False, help_text=HELP, placeholder="As in: forbid `PATTERN`")

    edits: dict[str, Any]
    content: Content

    def __init__(
        self,
        actor: Actor,
        data: Any,
        base: Content | None,
        draft: Mapping[str, Any] | None = None,
        repository: Repository | None = None,
    ) -> None:
        super().__init__(data, content_json(base) if base else {}, draft)
        self.actor, self.base, self._place = actor, base, repository

    @property
    def place(self) -> Repository | None:
        """The repository that it is for, or None for the whole organization."""
        return self._place

    def clean(self) -> None:
        if self.errors:
            return
        # Untouched fields keep their exact value, which a text box may be unable to hold.
        names = self.changed_data if self.base else self.fields
        self.edits = {name: self.cleaned_data[name] for name in names if name in CONTENT_FIELDS}
        try:
            from_root = absolute_paths(self.actor, self.place)
            self.content = parse_content(self.edits, self.base, from_root)
        except Invalid as error:
            self.refuse(error)

    @property
    def parsed_edits(self) -> dict[str, Any]:
        """The edits as they will be stored, such as with paths from the repository's root."""
        parsed = content_json(self.content)
        return {name: parsed[name] for name in self.edits}


class PlacedContentForm(ContentForm):
    """Also asks where it applies. A new one has no default, unless there is just one repository."""

    repository = forms.ChoiceField(error_messages={"required": "Choose where it applies."})

    def __init__(
        self, actor: Actor, data: Any, base: Content | None, draft: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(actor, data, base, draft)
        visible = Repository.objects.visible_to(actor).order_by("name")
        self.places = {place_key(each): each for each in (*visible, None)}
        named = [(key, str(each or "The whole organization")) for key, each in self.places.items()]
        field: Any = self.fields["repository"]
        field.choices = named if base else [("", "Choose…"), *named]
        if len(named) <= 2:
            field.initial = named[0][0]

    @property
    def place(self) -> Repository | None:
        return self.places[self.cleaned_data["repository"]]


def place_key(repository: Repository | None) -> str:
    """The value of `PlacedContentForm.repository` that stands for it."""
    return str(repository.pk) if repository else RepositoryFilter.ORGANIZATION


def tell_of_saving(request: HttpRequest, form: ContentForm) -> None:
    """What a person would want to know of the content that they have just stored."""
    tell_of_redaction(request, form.edits)
    typed = form.content.scope_paths if "scope_paths" in form.edits else ()
    trees = FileTree.objects.filter(repository=form.place).values_list("paths", flat=True)
    if typed and (files := trees.first()):
        unmatched = [path for path in typed[:_PATHS_LOOKED_UP] if not covered_files((path,), files)]
        if unmatched:
            warning = f"No file in the last scan of {form.place} matches {first_few(unmatched, 3)}."
            messages.warning(request, f"{warning} Is it mistyped?")


def tell_of_redaction(request: HttpRequest, typed: object) -> None:
    if notice := redaction_notice(typed):
        messages.warning(request, notice)
