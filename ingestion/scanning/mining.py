"""The steps that read files and commits into proposals."""

from contexts.content import first_few
from ingestion.git import MAX_FILE_BYTES
from ingestion.scan_runs.run import ScanRun
from proposals.intake import files_to_reread, submit_candidates

_NAMES_SHOWN = 5


def mine_proposals(run: ScanRun) -> None:
    if run.unchanged:
        return
    from ingestion.miners.pipeline import mine
    from ingestion.miners.written import written_sources

    paths = None
    if not run.full:
        files = run.snapshot.files
        # What cannot be read has not gone, so its proposals are left as they are.
        changes = [c for c in run.changes if c.path not in files or files[c.path].readable]
        paths = {path for change in changes for path in (change.path, change.old_path) if path}
        others = files_to_reread(run.repository, paths, written_sources(paths))
        paths |= {path for path in others if path in files and files[path].readable}
    candidates = mine(run.snapshot, run.commits(), paths, run.progress)
    intake = submit_candidates(run.repository, candidates, reread_paths=paths)
    run.added += intake.added
    run.withdrawn += intake.withdrawn


def notice_unread(run: ScanRun) -> None:
    if run.unchanged:
        return
    if run.snapshot.shallow:
        run.notice(
            "History is partial, because this is a shallow clone. "
            "To read all of it: git fetch --unshallow, then teamlore scan --full"
        )
    unread = {path: file for path, file in run.snapshot.files.items() if not file.readable}
    if large := [path for path, file in unread.items() if file.size is not None]:
        run.notice(
            f"Skipped, being over {MAX_FILE_BYTES // 10**6} MB: {first_few(large, _NAMES_SHOWN)}"
        )
    if missing := [path for path, file in unread.items() if file.size is None]:
        run.notice(
            f"Skipped, being absent from this partial clone: {first_few(missing, _NAMES_SHOWN)}"
        )
