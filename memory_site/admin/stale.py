"""A form names what it was shown, and is refused if that has changed."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, wraps
from typing import Any

from django import forms
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from contexts.errors import Conflict, Invalid, UserError
from contexts.services import lock_context
from contexts.store import lock_organization
from memory_site.actors import actor_of

_CHANGED = "has changed since you read it, so nothing was saved."


def require_shown(request: HttpRequest, current: object, what: str, field: str = "shown") -> None:
    """For a form of buttons, whose hidden `field` has the value that they act on."""
    if request.POST.get(field, str(current)) != str(current):
        raise Conflict(f"{what} {_CHANGED} This page shows it as it is now.")


def require_rival_shown(request: HttpRequest, pk: int) -> None:
    """For a context that the form would supersede. Call it in the transaction that does."""
    revision = lock_context(actor_of(request), pk).revision
    require_shown(request, revision, f"Context {pk}", f"shown-{pk}")


def locked_while_posting(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Take the write lock first, so that nothing changes between the comparison and the write."""

    @wraps(view)
    def locked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with transaction.atomic():
            lock_organization(actor_of(request).organization.pk)
            return view(request, *args, **kwargs)

    return locked


class ShownForm(forms.Form):
    """Edits the stored values given as `initial`. `draft` has edits to begin with."""

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, initial: dict[str, Any], draft: Mapping[str, Any] | None = None):
        super().__init__(data, initial=initial, label_suffix="")
        self.draft = draft or {}

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "shown":
            return signing.dumps(self._stored, compress=True)
        return self.draft.get(field_name, super().get_initial_for_field(field, field_name))

    @cached_property
    def _stored(self) -> dict[str, Any]:
        names = [name for name in self.fields if name in self.initial]
        values = {name: self.fields[name].prepare_value(self.initial[name]) for name in names}
        return json.loads(json.dumps(values))

    @cached_property
    def _seen(self) -> dict[str, Any]:
        try:
            return signing.loads(self.data["shown"]) if "shown" in self.data else self._stored
        except signing.BadSignature:
            raise Conflict("That form is out of date. Reload the page.") from None

    @cached_property
    def changed_data(self) -> list[str]:
        """The fields that the person edited, whatever has been stored meanwhile."""
        return [
            name
            for name, field in self.fields.items()
            if name != "shown" and field.has_changed(self._seen.get(name), self[name].data)
        ]

    def refuse(self, error: UserError) -> None:
        """Show a service's refusal beside the field that it names."""
        if isinstance(error, Invalid) and error.field in self.fields:
            self.add_error(error.field, error.problem)
        else:
            self.add_error(None, str(error))

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound:
            moved = [name for name, now in self._stored.items() if self._seen.get(name, now) != now]
            if moved:
                self._show_again(moved)

    def _show_again(self, moved: Iterable[str]) -> None:
        """Fill the boxes with what is stored now, and the person's edits on top."""
        labels = ", ".join(str(self[name].label) for name in moved)
        self.add_error(None, f"This {_CHANGED} Look at: {labels}. Your own edits are still here.")
        for name in moved:
            if name in self.changed_data and isinstance(now := self._stored[name], str):
                self.add_error(None, f"Without your edit, {self[name].label} is now: {now or '–'}")
        edits = {name: self[name].data for name in self.changed_data}
        self.data = self._stored | edits | {"shown": self["shown"].initial}
