"""The prompt that hands mined proposals to the user's own agent."""

from typing import Annotated

from mcp_bridge.tools import Caller, prompt
from mcp_bridge.tools.context import Repo


@prompt
def curate(
    caller: Caller, path: Annotated[str, "Only this file or folder"] = "", repo: Repo = ""
) -> str:
    """Verify and rewrite the best mined proposals, and study code that has no contexts yet."""
    from ingestion.learning.curation import curation_prompt

    located = caller.locate(repo, [path] if path else [])
    return curation_prompt(caller.actor, located, path, caller.folder)
