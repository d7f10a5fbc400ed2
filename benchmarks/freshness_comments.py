"""List the comments that kept their words while the lines under them came to do something else.

python -m benchmarks.freshness_comments CLONE@COMMIT... > cases.jsonl
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from difflib import unified_diff

from ingestion.freshness.commented_code import changes_under_comment
from ingestion.freshness.parsed_file import ParsedFile
from ingestion.freshness.tree import Tree
from ingestion.git import Snapshot
from ingestion.miners.files import is_generated
from ingestion.syntax import Comment
from ingestion.syntax.grammars import grammar_for

MIN_WORDS = 8
LINES_SHOWN = 16


def edited_sources(clone: str, start: str) -> Iterator[tuple[ParsedFile, ParsedFile]]:
    head = Tree(Snapshot.open(clone))
    for change in head.snapshot.changes_since(start):
        if change.old_blob and grammar_for(change.path) and "test" not in change.path:
            old, new = head.reader.file(change.path, change.old_blob), head.file(change.path)
            if old and new and old is not new and not is_generated(new.path, new.text):
                yield old, new


def single_comments(file: ParsedFile) -> dict[str, Comment]:
    counts = Counter(comment.text for comment in file.outline.comments)
    single = (comment for comment in file.outline.comments if counts[comment.text] == 1)
    return {comment.text: comment for comment in single if len(comment.text.split()) >= MIN_WORDS}


def around(file: ParsedFile, comment: Comment) -> list[str]:
    return file.lines[max(0, comment.start - 5) : comment.end + LINES_SHOWN]


def main() -> None:
    compared = raised = 0
    for named in sys.argv[1:]:
        clone, _, start = named.rpartition("@")
        for old, new in edited_sources(clone, start):
            before, after = single_comments(old), single_comments(new)
            for text in filter(after.__contains__, before):
                compared += 1
                if changes_under_comment(old, before[text], new, after[text]):
                    raised += 1
                    sides = around(old, before[text]), around(new, after[text])
                    diff = "\n".join(unified_diff(*sides, n=100, lineterm=""))
                    print(json.dumps({"summary": text, "scope_paths": [new.path], "diff": diff}))
    print(f"{raised} of {compared} comments in edited files", file=sys.stderr)


if __name__ == "__main__":
    main()
