"""Follow a symbol through moves and renames, and tell whether it was largely rewritten."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from contexts.scope import covers
from ingestion.freshness.anchor import FOUND, Part, State, digest_of
from ingestion.freshness.parsed_file import (
    ParsedFile,
    fold,
    last_word,
    name_parts,
    share_kept,
    similarity,
    vocabulary,
)
from ingestion.freshness.passages import FoundPassage, TrackedPassage
from ingestion.freshness.tree_diff import BaselineDiff, TreeDiff
from ingestion.syntax.grammars import grammar_for

# With less than this share of its code left, a symbol counts as rewritten.
REWRITTEN = 0.4
# How alike a definition elsewhere must be, under another name and under the same one.
_RENAMED = 0.65
_SAME_NAME = 0.3
# Across many commits more code is compared, so a chance resemblance is likelier.
_RESTORED = 0.85
# A body with fewer distinct tokens resembles too many others.
_DISTINCTIVE = 3
_FILES_TRIED = 10
# The code that a comment is about: so many tokens after it, of which this share must remain.
_TOKENS_UNDER = 8
_TOKENS_KEPT = 0.6
# The same in lines, to find it without its comment. Shorter lines are found anywhere.
_LINES_UNDER = 6
_TELLING_LINE = 16


def find_symbol(name: str, file: ParsedFile) -> Part | None:
    """The symbol's definition in this file, or else a mention of it."""
    if definitions := file.definitions(name):
        return Part(name, State.PRESENT, file.path, file.blob, definitions[0].start)
    if file.mentions(name):
        return Part(name, State.PRESENT, file.path, file.blob, defined=False)
    return None


def await_symbol(part: Part, scopes: Sequence[str], diff: TreeDiff) -> Part:
    """Look for a symbol not seen yet. A squash or rename before the merge makes no difference."""
    named = [file for scope in scopes if (file := diff.tree.file(scope))]
    written = list(_written_with_name(part.name, "".join(scopes[:1]), diff))
    in_scope = [s for s in written if not scopes or any(covers(p, s.path) for p in scopes)]
    for file in named + in_scope:
        seen = find_symbol(part.name, file)
        if seen and (seen.defined or file in named):
            return seen.as_baseline()
    if part.state == State.AWAITED and not any(map(diff.tree.has, scopes)) and _is_rare(part.name):
        files = [s for s in written if diff.is_new(s.path) and s.definitions(part.name)]
        if len(files) == 1 and (seen := find_symbol(part.name, files[0])):
            return seen.as_baseline()
    return part


def follow_symbol(
    part: Part, diff: TreeDiff, files: list[str], passages: Sequence[TrackedPassage]
) -> list[Part]:
    """`files` are its file's successors. Empty if its code is in no symbol any more."""
    tree = diff.tree
    if part.state in FOUND and tree.files.get(part.path) == part.blob:
        return [part]
    parsed = [file for path in files if (file := tree.file(path))]
    if len(parsed) < len(files):
        return [replace(part, path=files[0])]
    old = tree.reader.file(part.path, part.blob)
    if not part.defined:
        return [_follow_mention(part, diff, parsed)]
    # A syntax error garbles the definitions around it. The next version that parses will tell.
    broken = [s for s in parsed if old and old.outline.parsed and not s.outline.parsed]
    if broken and broken[0].mentions(part.name):
        return [replace(part, path=broken[0].path)]
    comments = [(p.before, p.after) for p in passages if p.before and p.after]
    comments = [
        (before, after)
        for before, after in comments
        if _is_about(before, part.name, part.path) and _is_unique(before) and _is_unique(after)
    ]
    # A comment that took its code along shows best where the context belongs.
    for before, after in comments:
        if _has_the_same_code_under(before, after):
            return _with_comment(part, diff, before, after)

    stayed = next((file for file in parsed if file.definitions(part.name)), None)
    here = stayed and _compared_with_baseline(part, diff, stayed, part.name)
    if here and (here.state == State.PRESENT or part.state == State.ALTERED):
        return [here]
    renamed = _RESTORED if part.state == State.LOST else _RENAMED
    if found := old and find_definition(old, part.name, diff, files, bool(here), renamed):
        there = _compared_with_baseline(part, diff, *found)
        # Its code was extracted into a helper. People still call it, and now read the helper too.
        if here and last_word(there.name) != last_word(here.name):
            return [here.with_state(State.PRESENT).as_baseline(), there]
        return [there]
    for passage in passages:
        if holder := _with_lines_under(part, diff, passage):
            return [here, holder] if here else [holder]
    if here:
        return [here]
    if unparsed := next((file for file in parsed if not file.outline.parsed), None):
        if unparsed.mentions(part.name):
            return [replace(part, path=unparsed.path)]
        return [replace(part.with_state(State.ALTERED), path=unparsed.path)]
    for before, after in comments:
        subject = after.file.subject_at(after.match.start)
        if subject and not before.file.definitions(subject.name):
            return [_compared_with_baseline(part, diff, after.file, subject.name)]
    return [replace(part.with_state(State.LOST), path=next(iter(files), part.path))]


