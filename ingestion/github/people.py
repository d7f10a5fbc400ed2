"""Whose words on GitHub count."""

from typing import Any

from ingestion.github.client import Client, GitHubError
from ingestion.models import GitHubRepository


def is_bot(user: dict[str, Any] | None) -> bool:
    """`user` is None once the account is deleted."""
    return user is not None and (user["type"] == "Bot" or user["login"].endswith(("-bot", "[bot]")))


class Collaborators:
    """An App does not see a private member of an organization as one, so it asks, once each."""

    def __init__(self, client: Client, linked: GitHubRepository) -> None:
        self.client, self.linked = client, linked
        self._may_push: dict[str, bool] = {}

    def wrote(self, comment: dict[str, Any]) -> bool:
        if comment["author_association"] in ("OWNER", "MEMBER", "COLLABORATOR"):
            return True
        if comment["user"] is None:
            return False
        if (login := comment["user"]["login"]) not in self._may_push:
            self._may_push[login] = self._permission(login) in ("admin", "write")
        return self._may_push[login]

    def _permission(self, login: str) -> str:
        try:
            held = self.client.get(f"{self.linked.route}/collaborators/{login}/permission")
        except GitHubError as error:
            if error.absent or error.status == 403:
                return "none"
            raise
        return held["permission"]
