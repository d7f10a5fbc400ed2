"""The steps that read files and commits into proposals."""

from contexts.content import first_few
from contexts.models import Context, Status
from contexts.values import Source
from ingestion.freshness.flags import flag_context
from ingestion.freshness.reverts import partly_undone
from ingestion.freshness.tree_diff import TreeDiff
from ingestion.git import MAX_FILE_BYTES
from ingestion.scan_runs.run import ScanRun
from proposals.candidate import Candidate
from proposals.intake import files_to_reread, submit_candidates, withdraw_proposals
from proposals.models import Action, Cause, Fingerprint, Origin, Proposal, State
from proposals.shared_rules import release_unstated_rules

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
    candidates = mine(run.snapshot, run.commits(), paths, run.progress, run.notice)
    intake = submit_candidates(run.repository, _undecided(run, candidates), reread_paths=paths)
    run.added += intake.added
    run.withdrawn += intake.withdrawn
    if paths:
        run.withdrawn += withdraw_proposals(run.repository, _rewritten(run, paths))
    if Source.RULE in written_sources(paths):
        stated = {digest for c in candidates for digest in (*c.fingerprints, *c.overlaps)}
        run.withdrawn += release_unstated_rules(run.repository, stated)


def _undecided(run: ScanRun, candidates: list[Candidate]) -> list[Candidate]:
    """Without new candidates whose words a reviewer has decided on in another grouping."""
    passages = Fingerprint.objects.filter(repository=run.repository)
    known = dict(passages.values_list("digest", "proposal__status"))
    decided = {d for d, status in known.items() if status in (None, State.APPROVED, State.REJECTED)}
    return [
        candidate
        for candidate in candidates
        if decided.isdisjoint(candidate.overlaps) or known.keys() & candidate.fingerprints
    ]


def _rewritten(run: ScanRun, changed: set[str]) -> list[int]:
    """The open proposals that came from commits alone, of which too little code is left."""
    from ingestion.miners.code import Code
    from ingestion.miners.survival import is_rewritten

    mined = Proposal.objects.open().filter(repository=run.repository, origin=Origin.SCAN)
    new, sources = {commit.hash for commit in run.commits()}, {}
    for proposal in mined.filter(action=Action.ADD).defer("excerpt"):
        if not changed.isdisjoint(proposal.scope_paths):
            evidence = proposal.content.evidence
            commits = {e.commit for e in evidence if e.commit and e.source == Source.COMMIT} - new
            if len(commits) == len(evidence) > 0:
                sources[proposal] = commits
    undone = partly_undone(sorted(set().union(*sources.values())), TreeDiff.of_scan(run))
    code, lost = Code(run.snapshot), []
    for proposal, commits in sources.items():
        if not undone.isdisjoint(commits):
            digests = set(proposal.fingerprints.values_list("digest", flat=True))
            if all(is_rewritten(code, commit, digests) for commit in commits):
                lost.append(proposal.pk)
    return lost


def recheck_rules(run: ScanRun) -> None:
    """Flag approved rules whose headings, globs or stating files now give them another meaning."""
    approved = Context.objects.filter(repository=run.repository, status=Status.ACTIVE)
    if not (run.previous and run.changes and approved.exists()):
        return
    from ingestion.miners.written import written_sources
    from ingestion.miners.written.changes import changed_rules

    changed = {path for change in run.changes for path in (change.path, change.old_path) if path}
    older = run.snapshot.at(run.previous) if Source.RULE in written_sources(changed) else None
    for rule in changed_rules(older, run.snapshot) if older else ():
        for context in approved.filter(approvals__fingerprints__digest__in=rule.fingerprints):
            reasons = []
            if rule.introductions is not None and context.summary not in rule.summaries:
                under = " and ".join(
                    f"“{text}”" if text else "nothing" for text in rule.introductions
                )
                reasons.append(f"In the rule files it now stands under {under}.")
            if rule.scope is not None and {*rule.scope} != {*context.scope_paths}:
                scope = first_few(list(rule.scope), _NAMES_SHOWN) or "the whole repository"
                reasons.append(f"The rule files now apply it to {scope}.")
            if rule.files and {*rule.files} != {cited.path for cited in context.content.evidence}:
                reasons.append(f"It is now stated in {first_few(rule.files, _NAMES_SHOWN)}.")
            flag_context(context, Cause.RULE, " ".join(reasons))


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
