"""What one of the agent's tool calls did to files, whichever client's tool it was."""

import re
import shlex
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from mcp_bridge.hooks.shell_programs import within

MAX_WRITTEN = 20_000
# What clients' tools show of a file when the call names no range.
_DEFAULT_LINES = 2_000
# How long a command is taken to have run if its client does not say, and a hook's own delay.
_USUAL_SECONDS, _DELAY_SECONDS = 8, 2

PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_FOLDER_KEYS = ("workdir", "dir_path", "cwd", "working_directory")
_LIST_KEYS = ("include", "paths", "replacements")
WHOLE_TEXT_KEYS = ("content", "contents", "file_text")
NEW_TEXT_KEYS = ("new_string", "newString", "new_str", "new_source", "code_edit")
_OUTPUT_KEYS = ("content", "stdout", "output", "llmContent", "text_result_for_llm")
# These take a path too, but do not show the agent that file. Nor do other servers' tools.
_NOT_A_FILE_TOOL = re.compile(r"glob|list|^ls$|^mcp[_:]|teamlore", re.IGNORECASE)
_SEARCHES = re.compile(r"grep|search(?!_?replace)|^rg$", re.IGNORECASE)
_EDITS = re.compile(r"edit|write|create|replace|insert|delete", re.IGNORECASE)


class ToolCall(NamedTuple):
    read: tuple[str, ...] = ()
    # The files that were written or deleted, and the text that was written.
    edited: tuple[str, ...] = ()
    written: str = ""
    # What the agent was shown. If the client does not say, the first and last line of the files.
    output: str | None = None
    lines: tuple[int, int] = (0, 0)
    # Whether the client's own tool opened the files or wrote them whole. It may then load rules.
    opens: bool = False
    overwrites: bool = False
    # Where a shell command's `cd` led, from where it started.
    moved_to: str = ""
    # Words of a shell command, which may be patterns or no paths at all. Only the disk can tell.
    guessed: tuple[str, ...] = ()
    # When the command began. Of the files that a pattern may mean, it wrote those that are newer.
    began: float = 0


def read_tool_call(payload: Mapping[str, Any]) -> ToolCall:
    """Paths are as the agent wrote them."""
    tool, arguments = text_of(payload, "tool_name"), payload.get("tool_input")
    if isinstance(arguments, str):
        arguments = {"input": arguments}
    if _NOT_A_FILE_TOOL.search(tool) or not isinstance(arguments, dict):
        return ToolCall()
    results = [payload.get(key) for key in ("tool_response", "tool_result", "error")]
    output = next((text for result in results if (text := _output(result)) is not None), None)
    paths = _named_paths(arguments)
    if _SEARCHES.search(tool):
        # VS Code narrows a search by a pattern. Only a search in one file is a read.
        places = paths or (text_of(arguments, "includePattern"),)
        files = (place for place in places if re.fullmatch(r"[^*?{]*[^*?{./]\.\w+", place))
        return ToolCall(tuple(files), output=output or "")
    if not paths:
        return _from_shell(arguments, output, payload.get("duration_ms") or payload.get("duration"))
    parts = [arguments, *items_of(arguments, "edits"), *items_of(arguments, "replacements")]
    texts = (text_of(p, *WHOLE_TEXT_KEYS, *NEW_TEXT_KEYS) for p in parts if isinstance(p, dict))
    written = "\n".join(filter(None, texts))[:MAX_WRITTEN]
    if written or (_EDITS.search(tool) and arguments.get("command") != "view"):
        overwrites = bool(text_of(arguments, *WHOLE_TEXT_KEYS))
        return ToolCall((), paths, written, opens=not overwrites, overwrites=overwrites)
    return ToolCall(paths, output=output, lines=_line_range(arguments), opens=True)


def text_of(fields: Mapping[str, Any], *keys: str) -> str:
    """The first of these fields that holds text."""
    return next((v for key in keys if (v := fields.get(key)) and isinstance(v, str)), "")


def items_of(fields: Mapping[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := fields.get(key), list) else []


def _named_paths(arguments: Mapping[str, Any]) -> tuple[str, ...]:
    if path := text_of(arguments, *PATH_KEYS, "paths"):
        return (path,)
    many = (one for key in _LIST_KEYS for one in items_of(arguments, key))
    return tuple(text_of(one, *PATH_KEYS) if isinstance(one, dict) else str(one) for one in many)


def _output(result: object) -> str | None:
    if isinstance(result, dict):
        fields = result["file"] if isinstance(result.get("file"), dict) else result
        result = next((fields[key] for key in _OUTPUT_KEYS if key in fields), None)
    return result if isinstance(result, str) else None


def _line_range(arguments: Mapping[str, Any]) -> tuple[int, int]:
    numbers = {key: value for key, value in arguments.items() if isinstance(value, int)}
    numbers |= zip(("startLine", "endLine"), items_of(arguments, "view_range"), strict=False)
    if not all(isinstance(number, int) for number in numbers.values()):
        return 0, 0
    first = numbers.get("offset") or numbers.get("start_line") or numbers.get("startLine") or 1
    last = numbers.get("end_line") or numbers.get("endLine") or -1
    return first, last if last > 0 else first + numbers.get("limit", _DEFAULT_LINES) - 1


def _from_shell(arguments: Mapping[str, Any], output: str | None, milliseconds: object) -> ToolCall:
    from mcp_bridge.hooks.shell import read_command, read_patch

    command, folder = (
        arguments.get("command") or arguments.get("cmd"),
        text_of(arguments, *_FOLDER_KEYS),
    )
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    patch = text_of(arguments, "input", "patch")
    use = read_command(command) if isinstance(command, str) else read_patch(patch)
    seconds = min(milliseconds, 10**9) / 1000 if isinstance(milliseconds, int | float) else None
    read, edited, removed = (
        tuple(within(folder, path) for path in paths)
        for paths in (use.read, use.edited, use.removed)
    )
    return ToolCall(
        read,
        edited,
        "\n".join(use.written)[:MAX_WRITTEN] if edited else "",
        output,
        (1, _DEFAULT_LINES) if use.shows_all and not edited else (0, 0),
        moved_to=use.folder,
        guessed=tuple({*read, *edited} - {*removed}),
        began=time.time() - (seconds or _USUAL_SECONDS) - _DELAY_SECONDS,
    )
