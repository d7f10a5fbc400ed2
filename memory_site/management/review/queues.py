"""One repository's queue, in the local database or on a team server. Both speak the API's JSON."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from django.db.models import Q

from contexts.access import Actor, Right
from contexts.content import clean_text, parse_content
from contexts.errors import UserError
from contexts.models import Context, Repository
from contexts.serialization import context_json
from contexts.values import content_json
from ingestion.git import find_worktree
from ingestion.repositories.checkout import identify
from mcp_bridge.team_server import TeamServer
from memory_site.management.team_command import TeamCommand
from proposals import review
from proposals.models import Origin, Proposal
from proposals.queue import show_more
from proposals.serialization import RELATED, proposal_json
from proposals.submission import submit_proposal, withdraw_own_proposal

Row = dict[str, Any]


@dataclass(frozen=True)
class Submitted:
    # A proposal, or the active context that already says it.
    row: Row
    created: bool


class LocalQueue:
    def __init__(self, actor: Actor, repository: Repository) -> None:
        self.actor, self.repository = actor, repository
        self.name, self.user = repository.name, actor.user.email
        self.may_review = actor.can(Right.REVIEW)

    def pending(self) -> list[Row]:
        here = Q(repository=self.repository) | Q(repository=None)
        rows = Proposal.objects.visible_to(self.actor).filter(here).pending().best_first()
        return list(map(proposal_json, rows.select_related(*RELATED).defer("excerpt")))

    def details(self, proposal_id: int) -> Row:
        from memory_site.review_details import details_json

        return details_json(self.actor, proposal_id)

    def submit(self, fields: Row, *, typed: str, new: bool) -> Submitted:
        content = parse_content(fields)
        made = submit_proposal(
            self.actor, self.repository, content, Origin.PERSON, typed=typed, as_new=new
        )
        item = made.item
        row = context_json(item) if isinstance(item, Context) else proposal_json(item)
        return Submitted(row, made.created)

    def approve(self, proposal_id: int, edits: Row, **options: Any) -> Row:
        return context_json(
            review.approve_proposal(self.actor, proposal_id, edits=edits, **options)
        )

    def reject(self, proposal_id: int, reason: str, version: int) -> None:
        review.reject_proposal(self.actor, proposal_id, reason, version)

    def decided_at(self, proposal_id: int) -> str:
        return proposal_json(review.find_proposal(self.actor, proposal_id))["reviewed_at"]

    def undo(self, proposal_id: int, decided_at: str) -> None:
        review.undo_decision(self.actor, proposal_id, datetime.fromisoformat(decided_at))

    def withdraw(self, proposal_id: int) -> None:
        withdraw_own_proposal(self.actor, proposal_id)

    def refill(self) -> int:
        return show_more(self.actor, self.repository)


class TeamQueue:
    def __init__(self, server: TeamServer, repository: Row) -> None:
        self.server, self.id, self.name = server, repository["id"], repository["name"]
        me = server.whoami()
        self.user, self.may_review = me["user"], Right[me["right"].upper()] >= Right.REVIEW

    def pending(self) -> list[Row]:
        return [row for row in self.server.pages("proposals") if row["repo"] in (self.name, None)]

    def details(self, proposal_id: int) -> Row:
        return self.server.api("GET", f"proposals/{proposal_id}/details")

    def submit(self, fields: Row, *, typed: str, new: bool) -> Submitted:
        # Redacted here, so that a secret does not travel.
        body = content_json(parse_content(fields))
        body |= {"repo": self.id, "typed": clean_text(typed), "new": new}
        status, reply = self.server.send("POST", "/api/memory/proposals", body)
        if status == 409 and "context" in reply:
            return Submitted(reply["context"], created=False)
        if status >= 300:
            raise self.server.refusal(status, reply)
        return Submitted(reply, created=status == 201)

    def approve(self, proposal_id: int, edits: Row, **options: Any) -> Row:
        return self.server.api("PUT", f"proposals/{proposal_id}/approve", edits | options)

    def reject(self, proposal_id: int, reason: str, version: int) -> None:
        body = {"reason": reason, "version": version}
        self.server.api("PUT", f"proposals/{proposal_id}/reject", body)

    def decided_at(self, proposal_id: int) -> str:
        return self.server.api("GET", f"proposals/{proposal_id}")["reviewed_at"]

    def undo(self, proposal_id: int, decided_at: str) -> None:
        self.server.api("PUT", f"proposals/{proposal_id}/undo", {"reviewed_at": decided_at})

    def withdraw(self, proposal_id: int) -> None:
        self.server.api("PUT", f"proposals/{proposal_id}/withdraw")

    def refill(self) -> int:
        return self.server.api("POST", f"repos/{self.id}/refill")["moved"]


Queue = LocalQueue | TeamQueue


class QueueCommand(TeamCommand):
    @cached_property
    def queue(self) -> Queue:
        if (server := self.server) is None:
            return LocalQueue(self.actor, self.repository)
        if name := self.options["repo"]:
            return TeamQueue(server, server.repository(name))
        if (worktree := find_worktree(Path.cwd())) is None:
            raise UserError("This folder is not a checkout. Name a repository with --repo.")
        return TeamQueue(server, server.first_repository(identify(worktree).remotes))
