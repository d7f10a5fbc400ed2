"""The types of the table of clients."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ingestion.rulefiles.formats import RuleFormat


class Place(NamedTuple):
    """Where one kind of config lives. `mcp_bridge.setup.places` explains the notation."""

    # From the root of the checkout.
    project: str = ""
    user: str = ""
    # Where other builds of the client look instead. Each is written too if its folder exists.
    other_builds: tuple[str, ...] = ()
    # The client reads only the first of these project files that exists.
    first_of: tuple[str, ...] = ()


class Servers(NamedTuple):
    """The file that lists MCP servers."""

    place: Place
    key: str = "mcpServers"
    # Added to our stdio entry.
    stdio: Mapping[str, Any] = {}
    # An entry for remote MCP, with `{url}` to fill in. Empty if the client has only stdio.
    http: Mapping[str, Any] = {}
    # Further keys of such an entry. Beside `command`, they make the client refuse its whole file.
    only_for_http: tuple[str, ...] = ()
    # Whether a server is known to start in the project, and so finds its repository itself.
    starts_in_project: bool = False
    allows_comments: bool = True


class HttpHooks(NamedTuple):
    """Hooks that post straight to a team server, for people who install nothing."""

    events: Mapping[str, str]
    # The variable in which the client gives the project's folder, if it has one.
    root_variable: str = ""


class Hooks(NamedTuple):
    place: Place
    # Each event to hook, with a matcher for tool names or "".
    events: Mapping[str, str]
    # The event at which a hook can make the agent go on, and where its reply gives the reason.
    end_of_turn: str = ""
    go_on_key: str = "reason"
    # Context still arrives without these events.
    optional_events: Mapping[str, str] = {}
    # A matcher that an earlier release wrote, and `setup` replaces. Any other is the user's.
    earlier_matcher: str = ""
    # Added to each handler. Clients count a timeout in different units.
    handler: Mapping[str, Any] = {"type": "command", "timeout": 5}
    # Whether handlers sit in groups, each with its matcher, or straight in the event's list.
    grouped: bool = True
    # What leads to the events, and what else the file must say.
    path: tuple[str, ...] = ("hooks",)
    header: Mapping[str, Any] = {}
    # Where context goes in the reply: inside `hookSpecificOutput`, under a top-level key, or both.
    nested_reply: bool = True
    reply_key: str = ""
    # On Windows, whether Git Bash runs the command where it is installed, and not PowerShell.
    prefers_git_bash: bool = False
    # For a client with no reliable event for it: what each compaction adds to its transcript.
    compaction_mark: bytes = b""
    http: HttpHooks | None = None

    def every_event(self, *, end_of_turn: bool) -> dict[str, str]:
        last = {self.end_of_turn: ""} if end_of_turn and self.end_of_turn else {}
        return {**self.events, **self.optional_events, **last}


class Rule(NamedTuple):
    """An always-on rule that says when to call our tools."""

    place: Place
    # For a file that is ours alone.
    front_matter: str = ""
    user_front_matter: str = ""


class Client(NamedTuple):
    name: str
    title: str
    # It is installed if one of these programs is on the PATH, or one of these paths exists.
    programs: tuple[str, ...] = ()
    install_paths: tuple[str, ...] = ()
    servers: Servers = Servers(Place())
    hooks: Hooks | None = None
    # Only where hooks are missing, or have not been seen to reach the model.
    rule: Rule | None = None
    # Its own rule files, and its name in `export_rules` if that differs.
    rule_format: RuleFormat | None = None
    export_name: str = ""
    # Further rule files that it loads by itself, as scopes. Its main one comes first.
    also_loads: tuple[str, ...] = ()
    # Among those, the ones that it never loads, and those that another file at the root hides.
    ignores: tuple[str, ...] = ()
    hidden_by: Mapping[str, tuple[str, ...]] = {}
    # How many bytes of a rule file it reads, if not all.
    reads_at_most: int | None = None
    # Whether writing a whole file makes it load the rules for that path, as reading one does.
    loads_on_write: bool = False
    # What the user must still do in the client.
    next_step: str = ""

    @property
    def main_rule_file(self) -> str:
        return self.also_loads[0].removeprefix("**/")

    @property
    def loads(self) -> tuple[str, ...]:
        own = self.rule_format or RuleFormat()
        in_folders = (f"{folder}/**/*{own.suffixes[0]}" for folder in own.folders)
        return (*own.files, *in_folders, *self.also_loads)
