import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from django.core.management import call_command

from contexts.access import Right
from contexts.content import clean_text
from contexts.errors import UserError
from contexts.models import Repository
from ingestion.git import Snapshot, Worktree, find_worktree
from ingestion.github.steps import github_link
from ingestion.learning.calls import DEFAULT_CALLS, Call, plan_calls
from ingestion.learning.layout import Layout
from ingestion.learning.material import Material
from ingestion.learning.run import Run, Store, Tally
from ingestion.learning.sources import NEED_DATABASE, repository_material
from ingestion.learning.sources.documents import documents
from ingestion.learning.store import DatabaseStore
from ingestion.repositories.sources import checkout_tip, latest_snapshot
from ingestion.scanning.lock import scan_lock
from ingestion.scanning.scanner import Watcher
from mcp_bridge.headless.recipes import RECIPES
from mcp_bridge.learning import recipients
from mcp_bridge.learning.conversations import Conversations
from mcp_bridge.learning.state import only_run
from mcp_bridge.learning.team_store import TeamStore
from mcp_bridge.setup.installed import repository_on
from mcp_bridge.team_server import TeamServer, find_server
from memory_site.management.command import positive
from memory_site.management.learning_plan import describe_plan
from memory_site.management.outbox import ask_about_held
from memory_site.management.repo_command import RepoCommand
from memory_site.management.scan_progress import progress_bar
from memory_site.management.terminal import agrees, at_terminal
from proposals.lessons import SOURCES

MAX_CALLS = 1_000


