"""Which files are generated, and from what."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from contexts.content import first_few, shorten
from contexts.scope import covers
from contexts.values import MAX_SUMMARY, Content, Evidence, Kind, Source, fingerprint
from ingestion.miners.code import Code
from ingestion.miners.files import is_example, is_generated, is_test_material, may_be_generated
from proposals.candidate import Candidate

# A banner is seen by whoever opens its file. Only at the source is it news.
_SCORE_WITH_SOURCE = 0.7
_SCORE_ALONE = 0.3
_MAX_GROUPS = 5
_MAX_LISTED = 5
_BANNER_LINES = 12
_SAYS_GENERATED = re.compile(r"^\W*(?:[#/*<;-]|\"\"\").*generated", re.IGNORECASE)
# A scaffold is generated once, and then edited like any file.
_WARNS = re.compile(
    r"(?:not|n't|never) (?:\w+ )?(?:edit|modif|chang)|overwritten|be lost|instead\W+of editing"
    r"|re-?generate|following command",
    re.IGNORECASE,
)
_MARKERS = re.compile(r"^[\s#/*<!;\"-]+|[\s*/>\"-]+$")
_TEMPLATES = (".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template", ".mustache", ".hbs")
_GO_GENERATE = re.compile(r"^//go:generate (.+)", re.MULTILINE)


def mine_generated(code: Code, paths: Collection[str] | None) -> list[Candidate]:
    """One candidate for each generator. Call it once the files' passages have been read."""
    files = code.snapshot.files
    found = code.generated | set(filter(may_be_generated, files if paths is None else paths))
    if found and paths is not None:
        suffixes = tuple({posixpath.splitext(path)[1] for path in found})
        found = {
            p for p in files if p.endswith(suffixes) and (p in code.paths or may_be_generated(p))
        }
    groups = defaultdict(list)
    for banner in _banners(code, sorted(found)):
        # Versions and file names differ between the outputs of one generator.
        first_line = (banner.quote or "").partition("\n")[0]
        groups[fingerprint(re.sub(r"\S*\d\S*", "", first_line))].append(banner)
    candidates = [_candidate(code, digest, banners) for digest, banners in groups.items()]
    return sorted(candidates, key=lambda candidate: -candidate.score)[:_MAX_GROUPS]


def _banners(code: Code, paths: list[str]) -> Iterator[Evidence]:
    own = (path for path in paths if not (is_test_material(path) or is_example(path)))
    # A template holds the banner of what is made from it.
    wanted = (path for path in own if not path.endswith(_TEMPLATES))
    for path, text in code.snapshot.read_texts(wanted):
        lines = text[:2_000].split("\n")[:_BANNER_LINES]
        first = next((n for n, line in enumerate(lines) if _SAYS_GENERATED.match(line)), None)
        if first is None or not is_generated(path, text):
            continue
        last = first
        while last + 1 < len(lines) and re.match(r"\s*(?:#|//|\* |/\*|--)\W*\w", lines[last + 1]):
            last += 1
        quote = "\n".join(_MARKERS.sub("", line) for line in lines[first : last + 1])
        if _WARNS.search(" ".join(lines)) or code.named_files(lines[first], path):
            yield Evidence(Source.COMMENT, path, first + 1, last + 1, code.snapshot.commit, quote)


def _candidate(code: Code, digest: str, banners: list[Evidence]) -> Candidate:
    outputs = [banner.path or "" for banner in banners]
    named = (path for banner in banners[:50] for path in _sources(code, banner))
    sources = [
        path
        for path in dict.fromkeys(named)
        if path not in code.generated or path.endswith(_TEMPLATES)
    ][:_MAX_LISTED]
    scope = _as_globs(outputs, code)
    listed = first_few([f"`{path}`" for path in scope], 2)
    if sources:
        origin = first_few([f"`{path}`" for path in sources], 2)
        summary = f"Regenerate {listed} after changing {origin}, and never edit the output by hand"
    else:
        summary = (
            f"Do not edit {listed} by hand: {'it is' if len(scope) == 1 else 'they are'} generated"
        )
    if len(summary) > MAX_SUMMARY:
        name = posixpath.basename(outputs[0])
        summary = f"`{name}` and its like are generated: change their source, and regenerate them"
    first = banners[0]
    content = Content(
        Kind.CONVENTION,
        shorten(summary, MAX_SUMMARY),
        " ".join((first.quote or "").split()),
        scope_paths=(*scope, *sources),
        evidence=tuple(banners[:_MAX_LISTED]),
    )
    score = _SCORE_WITH_SOURCE if sources else _SCORE_ALONE
    return Candidate(content, (digest,), score, code.excerpt(outputs[0], 1, first.end or 1))


def _sources(code: Code, banner: Evidence) -> list[str]:
    """The files that a banner names, or else that its `go:generate` line names or stands in."""
    path, quote = banner.path or "", banner.quote or ""
    named = [name for name in code.named_files(quote, path) if name in code.paths]
    if named or not path.endswith(".go"):
        return named
    words = set(re.findall(r"[\w-]{3,}", quote)) - {"com", "github"}
    return [
        source
        for sibling, text in code.snapshot.read_texts(code.siblings(path))
        for line in _GO_GENERATE.findall(text)
        if words & {*re.findall(r"[\w-]+", line)}
        for source in [name for name in code.named_files(line, path) if "." in name] or [sibling]
    ]


def _as_globs(outputs: list[str], code: Code) -> list[str]:
    """One glob for many files, if it covers no others."""
    if len(outputs) <= 2:
        return outputs
    folder = posixpath.commonpath(outputs)
    ending = posixpath.commonprefix([posixpath.basename(path)[::-1] for path in outputs])[::-1]
    glob = posixpath.join(folder, f"**/*{ending}")
    inside = (path for path in code.snapshot.files if path.endswith(ending) and covers(glob, path))
    return [glob] if set(inside) == set(outputs) else outputs[:50]
