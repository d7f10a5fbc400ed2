"""The files that notes mention and that the project no longer has."""

import re
from collections.abc import Iterator

from contexts.models import Section
from notebooks.listing import Listing
from notebooks.structure import parse_structure

_NOT_A_PATH = re.compile(r"\w{1,20}://\S+|\S{0,200}[*{<$]\S*")
_WORD = re.compile(r"(?<![\w@~/\\.:-])`?[\w.\[\]@+-]+(?:[/\\][\w.\[\]@+-]*)*`?")
# Without a folder, only these tell `app.py` from `os.path`.
_EXTENSION = re.compile(
    r"\w\]?\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|rb|php|[ch](?:pp)?|cc|cs|swift|scala|dart|exs?|vue"
    r"|svelte|sh|sql|tf|proto|graphql|s?css|html|mdx?|rst|txt|json|ya?ml|toml|ini|cfg|xml|lock)$"
)
# Names of products, and common calls, that look like files.
_LOOKALIKE = re.compile(
    r"(?:node|next|nuxt|vue|react|express|nest|three|chart|d3|angular|ember|alpine|day|moment)\.js"
    r"|(?:res|response|resp|req|request|self|this)\.\w+",
    re.IGNORECASE,
)


def missing_files(section: Section, listing: Listing) -> list[str]:
    drawn: list[str] = []
    text = section.text
    if section.name == "structure":
        structure = parse_structure(text, listing)
        drawn = [*structure.paths, *filter(None, structure.notes)]
        text = "\n".join([*structure.before, *structure.after, *structure.notes.values()])
    mentioned = dict.fromkeys([*drawn, *mentioned_paths(text, listing)])
    return [path for path in mentioned if ".." not in path.split("/") and not listing.has(path)]


def mentioned_paths(text: str, listing: Listing) -> Iterator[str]:
    top = {name for name in listing.children("") if name.endswith("/")}
    for word in _WORD.findall(_NOT_A_PATH.sub(" ", text)):
        quoted = word.startswith("`") and word.endswith("`")
        path = word.strip("`").replace("\\", "/").rstrip(".").removeprefix("./")
        if path.count("[") != path.count("]") or path[:1] + path[-1:] == "[]":
            path = path.strip("[]")
        first, slash, _ = path.partition("/")
        if _EXTENSION.search(path):
            if not any(map(_LOOKALIKE.fullmatch, (first, path.rpartition("/")[2]))):
                yield path
        elif slash and quoted and (path.endswith("/") or first + slash in top):
            yield path
