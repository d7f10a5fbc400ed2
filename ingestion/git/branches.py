"""Which commit of a local repository a scan reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ingestion.git.runner import Git, GitError

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop", "dev", "development")
_LOCAL = "refs/heads/"


class Tip(NamedTuple):
    commit: str
    committed: int = 0
    # Where the remote's branch was at the last fetch, if it has one.
    fetched: str = ""


def branch_tip(git: Git, branch: str = "", remote: str = "origin") -> Tip:
    """The tip of `branch` or the default branch: local or remote-tracking, whichever is ahead."""
    branches = _Branches(git, remote)
    for name in [branch] if branch else branches.default_names():
        if tip := branches.tip(name):
            return tip
    if commit := git.resolve(branch or "HEAD"):
        return Tip(commit)
    problem = f"no branch named {branch}" if branch else "no commits yet. Commit something first"
    raise GitError(f"{git.path} has {problem}.")


def has_default_branch(git: Git) -> bool:
    """False where `branch_tip` can only guess, as in a clone of one other branch."""
    refs = git.text("for-each-ref", "--format=%(refname)", _LOCAL, "refs/remotes/").split()
    return any(ref.rpartition("/")[2] in ("HEAD", *_USUAL_DEFAULTS) for ref in refs)


class _Branches:
    def __init__(self, git: Git, remote: str) -> None:
        self.git, tracking = git, f"refs/remotes/{remote}/"
        self.ours: dict[str, Tip] = {}
        self.theirs: dict[str, Tip] = {}
        self.remote_default = ""
        fields = "--format=%(refname) %(objectname) %(committerdate:unix) %(symref)"
        for line in git.text("for-each-ref", fields, _LOCAL, tracking).splitlines():
            ref, commit, committed, target = line.split(" ")
            if ref == f"{tracking}HEAD":
                self.remote_default = target.removeprefix(tracking)
            elif ref.startswith(_LOCAL):
                self.ours[ref.removeprefix(_LOCAL)] = Tip(commit, int(committed or 0))
            else:
                self.theirs[ref.removeprefix(tracking)] = Tip(commit, int(committed or 0), commit)

    def default_names(self) -> Iterator[str]:
        """The likeliest first."""
        if self.remote_default:
            yield self._new_name(self.remote_default)
        elif (self.git.path / "HEAD").is_file():
            return  # In a bare repository, HEAD says.
        yield from _USUAL_DEFAULTS
        # Work starts from the default branch, and other branches are deleted when they are done.
        for entry in reversed(self._reflog("HEAD")):
            yield from re.findall(r"^checkout: moving from (\S+) to ", entry)

    def tip(self, name: str) -> Tip | None:
        theirs, ours = self.theirs.get(name), self.ours.get(name)
        if not (theirs and ours) or theirs.commit == ours.commit:
            return theirs or ours
        base = self.git.merge_base(theirs.commit, ours.commit)
        # Where they have diverged, as after a rewrite on either side, the later one is ahead.
        later = base != ours.commit and ours.committed > theirs.committed
        return ours._replace(fetched=theirs.commit) if base == theirs.commit or later else theirs

    def _new_name(self, old: str) -> str:
        """When the remote renames its default branch, a fetch updates no `origin/HEAD`."""
        names = ["main", "trunk"] if old == "master" else []
        if old not in self.ours and self.ours.keys() & self.theirs.keys():
            renamed = rf"^Branch: renamed {re.escape(_LOCAL + old)} to {_LOCAL}(\S+)$"
            names += re.findall(renamed, "\n".join(self._reflog("--branches")), re.MULTILINE)
        was = self.theirs.get(old)
        for name in names:
            now = self.theirs.get(name)
            if was and now and self.git.merge_base(was.commit, now.commit) == was.commit:
                return name
        return old

    def _reflog(self, refs: str) -> list[str]:
        """Newest first. git fails where there are no commits."""
        listing = self.git.text("log", "--walk-reflogs", "--format=%gs", refs, "--", ok=(0, 128))
        return listing.splitlines()
