import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from django.core.management import call_command

from contexts.access import Right
from contexts.content import clean_text
from contexts.errors import UserError
from ingestion.git import find_worktree
from ingestion.learning.calls import DEFAULT_CALLS, Call
from ingestion.learning.run import Run, Store, Tally
from ingestion.learning.store import DatabaseStore
from mcp_bridge.learning import recipients
from mcp_bridge.learning.planning import Request, Target, planned_calls, target_on_server
from mcp_bridge.learning.state import only_run
from mcp_bridge.learning.team_store import TeamStore
from mcp_bridge.team_server import ServerError
from memory_site.management.command import positive
from memory_site.management.learning_plan import describe_plan
from memory_site.management.outbox import ask_about_held
from memory_site.management.scan_progress import progress_bar
from memory_site.management.team_command import TeamCommand
from memory_site.management.terminal import agrees, at_terminal
from proposals.lessons import SOURCES

MAX_CALLS = 1_000


class Command(TeamCommand):
    help = "Have your coding agent turn conversations, documents, reviews and fixes into proposals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="*", type=Path, metavar="FILE|FOLDER", help="documents to read"
        )
        parser.add_argument(
            "--from",
            dest="sources",
            action="append",
            choices=SOURCES,
            help="may be repeated; default: all of them, or none if files are named",
        )
        parser.add_argument(
            "--with",
            dest="recipient",
            metavar="CLIENT",
            help=f"send everything to this one of {recipients.CHOICES}",
        )
        parser.add_argument(
            "--calls", type=positive, default=DEFAULT_CALLS, metavar="N", help="the budget"
        )
        parser.add_argument("--yes", action="store_true", help="send without asking first")
        parser.add_argument("--dry-run", action="store_true", help="only say what would be sent")
        parser.add_argument("--json", action="store_true", help="with --dry-run, the prompts")
        parser.add_argument("--no-review", action="store_true", help="do not open the queue after")

    def run(self) -> None:
        self.request, self.target = self._request(), self._target()
        repository, _, server = self.target
        is_dry_run = self.request.is_dry_run
        if not is_dry_run:
            recipients.require_available(self.request.recipient)
        with nullcontext() if is_dry_run else only_run(server, repository.pk):
            store: Store = (
                TeamStore(server, repository.pk)
                if server
                else DatabaseStore(repository, self.actor)
            )
            with planned_calls(self.request, self.target, store, self._notice) as calls:
                if is_dry_run and self.options["json"]:
                    self.print_json([call.json() for call in calls])
                    return
                self._say(describe_plan(repository.name, calls, self.request))
                if is_dry_run or (calls and not self._is_agreed()):
                    return
                tally = self._learn(calls, store)
        if tally.added + tally.repeated + tally.rewritten + tally.held:
            self._review()
        if tally.failures:
            raise UserError(" ".join(map(str, tally.failures)))

    def _request(self) -> Request:
        options = self.options
        if options["calls"] > MAX_CALLS:
            raise UserError(f"--calls is at most {MAX_CALLS:,}. A second run goes on from there.")
        recipient = recipients.parse_recipient(options["recipient"]) if options["recipient"] else ""
        sources = options["sources"] or ()
        return Request(options["files"], sources, recipient, options["calls"], options["dry_run"])

    def _target(self) -> Target:
        if server := self.server:
            return target_on_server(server, Path.cwd(), self.options["repo"])
        self.actor.require_on(self.repository, Right.PROPOSE)
        root = self.located.root
        return Target(self.repository, find_worktree(root) if root else None)

    def _is_agreed(self) -> bool:
        if self.options["yes"] or agrees("Send it?", default=False):
            return True
        if not at_terminal():
            raise UserError("Nothing was sent. To agree without a terminal, add --yes.")
        self._say("Nothing was sent.")
        return False

    def _learn(self, calls: Sequence[Call], store: Store) -> Tally:
        run = Run(store, self.request.budget)
        if isinstance(store, TeamStore):
            store.send(run.tally)
        try:
            self._make_in_view(run, calls)
        except (KeyboardInterrupt, ServerError):
            self.note(f"Stopped after {run.tally} `teamlore learn` goes on from there.")
            raise
        for notice in run.tally.notices:
            self.note(notice)
        if self.options["json"]:
            self.print_json(asdict(run.tally) | {"failures": list(map(str, run.tally.failures))})
        elif calls or run.tally.added:
            self._say(f"Made {run.tally}")
        if isinstance(store, TeamStore):
            ask_about_held(store)
            if store.held:
                self.note(f"{len(store.held)} from your conversations wait for: teamlore review")
        return run.tally

    def _make_in_view(self, run: Run, calls: Sequence[Call]) -> None:
        shared = recipients.recipients_of(calls, self.request.recipient)
        with progress_bar(self.target.repository.name) as watch:

            def progress(done: int, total: int) -> None:
                stage = f"Call {done + 1} of {total}, {run.tally.added + run.tally.held} new so far"
                watch(stage, done, total)
                if not (sys.stderr.isatty() or self.options["json"]):
                    self._say(stage)

            run.make({recipients.model_of(name): shared[name] for name in shared}, progress)

    def _review(self) -> None:
        repository, _, server = self.target
        right = Right[server.whoami()["right"].upper()] if server else self.actor.right
        if self.options["json"] or self.options["no_review"] or right < Right.REVIEW:
            return
        if at_terminal():
            who = {name: self.options[name] for name in ("org", "user", "url")}
            call_command("review", repo=repository.name, **who)
        else:
            self._say("To go through them, run: teamlore review")

    def _say(self, text: str) -> None:
        (self.note if self.options["json"] else self.print)(text)
        self.stdout.flush()

    def _notice(self, text: str) -> None:
        self.note(clean_text(text))
