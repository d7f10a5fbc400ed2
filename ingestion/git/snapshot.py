"""A repository as of one commit, read from git objects and never from the working tree."""

import os
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from ingestion.git.blobs import BATCH, MAX_FILE_BYTES, BlobReader
from ingestion.git.changes import Change, read_change
from ingestion.git.history import LOG_FORMAT, Commit, read_commits
from ingestion.git.runner import Git, GitError, decode_file, decode_path

# Looking for edited renames is quadratic; exact ones are found at any size.
_EDITED_RENAMES = ["-M", "-l1000"]
_EXACT_RENAMES = ["-M100%"]

Item = TypeVar("Item")


class File(NamedTuple):
    blob: str
    # None when a partial clone lacks the content.
    size: int | None

    @property
    def readable(self) -> bool:
        return self.size is not None and self.size <= MAX_FILE_BYTES


class Snapshot:
    def __init__(self, git: Git, commit: str) -> None:
        self.git = Git(
            git.path, config=git.config | {"mailmap.blob": f"{commit}:.mailmap"}, env=git.env
        )
        self.commit = commit
        self._blobs = BlobReader(git)
        self._undecodable_names: dict[str, bytes] = {}

    @classmethod
    def open(cls, path: str | Path, revision: str = "HEAD") -> Self:
        """`path` is a checkout's root or a bare repository."""
        git = Git(path)
        commit = git.resolve(revision)
        if commit is None:
            problem = "no commits yet" if revision == "HEAD" else f"no commit named {revision}"
            raise GitError(f"{path} has {problem}.")
        return cls(git, commit)

    def at(self, revision: str) -> "Snapshot | None":
        """The same repository at another commit, or None if it lacks that commit or its trees."""
        commit = self.git.resolve(revision)
        if commit and self.partial:
            try:
                self.git.run("ls-tree", "-r", "-d", commit)
            except GitError:
                return None
        return self.at_hash(commit) if commit else None

    def at_hash(self, commit: str) -> "Snapshot":
        """As `at`, for the full hash of a commit that is known to be there."""
        other = Snapshot(self.git, commit)
        other._blobs, other.partial = self._blobs, self.partial
        return other

    def close(self) -> None:
        """End the reading process now. Otherwise it ends when the snapshot is collected."""
        self._blobs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @cached_property
    def files(self) -> dict[str, File]:
        """Regular files only: no links, no submodules."""
        files = self._by_mode["100"]
        return self._with_sizes(files) if self.partial else files

    @cached_property
    def links(self) -> dict[str, str]:
        """Each symbolic link's target, as written."""
        links = self._by_mode["120"].items()
        return {path: decode_path(self.read_blob(link.blob) or b"") for path, link in links}

    @cached_property
    def links_and_submodules(self) -> set[str]:
        return {*self._by_mode["120"], *self._by_mode["160"]}

    @cached_property
    def _by_mode(self) -> dict[str, dict[str, File]]:
        """The tree's entries, by the first three digits of their mode."""
        listing = ["ls-tree", "-r", "-z", "--full-tree", *([] if self.partial else ["--long"])]
        entries: dict[str, dict[str, File]] = defaultdict(dict)
        for record in self.git.records(*listing, self.commit):
            entry, _, name = record.partition(b"\t")
            mode, _, blob, *size = entry.decode().split()
            path = decode_path(name)
            if "\\x" in path:
                self._undecodable_names[path] = name
            known = size and size[0].isdigit()
            entries[mode[:3]][path] = File(blob, int(size[0]) if known else None)
        return entries

    def read(self, path: str) -> bytes | None:
        """None if the file is absent or not `readable`."""
        return next((content for _, content in self.read_many([path])), None)

    def text(self, path: str) -> str | None:
        """As `read_texts`; None also for a binary file."""
        return next((text for _, text in self.read_texts([path])), None)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield (path, content) in order, leaving out files that are absent or not `readable`."""
        files = self.files
        wanted = (path for path in paths if path in files and files[path].readable)
        while batch := list(islice(wanted, BATCH)):
            contents = self._blobs.read([files[path].blob for path in batch], MAX_FILE_BYTES)
            for path, content in zip(batch, contents, strict=True):
                if content is not None:
                    yield path, content

    def read_texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """As `read_many`, without binary files, byte order marks or CRLF line ends."""
        for path, content in self.read_many(paths):
            if (text := decode_file(content)) is not None:
                yield path, text

    def read_blob(self, blob: str) -> bytes | None:
        """Any version of a file, by the id in a `Change`; None if missing or over the limit."""
        return self.read_blobs([blob])[0]

    def read_blobs(self, blobs: Sequence[str]) -> list[bytes | None]:
        """As `read_blob`, for up to BATCH ids in one request."""
        ids = [blob for blob in dict.fromkeys(blobs) if blob.isalnum()]
        contents = dict(zip(ids, self._blobs.read(ids, MAX_FILE_BYTES), strict=True))
        return [contents.get(blob) for blob in blobs]

    def history(
        self,
        *,
        since: str | None = None,
        paths: Sequence[str] = (),
        limit: int | None = None,
        changes: bool = True,
        first_parent: bool = False,
        only: Sequence[str] = (),
    ) -> Iterator[Commit]:
        """Commits up to this one and not reachable from `since`, each before its parents.

        With `first_parent`, a merge stands for its branch, and has that branch's changes.
        With `only`, just those of these commits that it has.
        """
        arguments = ["log", "-z", LOG_FORMAT, "--no-notes"]
        # Sorting walks the whole history, and one line of commits is in order anyway.
        if only:
            arguments += ["--no-walk", "--ignore-missing"]
        elif limit != 1 and not first_parent:
            arguments.append("--date-order")
        raw = ["--raw", "--no-abbrev", "--ignore-submodules=none"] if changes else []
        if first_parent:
            arguments.append("--first-parent")
            raw += ["--diff-merges=first-parent"] if changes else []
        if limit is not None:
            arguments.append(f"--max-count={limit}")
        revisions = only or [self.commit, *([f"^{since}"] if since else [])]
        selection = ["--end-of-options", *revisions, "--", *self._names(paths)]

        def read(options: list[str]) -> Generator[Commit]:
            with closing(self.git.records(*arguments, *options, *selection)) as records:
                for commit in read_commits(records, self.boundaries):
                    commit.boundary |= not options
                    yield commit

        # A clone without old trees (`--filter=tree:0`) still has the messages.
        return self._first_that_works(read, raw + _EDITED_RENAMES, raw + _EXACT_RENAMES, [])

    def changes_since(self, older: str) -> list[Change]:
        """Every file that differs between commit `older` and this one, with renames."""
        revisions = ["--end-of-options", older, self.commit, "--"]

        def read(renames: list[str]) -> Iterator[Change]:
            records = self.git.records("diff-tree", "-r", "-z", *renames, *revisions)
            return (read_change(header, records) for header in records)

        return list(self._first_that_works(read, _EDITED_RENAMES, _EXACT_RENAMES))

    def patch_since(self, older: str, paths: Sequence[str] = ()) -> str:
        """The unified diff from commit `older` to this one."""
        options = ["-r", "-p", "-U3", "--no-ext-diff", "--no-textconv", *_EDITED_RENAMES]
        revisions = ["--end-of-options", older, self.commit]
        return self.git.text("diff-tree", *options, *revisions, "--", *self._names(paths))

    @property
    def shallow(self) -> bool:
        """Whether older history is missing."""
        return bool(self.boundaries)

    @cached_property
    def boundaries(self) -> frozenset[str]:
        """The commits at which a shallow clone's history stops."""
        listing = self.git.path / self.git.text("rev-parse", "--git-path", "shallow")
        return frozenset(listing.read_text().split() if listing.exists() else ())

    @cached_property
    def partial(self) -> bool:
        """Whether this clone was made with a filter, and so may lack some file contents."""
        pattern = r"^(extensions\.partialclone|remote\..*\.promisor)$"
        return bool(self.git.run("config", "--get-regexp", pattern, ok=(0, 1)))

    def _first_that_works(
        self, read: Callable[[list[str]], Iterator[Item]], *choices: list[str]
    ) -> Iterator[Item]:
        """git stops at a missing object. From there on, go on with options that need fewer."""
        given = 0
        for options in choices:
            try:
                for item in islice(read(options), given, None):
                    yield item
                    given += 1
                return
            except GitError:
                if options is choices[-1] or (options is not choices[0] and not self.partial):
                    raise

    def _names(self, paths: Sequence[str]) -> list[str]:
        return [os.fsdecode(self._undecodable_names.get(path, path)) for path in paths]

    def _with_sizes(self, files: dict[str, File]) -> dict[str, File]:
        """Asking for a missing blob's size stops git, so ask which ones are here first."""
        listing = self.git.text(
            "rev-list", "--objects", "--no-object-names", "--missing=allow-any", f"{self.commit}:"
        )
        sizes = self.git.run(
            "cat-file",
            "--batch-check=%(objectname) %(objectsize)",
            "--buffer",
            stdin=listing.encode(),
        )
        known = {blob: int(size) for blob, size in map(str.split, sizes.decode().splitlines())}
        return {path: File(file.blob, known.get(file.blob)) for path, file in files.items()}
