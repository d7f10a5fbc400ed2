"""The formats of rule files. `mcp_bridge.clients` says which client uses each."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class RuleFormat:
    # Plain files that cover the folder they are in, or the folder that holds their own.
    files: tuple[str, ...] = ()
    # Folders of rule files with front matter. Export uses the first one present, or the first.
    folders: tuple[str, ...] = ()
    # The endings of the files in those folders; export uses the first.
    suffixes: tuple[str, ...] = (".md",)
    glob_key: str = ""
    # Whether a file there that names no globs is always loaded, or only when it is asked for.
    loads_without_globs: bool = False
    # Front matter of a path-scoped file, from its globs: {bare} or {quoted} with commas, {listed}.
    template: str = ""
    # The most that export writes to one file: what the client reads or, if it has no limit,
    # what is reasonable to load at once.
    limit: int = 0

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        endings = "|".join(map(re.escape, self.suffixes))
        places = [
            *map(re.escape, self.files),
            *(rf"{re.escape(folder)}/.+(?:{endings})" for folder in self.folders),
        ]
        # Upper and lower case are one name on macOS and Windows, where clients do load them.
        return re.compile(rf"(?P<base>(?:.+?/)??)(?:{'|'.join(places)})", re.IGNORECASE)

    def front_matter(self, globs: Sequence[str]) -> str:
        fields = self.template.format(
            key=self.glob_key,
            bare=",".join(globs),
            quoted=json.dumps(",".join(globs), ensure_ascii=False),
            listed="".join(f"\n  - {json.dumps(glob, ensure_ascii=False)}" for glob in globs),
        )
        return f"---\n{fields}\n---\n"


AGENTS = RuleFormat(("AGENTS.md", "AGENTS.override.md", "AGENT.md"), limit=32_768)
CLAUDE = RuleFormat(
    files=(".claude/CLAUDE.md", "CLAUDE.md"),
    folders=(".claude/rules",),
    loads_without_globs=True,
    glob_key="paths",
    template="{key}:{listed}",
    limit=12_000,
)
CURSOR = RuleFormat(
    files=(".cursorrules",),
    folders=(".cursor/rules",),
    suffixes=(".mdc", ".md"),
    glob_key="globs",
    # Not YAML: Cursor would take quotes as part of the pattern.
    template="description:\n{key}: {bare}\nalwaysApply: false",
    limit=12_000,
)
COPILOT = RuleFormat(
    files=(".github/copilot-instructions.md",),
    folders=(".github/instructions",),
    suffixes=(".instructions.md",),
    glob_key="applyTo",
    template="{key}: {quoted}",
    # Its code review stops reading here.
    limit=4_000,
)
WINDSURF = RuleFormat(
    files=(".windsurfrules",),
    folders=(".devin/rules", ".windsurf/rules"),
    glob_key="globs",
    template="trigger: glob\n{key}: {bare}",
    limit=12_000,
)
CLINE = RuleFormat(
    files=(".clinerules", "memory-bank/systemPatterns.md", "memory-bank/techContext.md"),
    folders=(".clinerules",),
    loads_without_globs=True,
    suffixes=(".md", ".txt"),
    glob_key="paths",
    template="{key}:{listed}",
    limit=12_000,
)
GEMINI = RuleFormat((".gemini/GEMINI.md", "GEMINI.md"))
FORMATS = (CLAUDE, CURSOR, COPILOT, WINDSURF, CLINE, GEMINI, AGENTS)
# Tools that keep a project's rules in a folder of their own. Nothing is exported to these.
_OTHER_TOOLS = RuleFormat(
    files=(
        ".junie/guidelines.md", ".codex/AGENTS.md", ".agents/AGENTS.md", ".ai/AGENTS.md",
        ".roorules",
    ),
    folders=(
        ".ruler", ".rulesync/rules", ".agents/rules", ".kiro/steering", ".amazonq/rules",
        ".roo/rules", ".continue/rules", ".augment/rules", ".trae/rules", ".kilocode/rules",
    ),
    glob_key="fileMatchPattern",
)  # fmt: skip
_LIKELY = re.compile(r"rule|instructions|claude|agent|gemini|memory-bank|junie|kiro", re.IGNORECASE)
_NOT_RULES = re.compile(
    # A page about agents, as in docs/agents.md, is not addressed to one.
    r"(?<!rules)(?<!\.ruler)/(?:agents?|claude|gemini)\.md$"
    # Cline keeps scripts for single tasks among its rules.
    r"|\.clinerules/(?:workflows|hooks)/|\.ruler/(?:skills|agents)/|/README\.md$"
)


def format_of(path: str) -> tuple[RuleFormat, str] | None:
    """A rule file's format and the folder that it governs ("" or ending in a slash)."""
    if not _LIKELY.search(path) or _NOT_RULES.search(path):
        return None
    for rule_format in (_OTHER_TOOLS, *FORMATS):
        if match := rule_format.pattern.fullmatch(path):
            return rule_format, match["base"]
    return None
