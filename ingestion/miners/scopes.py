"""Where else a doc or comment applies: code that it names, its callers, or files of its sort."""

import posixpath
import re
from dataclasses import replace
from functools import lru_cache

from ingestion.miners.code import Code, is_source, spelt_names
from ingestion.miners.files import is_doc, place_traits
from ingestion.miners.prose import sentences
from ingestion.miners.ranking.cues import TEXTS_REMEMBERED, cues
from ingestion.miners.ranking.passages import Origin, Passage

_MAX_NAMED = 5
# Files of one folder and suffix are of one sort if this many of the others use a name.
_MIN_SIBLINGS = 2
_MIN_SIBLING_SHARE = 0.25
_MAX_SIBLINGS = 400
_BINDS = re.compile(
    r"in sync|synchroni[sz]ed with|(?:must|should|needs? to|has to|have to) (?:\w+ )?"
    r"(?:match|agree|mirror|be (?:the )?same|correspond)|also (?:be )?(?:update|change|add)"
    r"|(?:update|change|add)\b.{0,80}\b(?:too|as well|accordingly)\b|\bmirrors\b|duplicated in"
    r"|(?:if|when) (?:you )?(?:chang|updat|modif|add|edit|renam)[a-z]*\b(?!\()|同步|同期",
    re.IGNORECASE,
)
# What follows is a place to read more, or where the code came from.
_CITES = re.compile(r"\b(?:see|cf|e\.g|like|(?:copied|taken|adapted) from|based on)\b.{0,80}", re.I)
_TELLS_CALLERS = re.compile(
    r"\bcallers?(?:'s)? (?!who |that )(?:[^\s.;]+ ){0,4}"
    r"(?:must|should|needs?|ha(?:s|ve) to|expected|responsib)"
    r"|\b(?:must|should|has to|needs to) (?:(?:not|never|only|always) )?be (?:called|used|run)\b"
    r"(?! instead| because)|\b(?:before|without) (?:also )?calling (?:this|it)\b"
    r"|(?:^|[.:;,\n] ?)(?:(?:do not|don't|never|always|only) )?(?:use|call|prefer) this\b"
    r"|(?:^|[.:;,\n] ?)use \S+ instead(?! of)",
    re.IGNORECASE,
)
# A file is named as a party to the rule, not in passing.
_CONCERNS = {"obligation", "prohibition", "sync"}
_RECOMMENDED = re.compile(r"\b[Uu]se (?:the )?`?(\w+)")
_PRESCRIBES_USE = re.compile(r"\b(?:use[sd]?|using|call|avoid|instead of|rather than)\b", re.I)
# A page in one of these, or in a tool's hidden folder, is about the code around that folder.
_DOC_FOLDER = re.compile(r"(?:dev-?)?docs?|dev|documentation|(?:web)?site|\..+", re.IGNORECASE)


@lru_cache(TEXTS_REMEMBERED)
def binds_others(text: str) -> bool:
    """It says that a change here calls for one elsewhere."""
    return bool(_BINDS.search(text))


def speaks_of_other_code(passage: Passage) -> bool:
    return passage.origin == Origin.DOC or (not passage.commit and binds_others(passage.text))


def widened(passage: Passage, code: Code) -> Passage:
    """With the scope that its words and the code give grounds for, and a trait that says which."""
    if passage.origin == Origin.DOC:
        return _doc_scope(passage, code)
    said = sentences(_CITES.sub("", passage.text))
    paths, symbols = _named(" ".join(filter(binds_others, said)), passage.path, code)
    if binds := binds_others(passage.text):
        passage = replace(passage, traits=(*passage.traits, "binds_others"))
    if not paths:
        ruling = " ".join(s for s in said if binds or cues(s) & _CONCERNS)
        named = code.named_files(ruling, passage.path)
        paths = [path for path in named if path in code.paths and is_source(path)][:_MAX_NAMED]
    if set(paths) - set(passage.paths):
        return replace(
            passage,
            paths=tuple(dict.fromkeys((*passage.paths, *paths))),
            symbols=tuple(dict.fromkeys((*passage.symbols, *symbols))),
            traits=(*passage.traits, "reaches_named"),
        )
    is_public = {"above_definition", "in_definition"} & {*passage.traits}
    if is_public and "private" not in passage.traits and tells_callers(passage.text, passage):
        return replace(passage, traits=(*passage.traits, "reaches_callers"))
    if glob := _files_of_its_sort(passage, code):
        return replace(passage, paths=(glob,), symbols=(), traits=(*passage.traits, "reaches_sort"))
    return passage


