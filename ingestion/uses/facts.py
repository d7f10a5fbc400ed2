"""What one source file imports, defines and refers to, whatever the rest of the repository holds.

A chain is a dotted expression without its arguments: `connect(url).charge(5)` is `connect.charge`.
Calling, indexing, inheriting and being an instance are all one relation here: a name has the
members of its *types*, which are the chains that it is assigned, annotated with or returns.

Patterns read all this in a fraction of a parser's time, and also from a half-written file.
Start one with a set of characters, or each of its alternatives with a literal: only then does `re`
skip ahead instead of trying every position.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# Heads a chain that starts at a local variable of unknown type. Within a chain, it goes before
# the name of the variable that holds what came before, in case that type cannot be found.
UNKNOWN = "?"
NAME = r"[^\W\d][\w$]*+"
_ARGUMENTS = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)|\[[^\[\]]*+\]"
_MEMBERS = rf"(?:(?=[.(\[])(?:{_ARGUMENTS})*+\.{NAME}){{0,12}}+"
CHAIN = NAME + _MEMBERS

_BRACKETED = re.compile(_ARGUMENTS)
_DOTTED = re.compile(rf"{NAME}(?:\.{NAME})*+")
# Looking ahead finds the chains in another's arguments too. A keyword argument is none.
_REFERENCE = re.compile(rf"([^\W\d](?<![\w$.].)[\w$]*+)(?!=[^=])(?=({_MEMBERS}))")
_REFERENCE_BUT_NO_KEY = re.compile(f"{_REFERENCE.pattern}(?!: )")
_SPACED_DOT = re.compile(r"\n[ \t]*+\??\.(?!\.)|\.\n[ \t]*+|\?\.|!\.")
_FIELD = re.compile(rf"({NAME})(?:: *({NAME}))?")
_INDENTATION = re.compile(r"\n[ \t]++")
_UNINDENTED = re.compile(r"\n(?=[\w@$])")
_INDENT = re.compile(r"\n([ \t]++)[\w@#$*]")
_ALIAS = re.compile(rf"\s*=\s*({NAME}(?:\.{NAME})*+);?\s*\Z")
_MOST_TYPES = 6


class Facts(NamedTuple):
    # A local name, with the module and the name in it; "" is this file, or the module itself.
    imports: dict[str, tuple[str, str]]
    # Modules whose every name is imported or exported.
    stars: list[str]
    # `name` or `Type.member`, with its types.
    definitions: dict[str, list[str]]
    # Chains, in which a local variable is replaced by its type.
    references: list[str]


@dataclass(frozen=True)
class Syntax:
    # Gives the code without comments, strings and imports, having noted the imports.
    strip: Callable[[str, Facts], str]
    # At the start of an unindented statement: its `name`, and the `owner` of a method. `holds` is
    # set if its body lists members; with no name, those are the file's own definitions.
    definition: re.Pattern[str]
    # After one indent: the `name` of a member.
    member: str
    # Each match lists local variables, in its first group that is set.
    declarations: re.Pattern[str]
    # The names in such a list.
    declared: re.Pattern[str]
    # A `name`, or `fields` taken apart, with a `value` or `type`. `own` makes it the type's member.
    bindings: tuple[re.Pattern[str], ...]
    # The `value` or `type` of the definition itself: what it returns or inherits.
    results: tuple[re.Pattern[str], ...]
    # The names by which a method calls its own object.
    receivers: frozenset[str] = frozenset()
    # Whether `key` in `{key: value}` is an expression, and not just a label.
    evaluates_keys: bool = False
    # Anywhere in a type's body: the `value` of a type whose members it has too.
    embedded: re.Pattern[str] | None = None


def read_with(syntax: Syntax, text: str) -> Facts:
    facts = Facts({}, [], {}, [])
    code = _SPACED_DOT.sub(".", syntax.strip(text, facts).replace("...", " "))
    references: set[str] = set()
    for block in _blocks(syntax, code):
        references.update(_read_block(syntax, block, facts))
    facts.references.extend(sorted(references))
    return facts


class _Block(NamedTuple):
    """A top-level statement or one member of a type, within which a name has one meaning."""

    # From the line break before it.
    text: str
    name: str
    owner: str
    # Where the text goes on after the name.
    body: int
    embedded: Sequence[str] = ()


def _blocks(syntax: Syntax, code: str) -> Iterator[_Block]:
    for statement in _UNINDENTED.split(code):
        statement = f"\n{statement}"
        if not (head := syntax.definition.match(statement, 1)):
            yield _Block(statement, "", "", 0)
            continue
        parts = head.groupdict()
        name, body = parts["name"] or "", max(0, head.end("name"))
        if parts["holds"] is None:
            yield _Block(statement, name, parts.get("owner") or "", body)
            continue
        if "\n" not in statement.strip():
            statement = statement[:body] + re.sub(r"([{};]) *", "\\1\n ", statement[body:])
        indent = found[1] if (found := _INDENT.search(statement)) else " "
        members = list(re.finditer(f"\n{indent}(?:{syntax.member})", statement))
        ends = [member.start() for member in members] + [len(statement)]
        embedded = syntax.embedded.findall(statement) if syntax.embedded else ()
        yield _Block(statement[: ends[0]], name, "", body, embedded)
        for member, end in zip(members, ends[1:], strict=True):
            start = member.start()
            yield _Block(statement[start:end], member["name"], name, member.end("name") - start)


@dataclass
class _Locals:
    """The variables of one block."""

    owner: str
    receivers: frozenset[str]
    names: set[str]
    types: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _found: dict[tuple[str, ...], list[str]] = field(default_factory=dict)

    def expand(self, chain: str, within: tuple[str, ...] = ()) -> list[str]:
        """The chain as it would be written outside the block."""
        head, dot, rest = chain.partition(".")
        if head in self.receivers:
            return [f"{self.owner or UNKNOWN}{dot}{rest}"]
        # In `view := view.New()` the second `view` is not the variable yet.
        if head not in self.names or (dot and chain in self.types.get(head, ())):
            return [chain]
        if not (types := self._outer_types(head, within)):
            return [f"{UNKNOWN}.{chain}"]
        return [f"{each}.{UNKNOWN}{chain}" for each in types] if dot else types

    def _outer_types(self, name: str, within: tuple[str, ...]) -> list[str]:
        if name not in self.types or name in within or len(within) == 3:
            return []
        if (trail := (*within, name)) not in self._found:
            outer = [each for type_ in self.types[name] for each in self.expand(type_, trail)]
            self._found[trail] = outer[:_MOST_TYPES]
        return self._found[trail]


def _read_block(syntax: Syntax, block: _Block, facts: Facts) -> Iterable[str]:
    # Within a block depth means nothing, and every space would be a place to try a pattern.
    # So patterns see any indent as one space.
    head = _INDENTATION.sub("\n ", block.text[: block.body])
    text, owner = head + _INDENTATION.sub("\n ", block.text[block.body :]), block.owner
    lists = ",".join(map("".join, syntax.declarations.findall(text)))
    local = _Locals(owner, syntax.receivers, set(syntax.declared.findall(lists)))
    own: list[tuple[str, list[str]]] = []
    for pattern in syntax.bindings:
        for found in pattern.finditer(text):
            name = found["name"]
            is_member = owner and "own" in pattern.groupindex and found["own"]
            # Most matches are keys and arguments.
            if name and not (name in local.names or is_member or name == block.name):
                continue
            types = _types(found.groupdict())
            if is_member:
                own.append((f"{owner}.{name}", types))
            if not name:
                for key, renamed in _FIELD.findall(found["fields"]):
                    local.types[renamed or key] += [f"{type_}.{key}" for type_ in types]
            elif len(local.types[name]) < _MOST_TYPES:
                local.types[name] += types
    if block.name:
        results = (found for pattern in syntax.results for found in pattern.finditer(text))
        types = [type_ for found in results for type_ in _types(found.groupdict())]
        name = f"{owner}.{block.name}" if owner else block.name
        own.append((name, [*local.types.get(block.name, ()), *block.embedded, *types]))
        if not owner and (alias := _ALIAS.match(text, len(head))):
            facts.imports.setdefault(name, ("", alias[1]))
    for name, types in own:
        known = facts.definitions.setdefault(name, [])
        outer = (each for type_ in types for each in local.expand(type_) if each[0] != UNKNOWN)
        known[:] = list(dict.fromkeys([*known, *outer]))[:_MOST_TYPES]
    reference = _REFERENCE if syntax.evaluates_keys else _REFERENCE_BUT_NO_KEY
    chains: list[str] = []
    for name, members in set(reference.findall(text, len(head))):
        chain = name + _without_arguments(members) if members else name
        if name not in local.names and name not in local.receivers:
            chains.append(chain)
        elif members:
            chains += local.expand(chain)
        elif name in local.types or name in local.receivers:
            chains += [each for each in local.expand(name) if each[0] != UNKNOWN]
    return chains


def _types(parts: dict[str, str | None]) -> list[str]:
    if value := parts.get("value"):
        return [_without_arguments(value)]
    # Built-in types are spelt in lower case, and `list[Client]` stands for its elements.
    return [each for each in _DOTTED.findall(parts.get("type") or "") if not each.islower()]


def _without_arguments(chain: str) -> str:
    return _BRACKETED.sub("", chain) if "(" in chain or "[" in chain else chain