class Command(RepoCommand):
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
        parser.add_argument("--json", action="store_true", help="with --dry-run, every prompt")
        parser.add_argument("--no-review", action="store_true", help="do not open the queue after")
        parser.add_argument("--url", help="a team server; default: TEAMLORE_URL")

    def run(self) -> None:
        named = self.options["recipient"]
        self.recipient = recipients.parse_recipient(named) if named else ""
        if self.options["calls"] > MAX_CALLS:
            raise UserError(f"--calls is at most {MAX_CALLS:,}. A second run goes on from there.")
        self.server = find_server(self.options["url"])
        repository, worktree = self._on_server(self.server) if self.server else self._local()
        with ExitStack() as self.cleanup:
            if not self.options["dry_run"]:
                recipients.require_available(self.recipient)
                place = self.server.url if self.server else "local"
                self.cleanup.enter_context(only_run(f"{place} {repository.pk}"))
            store: Store = (
                TeamStore(self.server, repository.pk)
                if self.server
                else DatabaseStore(repository, self.actor)
            )
            snapshot = self.cleanup.enter_context(_snapshot(repository, worktree))
            materials = self._materials(repository, worktree, snapshot, store)
            calls = plan_calls(materials, Layout(snapshot), self.options["calls"])
            if self.options["dry_run"]:
                self._show(repository, calls)
                return
            tally = self._learn(repository, calls, store)
        if tally is None:
            return
        if tally.added + tally.repeated + tally.rewritten + tally.held:
            self._review(repository)
        if tally.failures:
            raise UserError(" ".join(map(str, tally.failures)))

    def _local(self) -> tuple[Repository, Worktree | None]:
        self.actor.require_on(self.repository, Right.PROPOSE)
        root = self.located.root
        return self.repository, find_worktree(root) if root else None

    def _on_server(self, server: TeamServer) -> tuple[Repository, Worktree]:
        if wanted := [name for name in self.options["sources"] or () if name in NEED_DATABASE]:
            raise UserError(f"--from {wanted[0]} runs where the database is: on {server.url}.")
        if (worktree := find_worktree(Path.cwd())) is None:
            raise UserError("With a team server, run `learn` inside a checkout.")
        if server.whoami()["right"] == "read":
            raise UserError(f"Your token for {server.url} may only read, so it cannot propose.")
        if (row := repository_on(server, worktree, self.options["repo"])) is None:
            raise UserError(
                f"{server.url} has no repository for this checkout. Name it with --repo."
            )
        return Repository(id=row["id"], name=row["name"], branch=row["branch"]), worktree

    def _materials(
        self, repository: Repository, worktree: Worktree | None, snapshot: Snapshot, store: Store
    ) -> list[Material]:
        files, named = self.options["files"], self.options["sources"] or []
        every = [name for name in SOURCES if not (self.server and name in NEED_DATABASE)]
        sources = named or ([] if files else every)
        materials = repository_material(sources, repository, snapshot, store, self._notice)
        if "reviews" in named and not github_link(repository):
            self.note(f"{repository.name} is not linked to GitHub, so it has no reviews to read.")
        if files:
            root = worktree and worktree.root
            materials.insert(0, documents(files, root, snapshot, store, self._notice))
        if "conversations" in sources and worktree:
            materials += self._conversations(worktree, store)
        elif "conversations" in named:
            raise UserError("Conversations are found by their folder. Run this in a checkout.")
        return materials

    def _conversations(self, worktree: Worktree, store: Store) -> list[Material]:
        conversations = Conversations(worktree, store, self._notice)
        if not self.options["dry_run"]:
            self.cleanup.callback(conversations.save_bookmarks)
        if self.recipient:
            return conversations.materials()
        runnable = RECIPES if self.options["dry_run"] else recipients.available()
        return list(recipients.for_own_clients(conversations.materials(), runnable, self._notice))

    def _notice(self, text: str) -> None:
        self.note(clean_text(text))

    def _show(self, repository: Repository, calls: Sequence[Call]) -> None:
        if self.options["json"]:
            rows = [{"source": c.task.source, "refs": c.refs, "prompt": c.prompt} for c in calls]
            self.print_json(rows)
        else:
            self.print(self._plan(repository, calls))

    def _plan(self, repository: Repository, calls: Sequence[Call]) -> str:
        shared = recipients.recipients_of(calls, self.recipient)
        named = {recipients.name_of(recipient): theirs for recipient, theirs in shared.items()}
        return describe_plan(repository.name, named, self.options["calls"])

    def _learn(self, repository: Repository, calls: Sequence[Call], store: Store) -> Tally | None:
        """None if the person declined."""
        say = self.note if self.options["json"] else self.print
        shared = recipients.recipients_of(calls, self.recipient)
        models = {recipients.model_of(recipient): theirs for recipient, theirs in shared.items()}
        say(self._plan(repository, calls))
        self.stdout.flush()
        if calls and not self.options["yes"]:
            if not at_terminal():
                raise UserError("Nothing was sent. To agree without a terminal, add --yes.")
            if not agrees("Send it?", default=False):
                say("Nothing was sent.")
                return None
        run = Run(store, self.options["calls"])
        if isinstance(store, TeamStore):
            store.send(run.tally)
        try:
            with progress_bar(repository.name) as watch:
                run.make(models, lambda done, total: self._progress(watch, done, total, run.tally))
        except KeyboardInterrupt:
            self.note(f"Stopped after {run.tally} `teamlore learn` goes on from there.")
            raise
        for notice in run.tally.notices:
            self.note(notice)
        if self.options["json"]:
            self.print_json(asdict(run.tally) | {"failures": list(map(str, run.tally.failures))})
        elif calls:
            say(f"Made {run.tally}")
        if isinstance(store, TeamStore) and not self.options["json"]:
            ask_about_held(store)
        if isinstance(store, TeamStore) and store.held:
            self.note(f"{len(store.held)} from your conversations wait here: `teamlore review`.")
        return run.tally

    def _progress(self, watch: Watcher, done: int, total: int, tally: Tally) -> None:
        stage = f"call {done + 1} of {total}, {tally.added + tally.held} new so far"
        watch(stage, done, total)
        if not sys.stderr.isatty():
            self.note(stage.capitalize())

    def _review(self, repository: Repository) -> None:
        if self.options["json"] or self.options["no_review"]:
            return
        if self.server:
            may_review = self.server.whoami()["right"] not in ("read", "propose")
        else:
            may_review = self.actor.right >= Right.REVIEW
        if may_review and at_terminal():
            who = {name: self.options[name] for name in ("org", "user", "url")}
            call_command("review", repo=repository.name, **who)
        elif may_review:
            self.print("To go through them, run: teamlore review")


def _snapshot(repository: Repository, worktree: Worktree | None) -> Snapshot:
    """The branch that is scanned: work in progress teaches nothing yet."""
    if worktree:
        return Snapshot(worktree.git, checkout_tip(worktree, repository.branch))
    with scan_lock(repository.pk) as is_free:
        if not is_free:
            raise UserError(f"{repository.name} is being scanned. Try again when that is done.")
        return latest_snapshot(repository)
