"""The index of uses: each source file's facts as of the last scan, for callers with no checkout."""

import json
import posixpath
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex

from contexts.scope import symbol_parts
from ingestion.models import Packages, SourceFile
from ingestion.scan_runs.run import ScanRun
from ingestion.uses.facts import Facts
from ingestion.uses.languages import FOLLOWED, GO, MAX_SOURCE_BYTES, PYTHON, language_of, read_facts
from ingestion.uses.modules import ImportRoots, SourceTree, by_folder
from ingestion.uses.resolver import Definition, Resolver, external_module
from ingestion.uses.targets import Target, Targets

_BATCH = 200
# How many files that mention a name are looked at, when the question starts from the name.
MOST_CANDIDATES = 500
_RENAMINGS_FOLLOWED = 3
_MOST_REMEMBERED = 3_000


def record_uses(run: ScanRun) -> None:
    """Read the files whose content the index does not have yet."""
    from ingestion.miners.files import is_teams_own
    from ingestion.uses.packages import read_packages

    snapshot, repository = run.snapshot, run.repository
    rows = SourceFile.objects.filter(repository=repository)
    if run.unchanged and Packages.objects.filter(repository=repository).exists():
        return
    stored = {path: (pk, blob) for pk, path, blob in rows.values_list("pk", "path", "blob")}
    wanted = {
        path: file.blob
        for path, file in snapshot.files.items()
        if language_of(path) and (file.size or 0) <= MAX_SOURCE_BYTES and path.isprintable()
        if path in stored or is_teams_own(path)
    }
    stale = {p: pk for p, (pk, blob) in stored.items() if run.full or wanted.get(p) != blob}
    ids = iter(stale.values())
    while batch := list(islice(ids, _BATCH)):
        SourceFile.objects.filter(pk__in=batch).delete()
    texts = snapshot.read_texts(path for path in wanted if path in stale or path not in stored)
    while files := [_row(repository.pk, p, wanted[p], text) for p, text in islice(texts, _BATCH)]:
        SourceFile.objects.bulk_create(files)
    provides, requires, roots = read_packages(snapshot.files, snapshot.text, run.notice)
    fields = {"provides": provides, "requires": requires, "roots": roots}
    defaults = fields | {"version": secrets.token_hex(8)}
    Packages.objects.update_or_create(repository=repository, defaults=defaults)


def _row(repository_id: int, path: str, blob: str, text: str) -> SourceFile:
    from ingestion.miners.files import is_bundle

    # A bundle has an empty row, so that the next scan does not read it again.
    facts = read_facts(path, "" if is_bundle(path, text) else text)
    stored = json.dumps(facts, ensure_ascii=False, separators=(",", ":"))
    defined = " ".join(facts.definitions)
    return SourceFile(
        repository_id=repository_id, path=path, blob=blob, defined=defined, facts=stored
    )


@lru_cache(maxsize=32)
def stored_index(repository_id: int, version: str) -> "StoredIndex":
    return StoredIndex(repository_id)


