"""The scan's step that stores a repository's file names and overview."""

from contexts.content import clean_verbatim
from ingestion.file_tree.overview import draft_overview
from ingestion.models import FileTree
from ingestion.scan_runs.run import ScanRun


def record_tree(run: ScanRun) -> None:
    snapshot, trees = run.snapshot, FileTree.objects.filter(repository=run.repository)
    if run.unchanged and trees.exists():
        return
    paths = list(snapshot.files)
    tree = {
        "paths": [path if path.isprintable() else repr(path)[1:-1] for path in paths],
        "overview": clean_verbatim(draft_overview(paths, snapshot.text)),
    }
    FileTree.objects.update_or_create(repository=run.repository, defaults=tree)
