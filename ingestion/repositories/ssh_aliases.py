"""The host that an SSH alias stands for, from ~/.ssh/config.

`ssh -G` would answer too, but it runs the commands in `Match exec` and may ask DNS.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path

_SETTING = re.compile(r"\s*(\w+)[\s=]+(.*)")
_WORD = re.compile(r'"([^"]*)"|(#.*)|(\S+)')
# A name, as opposed to `localhost` or an address, behind which any server may be.
_PUBLIC_NAME = re.compile(r"[\w.-]+\.[a-z][\w-]*")
_MAX_INCLUDE_DEPTH = 4


def real_host(alias: str) -> str | None:
    folder = Path(os.path.expanduser("~/.ssh"))  # noqa: PTH111 (must not raise)
    host = next(_host_names(folder / "config", alias, folder, 0), "").replace("%h", alias).lower()
    return host if host != alias and _PUBLIC_NAME.fullmatch(host) else None


def _host_names(file: Path, alias: str, folder: Path, depth: int) -> Iterator[str]:
    """In order: for ssh, the first counts. One that is set for every host names a proxy."""
    try:
        lines = file.read_text("utf-8-sig", "replace").splitlines()
    except OSError:
        return
    applies, specific = True, False
    for setting in filter(None, map(_SETTING.match, lines)):
        key = setting[1].lower()
        words = [
            quoted or bare for quoted, comment, bare in _WORD.findall(setting[2]) if not comment
        ]
        if key in ("host", "match"):
            fitting = [
                w for w in words if key == "host" and fnmatchcase(alias, w.lstrip("!").lower())
            ]
            applies = bool(fitting) and not any(word.startswith("!") for word in fitting)
            specific = fitting != ["*"]
        elif applies and key == "hostname" and words:
            yield words[0] if specific else ""
        elif applies and key == "include" and depth < _MAX_INCLUDE_DEPTH:
            for pattern in map(os.path.expanduser, words):
                for name in sorted(glob(pattern, root_dir=folder)):  # noqa: PTH207 (may be absolute)
                    yield from _host_names(folder / name, alias, folder, depth + 1)
