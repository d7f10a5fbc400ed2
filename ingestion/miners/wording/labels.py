"""The name that goes before a sentence, to say what its author was pointing at."""

import re

from contexts.scope import is_glob
from ingestion.miners.ranking.passages import Origin, Passage
from ingestion.miners.wording.tidy import plain

_MAX_NAME = 60
_NONDESCRIPT = re.compile(r"(index|main|mod|lib|base|utils?|__init__|models|views|config|types)\.")
_QUESTION = re.compile(r"(?:^|(?<=> ))(?:Can|Do|How|Is) (?:(?!n[o']t|avoid)[^>:?])*\?")
_PIN = re.compile(r"""["']?([\w.\[\]-]{2,30} ?(?:[<>]=?|[=~!]=) ?\d[\w.*,<=>!]{0,20})""")


def labels(sentence: str, passage: Passage, *, with_code: bool) -> list[str]:
    """Fullest first, each empty or ending in a colon. `with_code` adds a comment's line of code."""
    if passage.origin == Origin.DOC:
        # A heading or lead-in may hold the "not", so only a question that has none is left out.
        heading = _QUESTION.sub("", plain(passage.heading)).strip(" :#>")
        return [f"{heading}: " if heading else ""]
    place = _place(passage)
    if "in_dependencies" in passage.traits and (pin := _PIN.match(passage.code)):
        return [f"`{pin[1]}` in {place}: "]
    name = place.strip("`").rpartition(".")[2] if place.startswith("`") else place
    is_code = "_" in name or name[1:] != name[1:].lower() or f"`{name}" in sentence
    is_named = (is_code and name in sentence) or sentence.startswith(f"{name} ")
    short = f"`{name}`" if place.startswith("`") else place
    found = [""] if is_named or place in sentence else [f"{place}: ", f"{short}: "]
    code = code_pointed_at(passage) if with_code else ""
    return [f"{place}, at `{code}`: ", f"{short}, at `{code}`: ", *found] if code else found


def code_pointed_at(passage: Passage) -> str:
    """The line under a comment if it is short and whole, or else the call that it opens."""
    code = passage.code.rstrip(" ,;:{")
    is_unwieldy = len(code) > _MAX_NAME or code.count("(") != code.count(")")
    if is_unwieldy and re.match(r"[^(]*\w\(", code):
        code = f"{code.partition('(')[0]}(…)"
    is_whole = code.count("(") == code.count(")") and code.count("[") == code.count("]")
    is_telling = len(code) > 6 or code.endswith("()")
    is_shown = is_whole and is_telling and len(code) <= _MAX_NAME and "`" not in code
    return code if is_shown and "above_comment" not in passage.traits else ""


def _place(passage: Passage) -> str:
    if passage.symbols and (not passage.commit or len(passage.symbols) == len(passage.paths) == 1):
        name = passage.symbols[0]
        return f"`{name if len(name) <= _MAX_NAME else name.rpartition('.')[2][:_MAX_NAME]}`"
    *folders, name = "".join(passage.paths[:1]).split("/")
    needs_folder = is_glob(name) or _NONDESCRIPT.match(name)
    return "/".join([*folders[-1:], name] if needs_folder else [name])[-_MAX_NAME:]
