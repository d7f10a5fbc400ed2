"""Split a rule file into single rules. Each keeps what it stood under, in the author's words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from contexts.content import shorten
from contexts.values import MAX_SUMMARY
from ingestion.miners.prose import sentences, word_count
from ingestion.miners.ranking.cues import cues
from ingestion.miners.written.document import Node, as_text

_MAX_INTRODUCTION = 100
_MAX_WHY = 1_500
_LABEL_WORDS = 4
# A list of entries this short enumerates things, and is one rule.
_ENTRY_WORDS = 2
_FILE_NAME = re.compile(r"[\w.-]+\.mdc?", re.I)
_ONLY_IMPORTS = re.compile(r"(?:@\S+\s*)+")
# These two decide only whether an item starts ticked.
_DESCRIPTION = re.compile(
    r"you(?: are|'re) (?:an?|the)\b|(?:this|these) (?:file|document|guide|repo|project)"
    r"|(?:see|refer to|last updated)\b|(?:`[^`]+`[ /,]*|[\w.-]*/\S* ?)++(?:[-—–:→(|] ?|$)",
    re.I,
)
_DESCRIBING_HEADING = re.compile(
    r"overview|about\b|introduction|structure|layout|stack|director|components|features|resources"
    r"|references|links|contents|glossary|example",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Rule:
    summary: str
    why: str
    start: int
    end: int
    # Its own words, which identify it wherever it is moved to.
    passage: str
    headings: tuple[str, ...]
    # The headings, lead-ins, table header and mark that it stood under.
    introduction: str
    is_description: bool
    # The list that holds it, or the items that it holds, as passages.
    overlapping: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Above:
    outside: tuple[str, ...]
    headings: tuple[str, ...]
    leads: tuple[str, ...] = ()
    # The passages of the lead-ins, each with its whole list.
    lists: tuple[str, ...] = ()


def split_rules(nodes: list[Node], outside: tuple[str, ...] = ()) -> Iterator[Rule]:
    """`outside` leads into each rule: the file's exclusions, and the heading over its import."""
    above: list[Node] = []
    section: list[Node] = []
    for node in (*nodes, Node("heading", 0, 0, "")):
        if node.type != "heading":
            section.append(node)
            continue
        titles = (re.sub(r"^[\d.]+\)?\s+", "", h.marked_text).rstrip(":：") for h in above)
        headings = tuple(title for title in titles if not _FILE_NAME.fullmatch(title))
        # "Never do any of these:" may lead into the headings below it.
        if section and node.level > (above[-1].level if above else 0) and _leads_on(section[-1]):
            above.append(replace(section.pop(), level=node.level - 1))
        yield from _rules(section, _Above(outside, headings))
        above, section = [*(h for h in above if h.level < node.level), node], []


def _rules(nodes: list[Node], above: _Above) -> Iterator[Rule]:
    position = 0
    while position < len(nodes):
        node = nodes[position]
        details = _introduced(nodes, position)
        position += 1 + len(details)
        if node.type == "paragraph" and not details:
            first, *rest = _lines_apart(node)
            inside = replace(above, lists=(*above.lists, node.text))
            if rest and first.text.endswith(":"):
                yield from _with_details(first, rest, inside)
            else:
                yield from (rule for line in (first, *rest) for rule in _rule(line, [], inside))
        elif node.type != "code":
            yield from _with_details(node, details or node.children, above)


def _introduced(nodes: list[Node], position: int) -> list[Node]:
    """The list, table or code after a paragraph, or all that is between a label and the next."""
    node = nodes[position]
    if node.type != "paragraph" or position + 1 == len(nodes):
        return []
    kind = nodes[position + 1].type
    if kind == "paragraph":
        return _under_label(nodes, position) if _is_lead(node) else []
    below = (nodes[index] for index in range(position + 1, len(nodes)))
    # A code sample between two items does not end their list.
    found = list(takewhile(lambda n: n.type in (kind, "code"), below))
    while found[-1].type != kind:
        found.pop()
    return found


def _under_label(nodes: list[Node], position: int) -> list[Node]:
    label, following = nodes[position], nodes[position + 1 : position + 3]
    # As "Don't:" above "For example:" and a list. A short rule by itself is no such label.
    announces = label.text.endswith((":", "：")) or label.source.startswith(("**", "__"))
    if announces and _is_lead(following[0]) and following[-1].type != "paragraph":
        return [following[0], *_introduced(nodes, position + 1)]
    below = (nodes[index] for index in range(position + 1, len(nodes)))
    return list(takewhile(lambda n: n.type != "paragraph" or not _is_lead(n), below))


def _is_lead(node: Node) -> bool:
    is_label = word_count(node.text) <= _LABEL_WORDS and not node.text.endswith((".", "。"))
    is_named = is_label and not _ONLY_IMPORTS.fullmatch(node.text)
    return node.type != "code" and (is_named or node.text.endswith((":", "：")))


