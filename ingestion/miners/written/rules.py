"""The rule files that a team already keeps for its coding agents."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from contexts.values import Content, Evidence, Kind, Source, fingerprint
from ingestion.git import Snapshot
from ingestion.miners.code import Code
from ingestion.miners.files import is_doc, is_teams_own
from ingestion.miners.written.document import Document, read_document
from ingestion.miners.written.splitting import Rule, split_rules
from ingestion.rulefiles.exclusions import exclusions_of, without
from ingestion.rulefiles.formats import format_of
from ingestion.rulefiles.globs import scopes_of, stated_globs
from proposals.candidate import Candidate

SCORE = 0.8
# Below the queue's floor, so that it starts unticked in its group.
DESCRIPTION_SCORE = 0.2
# As far as Claude Code follows `@path`.
_IMPORT_HOPS = 4
_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@([\w./-]+\.(?:mdc?|markdown|txt|rst))\b")
# Imported for background: they are not written as rules.
_BACKGROUND = re.compile(r"(?:^|/)(?:readme|changelog|requirements)[^/]*$", re.I)
# Files copied from another client often keep its key, and still mean it.
_GLOB_KEYS = ("paths", "globs", "applyto")


@dataclass(frozen=True)
class StatedRule:
    rule: Rule
    # Empty for the whole repository.
    scope: tuple[str, ...]
    evidence: Evidence


def stated_rules(code: Code) -> dict[str, list[StatedRule]]:
    """Every place where a rule is stated, by the fingerprint of its own words."""
    found = defaultdict(list)
    for path, document, scope, outside in _rule_files(code):
        for rule in split_rules(document.nodes, outside):
            quote = document.quote(rule.start, rule.end)
            evidence = Evidence(Source.RULE, path, rule.start, rule.end, quote=quote)
            stated = StatedRule(rule, scope or _folders_in_heading(rule, code), evidence)
            found[fingerprint(rule.passage)].append(stated)
    return found


def joint_scope(places: list[StatedRule]) -> tuple[str, ...]:
    scopes = [place.scope for place in places]
    return tuple(dict.fromkeys(path for scope in scopes for path in scope)) if all(scopes) else ()


def overlapping_fingerprints(rule: Rule) -> tuple[str, ...]:
    """Stored fingerprints may stand for a whole list, and begin with "not" under a "Don't"."""
    passages = (rule.passage, *rule.overlapping)
    return tuple(fingerprint(sign + passage) for passage in passages for sign in ("", "not "))


def mine_rules(code: Code) -> list[Candidate]:
    """One candidate for each rule, however many clients' files repeat it."""
    found = []
    for digest, places in stated_rules(code).items():
        # The same words under other headings may be another rule, or the opposite one.
        variants = defaultdict(list)
        for place in places:
            variants[fingerprint(f"{place.rule.introduction} {place.rule.passage}")].append(place)
        for number, (variant, alike) in enumerate(variants.items()):
            digests = (variant,) if number else tuple(dict.fromkeys((digest, variant)))
            found.append(_candidate(alike, digests, code))
    return found


def _candidate(places: list[StatedRule], digests: tuple[str, ...], code: Code) -> Candidate:
    rule, path = places[0].rule, places[0].evidence.path or ""
    evidence = tuple(dict.fromkeys(place.evidence for place in places))
    return Candidate(
        Content(Kind.CONVENTION, rule.summary, rule.why, joint_scope(places), evidence=evidence),
        digests,
        DESCRIPTION_SCORE if rule.is_description else SCORE,
        code.excerpt(path, rule.start, rule.end),
        group=path,
        overlaps=(*overlapping_fingerprints(rule), fingerprint(evidence[0].quote or "")),
    )


def _rule_files(code: Code) -> Iterator[tuple[str, Document, tuple[str, ...], tuple[str, ...]]]:
    """Each rule file and those it imports, with their scope and what leads into their rules."""
    files, linked = code.snapshot.files, dict(_linked_files(code.snapshot))
    for name in sorted(code.paths | linked.keys()):
        if not (place := format_of(name)):
            continue
        first = linked.get(name, name)
        document = read_document(first, code.snapshot.text(first) or "")
        globs = stated_globs(document.front_matter, place[0].glob_key, *_GLOB_KEYS)
        excluded = exclusions_of(globs, place[1], files)
        scope = without(scopes_of(globs, place[1], files), excluded, files)
        # Said in words too, since a scope cannot always leave them out.
        exception = ["Except in " + ", ".join(f"`{glob}`" for glob in excluded)] * bool(excluded)
        waiting, seen = deque([(first, document, tuple(exception), 0)]), {first}
        while waiting:
            path, document, outside, hops = waiting.popleft()
            yield path, document, scope, outside
            for imported, heading in _imports(path, document) if hops < _IMPORT_HOPS else ():
                imported = linked.get(imported, imported)
                if imported in code.paths and imported not in seen:
                    seen.add(imported)
                    inner = read_document(imported, code.snapshot.text(imported) or "")
                    # A rule file stands by itself, and is also read under its own name.
                    under = outside if format_of(imported) else (*outside, heading)
                    waiting.append((imported, inner, under, hops + 1))


def _linked_files(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """The name under which a client finds a file through a symbolic link, and the file."""
    for link in filter(is_teams_own, snapshot.links):
        target = link
        for _ in range(_IMPORT_HOPS):
            if target in snapshot.links:
                target = _beside(target, snapshot.links[target])
        if target in snapshot.files:
            yield link, target
        elif posixpath.basename(link).startswith(".") or format_of(f"{link}/a.md"):
            inside = (path for path in snapshot.files if path.startswith(f"{target}/"))
            yield from ((link + path.removeprefix(target), path) for path in inside)


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))


def _imports(path: str, document: Document) -> Iterator[tuple[str, str]]:
    """Each imported file, with the heading that it stands under, unless that is the title."""
    heading = ""
    for node in (inner for outer in document.nodes for inner in outer.walk()):
        if node.type == "heading":
            heading = node.marked_text if node.level > 1 else ""
        for name in _IMPORT.findall(node.source) if node.type != "code" else ():
            if name and not _BACKGROUND.search(name):
                yield _beside(path, name), heading


def _folders_in_heading(rule: Rule, code: Code) -> tuple[str, ...]:
    """A section such as "Frontend (`web/`)" of a repository-wide file is about that folder."""
    for heading in reversed(rule.headings):
        if named := [path for path in code.named_files(heading) if not is_doc(path)]:
            return tuple(named)
    return ()
