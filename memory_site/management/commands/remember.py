from argparse import ArgumentParser
from pathlib import Path

from contexts.content import clean_text, parse_text, redaction_notice
from contexts.errors import Forbidden, Invalid, UserError
from contexts.values import MAX_QUOTE, MAX_SUMMARY, Kind
from ingestion.git import find_worktree
from ingestion.miners.kinds import kind_of
from mcp_bridge.paths import CheckoutPaths
from mcp_bridge.setup.installed import pinned_repo
from memory_site.management.review.queues import LocalQueue, QueueCommand, Row
from memory_site.management.terminal import at_terminal
from proposals.serialization import describe_submission


class Command(QueueCommand):
    help = "Propose one rule or fact, in your own words."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("text", nargs="+", metavar="TEXT")
        parser.add_argument("--why", default="", metavar="W", help="the reason, if there is one")
        parser.add_argument("--kind", metavar="K", help=f"one of {', '.join(Kind)}")
        where = "a file, folder or glob where it applies; default: everywhere"
        parser.add_argument("--path", action="append", default=[], metavar="P", help=where)
        parser.add_argument("--symbol", action="append", default=[], metavar="S")
        until = "when it can go: a date, 'urllib3 >= 2.4' or '#123'"
        parser.add_argument("--until", default="", metavar="END", help=until)
        new = "it is not the known rule that it was taken for"
        parser.add_argument("--new", action="store_true", help=new)
        approve = "make it active at once; only at an interactive terminal"
        parser.add_argument("--approve", action="store_true", help=approve)

    def run(self) -> None:
        approve, typed_here = self.options["approve"], at_terminal()
        if approve and not typed_here:
            raise UserError(
                "--approve needs a person at an interactive terminal. Leave it out to propose this."
            )
        if approve and not self.queue.may_review:
            raise Forbidden("--approve takes the right to review. Leave it out to propose this.")
        given = parse_text("TEXT", " ".join(self.options["text"]), MAX_QUOTE)
        fields = self._fields(clean_text(given))
        # Nobody approves another person's proposal because theirs seemed to mean the same.
        new = self.options["new"] or approve
        made = self.queue.submit(fields, typed=given if typed_here else "", new=new)
        row = made.row
        if approve and row["status"] == "pending" and row["repo"]:
            # The same words may have been proposed before, with other fields.
            own = {"checks": [], "scope_tags": [], "scope_callers": False} | fields
            context = self.queue.approve(row["id"], own, version=row["version"])
            self.print(f"Context #{context['id']} is active in {self.queue.name}.")
        else:
            self.print(describe_submission(row, made.created, fields["summary"], "add --new"))
        if notice := redaction_notice([given, self.options["why"]]):
            self.note(notice)

    def _fields(self, text: str) -> Row:
        if not any(map(str.isalnum, text)):
            raise Invalid("TEXT", "has no words")
        summary, rest = " ".join(text.split()), ""
        if len(summary) > MAX_SUMMARY:
            from ingestion.miners.wording.records import stated_wording

            _, summary, rest = stated_wording(text)
        return {
            "kind": self.options["kind"] or kind_of(text),
            "summary": summary,
            "why": f"{rest}\n{self.options['why']}".strip(),
            "scope_paths": self._paths(),
            "scope_symbols": self.options["symbol"],
            "end_condition": self.options["until"],
        }

    def _paths(self) -> list[str]:
        """As typed in this folder, if it is in a checkout of the repository."""
        typed, root = self.options["path"], None
        if isinstance(self.queue, LocalQueue):
            root = self.located.root
        elif (worktree := find_worktree(Path.cwd())) and self.options["repo"] in (
            None,
            pinned_repo(worktree.root),
        ):
            root = worktree.root
        return CheckoutPaths(root, Path.cwd()).to_store(typed, "--path") if root else typed
