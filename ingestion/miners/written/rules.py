"""The rule files that a team already keeps for its coding agents."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from contexts.values import Content, Evidence, Kind, Source, fingerprint
from ingestion.miners.code import Code
from ingestion.miners.files import is_doc
from ingestion.miners.written.document import Document, read_document
from ingestion.miners.written.splitting import Rule, split_rules
from ingestion.rulefiles.formats import FORMATS, RuleFormat, format_of
from ingestion.rulefiles.globs import scopes_of, stated_globs
from proposals.candidate import Candidate

SCORE = 0.8
# As far as Claude Code follows `@path`.
_IMPORT_HOPS = 4
_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@([\w./-]+\.mdc?)\b")
# Imported for background: they are not written as rules.
_BACKGROUND = re.compile(r"(?:^|/)(?:readme|changelog)[^/]*$", re.I)


def mine_rules(code: Code) -> list[Candidate]:
    """One candidate for each rule, however many clients' files repeat it."""
    found: dict[str, Candidate] = {}
    for path, document, scope in _rule_files(code):
        one_topic = not any(path.endswith(rule_format.files) for rule_format in FORMATS)
        for rule in split_rules(document.nodes, one_topic=one_topic):
            digest = fingerprint(rule.passage)
            quote = document.quote(rule.start, rule.end)
            content = Content(
                kind=Kind.CONVENTION,
                summary=rule.summary,
                why=rule.why,
                scope_paths=scope or _folders_in_heading(rule, code),
                evidence=(Evidence(Source.RULE, path, rule.start, rule.end, quote=quote),),
            )
            if first := found.get(digest):
                found[digest] = replace(first, content=_joined(first.content, content))
            else:
                excerpt = code.excerpt(path, rule.start, rule.end)
                found[digest] = Candidate(content, (digest,), SCORE, excerpt, group=path)
    return list(found.values())


def _joined(first: Content, again: Content) -> Content:
    everywhere = not (first.scope_paths and again.scope_paths)
    scope = () if everywhere else tuple(dict.fromkeys(first.scope_paths + again.scope_paths))
    return replace(first, scope_paths=scope, evidence=first.evidence + again.evidence)


def _rule_files(code: Code) -> Iterator[tuple[str, Document, tuple[str, ...]]]:
    """Each rule file with its scope, and then the files that it imports, which share that scope."""
    placed = {path: place for path in sorted(code.paths) if (place := format_of(path))}
    for first, (rule_format, base) in placed.items():
        waiting, seen = deque([(first, 0)]), {first}
        scope = None
        while waiting:
            path, hops = waiting.popleft()
            document = read_document(path, code.snapshot.text(path) or "")
            if scope is None:
                scope = scopes_of(_globs(document, rule_format), base, code.snapshot.files)
            yield path, document, scope
            for imported in _imports(path, document) if hops < _IMPORT_HOPS else ():
                if imported in code.paths and imported not in placed and imported not in seen:
                    seen.add(imported)
                    waiting.append((imported, hops + 1))


def _globs(document: Document, rule_format: RuleFormat) -> list[str]:
    # Files copied from another client often keep its key, and still mean it.
    return stated_globs(document.front_matter, rule_format.glob_key, "paths", "globs", "applyto")


def _imports(path: str, document: Document) -> Iterator[str]:
    for node in (inner for outer in document.nodes for inner in outer.walk()):
        for name in _IMPORT.findall(node.source) if node.type != "code" else ():
            if name and not _BACKGROUND.search(name):
                yield posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def _folders_in_heading(rule: Rule, code: Code) -> tuple[str, ...]:
    """A section such as "Frontend (`web/`)" of a repository-wide file is about that folder."""
    for heading in reversed(rule.headings):
        if named := [path for path in code.named_files(heading) if not is_doc(path)]:
            return tuple(named)
    return ()
