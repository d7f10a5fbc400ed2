"""What is asked and what is answered."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from contexts.errors import Invalid
from contexts.models import Context, Repository

MAX_ANSWER = 6_000
MAX_ENTRIES = 10_000
MAX_ENTRY_LENGTH = 4_096
# Only the beginning of a longer intent is searched for.
INTENT_READ = 2_000


@dataclass(frozen=True, kw_only=True)
class Query:
    """With no paths, symbols, intent or ids, it asks for the briefing."""

    # From the repository root.
    paths: Sequence[str] = ()
    symbols: Sequence[str] = ()
    intent: str = ""
    # Text that the agent has just written. Rules with no path that bear on it come last.
    written: str = ""
    # Contexts that the caller has found to apply, each with why, such as "a.py uses charge".
    also: Mapping[int, str] = field(default_factory=dict)
    # Particular contexts, as when an earlier answer shortened them.
    ids: Sequence[int] = ()
    # How many matches earlier answers to the same query have shown.
    offset: int = 0
    # Contexts that the caller already has.
    exclude: Collection[int] = frozenset()
    skip: Callable[[Context], bool] | None = None
    # May give one line that stands for a context, which the agent has before it anyway.
    brief: Callable[[Context], str | None] = lambda context: None
    # For text that nobody meant as a query, such as a prompt: of contexts with a path, only
    # clear matches count, and the answer waits for no index.
    strong_only: bool = False
    # False keeps the embedding model unloaded, for a process that must end soon.
    by_meaning: bool = True
    # Whether the organization's contexts appear even when nothing ties them to the query.
    all_standards: bool = True
    budget: int = MAX_ANSWER
    # The organization's sequence number, if this same request has read it, which saves a query.
    as_of: int | None = None

    def __post_init__(self) -> None:
        for name in ("paths", "symbols", "ids", "also"):
            entries = getattr(self, name)
            if len(entries) > MAX_ENTRIES:
                raise Invalid(name, f"has {len(entries):,} entries; the limit is {MAX_ENTRIES:,}")
            if any(len(str(entry)) > MAX_ENTRY_LENGTH for entry in entries):
                raise Invalid(name, f"an entry is longer than {MAX_ENTRY_LENGTH:,} characters")
        if self.offset < 0:
            raise Invalid("offset", "must be 0 or more")
        object.__setattr__(self, "paths", _distinct(self.paths))
        object.__setattr__(self, "symbols", _distinct(self.symbols))
        intent = self.intent.strip()[:INTENT_READ]
        object.__setattr__(self, "intent", intent.encode(errors="replace").decode())

    @property
    def is_briefing(self) -> bool:
        return not (
            self.paths or self.symbols or self.intent or self.ids or self.written or self.also
        )


def _distinct(entries: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, entries))))


class CheckoutView(Protocol):
    """The caller's own checkout, which may be ahead of the default branch or behind it."""

    def other_names(self, path: str) -> Iterable[str]:
        """What a path of this checkout is called in stored scopes, if it has been renamed."""

    def adjust(self, context: Context) -> Context | None:
        """The context as it holds here, or None to withhold it.

        The argument is shared between requests: to change it, return a copy.
        """


class ContextMatch(NamedTuple):
    context: Context
    # Why it matched, in words for a person.
    reasons: tuple[str, ...]
    # Why it applies, for the agent, where its scope does not show that.
    label: str = ""


class Answer(NamedTuple):
    repository: Repository | None
    # What `text` shows, best first: the repository's contexts, then the organization's.
    matches: list[ContextMatch]
    omitted: int
    text: str
    # For people, not part of `text`: for example, that search by meaning is unavailable.
    warnings: tuple[str, ...] = ()
    # The model or an index was not ready yet, so the same query may find more later.
    is_partial: bool = False

    @property
    def ids(self) -> list[int]:
        return [match.context.pk for match in self.matches]
