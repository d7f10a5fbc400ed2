"""A Jupyter notebook as source code."""

import json


def notebook_source(text: str) -> str:
    """Its cells, each line where the file has it. Markdown becomes comments."""
    try:
        cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(text)["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
    lines: list[str] = []
    position = row = 0
    for kind, source in cells:
        start = max(text.find('"source"', position + 1), position)
        position, row = start, row + text.count("\n", position, start)
        # Jupyter writes one line of source to a line of the file, after the line of the key.
        lines += [""] * max(1, row + 1 - len(lines))
        lines += [line if kind == "code" else f"# {line}" for line in source.split("\n")]
    return "\n".join(lines)