def _leads_on(node: Node) -> bool:
    is_sentence = node.type == "paragraph" and len(sentences(node.text)) == 1
    return is_sentence and node.text.endswith((":", "："))


def _lines_apart(node: Node) -> list[Node]:
    """Plain rule files put one rule on each line, with no bullets or empty lines between."""
    lines = [
        Node("item", node.start + n, node.start + n, line, tags=node.tags)
        for n, line in enumerate(node.source.split("\n"))
    ]
    # Wrapped prose has a full stop on its last line, and not on every other.
    rules = lines[lines[0].text.endswith(":") :]
    endings = {"" if line.text[-1:].isalnum() else line.text[-1:].strip("`)") for line in rules}
    are_whole = all(line.text[:1].isupper() and word_count(line.text) > 2 for line in rules)
    return lines if are_whole and endings in ({""}, {"."}) else [node]


def _with_details(node: Node, details: list[Node], above: _Above) -> Iterator[Rule]:
    parts = [detail for detail in details if detail.type != "code"]
    is_steps = bool(parts) and parts[0].type == "item" and bool(parts[0].level)
    is_enumeration = all(word_count(p.text) <= _ENTRY_WORDS and not p.children for p in parts)
    is_whole_item = node.type == "item" and node.text and not _is_lead(node)
    if is_enumeration or is_whole_item or (is_steps and _is_lead(node)):
        yield from _rule(node, details, above)
        return
    if not _is_lead(node) or len(sentences(node.text)) > 1:
        yield from _rule(node, [], above)
    leads = (*above.leads, node.marked_text.rstrip(":：.。 "))
    lists = (*above.lists, _passage(node, details))
    yield from _rules(details, replace(above, leads=leads, lists=lists))


def _passage(node: Node, details: list[Node]) -> str:
    return f"{node.text} {as_text(details)}"


def _rule(node: Node, details: list[Node], above: _Above) -> Iterator[Rule]:
    if not any(map(str.isalpha, node.text)) or _ONLY_IMPORTS.fullmatch(node.text):
        return
    text = _statement(node, details)
    labels = [*above.outside, " > ".join(filter(None, above.headings)), *node.tags, *above.leads]
    introduction = ": ".join(filter(None, labels))
    room = max(_MAX_INTRODUCTION, MAX_SUMMARY - len(text) - 2)
    each = list(filter(None, (*above.outside, *above.headings, *node.tags, *above.leads)))
    shown = _fitted(each, room) if len(introduction) > room else None
    prefix = f"{shown or introduction}: " if introduction else ""
    parts = [text] if node.type == "row" else sentences(text)
    end = 1
    while end < len(parts) and len(prefix + " ".join(parts[: end + 1])) <= MAX_SUMMARY:
        end += 1
    whole = prefix + " ".join(parts[:end])
    summary = shorten(whole, MAX_SUMMARY)
    rest = " ".join(parts[end:]) if summary == whole else text
    unsaid = [d for d in details if d.children or d.text.rstrip(".,;") not in summary]
    if unsaid:
        rest, unsaid = rest and node.marked_text, details
    why = [f"Under: {introduction}" if shown else "", rest, as_text(unsaid, marked=True)]
    yield Rule(
        summary=summary,
        why=shorten("\n".join(filter(None, why)), _MAX_WHY),
        start=node.start,
        end=details[-1].end if details else node.end,
        passage=_passage(node, details),
        headings=above.headings,
        introduction=" ".join([introduction, *node.header, node.mark]).strip(),
        is_description=_is_description(node, above),
        overlapping=(*above.lists, *(_passage(d, d.children) for d in details if d.type != "code")),
    )


def _statement(node: Node, details: list[Node]) -> str:
    if node.type == "row":
        cells = zip(node.header, node.cells, strict=False)
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)
    lead = node.marked_text.rstrip(":： ")
    if not _is_lead(node):
        return node.marked_text
    if not details:
        # Its last sentence goes with the items that it introduces.
        return " ".join(sentences(node.marked_text)[:-1]) or node.marked_text
    if entries := [d.marked_text.rstrip(".,;") for d in details if d.type != "code"]:
        return f"{lead}: {'; '.join(entries)}"
    code = details[0].source.strip()
    is_short = len(details) == 1 and "\n" not in code and len(lead + code) < _MAX_INTRODUCTION
    return f"{lead}: `{code}`" if is_short else lead


def _fitted(labels: list[str], room: int) -> str:
    """Every label, with the longest shortened, since any one of them may hold the "not"."""
    width = room
    while len(text := ": ".join(shorten(label, width) for label in labels)) > room and width > 20:
        width -= 5
    return shorten(text, room)


def _is_description(node: Node, above: _Above) -> bool:
    nearest = [*above.headings[-1:], *above.leads]
    if cues(" ".join([*nearest, node.text])) & {"prohibition", "obligation"}:
        return False
    return bool(_DESCRIPTION.match(node.text) or _DESCRIBING_HEADING.search(" ".join(nearest)))
