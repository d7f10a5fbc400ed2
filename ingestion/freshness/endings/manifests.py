"""The versions that lock files and manifests declare, for Python, npm, Go and Cargo."""

import ast
import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement


class Version(NamedTuple):
    # Padded with zeros, so that 2.4 and 2.4.0 are equal.
    numbers: tuple[int, ...]
    # A pre-release has not reached its version yet.
    released: bool = True


class Declared(NamedTuple):
    name: str
    version: Version
    # The version that is installed, rather than the lowest that is allowed.
    locked: bool


_NO_VERSION = Version(())


class Unreadable(Exception):
    """The file is not what its name says."""


_NUMBERS = r"v?(\d{1,14}(?:\.\d{1,14}){0,3})"
_VERSION = re.compile(rf"{_NUMBERS}(-(?!post)|\.?(?:a|b|c|rc|dev|pre))?", re.IGNORECASE)
_BOUND = re.compile(rf"(?<![\w.-])(<=?|!=|>=?|===?|~=|[~^=])?\s*({_NUMBERS}[\w.*-]*)")
_PYTHON_LINE = re.compile(r"\s+(?:#|--).*")
_YARN_ENTRY = re.compile(r'^"?(@?[^@\s"]+)@.*:\n(?:[ \t].*\n)*?[ \t]+version:? "?(\d[^"\s]*)', re.M)
_PNPM_KEY = re.compile(r"^  ['\"]?/?((?:@[^/\s]+/)?[^@/\s'\"]+)[@/](\d[^:('\"_\s]*).*:", re.M)
_BUN_ENTRY = re.compile(r'^\s*"([^"]+)": \["\1@(\d[^"]*)"', re.M)
_GO_MODULE = re.compile(
    r"^[ \t]*(?:require[ \t]+)?\"?([\w.~/-]+)\"?[ \t]+(v\d\S*)[ \t]*(?://.*)?$", re.M
)


def pad(numbers: Iterable[int]) -> tuple[int, ...]:
    return (*numbers, 0, 0, 0, 0)[:4]


def _version(text: object) -> Version | None:
    found = _VERSION.match(str(text).strip())
    return found and Version(pad(map(int, found[1].split("."))), not found[2])


def lowest_allowed(constraint: object) -> Version | None:
    """For PEP 440, Poetry, npm and Cargo alike. None if it has no lower bound."""
    if not isinstance(constraint, str) or re.search(r"[:/#]", constraint):
        return None
    floors = []
    for alternative in re.split(r"\|\|?", constraint):
        bounds = _BOUND.findall(alternative.split(" - ")[0])
        lower = [_version(text) for sign, text, _ in bounds if sign not in ("<", "<=", "!=")]
        if not lower:
            return None
        floors.append(max(filter(None, lower)))
    return min(floors)


def _floor(name: str, constraint: object) -> Iterator[Declared]:
    if isinstance(constraint, list):
        for alternative in constraint:
            yield from _floor(name, alternative)
    elif isinstance(constraint, dict):
        yield from _floor(constraint.get("package", name), constraint.get("version"))
    else:
        yield Declared(name, lowest_allowed(constraint) or _NO_VERSION, locked=False)


def _locked(pairs: Iterable[tuple[str, object]]) -> Iterator[Declared]:
    for name, text in pairs:
        if version := _version(text):
            yield Declared(name, version, locked=True)


