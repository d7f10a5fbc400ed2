from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from contexts.errors import UserError
from contexts.paths import plain_path
from ingestion.history.answers import DEFAULT_LIMIT, Action, answer, check_question
from ingestion.history.categories import CATEGORIES
from ingestion.history.checkouts import NotARepository, find_history
from memory_site.management import command


class Command(command.Command):
    help = "Ask the commit history: summary, stats, search QUERY or files PATH…"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=[action.value for action in Action])
        parser.add_argument("words", nargs="*", metavar="QUERY|PATH")
        command.add_repo_argument(parser)
        parser.add_argument("--limit", type=command.positive, default=DEFAULT_LIMIT, metavar="N")
        parser.add_argument("--json", action="store_true", help="print what git_memory answers")

    def run_from_argv(self, argv: list[str]) -> None:
        # So that options may come between the action and its words.
        self.execute(**vars(self.create_parser(*argv[:2]).parse_intermixed_args(argv[2:])))

    def run(self) -> None:
        action, words, limit = (
            Action(self.options["action"]),
            self.options["words"],
            self.options["limit"],
        )
        if words and action in (Action.SUMMARY, Action.STATS):
            raise UserError(
                f"history {action} takes no {words[0]!r}. Name a repository with --repo."
            )
        query, files = ("", words) if action == Action.FILES else (" ".join(words), [])
        check_question(action, query, files, limit)
        folder = Path.cwd()
        try:
            paths = map(plain_path, files)
            history, root = find_history(self.actor, self.options["repo"], folder, paths)
        except NotARepository as error:
            raise UserError(f"{error}. Name one with --repo, or start one: git init") from None
        reply = answer(history, action, query, files, limit, root, folder)
        if history.partial:
            self.note("This is a shallow clone, so older commits are missing.")
        if self.options["json"]:
            self.print_json(reply)
        else:
            self.print("\n".join(_LINES[action](reply)) or "No commits found.")


def _stats(reply: dict[str, Any]) -> Iterator[str]:
    if reply["totalCommits"]:
        yield f"Commits       {reply['totalCommits']:,}"
        yield f"Contributors  {reply['contributors']:,}"
        yield f"Dates         {reply['firstCommit']} to {reply['lastCommit']}"
    for name, count in reply["categoryCounts"].items():
        yield f"{CATEGORIES[name].label:<14}{count:,}"


def _summary(reply: dict[str, Any]) -> Iterator[str]:
    for category in reply["categories"].values():
        yield f"[{category['icon']}] {category['label']}: {category['count']:,}"
        yield from (f"    {top['hash'][:10]}  {top['summary']}" for top in category["top"])


def _commits(reply: dict[str, Any]) -> Iterator[str]:
    for commit in reply.get("matches") or reply.get("learnings") or ():
        icons = "".join(CATEGORIES[name].icon for name in commit["categories"])
        undone = f" (reverted by {commit['revertedBy'][:10]})" if "reverted" in commit else ""
        name = commit.get("file", "")
        file = f"  [{name if name.isprintable() else repr(name)}]" if name else ""
        summary = commit["summary"] + undone + file
        yield f"{commit['hash'][:10]}  {commit['date']}  {icons:<2} {summary}"


_LINES = {
    Action.STATS: _stats,
    Action.SUMMARY: _summary,
    Action.SEARCH: _commits,
    Action.FILES: _commits,
}
