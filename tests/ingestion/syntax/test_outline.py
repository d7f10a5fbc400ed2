import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.syntax import outline

# Each has a remark on line 2, about a member of Cart.
SOURCES = {
    "a.py": "class Cart:\n    # A remark.\n    @cached\n    def total(self):\n        x = 1\n",
    "a.js": "class Cart {\n  // A remark.\n  total() { const x = 1 }\n}\n",
    "b.js": "function Cart() {}\n// A remark.\nCart.prototype.total = function () { let x }\n",
    "a.ts": "export class Cart {\n  /** A remark. */\n  total(): number { const x = 1 }\n}\n",
    "a.tsx": "class Cart {\n  // A remark.\n  total = () => { const x = <b/> }\n}\n",
    "a.go": "package a; type Cart[T any] int\n// A remark.\nfunc (c *Cart[T]) total() {var x T}\n",
    "a.rs": "struct Cart; impl<T> Sum for Cart<T> {\n/// A remark.\n#[inline]\nfn total() {}\n}\n",
    "A.java": "class Cart {\n  /* A remark. */\n  @Override\n  int total() { int x; }\n}\n",
    "a.cpp": "class Cart {};\n// A remark.\nint *Cart::total() { int x; }\n",
    "a.cs": "namespace N { class Cart {\n  /// A remark.\n  int total() { int x; }\n} }\n",
    "a.rb": "class Cart\n  # A remark.\n  def total\n    x = 1\n  end\nend\n",
    "a.php": "<?php class Cart {\n  # A remark.\n  function total() { $x = 1; }\n}\n",
}


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_comments_and_symbols_in_each_language(path, saved):
    found = outline(path, saved(SOURCES[path]))
    (remark,) = found.comments
    assert found.parsed
    assert (remark.start, remark.end, remark.text.strip()) == (2, 2, "A remark.")
    assert [symbol.name for symbol in found.symbols] == ["Cart", "Cart.total"]
    assert found.subject_of(remark) == found.find("total")[0]


def test_c_names_are_found_under_pointers():
    found = outline("a.c", "#define MAX 3\nstatic char **names(void) {\n  int x;\n}\n")
    assert [(s.name, s.start, s.end) for s in found.symbols] == [("MAX", 1, 1), ("names", 2, 4)]


def test_line_comments_join_but_trailing_ones_stand_apart():
    found = outline("a.py", "x = 1  # one\n# two\n# three\n\n# four\ns = '# no'\n")
    assert [(c.start, c.end, c.text, c.is_trailing) for c in found.comments] == [
        (1, 1, "one", True),
        (2, 3, "two\nthree", False),
        (5, 5, "four", False),
    ]


def test_a_docstring_belongs_to_its_class():
    found = outline("a.py", 'class A:\n    """One.\n\n    Two.\n    """\n    x = 1\n')
    (doc,) = found.comments
    assert (doc.start, doc.end, doc.text, doc.is_doc) == (2, 5, "One.\n\nTwo.\n", True)
    assert found.subject_of(doc).name == "A"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".github/workflows/ci.yml", "run: |\n  # A remark.\n  curl 'a #b' x#y\n"),
        ("requirements/base.txt", "a\nb==1  # A remark.\n"),
        ("Dockerfile", "FROM a\n# A remark.\n"),
        ("go.mod", "module a\n// A remark.\n"),
        ("a.kt", 'val a = "// no"\n/* A remark. */\n'),
        ("a.swift", "let a = 1\n// A remark.\n"),
        ("a.sql", "select 1;\n-- A remark.\n"),
        ("a.vue", "<script>\n// A remark.\n</script>\n"),
        ("bin/deploy", "#!/usr/bin/env bash\n# A remark.\n"),
    ],
)
def test_other_languages_give_comments_only(path, text):
    found = outline(path, text)
    assert [(c.start, c.text.strip()) for c in found.comments] == [(2, "A remark.")]
    assert not found.parsed


KOTLIN = """\
@Service
class Till(
  private val bank: Bank,
) {
  /** Not this: fun fake() */
  @Synchronized
  private suspend fun <T> List<T>.close(
    day: Int,
  ): Int {
    fun local() = 1
    // A remark.
    return local()
  }

  fun open() = 1
}
"""
ELIXIR = """\
defmodule Shop.Till do
  @doc \"\"\"
  def fake do
  \"\"\"
  @spec close?(t) :: boolean
  def close?(day) do
    # A remark.
    day
  rescue
    _ -> false
  end

  defp open, do: 1
end
"""


@pytest.mark.parametrize(
    ("path", "text", "symbols"),
    [
        ("a.kt", KOTLIN, [("Till", 1, 16), ("Till.close", 6, 13), ("Till.open", 15, 15)]),
        ("a.ex", ELIXIR, [("Till", 1, 14), ("Till.close?", 5, 11), ("Till.open", 13, 13)]),
    ],
)
def test_some_languages_give_symbols_by_their_indentation(path, text, symbols):
    found = outline(path, text)
    assert [(s.name, s.start, s.end) for s in found.symbols] == symbols
    assert [found.subject_of(comment).name for comment in found.comments] == [symbols[1][0]] * 2


def test_an_annotated_definition_is_no_annotation_of_the_next():
    found = outline("a.kt", '@GET("a") fun a()\n@GET("b") fun b()\n')
    assert [(s.name, s.start) for s in found.symbols] == [("a", 1), ("b", 2)]


def test_broken_and_unknown_files_say_so():
    broken = outline("a.py", "# A remark.\ndef (:\n")
    assert not broken.parsed
    assert len(broken.comments) == 1
    assert outline("a.unheard-of", "# A remark.").language == ""


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(["a.py", "a.js", "a.rs", "a.yml", "a.kt"]),
    st.lists(st.sampled_from(["#", "//", "/*", "*/", '"""', "\n", "\r\n", "\f", " ", "é", "a"])),
)
def test_comment_lines_match_the_file(path, pieces):
    text = "".join(pieces)
    lines = text.split("\n")
    for comment in outline(path, text).comments:
        for number, line in enumerate(comment.text.split("\n"), comment.start):
            assert not line.strip() or line.strip() in lines[number - 1]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.go", "package a\nvar script = `\n# A remark.\nls\n`\n"),
        ("a.py", '\nquery = """\n  -- A remark.\n  select 1\n"""\n'),
        ("a.ts", "\nconst query = `\n  -- A remark.\n`\n"),
        ("a.rb", "\nquery = <<~SQL\n  -- A remark.\nSQL\n"),
    ],
)
def test_scripts_inside_strings_have_comments_too(path, text):
    assert [(c.start, c.text) for c in outline(path, text).comments] == [(3, "A remark.")]
