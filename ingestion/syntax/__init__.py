"""Comments and definitions of one source file, whatever its language."""

from ingestion.syntax.grammars import grammar_for
from ingestion.syntax.notebooks import notebook_source
from ingestion.syntax.values import Comment, Outline, Symbol

__all__ = ["Comment", "Outline", "Symbol", "outline"]


def outline(path: str, text: str) -> Outline:
    """Read `text` as the language that `path` suggests. Lines are counted as git counts them."""
    if path.lower().endswith(".ipynb"):
        return outline("cells.py", notebook_source(text))
    # Each reader imports a heavy library, so only the one that is needed is loaded.
    if grammar := grammar_for(path):
        from ingestion.syntax.trees import read_tree

        return read_tree(grammar, text)
    from ingestion.syntax.lexers import read_tokens

    return read_tokens(path, text)
