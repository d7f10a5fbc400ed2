"""What reviewers are shown of trials, on a page or in a terminal."""

from contexts.access import Actor
from contexts.models import Context, Repository
from ingestion.checks.due import basis_of
from ingestion.models import Trial
from proposals.models import Action, Proposal

_REPOSITORIES_SHOWN = 3
_PLACES_SHOWN = 5


def tried_statement(statement: Context | Proposal) -> Context | Proposal:
    """A re-check or a retirement proposes no checks of its own."""
    if isinstance(statement, Proposal) and statement.action in (Action.RECHECK, Action.RETIRE):
        return statement.target or statement
    return statement


def trials_of(actor: Actor, statement: Context | Proposal) -> list[Trial]:
    """Those of its checks as they are now, the fullest first, in repositories that are visible."""
    basis = basis_of(statement.checks, statement.scope_paths)
    rows = statement.trials.filter(repository__in=Repository.objects.visible_to(actor), basis=basis)
    return list(rows.select_related("repository").order_by("-matches", "-commits_stopped", "pk"))


def trial_lines(actor: Actor, proposal: Proposal) -> list[str]:
    statement = tried_statement(proposal)
    if not statement.checks:
        return []
    trials = trials_of(actor, statement)
    lines = [] if trials else ["Its checks have not been tried yet. A scan does that."]
    for trial in trials[:_REPOSITORIES_SHOWN]:
        line = f"In {trial.repository.name}: matches {trial.matches:,} today"
        if trial.commits_tried:
            stopped = f"{trial.commits_stopped} of the last {trial.commits_tried} commits"
            line += f"; would have stopped {stopped}"
        lines.append(f"{line}.")
        lines += ["  {path}:{line}: {text}".format_map(p) for p in trial.places[:_PLACES_SHOWN]]
    if more := trials[_REPOSITORIES_SHOWN:]:
        lines.append(f"Its page has {len(more)} more repositories.")
    return lines
