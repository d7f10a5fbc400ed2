"""The scan's step: where each check matches today, and which commits a proposed one would stop."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q

from contexts.checks.evaluation import Evaluation, Violation
from contexts.checks.values import Check, Rule
from contexts.checks.where import CheckIndex
from contexts.content import clean_text, clean_verbatim, one_line
from contexts.store import lock_organization
from ingestion.checks.changed_files import changed_files, matches_in_tree
from ingestion.checks.due import Subject, subjects
from ingestion.models import Trial
from ingestion.scan_runs.run import ScanRun
from proposals.erased_text import Scrubber

COMMITS_TRIED = 200
PLACES_KEPT = 50
COMMITS_KEPT = 5


def try_checks(run: ScanRun) -> None:
    repository, commit = run.repository, run.snapshot.commit
    ours = Q(repository=repository) | Q(repository=None, organization=repository.organization_id)
    stored = {_key(trial): trial for trial in Trial.objects.filter(repository=repository)}
    due: list[tuple[Subject, Trial]] = []
    for subject in subjects(ours):
        trial = stored.pop((subject.field, subject.id), None)
        if trial is None or trial.basis != subject.basis:
            owner = {f"{subject.field}_id": subject.id}
            pk = trial.pk if trial else None
            trial = Trial(repository=repository, basis=subject.basis, **owner, id=pk)
        if trial.commit != commit:
            due.append((subject, trial))
    if due:
        _find_places(run, due)
        _replay(run, [(s, trial) for s, trial in due if trial.proposal_id and not trial.commit])
    if due or stored:
        with transaction.atomic():
            lock_organization(repository.organization_id)
            Trial.objects.filter(pk__in=[trial.pk for trial in stored.values()]).delete()
            # One may have been erased meanwhile.
            present = {(subject.field, subject.id) for subject in subjects(ours)}
            erased = Scrubber.of(repository.organization_id, repository.pk)
            for trial in (trial for _, trial in due if _key(trial) in present):
                for place in (*trial.places, *trial.stopped):
                    place |= {k: erased.source(place[k]) for k in ("text", "subject") if k in place}
                trial.commit = commit
                trial.save()


def _key(trial: Trial) -> tuple[str, int | None]:
    return ("proposal", trial.proposal_id) if trial.proposal_id else ("context", trial.context_id)


def _rules(due: Sequence[tuple[Subject, Trial]]) -> tuple[CheckIndex, dict[Rule, Trial]]:
    """A proposal has no number that a comment could excuse, so it gets a negative one."""
    trials = {
        Rule(
            trial.context_id or -subject.id,
            tuple(map(Check.from_json, subject.checks)),
            tuple(subject.scope_paths),
        ): trial
        for subject, trial in due
    }
    return CheckIndex(trials), trials


def _find_places(run: ScanRun, due: Sequence[tuple[Subject, Trial]]) -> None:
    index, trials = _rules(due)
    paths: Collection[str] = run.snapshot.files
    if all(trial.commit == run.previous for trial in trials.values()):
        matched = (path for trial in trials.values() for path in trial.files)
        paths = {*matched, *(change.path for change in run.changes)}
    for trial in trials.values():
        trial.places, trial.files, trial.matches = [], [], 0
    for found in matches_in_tree(run.snapshot, index, paths):
        trial = trials[found.rule]
        trial.matches += 1
        if trial.files[-1:] != [found.path]:
            trial.files.append(found.path)
        if len(trial.places) < PLACES_KEPT:
            trial.places.append(_place(found))


def _place(found: Violation) -> dict[str, Any]:
    return {
        "type": found.check.type.value,
        "path": clean_verbatim(found.path),
        "line": found.line,
        "text": clean_verbatim(found.text),
        "excused": found.excused,
    }


def _replay(run: ScanRun, due: Sequence[tuple[Subject, Trial]]) -> None:
    if not due:
        return
    index, trials = _rules(due)
    history = run.snapshot.history(limit=COMMITS_TRIED, first_parent=True)
    # The first commit brings in everything, so it says nothing about a check.
    commits = [commit for commit in history if commit.parents and not commit.boundary]
    for done, commit in enumerate(commits):
        run.progress(done, len(commits))
        changes = changed_files(commit.changes, run.snapshot.read_blob)
        violations = Evaluation(index, changes).violations
        for rule, first in {v.rule: v for v in reversed(violations)}.items():
            trial = trials[rule]
            trial.commits_stopped += 1
            if len(trial.stopped) < COMMITS_KEPT:
                subject = one_line(clean_text(commit.subject), 100)
                trial.stopped.append(_place(first) | {"commit": commit.hash, "subject": subject})
    for trial in trials.values():
        trial.commits_tried = len(commits)
