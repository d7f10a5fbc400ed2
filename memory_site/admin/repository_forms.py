"""The forms that connect a repository and change its settings."""

from datetime import timedelta
from typing import Any

from django import forms

from contexts.access import Actor
from contexts.models import Membership, Repository
from memory_site.admin.stale import ShownForm

INTERVALS = {
    timedelta(minutes=5): "Every 5 minutes",
    timedelta(minutes=15): "Every 15 minutes",
    timedelta(hours=1): "Every hour",
    timedelta(hours=6): "Every 6 hours",
    timedelta(days=1): "Every day",
    timedelta(weeks=1): "Every week",
    None: "Only when asked",
}


def interval_label(interval: timedelta | None) -> str:
    return INTERVALS.get(interval, f"Every {interval}")


def _interval_key(interval: timedelta | None) -> str:
    return str(int(interval.total_seconds())) if interval else "never"


class SecretArea(forms.Textarea):
    """A form that is shown again does not carry the secret back."""

    def format_value(self, value: Any) -> None:
        return None


class ConnectForm(ShownForm):
    source = forms.CharField(label="Git URL", max_length=4000, help_text="HTTPS or SSH.")
    credential = forms.CharField(
        label="Token or deploy key",
        required=False,
        widget=SecretArea({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
        help_text="For a private repository: a read-only token (or user:token) for HTTPS, "
        "a private key for SSH. It is stored encrypted and never shown again.",
    )
    name = forms.CharField(required=False, help_text="owner/name. Default: from its remote.")
    branch = forms.CharField(required=False, help_text="Default: its default branch.")

    def __init__(self, actor: Actor, data: Any, initial: Any = None) -> None:
        super().__init__(data, initial or {})
        if actor.is_operator:
            self.fields["source"].label = "Git URL or folder"
            self.fields["source"].help_text = "HTTPS or SSH, or a full path on this machine."

    def ask_for_credential_again(self) -> None:
        """Call it before showing a refused form, whose box for the secret comes back empty."""
        if self.data.get("credential") and not self.has_error("credential"):
            self.add_error("credential", "Enter it again.")


class SettingsForm(ConnectForm):
    unlink = forms.BooleanField(
        required=False, label="Unlink it from GitHub, if the address or token is new"
    )
    interval = forms.ChoiceField(label="Rescan")
    restricted = forms.BooleanField(
        required=False, label="Visible only to owners and the members ticked below"
    )
    members = forms.ModelMultipleChoiceField(
        Membership.objects.none(), required=False, widget=forms.CheckboxSelectMultiple
    )
    field_order = ["source", "credential", "unlink"]

    def __init__(self, actor: Actor, repository: Repository, data: Any) -> None:
        initial = {
            name: getattr(repository, name) for name in ("source", "name", "branch", "restricted")
        }
        initial["interval"] = _interval_key(repository.scan_interval)
        initial["members"] = list(repository.members.order_by("pk"))
        super().__init__(actor, data, initial=initial)
        self.intervals = {_interval_key(i): i for i in (repository.scan_interval, *INTERVALS)}
        fields: dict[str, Any] = self.fields
        fields["interval"].choices = [
            (_interval_key(interval), interval_label(interval))
            for interval in dict.fromkeys((*INTERVALS, repository.scan_interval))
        ]
        members = Membership.objects.filter(organization=actor.organization)
        fields["members"].queryset = members.select_related("user").order_by("user__email")
        fields["source"].required = bool(repository.source)
        fields["name"].required, fields["name"].help_text = True, ""
        if hasattr(repository, "github"):
            fields["credential"].help_text = "Not needed: it is read through the GitHub link."
        else:
            fields[
                "credential"
            ].help_text += " Left empty, the stored one is kept, unless you change the address."
            del fields["unlink"]

    @property
    def reconnects(self) -> bool:
        changed = {"source", "credential"} & set(self.changed_data)
        return bool(changed and self.cleaned_data.get("source"))

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("members") and not (data["restricted"] or self.initial["restricted"]):
            self.add_error("restricted", "Tick this too, or every member sees it.")
        if self.reconnects and data.get("unlink") is False:
            self.add_error(
                "unlink",
                "A new address or token replaces the GitHub link, so pull requests are no longer "
                "read or commented on. Tick this to go on.",
            )
