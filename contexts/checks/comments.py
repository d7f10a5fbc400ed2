"""Which part of a file is comments. Patterns find them in half-written code, and load at once."""

import re

_STRINGS = r"""\"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TRIPLE = r"""\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"""
_TEMPLATE = r"`[^`]*+`"
# Not those of `$#`, `page#top`, `http://` or `src/*`.
_HASH = r"#(?<!\S#).*"
_SLASHES = r"//(?<![:\\]//).*"
_BLOCK = r"/\*(?<![\w*.\\]/\*)(?s:.*?)(?:\*/|\Z)"
_MARKUP = r"<!--(?s:.*?)(?:-->|\Z)"
# A string that is a statement by itself, which is how Python has several lines commented out.
_BARE_STRING = rf"(?:\A|(?<=[^\s(\[{{,=+%\\])[ \t]*+\n)\s*+(?>{_TRIPLE})(?=[ \t]*+$)"

# By suffix: what may hold a comment's mark without being one, and the comments.
_LANGUAGES = {
    "py pyi": ((_TRIPLE, _STRINGS), ("#.*", _BARE_STRING)),
    "js jsx mjs cjs ts tsx mts cts go": ((_STRINGS, _TEMPLATE), (_SLASHES, _BLOCK)),
    "c h cc cpp cxx hh hpp m mm cs java kt kts scala groovy gradle rs swift dart zig sol proto "
    "css scss less json jsonc json5": ((_TRIPLE, _STRINGS), (_SLASHES, _BLOCK)),
    "php tf hcl nix": ((_STRINGS,), (rf"(?!#\[){_HASH}", _SLASHES, _BLOCK)),
    "html htm vue svelte astro erb j2 jinja twig": (
        (_STRINGS,),
        (_MARKUP, _SLASHES, _BLOCK, r"(?:\{#(?=\s)|<%#)(?s:.*?)(?:#\}|%>|\Z)"),
    ),
    "sql lua hs elm": ((_STRINGS,), (r"--\[\[(?s:.*?)(?:\]\]|\Z)", "--.*", _BLOCK)),
    "md mdx rst txt xml svg csproj": ((), (_MARKUP,)),
}
_BY_SUFFIX = {suffix: rules for names, rules in _LANGUAGES.items() for suffix in names.split()}
# Shells, Ruby, and most configuration.
_OTHERS = ((_STRINGS,), (_HASH, r"^[ \t]*+(?:;|//|%(?=\s)).*", r"^=begin(?s:.*?)(?:^=end|\Z)"))
_BLANKS = b" " * 10 + b"\n" + b" " * 245


def blank_comments(path: str, content: bytes) -> bytes:
    """With spaces in their place, so that offsets and lines stay as they are."""
    strings, comments = _BY_SUFFIX.get(path.rpartition(".")[2].lower(), _OTHERS)
    tokens = "|".join([f"(?m)({'|'.join(comments)})", *strings]).encode()
    return re.sub(tokens, lambda token: token[0].translate(token[1] and _BLANKS), content)
