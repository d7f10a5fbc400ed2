"""The `structure` section: a drawn tree, with whatever people wrote beside and around it."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush

from notebooks.config import MAX_ENTRIES, Config
from notebooks.listing import Listing

_ENTRY = re.compile(r"(?P<indent>[│| \u00a0]*)[├└][─-]+ (?P<rest>.+)")
_MORE = re.compile(r"… [\d,]+ more|\.\.\. \(truncated.*")
# Where a note begins, after a name that is no longer there to be recognised.
_NOTE = re.compile(r"(?<=/)\s|\s\s|\s(?:#|<|←|—|–|--? |//|\()|: ")
# What ide-memory-mcp drew besides names. It would go stale.
_FILE_SIZE = re.compile(r"^ \(\d+[KM]?B\)")
_OLD_TOTALS = re.compile(
    r"_Last scanned: .*_|\*\*Total entries shown\*\*: \d+|> ⚠️ Tree truncated.*"
)
_COST_OF_A_LEVEL = 3
_FENCE = "```"
_UNPLACED_TITLE = "Notes on entries that are not in the tree:"
_UNPLACED = re.compile(r"-\s`(?P<path>[^`]+)`(?P<note>.+)")
_NO_ENTRIES = "(no files yet)"


@dataclass
class Structure:
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    # For each path, the rest of its line and any lines written under it.
    notes: dict[str, str] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Drawn:
    text: str
    entries: int
    # Entries of the folders that were opened, for which there was no room.
    left_out: int


def parse_structure(text: str, listing: Listing) -> Structure:
    lines = [line for line in text.split("\n") if not _OLD_TOTALS.fullmatch(line)]
    drawn = [
        n for n, line in enumerate(lines) if _ENTRY.fullmatch(line) or line.rstrip() == _NO_ENTRIES
    ]
    if not drawn:
        return Structure(after=lines)
    first = last = drawn[0]
    # The tree ends with its fence; a second drawing further down is the user's own.
    while last + 1 < len(lines) and not lines[last + 1].startswith(_FENCE):
        last += 1
    fenced = first > 0 and lines[first - 1].startswith(_FENCE) and last + 1 < len(lines)
    if not fenced:
        return Structure(after=lines)
    structure = Structure(before=lines[: first - 1])
    _read_tree(lines[first : last + 1], listing, structure)
    unplaced = False
    for line in lines[last + 2 :]:
        if unplaced and (note := _UNPLACED.fullmatch(line)):
            structure.notes[note["path"]] = note["note"]
        elif not (unplaced := line.split() == _UNPLACED_TITLE.split()):
            structure.after.append(line)
    return structure


def _read_tree(lines: list[str], listing: Listing, structure: Structure) -> None:
    above: list[tuple[int, str]] = []
    names: dict[str, dict[str, str]] = {}
    path = ""
    for line in lines:
        if not (entry := _ENTRY.fullmatch(line)):
            if line.strip() not in ("", _NO_ENTRIES):
                structure.notes[path] = f"{structure.notes.get(path, '')}\n{line}"
            continue
        rest = entry["rest"].rstrip()
        if _MORE.fullmatch(rest):
            continue
        while above and above[-1][0] >= len(entry["indent"]):
            above.pop()
        folder = above[-1][1] if above else ""
        if folder not in names:
            inside = ".." not in folder.split("/") and not folder.startswith("/")
            names[folder] = {_shown(n): n for n in listing.children(folder)} if inside else {}
        name = _leading_name(rest, names[folder])
        path = folder + names[folder].get(name, name)
        above.append((len(entry["indent"]), path))
        structure.paths.append(path)
        if note := _FILE_SIZE.sub("", rest[len(name) :]):
            structure.notes[path] = note


def _leading_name(text: str, names: Container[str]) -> str:
    ends = [len(text), *reversed([gap.start() for gap in re.finditer(r"[\s:]", text[:300])])]
    known = next((text[:end] for end in ends if text[:end] in names), None)
    return known or _NOTE.split(text, maxsplit=1)[0]


def _shown(name: str) -> str:
    return name if name.isprintable() and name == name.strip() else repr(name)


def draw_structure(listing: Listing, config: Config, earlier: str) -> Drawn:
    structure = parse_structure(earlier, listing) if config.preserve_annotations else Structure()
    shown, hidden = _choose(listing, config)
    notes = dict(structure.notes)
    tree = list(_draw("", "", shown, hidden, notes)) or [_NO_ENTRIES]
    unplaced = [
        f"- `{_shown(path) or '.'}`{' '.join(note.split(chr(10)))}" for path, note in notes.items()
    ]
    blocks = [
        "\n".join(structure.before),
        "\n".join([_FENCE, *tree, _FENCE]),
        "\n".join([_UNPLACED_TITLE, *unplaced] if unplaced else []),
        "\n".join(structure.after),
    ]
    text = "\n\n".join(block.strip("\n") for block in blocks if block.strip()) + "\n"
    return Drawn(text, sum(map(len, shown.values())), sum(hidden.values()))


def _choose(listing: Listing, config: Config) -> tuple[dict[str, list[str]], dict[str, int]]:
    """The names to show in each folder, and how many are left out.

    The early entries of deep folders come before the late ones of a large folder, which would
    otherwise use all the room.
    """
    shown: dict[str, list[str]] = {}
    hidden: dict[str, int] = {}
    waiting: list[tuple[int, str, str]] = []

    def open_folder(folder: str, cost: int) -> None:
        names = _wanted(listing, folder, config)
        shown[folder], hidden[folder] = [], len(names)
        for place, name in enumerate(names[: config.max_files]):
            # The top level always comes first.
            heappush(waiting, (cost + place if folder else place - MAX_ENTRIES, folder, name))

    open_folder("", 0)
    for _ in range(config.max_files):
        if not waiting:
            break
        cost, folder, name = heappop(waiting)
        shown[folder].append(name)
        hidden[folder] -= 1
        if name.endswith("/") and folder.count("/") + 1 < config.scan_depth:
            open_folder(
                folder + name, max(cost, 0) + _COST_OF_A_LEVEL * (3 if name[0] == "." else 1)
            )
    return shown, hidden


def _wanted(listing: Listing, folder: str, config: Config) -> list[str]:
    def ignored(name: str) -> bool:
        if name.endswith("/"):
            return not config.ignored_dirs.isdisjoint((name[:-1], folder + name[:-1]))
        return name.lower().endswith(extensions)

    extensions = tuple(config.ignored_extensions)
    names = [name for name in listing.children(folder) if not ignored(name)]
    return sorted(names, key=lambda n: (n.startswith("."), not n.endswith("/"), n.lower(), n))


def _draw(
    folder: str,
    indent: str,
    shown: dict[str, list[str]],
    hidden: dict[str, int],
    notes: dict[str, str],
) -> Iterator[str]:
    """Takes out of `notes` each one that it places."""
    names = shown.get(folder, [])
    more = [f"… {hidden[folder]:,} more"] if names and hidden[folder] else []
    for number, name in enumerate(names + more, 1):
        last = number == len(names) + len(more)
        note = notes.pop(folder + name, "")
        yield f"{indent}{'└' if last else '├'}── {_shown(name)}{note}"
        yield from _draw(folder + name, indent + ("    " if last else "│   "), shown, hidden, notes)
