"""The contexts that apply to code because it uses their symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from contexts.access import Actor
from contexts.models import Repository
from contexts.retrieval.indexes import CallerScope, current_index
from contexts.scope import same_symbol, symbol_parts
from ingestion.models import Packages
from ingestion.uses.languages import language_of
from ingestion.uses.modules import SourceTree
from ingestion.uses.store import StoredIndex, stored_index
from ingestion.uses.targets import Target, Targets, labels

# How many of a question's files are read, and how many of its folders searched.
_MOST_FILES, _MOST_FOLDERS = 500, 5


@dataclass(frozen=True)
class Reach:
    """The symbols whose users get a context, in one repository and for one caller."""

    index: StoredIndex
    targets: Targets
    # Changes with any of the indexes that the targets come from.
    version: str

    def of_question(
        self, paths: Sequence[str], symbols: Sequence[str], root: Path | None
    ) -> dict[int, str]:
        """Contexts with why each applies. With a `root`, files are read as they are now."""
        tree = SourceTree.on_disk(self.targets.roots, root) if root else self.index.tree()
        found = list(self.targets.used_in(tree, list(filter(language_of, paths))[:_MOST_FILES]))
        others = (path for path in paths if not language_of(path))
        for folder in [path for path in others if tree.names_in(path)][:_MOST_FOLDERS]:
            found += self.index.files_using(self.targets, f"{folder}/")
        upstream = (
            target for target in self.targets.all if symbols and target.spellings is not None
        )
        named = {
            target.context_id: f"you asked about {target.symbol}"
            for target in upstream
            if any(same_symbol(symbol_parts(s), symbol_parts(target.symbol)) for s in symbols)
        }
        return named | labels(found)


def reach_in(repository: Repository, actor: Actor | None, as_of: int | None = None) -> Reach | None:
    """None if no context reaches callers here.

    Those of the repositories that it depends on count only if there is an `actor` who sees them.
    """
    organization = actor.organization if actor else repository.organization
    scopes = current_index(organization, as_of).caller_scopes()
    others = scopes.keys() - {repository.pk} if actor else set()
    if not (others or repository.pk in scopes):
        return None
    rows = Packages.objects.filter(repository__in=[repository.pk, *others])
    packages = {
        pk: rest for pk, *rest in rows.values_list("repository", "version", "provides", "requires")
    }
    version, _, requires = packages.pop(repository.pk, ("", (), ()))
    upstream = [pk for pk, (_, provides, _) in packages.items() if set(provides) & set(requires)]
    if actor and upstream:
        visible = Repository.objects.visible_to(actor).filter(pk__in=upstream)
        upstream = sorted(visible.values_list("pk", flat=True))
    index = stored_index(repository.pk, version)
    sources = tuple((stored_index(pk, packages[pk][0]), scopes[pk]) for pk in upstream)
    targets = _targets(index, scopes.get(repository.pk, ()), sources)
    versions = [version, *(packages[pk][0] for pk in upstream)]
    return Reach(index, targets, " ".join(versions)) if targets.all else None


@lru_cache(maxsize=64)
def _targets(
    index: StoredIndex,
    own: tuple[CallerScope, ...],
    upstream: tuple[tuple[StoredIndex, tuple[CallerScope, ...]], ...],
) -> Targets:
    found = [index.target(*scope) for scope in own]
    found += [_for_dependents(other, scope) for other, scopes in upstream for scope in scopes]
    return Targets(found, index.roots)


@lru_cache(maxsize=10_000)
def _for_dependents(index: StoredIndex, scope: CallerScope) -> Target:
    target = index.target(*scope)
    return target._replace(spellings=index.spellings(target))


def own_targets(repository: Repository) -> Targets | None:
    """For reports that may be public, and so must have nothing of another repository."""
    reach = reach_in(repository, None)
    return reach.targets if reach else None
