"""What a conversation has been told. Hooks for one conversation may run at the same moment."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from contexts.access import Actor
from contexts.digests import digest
from mcp_bridge.models import Conversation

KEPT_FOR = timedelta(days=14)
# Past this the oldest are forgotten. A model's window holds far fewer.
_MOST_ENTRIES = 5_000
# With its event's id, it goes before the entries that one reply adds.
_REPLY = "@"


class Ledger:
    def __init__(self, actor: Actor, conversation: str) -> None:
        self._organization_id = actor.organization.pk
        self._key = digest(actor.organization.pk, actor.user.pk, conversation)
        self._row = Conversation.objects.filter(key=self._key)
        found = self._row.values_list("version", "told") if conversation else ()
        self._is_kept = bool(conversation)
        self.told: list[int | str]
        self._version, self.told = next(iter(found), (0, []))

    def before(self, event_id: str) -> list[int | str]:
        """The entries, without those of an earlier reply to this event, which never arrived."""
        entries, is_lost = [], False
        for entry in self.told:
            if isinstance(entry, str) and entry.startswith(_REPLY):
                is_lost = bool(event_id) and entry == _REPLY + event_id
            if not is_lost:
                entries.append(entry)
        return entries

    def record(self, told: Iterable[int | str]) -> bool:
        """Replace the entries. False if another hook has changed them since they were read."""
        if not self._is_kept:
            return True
        fields = {"told": list(told)[-_MOST_ENTRIES:], "updated_at": timezone.now()}
        if self._version:
            unchanged = self._row.filter(version=self._version)
            return bool(unchanged.update(version=self._version + 1, **fields))
        try:
            with transaction.atomic():
                Conversation.objects.create(
                    key=self._key, organization_id=self._organization_id, **fields
                )
        except IntegrityError:
            return False
        return True


def with_reply(told: list[int | str], event_id: str, added: list[int | str]) -> list[int | str]:
    return [*told, _REPLY + event_id, *added] if added else told


def forget_old_conversations() -> None:
    Conversation.objects.filter(updated_at__lt=timezone.now() - KEPT_FOR).delete()
