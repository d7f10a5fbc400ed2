"""What we add to a client's files: a server entry, hooks and a rule.

Each part is a change to a file's text. Given a `Launch` it puts itself in, and given None it
takes itself out. Text that is right already comes back as it is.
"""

from dataclasses import dataclass
from pathlib import Path

from contexts.marked_blocks import find_block, with_block
from mcp_bridge.clients import Client
from mcp_bridge.setup.hooks_part import HooksPart
from mcp_bridge.setup.launch import Launch
from mcp_bridge.setup.places import every_file_of, files_of
from mcp_bridge.setup.server_part import ServerPart

RULE = """\
The reasons behind this code, as its team has approved them, are in the `teamlore` MCP server.

- Before you change a file, call its `get_context` tool with the paths and what you mean to do.
- When you start a task, call `load_memory`. When you finish, note the state with `update_memory`.
- When the user states a lasting rule, or you learn one, call `propose_context` and tell them.
- If an item turns out to be wrong, call `flag_context`.

If the server is absent, or says that this checkout is not connected, carry on without it."""
_BLOCK = "setup"


@dataclass(frozen=True)
class RulePart:
    client: Client
    file: Path
    front_matter: str
    title = "rule"

    def apply(self, text: str, launch: Launch | None) -> str:
        if launch:
            return rule_text(text, self.front_matter)
        if find_block(text, _BLOCK) is None:
            return text
        rest = with_block(text, _BLOCK, "")
        return "" if rest.replace("\r\n", "\n") == _opening(self.front_matter) else rest


Part = ServerPart | HooksPart | RulePart


def parts_of(client: Client, root: Path | None, *, earlier_too: bool = False) -> list[Part]:
    """For one checkout or, given None, for all of the user's."""
    files = every_file_of if earlier_too else files_of
    parts: list[Part] = [ServerPart(client, f, root) for f in files(client.servers.place, root)]
    if hooks := client.hooks:
        parts += [HooksPart(client, file, hooks) for file in files(hooks.place, root)]
    if rule := client.rule:
        front_matter = rule.front_matter if root else rule.user_front_matter
        parts += [RulePart(client, file, front_matter) for file in files(rule.place, root)]
    return parts


def rule_text(text: str, front_matter: str) -> str:
    """In a marked block, so that it can be taken out again and is never mined."""
    return with_block(text or _opening(front_matter), _BLOCK, RULE)


def _opening(front_matter: str) -> str:
    return f"---\n{front_matter}\n---\n" if front_matter else ""