def find_definition(
    old: ParsedFile,
    name: str,
    diff: TreeDiff,
    files: Sequence[str],
    shim: bool = False,
    renamed: float = _RENAMED,
) -> tuple[ParsedFile, str] | None:
    """Where a definition went, among code that is new. With `shim`, one of its name remains."""
    if not old.definitions(name):
        return None
    body, ranked = old.body(name), []
    if isinstance(diff, BaselineDiff):
        renamed = _RESTORED
    for file in _candidate_files(old, name, diff, files):
        earlier = diff.earlier(file.path)
        for other in file.names:
            same_word = fold(last_word(other)) == fold(last_word(name))
            score = similarity(body, file.body(other))
            if score < renamed and not same_word:
                continue
            if earlier and earlier.definitions(other):
                # It was there already, so it counts only if it has taken this code over.
                if score < similarity(body, earlier.body(other)) + _SAME_NAME or score < _RENAMED:
                    continue
            elif file.path in files and old.definitions(other):
                continue
            if same_word:
                same_name = fold(other) == fold(name) and _is_rare(name)
                fits = score >= _SAME_NAME or (same_name and not shim)
            else:
                in_place = file.path in files and _in_place(old, name, file, other)
                fits = len(body) >= _DISTINCTIVE or (score == 1 and in_place)
            if fits:
                # Of a class and its only method, or of twins in two classes, the nearer is meant.
                owner, was = (n.rpartition(".")[0] for n in (other, old.definitions(name)[0].name))
                bonus = 0.3 * same_word + 0.1 * (bool(owner) == bool(was)) + 0.1 * (owner == was)
                bonus += 0.05 * (file.path in files)
                ranked.append((score + bonus, file, other))
    best = max(ranked, key=lambda entry: entry[0], default=None)
    return best and best[1:]


def _candidate_files(
    old: ParsedFile, name: str, diff: TreeDiff, files: Sequence[str]
) -> Iterator[ParsedFile]:
    by_name = _written_with_name(name, old.path, diff)
    by_body = diff.written_with(frozenset(old.body(name)), 0.6, old.path)
    seen = set()
    for parsed in (filter(None, map(diff.tree.file, files)), by_body, by_name):
        for file in islice((s for s in parsed if grammar_for(s.path)), _FILES_TRIED):
            if file.path not in seen:
                seen.add(file.path)
                yield file


def _written_with_name(name: str, origin: str, diff: TreeDiff) -> Iterator[ParsedFile]:
    return diff.written_with(frozenset({fold(last_word(name))}), 1, origin)


def _in_place(old: ParsedFile, name: str, new: ParsedFile, other: str) -> bool:
    """Whether `other` follows the definition that `name` followed."""
    index, position = old.names.index(old.definitions(name)[0].name), new.names.index(other)
    return old.names[:index][-1:] == new.names[:position][-1:]


def _is_rare(name: str) -> bool:
    """`Client.charge` and `charge_card` are likely to be unique; `main` is not."""
    word = last_word(name).strip("_")
    return len(name_parts(name)) > 1 or "_" in word or word[1:] != word[1:].lower()


def _compared_with_baseline(part: Part, diff: TreeDiff, file: ParsedFile, name: str) -> Part:
    """The part in its present place, compared with its baseline."""
    first = diff.tree.reader.file(part.first_path, part.first_blob)
    now, body = _placed(part, file, name), file.body(name)
    if first is None:  # A force-push took that version away.
        return now.as_baseline()
    empty = first.is_only_heading(part.first_name)
    if empty or share_kept(first.body(part.first_name), body) >= REWRITTEN:
        return now.with_state(State.PRESENT)
    return now.with_state(State.ALTERED, digest_of(sorted(body.elements())))


