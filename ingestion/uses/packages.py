"""The packages that a repository publishes and depends on, and where its imports start."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from typing import Any

from ingestion.freshness.endings.manifests import Unreadable, ecosystem_of, read_dependencies
from ingestion.miners.files import is_example, is_teams_own
from ingestion.uses.modules import ImportRoots

_CONFIGS = re.compile(r"(?:^|/)[jt]sconfig[\w.-]*\.json$")
_NOT_JSON = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_SETUP_NAME = re.compile(r"""(?:^name\s*[=:]\s*|\bname\s*=\s*['"])([\w.-]+)""", re.MULTILINE)
# What a file that is not laid out as its name says can raise.
_MALFORMED = (Unreadable, ValueError, TypeError, AttributeError, KeyError, RecursionError)


def describes_packages(path: str) -> bool:
    """A manifest or TypeScript config of the team's. Lock files also list what others depend on."""
    if not (ecosystem_of(path) or _CONFIGS.search(path)):
        return False
    folder, name = posixpath.split(path)
    is_lock = "lock" in name.lower() or "shrinkwrap" in name
    return not is_lock and is_teams_own(f"{folder}/") and not is_example(path)


def read_packages(
    paths: Collection[str],
    read: Callable[[str], str | None],
    notice: Callable[[str], None] = lambda _: None,
) -> tuple[list[str], list[str], ImportRoots]:
    """What it provides and requires, each as `ecosystem:name`, and where its imports start."""
    provides: set[str] = set()
    requires: set[str] = set()
    roots = ImportRoots(_python_roots(paths), {}, {})
    for path in filter(describes_packages, paths):
        text, folder, ecosystem = read(path) or "", posixpath.dirname(path), ecosystem_of(path)
        if not text.strip():
            continue
        try:
            if not ecosystem:
                roots.aliases.setdefault(folder, []).extend(_configured_aliases(text, folder))
                continue
            if name := _own_name(posixpath.basename(path), text):
                provides.add(_key(ecosystem, name))
                if ecosystem in ("node", "go"):
                    roots.packages[name] = folder
                if ecosystem == "node":
                    roots.aliases.setdefault("", []).extend(_exported(json.loads(text), folder))
            requires.update(_key(ecosystem, name) for name in read_dependencies(path, text))
        except _MALFORMED as error:
            cause = error if isinstance(error, ValueError) else "it is not laid out as usual"
            notice(f"Callers are not followed through {path}, which could not be read: {cause}")
    return sorted(provides), sorted(requires - provides), roots


def _key(ecosystem: str, name: str) -> str:
    folded = re.sub(r"[-_.]+", "-", name.lower()) if ecosystem in ("python", "rust") else name
    return f"{ecosystem}:{folded}"


def _own_name(file: str, text: str) -> str:
    name: object = ""
    if file == "package.json":
        name = json.loads(text).get("name")
    elif file in ("pyproject.toml", "Cargo.toml"):
        data = tomllib.loads(text)
        tables = data.get("project"), data.get("package"), data.get("tool", {}).get("poetry")
        name = next((table["name"] for table in tables if table and "name" in table), "")
    elif file == "go.mod":
        name = (found := re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)) and found[1]
    elif file in ("setup.py", "setup.cfg"):
        name = (found := _SETUP_NAME.search(text, max(0, text.find("setup(")))) and found[1]
    return name if isinstance(name, str) and name.isprintable() else ""


def _python_roots(paths: Collection[str]) -> list[str]:
    packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
    parents = {posixpath.dirname(package) for package in packages} - packages
    return sorted(parents | {"", "src"}, key=lambda root: (root.count("/"), root))[:50]


def _configured_aliases(text: str, folder: str) -> Iterator[tuple[str, str]]:
    plain = re.sub(r",(?=\s*+[}\]])", "", _NOT_JSON.sub(lambda found: found[1] or "", text))
    options = json.loads(plain).get("compilerOptions", {})
    base = posixpath.join(folder, options.get("baseUrl", ""))
    for pattern, places in options.get("paths", {}).items():
        yield from ((pattern, posixpath.join(base, place)) for place in places)
    if "baseUrl" in options:
        yield "*", posixpath.join(base, "*")


def _exported(package: dict[str, Any], folder: str) -> Iterator[tuple[str, str]]:
    """Where a workspace's package is imported from. Its build is seldom tracked; its source is."""
    exports = package.get("exports")
    if not (isinstance(exports, dict) and all(key.startswith(".") for key in exports)):
        exports = {".": [exports, *map(package.get, ("source", "module", "main"))]}
    for key, target in (exports | {"./*": [exports.get("./*"), "*", "src/*"]}).items():
        for place in [*_strings(target), *(["src", "."] if key == "." else [])]:
            for spelling in (place, re.sub(r"^(\./)?(dist|build|lib|out)/", "src/", place)):
                yield package["name"] + key[1:], posixpath.join(folder, spelling)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
