"""Tell whether the statements directly under a comment now do something else.

Most edits there are renames, new arguments and formatting, so only these count: a statement that
is deleted, replaced, reordered or put under a loop or condition; a changed value or operator; and
the coming or going of something that the comment names.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice, pairwise, takewhile

from contexts.words import search_terms, terms
from ingestion.freshness.parsed_file import ParsedFile, fold, last_word
from ingestion.freshness.statements import Statement, indent_of, is_name, read_statements
from ingestion.syntax import Comment

# How many statements a comment is about at most, and how far on they are looked for.
_PARAGRAPH = 6
_SEARCHED = 40
# A function or block this short is all about its comment.
_SHORT_BODY = 3
# Deep inside a long call, a value is no longer what the comment is about.
_TOKENS_COMPARED = 60
# Tokens in a statement that has few values, and in one that has a single one.
_SHORT_STATEMENT = 20
_ASSIGNMENT = 6
_SAME_STATEMENT = 0.6
_BLOCKS = {"for": "loop", "foreach": "loop", "while": "loop", "loop": "loop", "do": "loop"}
_BLOCKS |= {"if": "if", "unless": "if", "try": "try", "begin": "try"}
_ITERATORS = {"times", "each", "forEach", "for_each"}
_SWITCHES = {"true", "false", "0", "none", "null", "nil", "yes", "no", "on", "off"}
_OPERATORS = {"==", "!=", "<", ">", "<=", ">=", "and", "or", "+", "-", "min", "max", "any", "all"}
_EXITS = {"return", "raise", "throw", "break", "continue", "pass"}
_DIAGNOSTICS = {"assert", "log", "logger", "logging", "print", "console"}
_DEMANDS = re.compile(r"\b(?:must|never|always|should|do not|don't|avoid|only)\b", re.IGNORECASE)
_PLAIN_STRING = re.compile(r'"[\w.-]*"')
_FORBIDS = re.compile(
    r"(?:\b(?:not|never|no|avoid|without|instead of|rather than)|n't)\b(?: (?:use|call|add)\b)?",
    re.IGNORECASE,
)


def changes_under_comment(
    old: ParsedFile, was: Comment, new: ParsedFile, now: Comment
) -> list[str]:
    """A short description of each change under the comment, which is `was` and then `now`."""
    if old.outline.language != new.outline.language or old.outline.parsed != new.outline.parsed:
        return []
    before, after = _CommentedCode(old, was), _CommentedCode(new, now)
    if before.is_description:
        dropped = (step for step in before.paragraph if _is_dropped_step(step, before, after))
        return [f"no {min(step.calls)}" for step in dropped]
    looped = _FORBIDS.search(was.text) and before.paragraph and after.is_in_loop > before.is_in_loop
    if looped and before.subject_name == after.subject_name:
        return ["loop around the comment"]
    if not before.paragraph or _tokens(before.paragraph) == _tokens(after.paragraph):
        return []
    if _moved_into(before.paragraph[0], before, after):
        return []
    return sorted({*_statement_changes(before, after), *_named_changes(before, after)})


class _CommentedCode:
    """The code that a comment is about."""

    def __init__(self, file: ParsedFile, comment: Comment) -> None:
        self.file, self.comment = file, comment
        start = comment.start if comment.is_trailing else comment.end + 1
        indent = indent_of(file.lines[comment.start - 1])
        following = islice(read_statements(file.code, start), _SEARCHED)
        # The rest of the comment's block.
        self.block = list(takewhile(lambda statement: statement.indent >= indent, following))
        self.subject = subject = file.outline.subject_of(comment)
        self.subject_name = last_word(subject.name) if subject else ""
        self.on_definition = bool(subject and self.block and subject.start == self.block[0].start)
        # Such a comment outlives a new way of doing the same.
        self.describes_interface = self.on_definition or comment.is_doc
        self.is_demand = bool(_DEMANDS.search(comment.text))
        # Documentation that says what a definition is, and asks nothing of it. Go's starts so.
        starts_with_name = self.on_definition and comment.text.split()[:1] == [self.subject_name]
        self.is_description = (comment.is_doc or starts_with_name) and not self.is_demand
        self.paragraph = self._paragraph(start)
        # The first statement, with its body if that is short.
        body = self._body(self.paragraph[0]) if self.paragraph else []
        self.direct = self.paragraph[:1] + (body if len(body) <= _SHORT_BODY else [])

    def _paragraph(self, start: int) -> list[Statement]:
        """Up to an empty line or the next comment."""
        if self.comment.is_trailing:
            return [statement for statement in self.block[:1] if statement.start == start]
        if self.comment.is_doc and not self.on_definition:
            # A docstring inside a definition that has no members.
            owners = {name.rpartition(".")[0] for name in self.file.names}
            in_function = self.subject and self.subject.name not in owners
            return self.block if in_function and len(self.block) <= _SHORT_BODY else []
        if self.on_definition:
            body = self._body(self.block[0])
            return self.block[: 1 + (len(body) if len(body) <= _SHORT_BODY else 0)]
        found: list[Statement] = []
        for statement in self.block[:_PARAGRAPH]:
            if statement.start > start:
                break
            found.append(statement)
            start = statement.end + 1
        return found

    def _body(self, head: Statement) -> list[Statement]:
        later = self.block[self.block.index(head) + 1 :]
        return list(takewhile(lambda statement: statement.indent > head.indent, later))

    def counterpart(self, statement: Statement) -> Statement | None:
        """What a statement of the other version has become here."""
        scores = [(_likeness(statement, other), other) for other in self.block]
        score, best = max(scores, key=lambda pair: pair[0], default=(0, None))
        return best if score >= _SAME_STATEMENT else None

    def blocks_around(self, statement: Statement) -> set[str]:
        """The kinds of block that open between the comment and the statement."""
        return _open_blocks(self.block[: self.block.index(statement)], statement.indent)

    @cached_property
    def above(self) -> list[Statement]:
        """The statements of its definition that come before the comment."""
        head, start = self.file.code[: self.comment.start - 1], self.comment.start
        return list(read_statements(head, self.subject.start if self.subject else start))

    @property
    def is_in_loop(self) -> bool:
        indent = indent_of(self.file.lines[self.comment.start - 1])
        return "loop" in _open_blocks(self.above, indent)

    @property
    def is_in_async_code(self) -> bool:
        lines = self.file.code[self.subject.start - 1 : self.subject.end] if self.subject else []
        return "async" in "".join(lines)


def _moved_into(first: Statement, before: _CommentedCode, after: _CommentedCode) -> bool:
    """Whether the comment went below its statement, or into a function that this calls."""
    was, now = (
        any(statement.tokens[-len(first.tokens) :] == first.tokens for statement in side.above[-1:])
        for side in (before, after)
    )
    return now > was or after.subject_name in first.calls - {before.subject_name}


def _open_blocks(earlier: list[Statement], indent: int) -> set[str]:
    """The kinds of block that these statements leave open around a line with that indentation."""
    kinds = set()
    for statement in reversed(earlier):
        if statement.indent < indent:
            kinds.add("loop" if _iterates(statement) else _BLOCKS.get(statement.head, ""))
            indent = statement.indent
    return kinds - {""}


def _iterates(statement: Statement) -> bool:
    """A loop written as a call, such as `3.times do` or `items.forEach(…)`."""
    return any(token.rpartition(".")[2] in _ITERATORS for token in statement.tokens)


def _statement_changes(before: _CommentedCode, after: _CommentedCode) -> Iterator[str]:
    for old in before.paragraph:
        new, direct = after.counterpart(old), old in before.direct
        if old is before.paragraph[0] and not before.describes_interface:
            yield from _first_statement_changes(old, new, before, after)
        elif _is_dropped_step(old, before, after):
            yield f"no {min(old.calls)}"
        if new is None or (new.tokens != old.tokens and new.tokens in _tokens(before.block)):
            continue
        yield from _value_changes(old, new, direct, before.comment)
        if "await" in old.names - new.names and old.calls <= new.calls and after.is_in_async_code:
            yield "no await"
        if direct and old.calls:
            blocks = _changed_blocks(old, new, before, after)
            yield from (f"{kind} around {min(old.calls)}" for kind in blocks)


def _changed_blocks(
    old: Statement, new: Statement, before: _CommentedCode, after: _CommentedCode
) -> set[str]:
    """The kinds of block that a statement was put into."""
    blocks = after.blocks_around(new) - before.blocks_around(old)
    if _iterates(new) and not any(map(_iterates, before.block)):
        blocks.add("loop")
    # Further down, a like statement under a condition is another one. `a && f()` had a condition.
    if new not in after.paragraph + after.direct or "and" in old.tokens:
        return blocks & {"loop"}
    swallows = ("pass",) in _tokens(after.block[:_PARAGRAPH])
    return blocks if before.is_demand or swallows else blocks - {"try"}


def _first_statement_changes(
    old: Statement, new: Statement | None, before: _CommentedCode, after: _CommentedCode
) -> Iterator[str]:
    first = after.block[0] if after.block else None
    others = _tokens(before.block[1:])
    if new is None or (new.tokens != old.tokens and new.tokens in others):
        deleted = first is None or first.tokens in others or first.tokens == ("pass",)
        nearby = set().union(*(statement.names for statement in after.block[:_PARAGRAPH]))
        replaced = bool(old.calls) and old.calls.isdisjoint(nearby) and not _same_test(old, first)
        # Other calls are most often another way to do the same.
        replaced &= before.is_demand or not (first and (first.calls or first.head != old.head))
        deleted &= before.is_demand or not _only_binds_a_name(old)
        if deleted or (replaced and _left_the_file(old, before, after)):
            yield f"no {' '.join(old.tokens[:8])}"
    elif first and first is not new and old.calls and first.calls:
        if first.tokens in _tokens(before.paragraph[1:]):
            yield f"{min(first.calls)} before {min(old.calls)}"
    elif len(lost := old.calls - new.calls) == len(came := new.calls - old.calls) == 1:
        [was], [now] = lost, came
        renamed = not set(terms(was)).isdisjoint(terms(now)) or before.file.definitions(was)
        only_change = tuple(now if token == was else token for token in old.tokens) == new.tokens
        if not renamed and len(old.calls) == 1 and (only_change or before.is_demand):
            yield f"{now} for {was}"


def _only_binds_a_name(statement: Statement) -> bool:
    """An import, or an assignment to a local variable."""
    return statement.head in ("import", "from") or statement.tokens[1:2] == ("=",)


def _same_test(old: Statement, new: Statement | None) -> bool:
    """Whether a condition still tests the field that it used to look up, in whatever form."""
    fields = _terms(name for dot, name in pairwise(old.tokens) if dot == ".")
    if new is None or not old.head == new.head == "if":
        return False
    return not fields.isdisjoint(_terms(new.names))


def _left_the_file(statement: Statement, before: _CommentedCode, after: _CommentedCode) -> bool:
    """One that is still somewhere in the file was moved, as into a helper."""
    was, now = (_tokens(read_statements(side.file.code, 1)) for side in (before, after))
    return now.count(statement.tokens) < was.count(statement.tokens)


def _is_dropped_step(old: Statement, before: _CommentedCode, after: _CommentedCode) -> bool:
    """A call made for its effect, deleted from a short paragraph with nothing in its place."""
    rest = [tokens for tokens in _tokens(before.paragraph) if tokens != old.tokens]
    effect = bool(old.calls) and "=" not in old.tokens[: old.tokens.index("(")]
    short = len(rest) < _SHORT_BODY and rest == _tokens(after.paragraph)
    if not (effect and short and _DIAGNOSTICS.isdisjoint(old.names)):
        return False
    return _calls_of(old, after.block) < _calls_of(old, before.block) and _left_the_file(
        old, before, after
    )


def _calls_of(statement: Statement, block: list[Statement]) -> int:
    return sum(not statement.calls.isdisjoint(other.calls) for other in block)


def _value_changes(old: Statement, new: Statement, direct: bool, comment: Comment) -> Iterator[str]:
    """Further from the comment, only a switch that is turned on or off counts."""
    one, other = (statement.tokens[:_TOKENS_COMPARED] for statement in (old, new))
    for tag, i, j, k, m in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        was, now = " ".join(one[i:j]).lower(), " ".join(other[k:m]).lower()
        if tag == "equal" or was == now:
            continue
        same_place = one[max(0, i - 2) : i] == other[max(0, k - 2) : k]
        # Of a statement's many values, a comment is about those that it names.
        key = one[i - 2 : i - 1] if one[i - 1 : i] in (("=",), (":",)) else ()
        named = not (_terms(key) | _terms([was]) - _terms([now])).isdisjoint(terms(comment.text))
        if was[:1] == '"':
            relevant = named or (len(one) <= _ASSIGNMENT and bool(_PLAIN_STRING.fullmatch(was)))
        else:
            relevant = named or len(one) <= _SHORT_STATEMENT
        values = same_place and relevant and _is_value(was) and _is_value(now)
        if direct:
            same_kind = values or {was, now} <= _OPERATORS or {was, now} <= _EXITS
            counts = same_kind or ({was, now} == {"", "not"} and old.names ^ new.names <= {"not"})
        else:
            is_counter = _BLOCKS.get(old.head) == "loop"
            counts = values and not is_counter and not _SWITCHES.isdisjoint((was, now))
        if counts:
            yield f"{now} for {was}"


def _is_value(token: str) -> bool:
    """A string with spaces is a message, whose wording changes nothing."""
    return " " not in token and (token in _SWITCHES or token[:1].isdigit() or token[:1] == '"')


def _named_changes(before: _CommentedCode, after: _CommentedCode) -> Iterator[str]:
    """A call or keyword argument that the comment names is gone, or one that it forbids came."""
    named = set(search_terms(before.comment.text))
    lost = _terms(_actions(before.paragraph)) - _terms(_all_names(after.block))
    if not before.describes_interface and (before.is_demand or "`" in before.comment.text):
        yield from (f"no {term}" for term in named & lost if _is_whole(term, before.paragraph))
    came = _terms(_actions(after.paragraph)) - _terms(_all_names(before.block))
    for match in _FORBIDS.finditer(before.comment.text):
        forbidden = search_terms(before.comment.text[match.end() :])[:1]
        yield from came.intersection(forbidden)


def _actions(statements: Iterable[Statement]) -> Iterator[str]:
    """The names of calls, keyword arguments and decorators."""
    for statement in statements:
        tokens = statement.tokens
        yield from statement.calls
        inside = tokens[tokens.index("(") :] if "(" in tokens else ()
        yield from (name for name, after in pairwise(inside) if after == "=" and is_name(name))
        yield from tokens[1:2] if tokens[0] == "@" else ()


def _is_whole(term: str, statements: Iterable[Statement]) -> bool:
    return any(terms(name) == [term] for name in _actions(statements))


def _all_names(statements: Iterable[Statement]) -> Iterator[str]:
    return (name for statement in statements for name in statement.names)


def _terms(names: Iterable[str]) -> set[str]:
    return set(terms(" ".join(names)))


def _tokens(statements: Iterable[Statement]) -> list[tuple[str, ...]]:
    return [statement.tokens for statement in statements]


def _likeness(one: Statement, other: Statement) -> float:
    """How many tokens they share, in order: from 0 to 1, or 2 if they are equal."""
    if one.tokens == other.tokens:
        return 2
    old, new = (tuple(map(fold, s.tokens[:_TOKENS_COMPARED])) for s in (one, other))
    if {fold(name) for name in one.names - _EXITS}.isdisjoint(new):
        return 0
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    shared = sum(block.size for block in matcher.get_matching_blocks())
    return shared / len(old) / 2 + matcher.ratio() / 2
