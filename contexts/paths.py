"""Paths as agents write them, turned into paths from the repository root. No Django here."""

import os
import posixpath
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from contexts.errors import Invalid

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|~/")
# The ways in which Windows reaches a Linux file, and its prefix for long names.
_WINDOWS_PREFIX = re.compile(r"^//(?:wsl\$|wsl\.localhost)/[^/]+(?=/)|^//\?/", re.IGNORECASE)
_LINE_SUFFIX = re.compile(r"(?<=\w)(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?)$")
# As pytest and agents name something in a file: `pay.py::Client::charge`.
_SYMBOL_SUFFIX = re.compile(r"(\.\w++)::[\w:.]{1,200}+$")
_MAX_DEPTH = 100


def plain_path(typed: str) -> str:
    """With forward slashes, and without a URL scheme, WSL prefix, line number or symbol."""
    text = typed.strip().replace("\\", "/")
    if text.startswith("file://"):
        text = unquote(text.removeprefix("file://"))
        text = text if _ABSOLUTE.match(text) else f"//{text}"
    text = re.sub(r"^/(?=[A-Za-z]:/)", "", text)
    if "\0" in text or text.count("/") > _MAX_DEPTH:
        raise Invalid("paths", f"{typed[:80]!r} is not a path")
    if os.name != "nt":
        text = _WINDOWS_PREFIX.sub("", text)
    return _LINE_SUFFIX.sub("", _SYMBOL_SUFFIX.sub(r"\1", text))


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def path_in_checkout(typed: str, root: Path, folder: Path | None = None) -> str | None:
    """The path from `root`, or None if it is outside.

    A relative path starts at the root, unless only `folder`, where the caller runs, has it.
    """
    text = plain_path(typed)
    if not is_absolute(text):
        nearby = folder and folder != root and folder.is_relative_to(root)
        if not (folder and nearby and _only_near(text, root, folder)):
            text = posixpath.normpath(text)
            return None if text.split("/")[0] == ".." else text
        text = str(folder / text)
    path = Path(os.path.normpath(os.path.expanduser(text)))  # noqa: PTH111 (must not raise)
    if not path.is_absolute():
        return None
    if not path.is_relative_to(root):
        path = Path(os.path.realpath(path))
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


def path_from_label(
    typed: str,
    *,
    root: str = "",
    repository: str = "",
    fit: Callable[[str], int] = lambda path: 0,
    guess: bool = False,
) -> str | None:
    """The path from the root for a caller whose disk cannot be seen, or None if it is outside.

    An absolute path is cut after `root`, if the caller has said where that is, or else after a
    folder named like the `repository`. `fit` chooses among several cuts. With `guess`, a path
    that has no such folder is cut wherever it fits best.
    """
    path = posixpath.normpath(plain_path(typed))
    if not is_absolute(path):
        return None if path.split("/")[0] == ".." else path
    if root:
        prefix = plain_path(root).rstrip("/") + "/"
        head, on_windows = path[: len(prefix)], prefix[1:2] == ":"
        same = head == prefix or (on_windows and head.lower() == prefix.lower())
        return path[len(prefix) :] if same else None
    names = [name for name in path.split("/") if name]
    project = repository.rpartition("/")[2].casefold()
    starts = [n + 1 for n, name in enumerate(names) if name.casefold() == project]
    if not (starts or guess):
        return None
    cuts = ["/".join(names[start:]) for start in starts or range(len(names))]
    return max(cuts, key=fit, default="") or "."


def _only_near(path: str, root: Path, folder: Path) -> bool:
    if path.split("/")[0] in (".", ".."):
        return True
    # A file that is about to be written exists in neither place, but its folder may.
    for known in (path, posixpath.dirname(path)):
        if os.path.lexists(root / known):
            return False
        if os.path.lexists(folder / known):
            return True
    return False
