from argparse import ArgumentParser
from pathlib import Path

from contexts.retrieval import Query, answer_json
from contexts.retrieval.vectors import save_vectors
from mcp_bridge.answers import answer_query
from mcp_bridge.tools import Caller
from memory_site.management import command
from memory_site.management.embedding_progress import wait_for_model


class Command(command.Command):
    help = "Show what get_context answers for some paths, symbols or an intent."

    def add_arguments(self, parser: ArgumentParser) -> None:
        command.add_repo_argument(parser)
        add = parser.add_argument
        add("--path", metavar="P", action="append", default=[], help="a file or folder; repeatable")
        add("--symbol", metavar="S", action="append", default=[], help="name or Type.member")
        add("--intent", metavar="T", default="", help="the task, in a sentence")
        add("--id", type=command.positive, action="append", default=[], help="one context in full")
        add("--offset", metavar="N", type=int, default=0, help="go on from an earlier answer")
        add("--json", action="store_true", help="print JSON")

    def run(self) -> None:
        options, folder = self.options, Path.cwd()
        query = Query(
            paths=options["path"],
            symbols=options["symbol"],
            intent=options["intent"],
            ids=options["id"],
            offset=options["offset"],
        )
        located = Caller(self.actor, folder, options["repo"]).locate(paths=query.paths)
        if query.intent:
            wait_for_model(self.note)
        answer = answer_query(self.actor, located, query, folder)
        for warning in answer.warnings:
            self.note(warning)
        if options["json"]:
            self.print_json(answer_json(answer))
        else:
            self.print(answer.text)
        save_vectors()
