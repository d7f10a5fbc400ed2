"""Python's syntax, as far as `facts` reads it."""

import re

from ingestion.uses.facts import CHAIN, NAME, Facts, Syntax

_NOISE = re.compile(
    r"""#[^\n]*+|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\"|\Z)|'''(?:[^'\\]++|\\.|'(?!''))*+(?:'''|\Z)"""
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""",
    re.DOTALL,
)
_FORMATTED = re.compile(r"(?<=\W[fFtT])|(?<=\W[fFtT][rR])|(?<=\W[rR][fF])")
_QUOTED_TYPE = re.compile(
    r"""(?::(?<=\w:)|->) (['"])(?=[^A-Z'"\n]*+[A-Z])"""
    r"[\w.]++(?:\[[\w., |]++\])?(?: \| [\w.]++)*+\1"
)
_FIELD = re.compile(r"\{([^{}:!\n]++)")
_IMPORT = re.compile(
    r"\n([ \t]*+)(?:from[ \t]+([\w.]++)[ \t]*+)?import\b[ \t]*+(\([^()]*+\)|(?:[^\n\\;]|\\\n)++)"
)
_IMPORTED = re.compile(r"([\w.]++|\*)(?:\s+as\s+(\w+))?")
_TYPE = r"(?P<type>(?:[\w.| ]++|\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\])++)"
_VALUE = rf"(?:await )?(?P<value>{CHAIN})"


def _strip(text: str, facts: Facts) -> str:
    def code_within(found: re.Match[str]) -> str:
        noise = found[0]
        if noise[0] == "#":
            return ""
        if "{" in noise and _FORMATTED.match(text, found.start()):
            return f"({','.join(_FIELD.findall(noise))})"
        return "''"

    def note(found: re.Match[str]) -> str:
        indent, module, names = found.groups()
        for name, alias in _IMPORTED.findall(names):
            if name == "*":
                facts.stars.append(module or "")
            elif module:
                facts.imports[alias or name] = (module, name)
            else:
                package = name.partition(".")[0]
                facts.imports[alias or package] = (name if alias else package, "")
        return f"\n{indent}"

    text = _QUOTED_TYPE.sub(lambda found: found[0].replace(found[1], ""), f"\n{text}")
    return _IMPORT.sub(note, _NOISE.sub(code_within, text))


SYNTAX = Syntax(
    strip=_strip,
    definition=re.compile(
        rf"(?P<holds>class +|(?=(?:if|try|else|except)\b))?(?:(?:async )?def +|type +)?"
        rf"(?P<name>(?<= ){NAME}|(?!(?:try|else|except)\b){NAME}(?= *[:=]))?"
    ),
    member=rf"(?:(?:async )?def +|class +|(?={NAME} *(?:=|: *\w)))(?P<name>{NAME})",
    declarations=re.compile(
        r"def \w++\(((?:[^()]++|\([^()]*+\))*+)|\n ([\w, ]++)(?:=(?!=)|: [^\n=]++=)"
        r"|for ([\w, ()]{1,80}?) in | as (\w++)|lambda ([\w, ]{1,80}+):"
    ),
    declared=re.compile(rf"(?:^|,)[\s*(]*+({NAME})(?=\s*+(?:[,:=)]|$))"),
    bindings=(
        re.compile(rf"[\s(,](?P<own>self\.|cls\.)?(?P<name>{NAME})(?:: {_TYPE}| :?= {_VALUE})"),
        re.compile(rf"for (?P<name>{NAME}) in {_VALUE}"),
        re.compile(rf"with {_VALUE}[^\n:]{{0,200}}? as (?P<name>{NAME})"),
    ),
    results=(
        re.compile(rf"-> {_TYPE}"),
        re.compile(r"\nclass \w++(?:\[[^\]]*+\])?\((?P<type>[^()]*+)"),
        re.compile(rf"return {_VALUE}"),
    ),
    receivers=frozenset({"self", "cls", "super"}),
    evaluates_keys=True,
)