def _table(data: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _floors(*tables: dict[str, Any]) -> Iterator[Declared]:
    for table in tables:
        for name, constraint in table.items():
            yield from _floor(name, constraint)


def _requirements(lines: Iterable[object]) -> Iterator[Declared]:
    for line in lines:
        try:
            requirement = Requirement(_PYTHON_LINE.sub("", str(line)).strip(" \t\\"))
        except InvalidRequirement:  # An option, a comment, a path or an included group.
            for name in re.findall(r"^[^#]*#egg=([\w.-]+)", str(line)):
                yield from _floor(name, None)
            continue
        yield from _floor(requirement.name, str(requirement.specifier))
        pins = (spec.version for spec in requirement.specifier if spec.operator in ("==", "==="))
        yield from _locked((requirement.name, pin) for pin in pins)


def _pyproject(text: str) -> Iterator[Declared]:
    data = tomllib.loads(text)
    project, poetry = _table(data, "project"), _table(data, "tool", "poetry")
    yield from _floor("python", project.get("requires-python"))
    groups = _table(project, "optional-dependencies"), _table(data, "dependency-groups")
    for lines in (project.get("dependencies", ()), *groups[0].values(), *groups[1].values()):
        yield from _requirements(lines)
    yield from _floors(_table(poetry, "dependencies"), _table(poetry, "dev-dependencies"))
    yield from _floors(*(_table(g, "dependencies") for g in _table(poetry, "group").values()))


def _setup_cfg(text: str) -> Iterator[Declared]:
    config = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    config.read_string(text)
    yield from _floor("python", config.get("options", "python_requires", fallback=None))
    yield from _requirements(config.get("options", "install_requires", fallback="").split("\n"))


def _setup_py(text: str) -> Iterator[Declared]:
    """Only what is written out in the call; the file is never run."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword) and node.arg in ("python_requires", "install_requires"):
            values = [n.value for n in ast.walk(node.value) if isinstance(n, ast.Constant)]
            is_runtime = node.arg == "python_requires"
            yield from _floor("python", values) if is_runtime else _requirements(values)


def _pipfile(text: str) -> Iterator[Declared]:
    data = tomllib.loads(text)
    yield from _floor("python", _table(data, "requires").get("python_version"))
    yield from _floors(_table(data, "packages"), _table(data, "dev-packages"))


def _pipfile_lock(text: str) -> Iterator[Declared]:
    data = json.loads(text)
    packages = _table(data, "develop") | _table(data, "default")
    return _locked((name, entry.get("version", "").lstrip("=")) for name, entry in packages.items())


def _toml_lock(text: str) -> Iterator[Declared]:
    data = tomllib.loads(text)
    packages = data.get("package") or data.get("packages") or ()
    return _locked((package["name"], package.get("version")) for package in packages)


def _package_json(text: str) -> Iterator[Declared]:
    data = json.loads(text)
    kinds = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
    return _floors(_table(data, "engines"), *(_table(data, kind) for kind in kinds))


def _package_lock(text: str) -> Iterator[Declared]:
    data = json.loads(text)
    installed = {f"node_modules/{name}": e for name, e in _table(data, "dependencies").items()}
    # A copy nested in another package is that package's business.
    return _locked(
        (place.rpartition("node_modules/")[2], entry.get("version"))
        for place, entry in (_table(data, "packages") or installed).items()
        if place.count("node_modules/") == 1
    )


def _go_mod(text: str) -> Iterator[Declared]:
    for version in re.findall(r"^[ \t]*go[ \t]+(\d\S*)", text, re.M):
        yield from _floor("go", version)
    required = re.sub(r"^[ \t]*(?:exclude|retract)[ \t]*\([^)]*\)", "", text, flags=re.M)
    for declared in _locked(_GO_MODULE.findall(required)):
        yield from (declared, declared._replace(locked=False))


def _cargo_toml(text: str) -> Iterator[Declared]:
    data = tomllib.loads(text)
    for section in (data, _table(data, "workspace"), *_table(data, "target").values()):
        yield from _floor("rust", _table(section, "package").get("rust-version"))
        kinds = ("dependencies", "dev-dependencies", "build-dependencies")
        yield from _floors(*(_table(section, kind) for kind in kinds))


def _matches(pattern: re.Pattern[str]) -> Callable[[str], Iterator[Declared]]:
    return lambda text: _locked(pattern.findall(text))


_READERS: dict[str, tuple[str, Callable[[str], Iterator[Declared]]]] = {
    "pyproject.toml": ("python", _pyproject),
    "setup.cfg": ("python", _setup_cfg),
    "setup.py": ("python", _setup_py),
    "pipfile": ("python", _pipfile),
    "pipfile.lock": ("python", _pipfile_lock),
    "requirements.txt": ("python", lambda text: _requirements(text.split("\n"))),
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), ("python", _toml_lock)),
    "package.json": ("node", _package_json),
    **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json"), ("node", _package_lock)),
    "yarn.lock": ("node", _matches(_YARN_ENTRY)),
    "pnpm-lock.yaml": ("node", _matches(_PNPM_KEY)),
    "bun.lock": ("node", _matches(_BUN_ENTRY)),
    "go.mod": ("go", _go_mod),
    "cargo.toml": ("rust", _cargo_toml),
    "cargo.lock": ("rust", _toml_lock),
}
_REQUIREMENTS = re.compile(
    r"(?:^|/)(?:requirements/[^/]*|[^/]*requirements[^/]*)\.(?:txt|in|lock)$"
)


def _kind(path: str) -> str:
    path = path.lower()
    return "requirements.txt" if _REQUIREMENTS.search(path) else path.rpartition("/")[2]


def ecosystem_of(path: str) -> str | None:
    """The runtime whose packages this file lists; None if it is no lock file or manifest."""
    return _READERS[kind][0] if (kind := _kind(path)) in _READERS else None


def read_declared(path: str, text: str) -> list[Declared]:
    return [each for each in _read(path, text) if each.version != _NO_VERSION]


def read_dependencies(path: str, text: str) -> set[str]:
    """The names of all that the file lists, with a version or without."""
    return {each.name for each in _read(path, text)}


def _read(path: str, text: str) -> list[Declared]:
    text = "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text))
    try:
        return list(_READERS[_kind(path)][1](text)) if text.strip() else []
    except (ValueError, SyntaxError, RecursionError, configparser.Error) as error:
        raise Unreadable(f"{path} could not be read: {error}") from None
    except (TypeError, KeyError, AttributeError):
        raise Unreadable(f"{path} could not be read: it is not laid out as usual") from None
