"""Which stored credentials are of no use under this installation's secret key."""

from ingestion.models import Connection, GitHubAccount
from ingestion.repositories.encryption import can_decrypt


def undecryptable_credentials() -> list[str]:
    connections = Connection.objects.select_related("repository__organization")
    accounts = GitHubAccount.objects.select_related("organization")
    return [
        f"the credential of repository {row.repository} in {row.repository.organization}"
        for row in connections
        if not can_decrypt(row.encrypted_credential)
    ] + [
        f"the GitHub link {row} in {row.organization}"
        for row in accounts
        if not can_decrypt(row.encrypted_secret)
    ]
