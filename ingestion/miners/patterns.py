"""What history shows by itself: files that change together, and how messages are written.

Fingerprints and summaries hold no counts, so a longer history never makes a new proposal.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from contexts.content import shorten
from contexts.values import MAX_SUMMARY, Content, Evidence, Kind, Source, fingerprint
from ingestion.git import Commit
from ingestion.miners.code import Code
from ingestion.miners.commits import is_routine
from ingestion.miners.files import is_generated, is_test_case, place_traits
from ingestion.rulefiles.formats import format_of
from proposals.candidate import Candidate

# A larger commit is a sweep, in which files meet by accident.
MAX_FILES = 15
MIN_TOGETHER = 6
# Of the commits that edit one file, this share edits the other too.
MIN_SHARE = 0.8
# And at least this share the other way round, or the other is just a file that always changes.
MIN_RETURN = 0.4
MAX_FOLLOWERS = 5
MAX_SETS = 10
# No file shows what changes with it, so a coupling scores as news does.
_COUPLING_SCORE = 0.9
# A repository's sets are often one habit, seen for each of its models.
_NEXT_SET_DISCOUNT = 0.9

RECENT_MESSAGES = 200
MIN_MESSAGES = 20
MIN_FOLLOWING = 0.8

_EXAMPLES = 3
_BOT = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|github-actions|weblate", re.I)
_MADE_BY_GIT = re.compile(r"Merge |Revert \"|(?:fixup|squash)! |v?\d+\.\d+\S*$")
# The first that fits is proposed, so the more specific come first.
_SUBJECT_STYLES = (
    (
        r"(?:feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(?:\([^)]+\))?!?: \S",
        "Commit subjects follow Conventional Commits: `type(optional scope): description`.",
    ),
    (r"\[[A-Z][A-Z0-9]+-\d+\]", "Commit subjects start with their ticket in brackets: `[KEY-1]`."),
    (r"[A-Z][A-Z0-9]+-\d+\b", "Commit subjects start with the key of their ticket: `KEY-1`."),
    (r"\[[^\]]+\]", "Commit subjects start with a tag in brackets: `[tag] description`."),
    (
        r":\w+:|[\u2600-\u27bf\U0001f300-\U0001faff]",
        "Commit subjects start with an emoji for the kind of change.",
    ),
    (
        r"(?!(?:feat|fix|chore)\b)[\w./*-]+(?:, ?[\w./*-]+)*(?:\([^)]+\))?: \S",
        "Commit subjects start with the area that they change: `area: description`.",
    ),
)
_SIGNED_OFF = (
    r"(?ms).*^Signed-off-by: ",
    "Commit messages end with a `Signed-off-by` line, as `git commit -s` adds.",
)


def mine_patterns(code: Code, commits: Sequence[Commit]) -> list[Candidate]:
    """`commits` is the history, newest first."""
    return [*_message_conventions(commits), *_coupled_files(code, commits)]


def _is_by_hand(commit: Commit) -> bool:
    return len(commit.parents) < 2 and not _BOT.search(commit.author)


def _cite(commits: Sequence[Commit]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(Source.COMMIT, commit=c.hash, quote=c.subject) for c in commits[:_EXAMPLES]
    )


def _message_conventions(commits: Sequence[Commit]) -> Iterator[Candidate]:
    recent = [c for c in commits if _is_by_hand(c) and not _MADE_BY_GIT.match(c.subject)]
    recent = recent[:RECENT_MESSAGES]
    if len(recent) < MIN_MESSAGES:
        return
    for styles in (_SUBJECT_STYLES, (_SIGNED_OFF,)):
        for pattern, summary in styles:
            following = [commit for commit in recent if re.match(pattern, commit.message)]
            # A convention that the team has just dropped is no convention.
            lately = sum(bool(re.match(pattern, c.message)) for c in recent[:MIN_MESSAGES])
            share = min(len(following) / len(recent), lately / MIN_MESSAGES + 0.1)
            if share >= MIN_FOLLOWING:
                why = f"{len(following)} of the last {len(recent)} commits do"
                why += f", such as “{following[0].subject}”."
                content = Content(Kind.CONVENTION, summary, why, evidence=_cite(following))
                yield Candidate(content, (fingerprint(pattern),), 0.65 * share)
                break


def changes_by_file(commits: Sequence[Commit]) -> tuple[dict[str, list[int]], dict[str, list[str]]]:
    """For each file by its present name: the commits that edited it, and its earlier names."""
    edits, earlier = defaultdict(list), defaultdict(list)
    present: dict[str, str] = {}
    for number, commit in enumerate(commits):
        # Release tools edit the same files every time, and nobody has to remember them.
        counts = (
            _is_by_hand(commit)
            and not is_routine(commit.subject)
            and len(commit.changes) <= MAX_FILES
        )
        for change in commit.changes:
            path = present.get(change.path, change.path)
            if change.status == "R" and change.old_path:
                present[change.old_path] = path
                earlier[path].append(change.old_path)
            elif change.status == "M" and counts:
                edits[path].append(number)
    return edits, earlier


def _coupled_files(code: Code, commits: Sequence[Commit]) -> list[Candidate]:
    edits, earlier = changes_by_file(commits)
    files_in = defaultdict(list)
    for path in sorted(edits):
        if len(edits[path]) >= MIN_TOGETHER and _can_be_coupled(path, code):
            for number in edits[path]:
                files_in[number].append(path)
    together = Counter(pair for paths in files_in.values() for pair in combinations(paths, 2))
    followers = defaultdict(list)
    for pair, count in together.items():
        leader, follower = sorted(pair, key=lambda path: len(edits[path]))
        needed = MIN_SHARE * len(edits[leader]), MIN_RETURN * len(edits[follower]), MIN_TOGETHER
        if count >= max(needed):
            followers[leader].append(follower)
    found, taken = [], set[str]()
    for leader in sorted(followers, key=lambda path: (-len(followers[path]), path)):
        paths = [leader, *sorted(followers[leader])]
        shared = sorted(set.intersection(*(set(edits[path]) for path in paths)))
        if (
            leader not in taken
            and len(paths) - 1 <= MAX_FOLLOWERS
            and len({posixpath.dirname(path) for path in paths}) > 1
            and len(shared) >= MIN_TOGETHER
            and not _are_manifests(paths)
            # They still change together, and do not merely have a past in common.
            and shared[0] in edits[leader][:2]
            and not is_generated(leader, code.snapshot.text(leader) or "")
        ):
            taken.update(paths)
            names = [[path, *earlier.get(path, ())] for path in paths]
            found.append(_coupling(names, [commits[n] for n in shared], len(edits[leader])))
    best = sorted(found, key=lambda candidate: -candidate.score)[:MAX_SETS]
    return [replace(c, score=c.score * _NEXT_SET_DISCOUNT**rank) for rank, c in enumerate(best)]


def _are_manifests(paths: list[str]) -> bool:
    """The packages of one workspace get their versions together."""
    names = {posixpath.basename(path) for path in paths}
    return len(names) == 1 and "in_dependencies" in place_traits(paths[0])


def _can_be_coupled(path: str, code: Code) -> bool:
    """That code changes with its tests or the changelog is no news, and we write rule files."""
    obvious = is_test_case(path) or {"in_test", "in_changelog"} & set(place_traits(path))
    return path in code.paths and not obvious and not format_of(path)


def _coupling(names: list[list[str]], shared: list[Commit], total: int) -> Candidate:
    paths = [path for path, *_ in names]
    # Too long in full, the paths lose their outer folders. The why has them whole.
    for depth in (0, 3, 2):
        leader, *others = ("/".join(path.split("/")[-depth:]) for path in paths)
        summary = f"A change to `{leader}` nearly always comes with a change to {_listed(others)}."
        if len(summary) <= MAX_SUMMARY:
            break
    else:
        summary = (
            f"A change to `{leader}` nearly always comes with changes to {len(others)} other files."
        )
    content = Content(
        Kind.CONVENTION,
        shorten(summary, MAX_SUMMARY),
        f"{len(shared)} of the {total} commits that edited `{paths[0]}` also edited "
        f"{_listed(paths[1:])}.",
        scope_paths=tuple(paths),
        evidence=_cite(shared),
    )
    # One for each pair under each of their names, so that it is still known when a file joins,
    # leaves or is renamed.
    digests = {
        fingerprint("change together " + " + ".join(sorted((one, other))))
        for first, second in combinations(names, 2)
        for one in first
        for other in second
    }
    return Candidate(content, tuple(sorted(digests)), _COUPLING_SCORE * len(shared) / (total + 3))


def _listed(paths: list[str]) -> str:
    *first, last = (f"`{path}`" for path in paths)
    return f"{', '.join(first)} and {last}" if first else last