class StoredIndex:
    """One version of one repository's index. It reads rows as they are needed."""

    def __init__(self, repository_id: int) -> None:
        self._rows = SourceFile.objects.filter(repository=repository_id)
        self._packages = Packages.objects.filter(repository=repository_id)
        self._known: dict[str, Facts] = {}

    @cached_property
    def roots(self) -> ImportRoots:
        stored = self._packages.values_list("roots", flat=True).first()
        return ImportRoots(*stored or ([""], {}, {}))

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self._rows.values_list("path", flat=True))

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        return by_folder(self._paths)

    @cached_property
    def _definitions(self) -> dict[str, list[Definition]]:
        """By their last name."""
        found = defaultdict(list)
        for path, defined in self._rows.order_by("path").values_list("path", "defined"):
            for name in defined.split():
                found[name.rpartition(".")[2]].append(Definition(path, name))
        return found

    def _read(self, rows: QuerySet[SourceFile]) -> dict[str, Facts]:
        known = self._known = self._known if len(self._known) < _MOST_REMEMBERED else {}
        stored = rows.order_by("path").values_list("path", "facts")[:MOST_CANDIDATES]
        found = {path: known.get(path) or Facts(*json.loads(facts)) for path, facts in stored}
        known.update(found)
        return found

    def _facts(self, path: str) -> Facts | None:
        return self._known.get(path) or self._read(self._rows.filter(path=path)).get(path)

    def tree(self) -> SourceTree:
        return SourceTree.listed(self.roots, self._folders, self._facts)

    def target(self, context_id: int, symbol: str, scopes: Sequence[str]) -> Target:
        target = Target(context_id, symbol, scopes)
        namesakes = self._definitions.get(target.name, [])
        if not (own := next(filter(target.is_defined_by, namesakes), None)):
            return target
        language = language_of(own.path)
        owner = own.name.rpartition(".")[0]
        if language not in FOLLOWED:
            owner = "".join(symbol_parts(symbol)[-2:-1])
        others = (each for each in namesakes if each != own and language_of(each.path) == language)
        rivals = sorted({other.name.rpartition(".")[0] for other in others})
        return target._replace(owner=owner, language=language, rivals=rivals)

    def files_using(self, targets: Targets, folder: str) -> Iterator[tuple[str, Target]]:
        names = {spelt for target in targets.all for spelt in self._names_of(target)}
        paths = {path for name in names for path in self._mentioning(name, folder)}
        return targets.used_in(self.tree(), sorted(paths)[:MOST_CANDIDATES])

    def _names_of(self, target: Target) -> set[str]:
        """One of these is in every file that uses it."""
        if target.owner or target.spellings is not None:
            return {target.name}
        exports = self._exports(target, [])
        renamed = {name if name != "default" else _stem(path) for path, name in exports}
        return {target.name} | renamed

    def _mentioning(self, name: str, folder: str = "") -> list[str]:
        # SQLite's `contains` ignores case, and would fill the limit with other names.
        rows = self._rows.alias(at=StrIndex("facts", Value(name)))
        return list(self._read(rows.filter(at__gt=0, path__startswith=folder)))

    def spellings(self, target: Target) -> list[str]:
        """How a dependent repository's imports and chains can name one of this one's symbols."""
        member = f".{target.name}" if target.owner else ""
        tree = self.tree()
        entries = [path for path in self._paths if _stem(path) in ("__init__", "index")]
        exports = self._exports(target, entries[:MOST_CANDIDATES])
        return sorted(
            {f"{m}.{name}{member}" for p, name in exports for m in _public_names(tree, p)}
        )

    def _exports(self, target: Target, entries: Sequence[str]) -> set[tuple[str, str]]:
        """Each file and name from which the target, or something that has it, can be imported.

        `entries` are files that may export it with a star, and so without its name.
        """
        if target.language not in FOLLOWED:
            return set()
        tree, found = self.tree(), set()
        resolver, member = Resolver(tree), f".{target.name}" if target.owner else ""
        names, searched = {target.owner or target.name}, {"default"}
        for _ in range(_RENAMINGS_FOLLOWED):
            paths = {path for name in names - searched for path in self._mentioning(name)}
            searched |= names
            for path in [*paths, *entries] if paths else ():
                if not (facts := tree.facts(path)) or language_of(path) != target.language:
                    continue
                renamed = {local for local, (_, name) in facts.imports.items() if name in searched}
                typed = {name for name in facts.definitions if member and "." not in name}
                for name in searched | renamed | typed:
                    if any(map(target.is_meant_by, resolver.resolve(path, name + member))):
                        found.add((path, name))
            names = {name for _, name in found}
        return found


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _public_names(tree: SourceTree, path: str) -> Iterator[str]:
    """The names by which other packages import a file."""
    language, roots = language_of(path), tree.roots
    if language == PYTHON:
        module = path.rpartition(".")[0].removesuffix("/__init__")
        inside = (root for root in roots.python if not root or module.startswith(f"{root}/"))
        yield from (module[len(root) :].strip("/").replace("/", ".") for root in inside)
        return
    for name, folder in roots.packages.items():
        if folder and not path.startswith(f"{folder}/"):
            continue
        inner = path[len(folder) :].strip("/")
        if language == GO:
            yield f"{name}/{posixpath.dirname(inner)}".rstrip("/")
            continue
        yield external_module(language, f"{name}/{inner}")
        if (entry := tree.find(path, name)) and entry.path == path:
            yield name
