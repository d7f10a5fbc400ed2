"""The notebook's tools. Their names and arguments are those that ide-memory-mcp documents."""

from typing import Annotated, Literal

from mcp_bridge.tools import Caller, tool
from notebooks.replies import NotebookReplies

Project = Annotated[str, "Project id or absolute path"]


@tool(idempotent=True)
def init_project(
    caller: Caller,
    projectPath: Annotated[str, "Absolute path"],
    projectName: str = "",
    gitRemoteUrl: Annotated[str, "For a remote server"] = "",
    autoInitialize: Annotated[bool | None, "Scan the tree, draft an overview"] = None,
    projectId: Annotated[str, "To relink a notebook"] = "",
) -> str:
    """Call at the start of a conversation. Opens the user's personal notebook for a project."""
    return _replies(caller).begin(projectPath, projectName, gitRemoteUrl, autoInitialize, projectId)


@tool(idempotent=True)
def scan_project_structure(
    caller: Caller,
    projectIdOrPath: Project,
    maxDepth: int | None = None,
    maxFiles: int | None = None,
) -> str:
    """Saves the file tree to the structure section, keeping its notes."""
    return _replies(caller).scan(projectIdOrPath, maxDepth, maxFiles)


@tool(read_only=True)
def load_memory(caller: Caller, projectIdOrPath: Project) -> str:
    """The user's notebook: what earlier conversations learnt and left to do."""
    return _replies(caller).load(projectIdOrPath)


@tool(read_only=True)
def get_memory_section(
    caller: Caller,
    projectIdOrPath: Project,
    section: Annotated[str, "overview, structure, decisions, active_context or progress"],
    revision: Annotated[int | None, "An earlier version"] = None,
    offset: int = 0,
) -> str:
    """One section of the notebook."""
    return _replies(caller).read(projectIdOrPath, section, revision, offset)


@tool(idempotent=True)
def update_memory(
    caller: Caller,
    projectIdOrPath: Project,
    sections: Annotated[
        dict[str, str], "Markdown by section: overview, decisions, active_context, progress"
    ],
    mode: Literal["overwrite", "append"] = "overwrite",
    revisions: Annotated[dict[str, int] | None, "By section, the revision you read"] = None,
) -> str:
    """Call after a decision or a finished step. Overwrites those sections of the notebook, or
    appends. Every version is kept. For the whole team, use propose_context."""
    return _replies(caller).update(projectIdOrPath, sections, mode == "append", revisions or {})


@tool(read_only=True)
def list_projects(caller: Caller) -> str:
    """The projects that the user has a notebook for."""
    return _replies(caller).projects()


@tool(read_only=True)
def prune_memory(caller: Caller, projectIdOrPath: Project) -> str:
    """The notebook with instructions for tidying it, and the files it mentions that are gone.
    Changes nothing."""
    return _replies(caller).prune(projectIdOrPath)


def _replies(caller: Caller) -> NotebookReplies:
    return NotebookReplies(caller.actor, caller.folder, caller.repo)
