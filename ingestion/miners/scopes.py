"""The code that a doc or comment concerns, besides the place where it stands."""

import re
from dataclasses import replace

from ingestion.miners.code import Code
from ingestion.miners.files import is_doc, place_traits
from ingestion.miners.ranking.passages import Origin, Passage

_MAX_NAMED = 5
_BINDS = re.compile(
    r"in sync|synchroni[sz]ed with|(?:must|should|needs? to|has to|have to) (?:\w+ )?"
    r"(?:match|agree|mirror|be (?:the )?same|correspond)|also (?:be )?(?:update|change|add)"
    r"|(?:update|change|add)\b.{0,80}\b(?:too|as well|accordingly)\b|\bmirrors\b|duplicated in"
    r"|(?:if|when) (?:you )?(?:chang|updat|modif|add|edit|renam)|同步|同期",
    re.IGNORECASE,
)
# A page in one of these, or in a tool's hidden folder, is about the code around that folder.
_DOC_FOLDER = re.compile(r"docs?|documentation|(?:web)?site|\..+", re.IGNORECASE)


def speaks_of_other_code(passage: Passage) -> bool:
    return passage.origin == Origin.DOC or bool(not passage.commit and _BINDS.search(passage.text))


def with_named_code(passage: Passage, code: Code) -> Passage:
    if not speaks_of_other_code(passage):
        return passage
    if passage.origin == Origin.DOC:
        return _doc_scope(passage, code)
    paths, symbols = _named(passage.text, passage.path, code)
    return replace(
        passage,
        paths=tuple(dict.fromkeys((*passage.paths, *paths))),
        symbols=tuple(dict.fromkeys((*passage.symbols, *symbols))),
        traits=(*passage.traits, "binds_others"),
    )


def _named(text: str, near: str, code: Code) -> tuple[list[str], list[str]]:
    paths, symbols = code.named_files(text, near), []
    for path, symbol in code.named_symbols(text):
        if not {"in_test", "in_example"} & {*place_traits(path)}:
            paths.append(path)
            symbols.append(symbol)
    return list(dict.fromkeys(paths))[:_MAX_NAMED], list(dict.fromkeys(symbols))[:_MAX_NAMED]


def _doc_scope(passage: Passage, code: Code) -> Passage:
    """What it names; else the package that the doc sits in; else the whole repository."""
    paths, symbols = _named(f"{passage.text} {passage.heading}", passage.path, code)
    # A link to another page is a pointer, not a subject.
    paths = [path for path in paths if not (is_doc(path) and "](" in passage.text)]
    if not paths:
        folders = passage.path.split("/")[:-1]
        cut = next((i for i, name in enumerate(folders) if _DOC_FOLDER.fullmatch(name)), None)
        paths = ["/".join(folders[:cut])] if folders[:cut] else []
    return replace(passage, paths=tuple(paths), symbols=tuple(symbols))
