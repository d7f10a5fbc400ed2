from argparse import ArgumentParser

from django.db.models import Q

from contexts.content import first_few
from memory_site.management.command import positive
from memory_site.management.repo_command import RepoCommand
from proposals.models import Action, Proposal
from proposals.serialization import RELATED, proposal_json
from proposals.spread import QUEUE_CAP


class Command(RepoCommand):
    help = "List open proposals, best first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        reach = f"above {QUEUE_CAP}, it reaches into the backlog"
        parser.add_argument("--limit", type=positive, metavar="N", help=reach)
        parser.add_argument("--json", action="store_true", help="print one JSON array")

    def run(self) -> None:
        limit = self.options["limit"]
        here = Proposal.objects.visible_to(self.actor).filter(
            Q(repository=self.repository) | Q(repository=None)
        )
        wanted = here.open() if (limit or 0) > QUEUE_CAP else here.pending()
        proposals = wanted.select_related(*RELATED).defer("excerpt").best_first()[:limit]
        if self.options["json"]:
            self.print_json([proposal_json(proposal) for proposal in proposals])
            return
        for proposal in proposals:
            self.print(_describe(proposal))
        if not proposals:
            self.note(f"Nothing is waiting for review in {self.repository}.")


def _describe(proposal: Proposal) -> str:
    label = proposal.kind if proposal.action == Action.ADD else proposal.action
    scope = ", ".join([*proposal.scope_paths, *proposal.scope_symbols]) or "everywhere"
    standing = ", ".join(filter(None, (proposal.status, f"{proposal.score:.2f}", proposal.said)))
    invented = [e.path or e.commit or "" for e in proposal.content.evidence if e.verified is False]
    warning = invented and f"Quote not found in {first_few(invented, 3)}."
    details = (proposal.note, proposal.why, warning, f"{scope} ({standing})")
    lines = [f"#{proposal.pk} [{label}] {proposal.summary}"]
    return "\n".join(lines + [f"    {' '.join(text.split())}" for text in details if text])
