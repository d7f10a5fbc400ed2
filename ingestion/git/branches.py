"""Which commit of a local repository a scan reads."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ingestion.git.runner import Git, GitError, decode_text

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop", "dev", "development")
_LOCAL = "refs/heads/"
_FETCHED = re.compile(r"^(\w+)\t(not-for-merge)?\tbranch '(\S+)' of ", re.MULTILINE)


class Tip(NamedTuple):
    commit: str
    committed: int = 0
    # Where the remote's branch was at the last fetch, if it has one.
    fetched: str = ""
    # The default branch's new name, if only signs that the next fetch may wipe show it.
    renamed_to: str = ""


def branch_tip(git: Git, branch: str = "", remote: str = "origin") -> Tip:
    """The tip of `branch` or the default branch: local or remote-tracking, whichever is ahead."""
    branches = _Branches(git, remote)
    if not branch and (name := branches.successor()):
        return (branches.tip(name) or branches.theirs[name])._replace(renamed_to=name)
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
        self.git, self.remote, tracking = git, remote, f"refs/remotes/{remote}/"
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

    def successor(self) -> str | None:
        """The remote's branch that carries on a default branch which the remote no longer has."""
        tracking, left = f"refs/remotes/{self.remote}/", set[str]()
        if old := self.remote_default:
            left = self._last_fetched(old) if self.theirs.keys() - {old} else set()
        elif self.theirs:
            # A pruning fetch leaves `origin/HEAD` pointing at nothing.
            target = self.git.text("symbolic-ref", "--quiet", f"{tracking}HEAD", ok=(0, 1))
            old, left = target.removeprefix(tracking), set(self.theirs)
        was = self.theirs.get(old) or self.ours.get(old)
        if not (was and left) or old in left or self._new_name(old) != old:
            return None
        listing = ("for-each-ref", "--format=%(refname:lstrip=3)", "--contains", was.commit)
        choices = left.intersection(self.git.text(*listing, tracking).split())
        if usual := [name for name in _USUAL_DEFAULTS if name in choices]:
            return usual[0]
        if len(choices) > 1:
            raise GitError(
                f"{self.remote} no longer has its default branch {old}, and {len(choices)} "
                f"branches could be the new one. Run `git remote set-head {self.remote} --auto`."
            )
        return next(iter(choices), None)

    def _last_fetched(self, old: str) -> set[str]:
        """All of the remote's branches, if a fetch has listed them since `old` was last seen."""
        file = self.git.path / self.git.text("rev-parse", "--git-path", "FETCH_HEAD")
        if not file.is_file():
            return set()
        listed = _FETCHED.findall(decode_text(file.read_bytes()))
        # A fetch of named branches marks them all for merging.
        others = [(commit, name) for commit, mark, name in listed if mark and name in self.theirs]
        if not any(self.theirs[name].commit == commit for commit, name in others):
            return set()
        names = {name for _, _, name in listed}
        if old not in names and int(file.stat().st_mtime) <= self._last_updated(old):
            return set()
        return names

    def _last_updated(self, name: str) -> int:
        ref = f"refs/remotes/{self.remote}/{name}"
        entry = self.git.text("log", "-g", "-1", "--date=unix", "--format=%gd", ref, "--")
        return int(entry.rpartition("{")[2].rstrip("}") or 0)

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
