"""What a team wrote down on purpose: decision records, and rule files for its agents."""

from collections.abc import Callable, Collection

from contexts.values import Source
from ingestion.miners.code import Code
from ingestion.miners.files import is_doc
from ingestion.miners.written.adrs import mine_adrs
from ingestion.miners.written.records import may_hold_records, read_records
from ingestion.miners.written.rules import mine_rules
from ingestion.rulefiles.formats import format_of
from proposals.candidate import Candidate


def is_written_on_purpose(path: str, text: str) -> bool:
    return bool(format_of(path) or (may_hold_records(path) and read_records(path, text)))


def written_sources(paths: Collection[str] | None) -> list[Source]:
    """Records supersede, and rule files import, one another: if one has changed, all are read."""
    sources = []
    if paths is None or any(map(may_hold_records, paths)):
        sources.append(Source.ADR)
    if paths is None or any(map(_may_hold_rules, paths)):
        sources.append(Source.RULE)
    return sources


def _may_hold_rules(path: str) -> bool:
    """A rule file, what one may import, or a link to a folder of them."""
    is_text = is_doc(path) or path.endswith((".txt", ".mdc"))
    return bool(is_text or format_of(path) or format_of(f"{path}/a.md"))


def mine_written(
    code: Code, paths: Collection[str] | None = None, notice: Callable[[str], object] | None = None
) -> list[Candidate]:
    sources = written_sources(paths)
    records = mine_adrs(code, notice) if Source.ADR in sources else []
    if Source.RULE not in sources:
        return records
    for path in sorted(filter(format_of, code.paths)):
        if notice and code.snapshot.files[path].readable and code.snapshot.text(path) is None:
            notice(f"Skipped, since it is not text in a known encoding: {path}")
    return records + mine_rules(code)
