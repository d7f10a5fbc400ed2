"""Remove what belongs to nothing any more. Each worker has a disk of its own, so each does this."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from contexts.models import Repository
from ingestion.git.clone import remove_clone
from ingestion.models.history import remove_unused_indexes
from ingestion.repositories.registry import discard_failed_connects
from ingestion.repositories.sources import clone_path

# Long enough for whoever connected it to read the error.
FAILED_CONNECT_KEPT = timedelta(hours=1)


def clean_up() -> None:
    before = timezone.now() - FAILED_CONNECT_KEPT
    discard_failed_connects(Repository.objects.filter(scan__finished_at__lt=before))
    remove_unused_indexes()
    # Listed first: a clone that is made meanwhile already has its row.
    if clones := set(settings.DATA_DIR.glob("clones/*/*.git")):
        connected = Repository.objects.exclude(source="").only("organization")
        for clone in clones.difference(map(clone_path, connected)):
            remove_clone(clone)
