"""The syntax of JavaScript and TypeScript, as far as `facts` reads it."""

import re

from ingestion.uses.facts import CHAIN, NAME, Facts, Syntax

_NOISE = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
    r"|`(?:[^`\\$]++|\\.|\$\{(?:[^{}]++|\{[^{}]*+\})*+\}|\$)*+`"
    r"|/(?<=[(=,:] /|.[(=,:]/)(?:[^/\\\n\[]|\\.|\[[^\]\n]{0,99}\]){1,300}+/",
    re.DOTALL,
)
_BEFORE_MODULE = re.compile(r"(?:from|require\(|import\()\s*\Z")
_INTERPOLATED = re.compile(r"\$\{([^{}`'\"\n]++)")
_MODULE = r"""['"]([^'"\n]++)['"]"""
_LIST = r"\{[^{}]*+\}"
_IMPORT = re.compile(
    rf"(import|export)\s++(?:type\s++)?((?:[\w$]++\s*+,?\s*+)??(?:\*(?:\s*+as\s++[\w$]++)?|{_LIST})?)"
    rf"\s*+from\s*+{_MODULE}"
)
_REQUIRE = re.compile(
    rf"(?:const\s|let\s|var\s|import\s|,)\s*+([\w$]++|{_LIST})\s*+=\s*+(?:await\s++)?"
    rf"(?:require|import)\({_MODULE}\)(?:\.([\w$]++))?"
)
_REQUIRE_ALL = re.compile(rf"(?:module\.exports\s*+=\s*+|\.\.\.)require\({_MODULE}\)")
_EXPORT_LIST = re.compile(r"(?:export\s*+(?:type\s*+)?|module\.exports\s*+=\s*+)(\{[\w$\s,:]*+\})")
_DEFAULT = re.compile(
    r"(?:export\s++default|module\.exports\s*+=|export\s*+=)\s*+(?:(?:abstract|async|new)\s++)?"
    rf"(?:(?:class|function)\b[\s*]*+)?({NAME})"
)
_LISTED = re.compile(r"(?:type\s++)?([\w$]++)(?:(?:\s++as\s|\s*+:)\s*+([\w$]++))?")
_SCRIPT = re.compile(r"<script\b[^<>]*+>(.*?)(?:</script>|\Z)", re.DOTALL)
_DECLARED = rf"([\w$]++|{_LIST}|\[[^\[\]]*+\])"
_MODIFIERS = r"(?:(?:public|private|protected|static|readonly|abstract|override|async|get|set) )*+"
_TYPE = r"(?P<type>[\w.]++(?:<[^=;(){}\n]*>)?(?:(?:\[\])? [|&] [\w.]++)*+)"
_VALUE = rf"(?:await )?(?:new |inject\()?(?P<value>{CHAIN})"


def script_of(component: str) -> str:
    """A Vue or Svelte file as code: its scripts, then the expressions in its markup."""
    markup = _SCRIPT.sub("", component)
    expressions = re.findall(r'[:@#][\w.:-]++="([^"]*+)"|\{([^{}]*+)\}|<([A-Z]\w*+)', markup)
    used = ", ".join("".join(groups).replace("\n", " ") for groups in expressions)
    return "\n".join([*_SCRIPT.findall(component), f"markup({used})"])


def _strip(text: str, facts: Facts) -> str:
    def code_within(found: re.Match[str]) -> str:
        noise, start = found[0], found.start()
        if noise[0] == "/":
            return ""
        if noise[0] == "`":
            return f"({','.join(_INTERPOLATED.findall(noise))})"
        return noise if _BEFORE_MODULE.search(text, max(0, start - 9), start) else "''"

    def note_list(names: str, module: str) -> None:
        for name, alias in _LISTED.findall(names):
            facts.imports[alias or name] = (module, name)

    def note_import(found: re.Match[str]) -> str:
        _, clause, module = found.groups()
        whole, _, listed = clause.partition("{")
        default, star, namespace = whole.partition("*")
        note_list(listed, module)
        if default := default.strip(", \n"):
            facts.imports[default] = (module, "default")
        if namespace.strip():
            facts.imports[namespace.split()[-1]] = (module, "")
        elif star:
            facts.stars.append(module)
        return ""

    def note_require(found: re.Match[str]) -> str:
        names, module, name = found.groups()
        if names[0] == "{":
            note_list(names, module)
        else:
            facts.imports[names] = (module, name or "")
        return ""

    def note_exports(found: re.Match[str]) -> str:
        for first, second in _LISTED.findall(found[1]):
            if second and second != first:
                exported, local = (first, second) if found[0][0] == "m" else (second, first)
                facts.imports[exported] = ("", local)
        return ""

    code = _IMPORT.sub(note_import, _NOISE.sub(code_within, text))
    if "require(" in code or "import(" in code:
        facts.stars.extend(_REQUIRE_ALL.findall(code))
        code = _REQUIRE.sub(note_require, code)
    code = _EXPORT_LIST.sub(note_exports, code)
    if default := _DEFAULT.search(code):
        facts.imports["default"] = ("", default[1])
    return re.sub(_MODULE, "''", code)


SYNTAX = Syntax(
    strip=_strip,
    definition=re.compile(
        r"(?:(?:export|default|declare|abstract|async) |module\.exports = )*+"
        r"(?P<holds>(?:class|interface|(?:const )?enum) +|(?=\{)"
        r"|(?:const|let|var|type) +(?=[\w$]++[^=\n]*+= \{))?"
        rf"(?:function[ *]++|(?:const|let|var|type) +|(?:module\.)?exports\."
        r"|(?P<owner>\w+)\.prototype\.)?"
        rf"(?P<name>(?<=[ .*]){NAME})?"
    ),
    member=rf"(?:@\w+\([^()]*\) )?{_MODIFIERS}(?P<name>{NAME})(?=[?!]? ?[(:=<;,])",
    declarations=re.compile(
        rf"const {_DECLARED}|let {_DECLARED}|var {_DECLARED}"
        r"|\((?<!if \()(?<!if\()(?<!while \()(?<!switch \()(?<!for \()([^()]*+)\)"
        r"(?:: [^=;{()\n]++| ?)(?:=>|\{)| ([\w$]++) =>|\(([\w$]++) =>"
    ),
    declared=re.compile(rf"(?:^|[,{{\[])\s*+{_MODIFIERS}({NAME})"),
    bindings=(
        re.compile(
            rf"[\s(,](?P<own>this\.|(?:(?:public|private|protected|readonly) )++)?"
            rf"(?P<name>{NAME})(?:[?!]?: {_TYPE}| (?:=|of) {_VALUE})"
        ),
        re.compile(rf"const (?P<name>)\{{(?P<fields>[^{{}}]*+)\}} = {_VALUE}"),
    ),
    results=(
        re.compile(rf"\): {_TYPE}"),
        re.compile(rf" extends {_TYPE}"),
        re.compile(rf"(?:return|=>) {_VALUE}"),
    ),
    receivers=frozenset({"this", "super"}),
)
