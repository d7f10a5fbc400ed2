"""Go's syntax, as far as `facts` reads it."""

import re

from ingestion.uses.facts import CHAIN, NAME, Facts, Syntax

_NOISE = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`[^`]*+`?"""
    r"|\nimport\b *+(?:\([^()]*+\)|[^\n]*+)",
    re.DOTALL,
)
_IMPORTED = re.compile(
    r'(?:^|[(;]|import )[ \t]*+(?!import )([\w.]++)?[ \t]*+"([^"\n]++)"', re.MULTILINE
)
# What a package's name usually leaves out of its path: `yaml.v3`, `go-redis`, `chi/v5`.
_NOT_OF_NAME = re.compile(r"[/.]v\d+$|(?<=/)go-|[-.]go$")
_WRAPPERS = r"(?:[*&]|\[\w*+\]|map\[[\w.]++\]|chan )*+"
_TYPE = rf"{_WRAPPERS}(?P<value>{NAME}(?:\.{NAME})?)"
_PARAMETERS = r"\((?:[^()]++|\([^()]*+\))*+\)"
_SIGNATURE = rf"\A\n(?:func (?:{_PARAMETERS} )?| )\w++(?:\[[^\]]*+\])?{_PARAMETERS} "


def _strip(text: str, facts: Facts) -> str:
    def note(found: re.Match[str]) -> str:
        noise = found[0]
        for alias, module in _IMPORTED.findall(noise) if noise[0] == "\n" else ():
            if alias == ".":
                facts.stars.append(module)
            else:
                name = _NOT_OF_NAME.sub("", module).rpartition("/")[2]
                facts.imports[alias or name] = (module, "")
        return "" if noise[0] in "/\n" else "''"

    return _NOISE.sub(note, text)


SYNTAX = Syntax(
    strip=_strip,
    definition=re.compile(
        r"(?P<holds>type +(?=\w++(?:\[[^\]]*+\])? +(?:struct|interface))|(?:var|const|type) *\()?"
        r"(?:func +(?:\((?:\w++ +)?\*?(?P<owner>\w++)[^()]*+\) *)?|(?:var|const|type) +)?"
        rf"(?P<name>(?<=[ )]){NAME})?"
    ),
    # An embedded type is no member, so it stays in the block before.
    member=rf"(?P<name>{NAME})(?=[(,]| ++[^\s']|(?<!\S\.)\n(?![^}}]*+\}}))",
    declarations=re.compile(
        r"[ ;]((?:\w++, ){0,5}\w++) :=| var ((?:\w++, ){0,5}\w++)"
        r"|func ?(?:\(([^()]*+)\) ?)?\w*+(?:\[[^\]]*+\])?(\([^()]*+)?"
    ),
    declared=re.compile(rf"(?:^|[,(])\s*+({NAME})(?![.\w])"),
    bindings=(
        re.compile(rf"(?:\(\s*+|,\s*+|var |\n(?<=\A\n) )(?P<name>{NAME}) ++{_TYPE}"),
        re.compile(
            rf"[ ;](?:_, )?(?P<name>{NAME})(?:, \w++)? ++:?= (?:range |new\(|make\()?{_WRAPPERS}"
            rf"(?:[\w.]++\.\(\*?)?(?P<value>{CHAIN})"
        ),
    ),
    results=(
        re.compile(rf"{_SIGNATURE}(?:\((?:\w++ )?)?{_TYPE}"),
        # Which of two results a variable takes is not noted, so it has the members of both.
        re.compile(rf"{_SIGNATURE}\([^,()]++, (?:\w++ )?(?!error\b|bool\b){_TYPE}"),
        re.compile(rf"\ntype \w++ (?:= )?(?!struct|interface){_TYPE}"),
    ),
    embedded=re.compile(rf"\n[ \t]++{_TYPE}[ ']*+(?=\n|\}})"),
)
