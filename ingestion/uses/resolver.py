"""What each name of a chain stands for, through imports, aliases, re-exports and types."""

import posixpath
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from ingestion.uses.facts import UNKNOWN
from ingestion.uses.languages import GO, JAVASCRIPT, PYTHON, language_of
from ingestion.uses.modules import Module, SourceTree

_MOST_DEPTH = 40
_MOST_MEANINGS = 8


class Definition(NamedTuple):
    path: str
    # `name` or `Type.member`.
    name: str


class External(NamedTuple):
    """Something of another package, as `module.name.member`."""

    spelling: str


Meaning = Definition | Module | External


def external_module(language: str, name: str) -> str:
    """A script package's inner folders differ between its source and its build, so they go."""
    if language != JAVASCRIPT:
        return name
    parts = name.split("/")
    count = 2 if name.startswith("@") else 1
    inner = [part.partition(".")[0] for part in parts[count:]]
    return "/".join(parts[:count] + [part for part in inner if part != "index"][-1:])


class Resolver:
    def __init__(self, tree: SourceTree) -> None:
        self._tree = tree
        self._known: dict[Hashable, list[Meaning]] = {}
        self._depth = 0

    def steps(self, path: str, chain: str) -> Iterator[list[Meaning]]:
        """For each name of a chain in a file, what it may mean; nothing where that is unknown."""
        head, *members = chain.split(".")
        meanings = [] if head == UNKNOWN else self._visible(path, head)
        yield meanings
        for member in members:
            if not member.startswith(UNKNOWN):
                meanings = [each for owner in meanings for each in self._member(owner, member)]
                meanings = meanings[:_MOST_MEANINGS]
            yield meanings

    def resolve(self, path: str, chain: str) -> list[Meaning]:
        return list(self.steps(path, chain))[-1]

    def _once(self, key: Hashable, find: Callable[[], list[Meaning]]) -> list[Meaning]:
        """Modules import each other, so a search that comes back to itself finds nothing."""
        if key not in self._known:
            if self._depth >= _MOST_DEPTH:
                return []
            self._known[key] = []
            self._depth += 1
            self._known[key] = list(dict.fromkeys(find()))
            self._depth -= 1
        return self._known[key]

    def _visible(self, path: str, name: str) -> list[Meaning]:
        def find() -> list[Meaning]:
            if not (facts := self._tree.facts(path)):
                return []
            found = self._imported(path, *facts.imports[name]) if name in facts.imports else []
            # A Go file's imports hide its package's names; elsewhere both may be meant.
            if not (found and language_of(path) == GO and name not in facts.definitions):
                found = self._defined(path, name) + found
            stars = (self._imported(path, module, name) for module in facts.stars)
            if found or name == "default":
                return found
            each = [meaning for meanings in stars for meaning in meanings]
            return [meaning for meaning in each if not isinstance(meaning, External)] or each

        return self._once((path, name), find)

    def _defined(self, path: str, name: str) -> list[Meaning]:
        """In the file or, for Go, anywhere in its package."""
        is_go = language_of(path) == GO
        files = self._tree.files_of(Module(GO, posixpath.dirname(path))) if is_go else [path]
        facts = ((file, self._tree.facts(file)) for file in files)
        return [Definition(file, name) for file, each in facts if each and name in each.definitions]

    def _imported(self, path: str, module: str, name: str) -> list[Meaning]:
        if not module:
            return self.resolve(path, name)
        found: Meaning | None = self._tree.find(path, module)
        if found is None:
            found = External(external_module(language_of(path), module))
        meanings = self._member(found, name) if name else []
        # What CommonJS exports is both the module and its default.
        if isinstance(found, Module) and found.language == JAVASCRIPT and name in ("", "default"):
            return self._member(found, "default") + ([] if meanings else [found])
        return meanings if name else [found]

    def _member(self, owner: Meaning, name: str) -> list[Meaning]:
        if isinstance(owner, External):
            return [External(f"{owner.spelling}.{name}")]
        if isinstance(owner, Module):
            return self._once(("module", owner, name), lambda: self._exported(owner, name))
        return self._once(("type", owner, name), lambda: self._of_type(owner, name))

    def _exported(self, module: Module, name: str) -> list[Meaning]:
        files = self._tree.files_of(module)
        if module.language == GO:
            defined = self._defined(files[0], name) if files else []
            return [each for found in defined for each in self._visible(found[0], name)]
        found = self._visible(files[0], name) if files else []
        if module.language == PYTHON and all(isinstance(each, External) for each in found):
            inner = self._tree.python_module(posixpath.join(module.path, name))
            return [inner] if inner else found
        return found

    def _of_type(self, owner: Definition, name: str) -> list[Meaning]:
        if own := self._defined(owner.path, f"{owner.name}.{name}"):
            return own
        facts = self._tree.facts(owner.path)
        chains = facts.definitions[owner.name] if facts else []
        types = (each for chain in chains for each in self.resolve(owner.path, chain))
        return [each for type_ in types for each in self._member(type_, name)]
