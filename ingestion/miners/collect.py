"""Every passage of a repository's files."""

from collections.abc import Callable, Collection, Iterator

from contexts.marked_blocks import blank_blocks
from ingestion.miners.code import Code
from ingestion.miners.comments import comment_passages
from ingestion.miners.docs import doc_passages
from ingestion.miners.files import is_doc, is_example, is_generated, is_postmortem, is_test_material
from ingestion.miners.ranking.passages import Passage
from ingestion.miners.written import is_written_on_purpose
from ingestion.syntax import outline

Progress = Callable[[int, int], None]


def file_passages(
    code: Code, only: Collection[str] | None = None, progress: Progress | None = None
) -> Iterator[Passage]:
    wanted = code.paths if only is None else code.paths.intersection(only)
    # Comments in tests and examples narrate, and parsing them would double the time.
    paths = sorted(path for path in wanted if not (is_test_material(path) or is_example(path)))
    for done, (path, text) in enumerate(code.snapshot.read_texts(paths)):
        if progress:
            progress(done, len(paths))
        text = blank_blocks(text)
        if is_generated(path, text):
            code.generated.add(path)
        elif is_written_on_purpose(path, text):
            continue
        elif is_doc(path):
            # A postmortem tells of a mistake in the words of a decision.
            yield from () if is_postmortem(path) else doc_passages(path, text)
        else:
            found = outline(path, text)
            code.remember(path, found)
            yield from comment_passages(path, text, found)
    if progress:
        progress(len(paths), len(paths))
