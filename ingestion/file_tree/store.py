"""The scan's step that stores a repository's file names and overview."""

from contexts.content import clean_verbatim
from contexts.models import Repository
from contexts.scope_choices import ScopeChoice, scope_choices
from contexts.values import Content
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


def scope_choices_for(repository: Repository | None, content: Content) -> list[ScopeChoice]:
    """None for an organization's context, or before the first scan."""
    files = FileTree.objects.filter(repository=repository).values_list("paths", flat=True).first()
    return scope_choices(content, files) if files else []
