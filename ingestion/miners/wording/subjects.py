"""Naming what a sentence speaks of, where its author could just point."""

import re

from contexts.values import MAX_SUMMARY
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.tidy import plain

_MAX_NAME = 60
_NONDESCRIPT = re.compile(r"(index|main|mod|lib|base|utils?|__init__|models|views|config|types)\.")
_DEFINITION = (
    "function|method|class|helper|struct|type|field|constant|property|variable|interface|trait"
    "|macro|attribute|middleware|component|hook|enum|wrapper|decorator"
)
_THIS_DEFINITION = re.compile(rf"\b[Tt]his (?:{_DEFINITION})\b(?! \w+ (?:is|are)\b)")
_THIS_FILE = re.compile(r"\b[Tt]his (?:file|module|script|workflow|migration)\b")
_VERB = (
    r"(?:is|was|has|can|cannot|may|might|must|should|will|would|could|does|\w+n't|only|also|just"
    r"|[a-z]+(?<![siu])s)\b"
)
_POINTS = re.compile(rf"(?:[Tt]his|[Tt]he following)(?= {_VERB})")
_JUSTIFIES = re.compile(
    r"(?:[Tt]his|[Tt]he following)(?= (?:line )?(?:is (?:\w+ )?(?:needed|required|necessary"
    r"|important|intentional|a (?:\w+ )?(?:hack|workaround))|must|has to|needs to|avoids|prevents"
    r"|ensures|allows|works around|fixes|makes|forces|keeps)\b)"
)
_IT = re.compile(rf"It(?= {_VERB})(?! (?:is|was|would|seems|turns|looks|appears|may|might|can)\b)")
_NO_SUBJECT = re.compile(
    r"(?:only )?(?:needed|required|necessary|used|kept|disabled|pinned|done|added)"
    r"(?= (?:because|since|for|to|by|so|as|due|until|when|in|on)\b)",
    re.IGNORECASE,
)
_NO_SUBJECT_VERB = re.compile(
    r"(?:must|should|needs to|has to|cannot|can't) (?=be|not be|come)", re.I
)
_HERE = re.compile(
    r"(?<!from )(?<!'m )(?<!arrive )(?<!stop )"
    r"(?<!see )(?<!is )(?<!get )(?<!got )(?<!up )(?<!to )(?<!in )(?<!ed )\bhere\b(?![:'])"
)
_PIN = re.compile(r"""["']?([\w.\[\]-]{2,30} ?(?:[<>]=?|[=~!]=) ?\d[\w.*,<=>!]{0,20})""")
_TITLE = re.compile(r"\D[^?<\[]{2,50}")
_LEANS_ON_TITLE = re.compile(
    r"\b(?:here|this|these|it|they)\b|^(?:[^\s`]+ ){0,6}[^\s`]+$", re.IGNORECASE
)
_THIS_CHANGE = re.compile(
    r"(?:So )?this (?:commit|patch|PR|change|pull request|fix) (?:also |just |simply )?([a-z]+s)\b",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"(?:(?:export|const|let|var|pub|static|final|return|await|-) )*(.*?)[ ,;:{]*"
)


def place_name(passage: Passage) -> str:
    """The definition or file that a passage concerns, as a reader would name it."""
    if passage.origin == Origin.DOC:
        return plain(passage.heading).strip(" :#")
    if passage.symbols and (not passage.commit or len(passage.symbols) == 1):
        name = passage.symbols[0]
        return f"`{name if len(name) <= _MAX_NAME else name.rpartition('.')[2][:_MAX_NAME]}`"
    return _file_name(passage.paths[0]) if passage.paths else ""


def _file_name(path: str) -> str:
    *folders, name = path.split("/")
    return "/".join([*folders[-1:], name] if _NONDESCRIPT.match(name) else [name])[:_MAX_NAME]


def _pointed_at(passage: Passage) -> str:
    """What "this" means at the start of a comment: its definition, file or line of code."""
    traits = passage.traits
    if "above_definition" in traits or "in_definition" in traits or "file_header" in traits:
        return place_name(passage)
    statement = _STATEMENT.fullmatch(passage.code[:200])
    code = statement[1] if statement else ""
    is_whole = code.count("(") == code.count(")") and code.count("[") == code.count("]")
    if (
        6 < len(code) <= _MAX_NAME
        and is_whole
        and "`" not in code
        and "above_comment" not in traits
    ):
        return f"`{code}`"
    return ""


def resolved(sentence: str, passage: Passage, *, is_first: bool) -> str:
    """`sentence` with "this function", "here" and the like replaced by names."""
    if passage.commit:
        return _THIS_CHANGE.sub(lambda found: _imperative(found[1]), sentence, count=1)
    if passage.origin == Origin.DOC:
        return sentence
    place = place_name(passage)
    if passage.symbols and "in_body" not in passage.traits:
        sentence = _THIS_DEFINITION.sub(lambda _: place, sentence, count=1)
        if opening := _IT.match(sentence):
            sentence = place + sentence[opening.end() :]
    if "in_body" not in passage.traits and "above_definition" not in passage.traits:
        sentence = _THIS_FILE.sub(lambda _: _file_name(passage.path), sentence, count=1)
    if is_first and (subject := _pointed_at(passage)):
        is_definition = subject == place
        if opening := (_POINTS if is_definition else _JUSTIFIES).match(sentence):
            sentence = subject + sentence[opening.end() :]
        elif _NO_SUBJECT.match(sentence):
            sentence = f"{subject} is {sentence[0].lower()}{sentence[1:]}"
        elif _NO_SUBJECT_VERB.match(sentence):
            sentence = f"{subject} {sentence[0].lower()}{sentence[1:]}"
    if (
        len(sentence) + len(place) < MAX_SUMMARY
        and place not in sentence
        and not sentence.startswith("here")
    ):
        sentence = _HERE.sub(lambda _: f"in {place}", sentence, count=1)
    return sentence


def _imperative(verb: str) -> str:
    if verb.endswith("ies"):
        return f"{verb[:-3]}y"
    return verb[:-2] if verb.endswith(("xes", "ches", "shes", "sses", "oes")) else verb[:-1]


def label(statement: str, passage: Passage) -> str:
    """What to put before a statement that does not yet say where it holds."""
    place = place_name(passage)
    if passage.origin == Origin.DOC:
        is_title = _TITLE.fullmatch(place) and "in_changelog" not in passage.traits
        return f"{place}: " if is_title and _LEANS_ON_TITLE.search(statement) else ""
    if "in_dependencies" in passage.traits and (pin := _PIN.match(passage.code)):
        return f"`{pin[1]}` in {place}: "
    member = place.strip("`").rpartition(".")[2] if place.startswith("`") else place
    is_code = "_" in member or member[1:] != member[1:].lower() or f"`{member}" in statement
    opens = statement.startswith(member) and "opens_with_name" in passage.traits
    return "" if place in statement or opens or (is_code and member in statement) else f"{place}: "
