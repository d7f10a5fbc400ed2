"""The tool that checks the agent's change, for clients without hooks."""

from typing import Annotated

from contexts.errors import UserError
from mcp_bridge.tools import Caller, tool


@tool(read_only=True)
def check_diff(caller: Caller, base: Annotated[str, "Branch or commit"] = "") -> str:
    """Before you finish: which approved rules your changes violate, and where."""
    from ingestion.checks.rules import contexts_for
    from ingestion.uses.callers import own_targets
    from mcp_bridge.checking.diff import checkout_around, diff_text

    if caller.folder is None:
        raise UserError(
            "check_diff reads your checkout, which this server cannot see. "
            "Connect through `teamlore run_mcp --url URL`, or run `teamlore check_diff`."
        )
    worktree, repository = checkout_around(caller.folder), caller.locate().repository
    contexts, targets = list(contexts_for(repository)), own_targets(repository)
    return diff_text(worktree, repository, contexts, targets, base)
