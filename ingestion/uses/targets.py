"""Whether a file uses the symbols that contexts concern. No Django here."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from contexts.scope import covers, same_symbol, symbol_parts
from ingestion.uses.facts import UNKNOWN, Facts
from ingestion.uses.languages import FOLLOWED, GO, JAVASCRIPT, language_of
from ingestion.uses.modules import ImportRoots, SourceTree
from ingestion.uses.resolver import Definition, External, Meaning, Resolver

_SEVERAL_WORDS = re.compile(r"[a-zA-Z\d]_[a-zA-Z]|[a-z\d][A-Z]|\w{11}")


class Target(NamedTuple):
    """One symbol of a context with `scope_callers`. It travels as JSON."""

    context_id: int
    symbol: str
    # Where it is defined; with none, anywhere.
    scopes: Sequence[str]
    # As of the last scan: the type that it is a member of, its language, and for each other
    # definition of its name in that language, the type that that one is a member of.
    owner: str = ""
    language: str = ""
    rivals: Sequence[str] = ()
    # If it is another repository's: what that one's users call it.
    spellings: Sequence[str] | None = None

    @property
    def name(self) -> str:
        # Ruby's `save!` and `valid?`, and Rust's macros, are indexed without their mark.
        return "".join(symbol_parts(self.symbol)[-1:]).rstrip("!?")

    @property
    def is_unique(self) -> bool:
        return not self.rivals

    def is_meant_by(self, meaning: Meaning) -> bool:
        if self.spellings is not None:
            return isinstance(meaning, External) and meaning.spelling in self.spellings
        return isinstance(meaning, Definition) and self.is_defined_by(meaning)

    def is_defined_by(self, definition: Definition) -> bool:
        path, names = definition.path, definition.name.split(".")
        folders = path.rpartition(".")[0].split("/")
        if language_of(path) == GO or folders[-1] in ("__init__", "index"):
            folders.pop()
        # Without imports to follow, members are not told from other definitions.
        parts = symbol_parts(self.symbol) if language_of(path) in FOLLOWED else (self.name,)
        in_scope = not self.scopes or any(covers(scope, path) for scope in self.scopes)
        return in_scope and same_symbol(parts, (*folders, *names))


class Targets:
    """What to look for in one repository, whose imports start at `roots`."""

    def __init__(self, targets: Iterable[Target], roots: ImportRoots) -> None:
        self.all, self.roots = list(targets), roots
        self._by_name: dict[str, list[Target]] = defaultdict(list)
        self._by_spelling: dict[str, list[Target]] = defaultdict(list)
        for target in self.all:
            self._by_name[target.name].append(target)
            for spelling in target.spellings or ():
                self._by_spelling[spelling].append(target)

    def used_in(self, tree: SourceTree, paths: Iterable[str]) -> Iterator[tuple[str, Target]]:
        """Each file with each target that it uses."""
        resolver = Resolver(tree)
        for path in paths:
            language = language_of(path)
            if not (self.all and language and (facts := tree.facts(path))):
                continue
            if language in FOLLOWED:
                found = self._followed(resolver, path, facts)
            else:
                found = self._by_name_alone(language, facts)
            distinct = {(target.context_id, target.symbol): target for target in found}
            yield from ((path, target) for target in distinct.values())

    def _followed(self, resolver: Resolver, path: str, facts: Facts) -> Iterator[Target]:
        language = language_of(path)
        for chain in facts.references:
            names = chain.split(".")
            named = [n for n, name in enumerate(names) if name in self._by_name]
            # An import may have given it another name, which only following the import shows.
            imported = language != GO and (names[0] in facts.imports or bool(facts.stars))
            if not (count := max(named[-1] + 1 if named else 0, 2 * imported)):
                continue
            for n, meanings in enumerate(resolver.steps(path, ".".join(names[:count]))):
                for meaning in meanings:
                    yield from self._meant_by(meaning)
                if n in named and all(isinstance(meaning, External) for meaning in meanings):
                    guess = _is_fetched if meanings else _is_likely
                    namesakes = self._by_name[names[n]]
                    yield from (t for t in namesakes if guess(t, names[:n], resolver, path))

    def _meant_by(self, meaning: Meaning) -> Iterable[Target]:
        if isinstance(meaning, External):
            return self._by_spelling.get(meaning.spelling, ())
        if isinstance(meaning, Definition):
            namesakes = self._by_name.get(meaning.name.rpartition(".")[2], ())
            return (target for target in namesakes if target.is_meant_by(meaning))
        return ()

    def _by_name_alone(self, language: str, facts: Facts) -> Iterator[Target]:
        names = set(facts.references)
        for name in names & (self._by_name.keys() - facts.definitions.keys()):
            for target in self._by_name[name]:
                # A library may have a `close` or `get` too, so a one-word member needs its type.
                is_plain = target.owner and not _SEVERAL_WORDS.search(name)
                has_type = is_plain and any(_resembles(each, target.owner) for each in names)
                if target.is_unique and target.language == language and (has_type or not is_plain):
                    yield target


def _is_fetched(target: Target, before: list[str], resolver: Resolver, path: str) -> bool:
    """Whether a library's method has given one of the target's type, as `User.objects.get` does."""
    if target.owner not in before:
        return False
    direct = ".".join([*before[: before.index(target.owner) + 1], target.name])
    fits = _SEVERAL_WORDS.search(target.name) or _resembles(before[-1], target.owner)
    return bool(fits) and any(map(target.is_meant_by, resolver.resolve(path, direct)))


def _is_likely(target: Target, before: list[str], resolver: Resolver, path: str) -> bool:
    """Whether a name is the target's, when the type of what comes `before` it is unknown."""
    receiver = "".join(before[-1:])
    language, is_distinctive = language_of(path), bool(_SEVERAL_WORDS.search(target.name))
    if target.language != language or bool(receiver) != bool(target.owner):
        return False
    if not receiver:
        # A script's global, or a framework's automatic import.
        is_own = target.spellings is None
        return language == JAVASCRIPT and is_own and target.is_unique and is_distinctive
    resembles = _resembles(receiver, target.owner)
    # The file may know a type of that name: the target's, or a lookalike.
    if known := resolver.resolve(path, f"{target.owner}.{target.name}"):
        is_ours = any(map(target.is_meant_by, known))
        return is_ours and (resembles or (target.is_unique and is_distinctive))
    if target.spellings is not None:
        return False
    if resembles:
        return not any(_resembles(receiver, rival) for rival in target.rivals if rival)
    return target.is_unique and is_distinctive


def _resembles(variable: str, type_name: str) -> bool:
    """`client`, `payment_client` and `getClient` resemble `PaymentClient`."""
    variable, type_name = (
        n.lstrip(UNKNOWN).replace("_", "").lower() for n in (variable, type_name)
    )
    return len(variable) > 2 and (variable.endswith(type_name) or type_name.endswith(variable))


def labels(uses: Iterable[tuple[str, Target]]) -> dict[int, str]:
    """For each context, the first of its uses, in words."""
    return {t.context_id: f"{path} uses {t.symbol}" for path, t in reversed(list(uses))}
