from ingestion.models.checks import CheckCount, CheckOutcome, Trial
from ingestion.models.connections import Connection
from ingestion.models.freshness import Layout
from ingestion.models.github import GitHubAccount, GitHubRepository
from ingestion.models.history import FileChange, History, StoredCommit
from ingestion.models.owners import CodeOwners, Ownership
from ingestion.models.refining import Answered
from ingestion.models.scans import Heartbeat, Scan
from ingestion.models.trees import FileTree
from ingestion.models.uses import Packages, SourceFile

__all__ = [
    "Answered",
    "CheckCount",
    "CheckOutcome",
    "CodeOwners",
    "Connection",
    "FileChange",
    "FileTree",
    "GitHubAccount",
    "GitHubRepository",
    "Heartbeat",
    "History",
    "Layout",
    "Ownership",
    "Packages",
    "Scan",
    "SourceFile",
    "StoredCommit",
    "Trial",
]