def tells_callers(text: str, passage: Passage) -> bool:
    """Whether `text` says how to use the definition that `passage` stands at."""
    # "Use `NaiveDateTime` for every column" stands where that type is defined.
    recommends_itself = passage.symbols[0].rpartition(".")[2] in _RECOMMENDED.findall(text)
    return bool(recommends_itself or _TELLS_CALLERS.search(text))


def _files_of_its_sort(passage: Passage, code: Code) -> str:
    """A glob, if it says why the code below uses something that the files beside it use too."""
    folder, suffix = posixpath.dirname(passage.path), posixpath.splitext(passage.path)[1]
    if not (folder and suffix) or passage.origin == Origin.DOCSTRING:
        return ""
    names = [
        name
        for use in _PRESCRIBES_USE.finditer(passage.text)
        for name in spelt_names(" ".join(passage.text[use.end() :].split()[:2]))
        if _is_borrowed_below(name, passage, code)
    ]
    # Nobody edits a migration again, so how it is written can only matter to the next one.
    is_on_method = bool(names or cues(passage.text) & {"intent", "platform"})
    is_for_next = "in_migration" in passage.traits and is_on_method
    siblings = code.siblings(passage.path) if names or is_for_next else []
    if len(siblings) > _MAX_SIBLINGS and not is_for_next:
        return ""
    texts = [] if is_for_next else [text for _, text in code.snapshot.read_texts(siblings)]
    needed = max(_MIN_SIBLINGS, _MIN_SIBLING_SHARE * len(siblings))
    is_shared = any(sum(name in text for text in texts) >= needed for name in names)
    return f"{folder}/*{suffix}" if is_shared or (siblings and is_for_next) else ""


def _is_borrowed_below(name: str, passage: Passage, code: Code) -> bool:
    """The lines below the comment use `name`, and its file does not define it."""
    below = "\n".join(code.lines(passage.path)[passage.end : passage.end + 3])
    own = {symbol.name.rpartition(".")[2] for symbol in code.outline(passage.path).symbols}
    return name in below and name not in own


def _named(text: str, near: str, code: Code) -> tuple[list[str], list[str]]:
    paths, symbols = code.named_files(text, near), []
    for path, symbol in code.named_symbols(text):
        if not {"in_test", "in_example"} & {*place_traits(path)}:
            paths.append(path)
            symbols.append(symbol)
    return list(dict.fromkeys(paths))[:_MAX_NAMED], list(dict.fromkeys(symbols))[:_MAX_NAMED]


def _doc_scope(passage: Passage, code: Code) -> Passage:
    """What it names; else the package that the doc sits in; else the whole repository."""
    text = _CITES.sub("", passage.text)
    paths, symbols = _named(f"{text} {passage.heading}", passage.path, code)
    # A link to another page is a pointer, not a subject.
    paths = [path for path in paths if not (is_doc(path) and "](" in passage.text)]
    # In "Log through `logger.ts`", the mistake would be made anywhere but in that file.
    is_on_use = _PRESCRIBES_USE.search(text) or "prohibition" in cues(text)
    if is_on_use and {"in_contributor_doc", "in_guide"} & {*passage.traits}:
        paths, symbols = code.named_files(passage.heading, passage.path), []
    if not paths:
        folders = passage.path.split("/")[:-1]
        cut = next((i for i, name in enumerate(folders) if _DOC_FOLDER.fullmatch(name)), None)
        paths = ["/".join(folders[:cut])] if folders[:cut] else []
    return replace(passage, paths=tuple(paths), symbols=tuple(symbols))