def _placed(part: Part, file: ParsedFile, name: str) -> Part:
    definition = file.definitions(name)[0]
    # A spelling of the person's own stays for as long as it finds the definition.
    name = part.name if definition in file.definitions(part.name) else name
    return replace(part, name=name, path=file.path, blob=file.blob, line=definition.start)


def _with_comment(
    part: Part, diff: TreeDiff, before: FoundPassage, after: FoundPassage
) -> list[Part]:
    if _is_about(after, part.name, after.file.path):
        name = part.name
    elif subject := after.file.subject_at(after.match.start):
        name = subject.name
        was = before.file.subject_at(before.match.start)
        whole_type = was not in before.file.definitions(part.name)
        if whole_type and after.file.definitions(owner := name.partition(".")[0]):
            name = owner
    else:
        return []
    now = _compared_with_baseline(part, diff, after.file, name)
    # The comment is about the lines beside it, which hold. The rest is only nearby.
    if now.state == State.ALTERED and part.state == State.PRESENT:
        return [now.with_state(State.PRESENT).as_baseline()]
    return [now]


def _with_lines_under(part: Part, diff: TreeDiff, passage: TrackedPassage) -> Part | None:
    """The definition that took in the lines under a comment, when the comment was dropped."""
    before = passage.before
    if passage.after or not (before and _is_about(before, part.name, part.path)):
        return None
    end = max(symbol.end for symbol in before.file.definitions(part.name))
    under = (line.strip() for line in before.file.code[before.match.end : end])
    lines = set(islice((line for line in under if len(line) >= _TELLING_LINE), _LINES_UNDER))
    enough = max(2, len(lines) / 2)
    words = vocabulary("\n".join(lines))
    for file in islice(diff.written_with(words, 0.5, part.path), _FILES_TRIED):
        came = lines & diff.line_changes(file.path).added
        numbers = (n for n, line in enumerate(file.lines, 1) if line.strip() in came)
        holders = Counter(file.outline.enclosing(n, n) for n in numbers if len(came) >= enough)
        for holder, count in holders.most_common(1):
            if holder and count >= enough:
                return _compared_with_baseline(part, diff, file, holder.name)
    return None


def _is_about(quoted: FoundPassage, name: str, path: str) -> bool:
    line, definitions = quoted.match.start, quoted.file.definitions(name)
    holds = any(definition.start <= line <= definition.end for definition in definitions)
    return quoted.file.path == path and (holds or quoted.file.subject_at(line) in definitions)


def _is_unique(quoted: FoundPassage) -> bool:
    return len(quoted.file.word_index.occurrences(quoted.match.words)) == 1


def _has_the_same_code_under(before: FoundPassage, after: FoundPassage) -> bool:
    comment = before.file.comment_at(before.match.start)
    subject = before.file.subject_at(before.match.start)
    # What follows a comment that introduces a definition is its signature, which says little.
    if not (comment and subject) or comment.start < subject.start:
        return False
    if comment.is_doc and before.file.outline.language == "python":
        return False
    old = before.file.code_after(before.match.start, subject.end, _TOKENS_UNDER)
    holder = after.file.subject_at(after.match.start)
    stop = holder.end if holder else len(after.file.lines)
    new = after.file.code_after(after.match.start, stop, 2 * max(_TOKENS_UNDER, old.total()))
    return bool(old) and share_kept(old, new) >= _TOKENS_KEPT


def _follow_mention(part: Part, diff: TreeDiff, parsed: list[ParsedFile]) -> Part:
    """Without a definition to compare, a missing name counts as altered, not as lost."""
    holders = [file for file in parsed if file.mentions(part.name)]
    if not holders:
        written = _written_with_name(part.name, part.path, diff)
        holders = [
            file
            for file in islice(written, 5 * _FILES_TRIED)
            if file.mentions(part.name)
            and file.path.rpartition(".")[2] == part.path.rpartition(".")[2]
            and not ((earlier := diff.earlier(file.path)) and earlier.mentions(part.name))
        ]
        holders = holders if len(holders) == 1 else []
    if holders and (seen := find_symbol(part.name, holders[0])):
        if seen.defined:
            return seen.as_baseline()
        return replace(part.with_state(State.PRESENT), path=seen.path, blob=seen.blob)
    if parsed:
        return replace(part.with_state(State.ALTERED), path=parsed[0].path)
    return part.with_state(State.LOST)
