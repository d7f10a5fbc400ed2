"""CODEOWNERS, as GitHub or GitLab reads it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

# In the order that they are looked for.
_ON_GITHUB = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_ON_GITLAB = (*_ON_GITHUB[1:], _ON_GITHUB[0])
OWNER = re.compile(r"@@\w+|@[\w.-]+(?:/[\w.-]+)*|[^@\s\"\\]+@[^@\s\"\\]+", re.ASCII)
_SECTION = re.compile(r"\s*\^?\[([^\]]+)\](?:\[ *\d* *\])?(?=\s|$)(.*)")
_WORD = re.compile(r"(?:\\.|[^\s\\])+")
# Each `*` multiplies the time that a near miss takes.
_MAX_WILDCARDS = 6
# Ends a GitLab pattern and a path, so that matching a folder does not match what is in it.
_END = "\x02"

Owners = tuple[str, ...]


@dataclass
class _Section:
    rules: list[tuple[re.Pattern[str], Owners]] = field(default_factory=list)
    excluded: list[re.Pattern[str]] = field(default_factory=list)

    def owners_of(self, names: Collection[str]) -> Owners:
        """The last rule that matches wins."""
        if any(pattern.search(name) for pattern in self.excluded for name in names):
            return ()
        matching = (owners for p, owners in reversed(self.rules) if any(map(p.search, names)))
        return next(matching, ())


def find_file(files: Collection[str], hosts: Collection[str]) -> tuple[str | None, bool]:
    """The file that counts, and whether the repository is on GitLab."""
    traces = (".gitlab-ci.yml", ".gitlab/CODEOWNERS")
    gitlab = any("gitlab" in host for host in hosts) or (
        not any("github" in host for host in hosts) and any(path in files for path in traces)
    )
    path = next((path for path in (_ON_GITLAB if gitlab else _ON_GITHUB) if path in files), None)
    return path, path == ".gitlab/CODEOWNERS" or (gitlab and path != ".github/CODEOWNERS")


class OwnerRules:
    def __init__(self, text: str, gitlab: bool = False) -> None:
        """Only GitLab has sections, so a file with one is read its way wherever it is."""
        lines = text.splitlines()
        self._gitlab = gitlab or any(map(_SECTION.match, lines))
        self._sections = _gitlab_sections(lines) if self._gitlab else [_github_section(lines)]
        self.owners_of = cache(self._owners_of)

    def _owners_of(self, scope: str) -> Owners:
        """`scope` is a file, a folder or a glob. The owners of each section add up."""
        # A glob is read as a file with its wildcards for names; a plain path may be a folder.
        names = (scope, f"{scope}/")
        if self._gitlab:
            names = (scope + _END, f"{scope.rstrip('/')}/\x01{_END}")
        found = (owner for section in self._sections for owner in section.owners_of(names))
        return tuple(dict.fromkeys(found))


def _github_section(lines: list[str]) -> _Section:
    """GitHub skips a line with a negation or a malformed owner, and has no character ranges."""
    section = _Section()
    for line in lines:
        glob, *owners = _WORD.findall(re.sub(r"(?:^|\s)#.*", "", line)) or ["!"]
        valid = not glob.startswith("!") and all(map(OWNER.fullmatch, owners))
        if valid and (pattern := _compiled(re.sub(r"(?<!\\)([\[\]])", r"\\\1", glob))):
            section.rules.append((pattern, tuple(map(str.lower, owners))))
    return section


def _gitlab_sections(lines: list[str]) -> list[_Section]:
    sections = {"": (section := _Section())}
    defaults: Owners = ()
    for line in map(str.strip, lines):
        if header := _SECTION.match(line):
            section = sections.setdefault(header[1].strip().lower(), _Section())
            defaults = _gitlab_owners(header[2].split())
        elif not line.startswith("#") and (words := _WORD.findall(line)):
            if not (pattern := _compiled(_gitlab_glob(words[0].removeprefix("!")))):
                continue
            if line.startswith("!"):
                section.excluded.append(pattern)
            else:
                section.rules.append((pattern, _gitlab_owners(words[1:]) or defaults))
    return list(sections.values())


def _gitlab_owners(words: list[str]) -> Owners:
    """Malformed ones are left out, and those in a comment at the line's end count."""
    names = (word.strip("#,").lower() for word in words)
    return tuple(filter(OWNER.fullmatch, names))


def _gitlab_glob(glob: str) -> str:
    """Without a leading slash it matches at any depth. A folder needs a trailing one."""
    glob = glob if glob.startswith(("/", "**/")) else f"**/{glob}"
    return (f"{glob}**/*" if glob.endswith("/") else glob) + _END


def _compiled(glob: str) -> re.Pattern[str] | None:
    if (
        len(re.findall(r"\*+", glob.removeprefix("**/").removesuffix(f"**/*{_END}")))
        > _MAX_WILDCARDS
    ):
        return None
    try:
        return GitIgnoreBasicPattern(glob).regex
    except (ValueError, re.error):
        return None
