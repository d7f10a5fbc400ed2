"""Turn a client's `Place` into files on this machine.

In a user path, `${NAME:-default}` is a variable that moves the client's folder, `<apps>` is where
desktop programs keep their data, `<config>` is ~/.config (but %APPDATA% on Windows), and `*` is a
glob.
"""

import glob
import os
import re
import shutil
import sys
from pathlib import Path

from mcp_bridge.clients import Client, Place


def files_of(place: Place, root: Path | None) -> list[Path]:
    """The files to write for a checkout or, given None, for the user."""
    if root and place.project:
        read = next((root / name for name in place.first_of if (root / name).is_file()), None)
        return [read or root / place.project]
    others = [file for name in place.other_builds for file in expand_path(name)]
    return expand_path(place.user) + [file for file in others if file.parent.is_dir()]


def every_file_of(place: Place, root: Path | None) -> list[Path]:
    """Also those that an earlier run may have chosen."""
    earlier = [root / name for name in place.first_of] if root else []
    return list(dict.fromkeys(files_of(place, root) + list(filter(Path.is_file, earlier))))


def is_installed(client: Client) -> bool:
    install_paths = (path for folder in client.install_paths for path in expand_path(folder))
    return any(map(shutil.which, client.programs)) or any(map(Path.exists, install_paths))


def expand_path(template: str) -> list[Path]:
    if not template:
        return []
    text = re.sub(r"\$\{(\w+):-(.*?)\}", lambda m: os.environ.get(m[1]) or m[2], template)
    config = apps = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    if sys.platform == "win32":
        config = apps = os.environ.get("APPDATA") or "~/AppData/Roaming"
    elif sys.platform == "darwin":
        apps = "~/Library/Application Support"
    path = Path(text.replace("<config>", config).replace("<apps>", apps)).expanduser()
    if "*" not in template:
        return [path]
    folders = glob.glob(glob.escape(str(path.parent)).replace("[*]", "*"))  # noqa: PTH207
    return [Path(folder, path.name) for folder in sorted(folders)]
