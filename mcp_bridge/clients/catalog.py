"""Every client. To add one, add an entry here and a row in docs/clients.md."""

from ingestion.rulefiles import formats
from mcp_bridge.clients.description import Client, Hooks, HttpHooks, Place, Rule, Servers

# Stands for the token in the config of a client that cannot read it from a variable.
PASTED_TOKEN = "YOUR_TOKEN"

CLAUDE_HOME = "${CLAUDE_CONFIG_DIR:-~/.claude}"
CODEX_HOME = "${CODEX_HOME:-~/.codex}"
COPILOT_HOME = "${COPILOT_HOME:-~/.copilot}"
GEMINI_HOME = "${GEMINI_CLI_HOME:-~}/.gemini"
_CLAUDE_STORE = "~/AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude"

_GEMINI_SETTINGS = Place(".gemini/settings.json", f"{GEMINI_HOME}/settings.json")
_CLAUDE_FILE_TOOLS = "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell"
_CLAUDE_TOOLS = f"{_CLAUDE_FILE_TOOLS}|Grep"
# A command that exits with an error may have read or written files first.
_CLAUDE_FAILURES = {"PostToolUseFailure": "Bash|PowerShell"}
_ALWAYS_ON = "trigger: always_on"


def _bearer(token: str) -> dict[str, dict[str, str]]:
    return {"headers": {"Authorization": f"Bearer {token}"}}


_EXPANDED = _bearer("${TEAMLORE_TOKEN}")
_EDITOR_EXPANDED = _bearer("${env:TEAMLORE_TOKEN}")
_PASTED = _bearer(PASTED_TOKEN)

# Hooks run after a tool, never before it. Context reaches the model with the tool's result either
# way, and Copilot, which runs Claude's hooks too, denies a tool whose earlier hook cannot run.
_COPILOT_EVENTS = {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "", "PreCompact": ""}
_COPILOT_HOOKS = Hooks(
    Place(".github/hooks/teamlore.json", f"{COPILOT_HOME}/hooks/teamlore.json"),
    _COPILOT_EVENTS,
    end_of_turn="Stop",
    grouped=False,
    header={"version": 1},
    reply_key="additionalContext",
)

_ALL = (
    Client(
        "claude-code",
        "Claude Code",
        programs=("claude",),
        install_paths=(CLAUDE_HOME,),
        servers=Servers(
            Place(".mcp.json", "${CLAUDE_CONFIG_DIR:-~}/.claude.json"),
            stdio={"type": "stdio"},
            http={"type": "http", "url": "{url}", **_EXPANDED},
            starts_in_project=True,
            allows_comments=False,
        ),
        hooks=Hooks(
            Place(".claude/settings.json", f"{CLAUDE_HOME}/settings.json"),
            {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": _CLAUDE_TOOLS},
            end_of_turn="Stop",
            optional_events=_CLAUDE_FAILURES,
            earlier_matcher=_CLAUDE_FILE_TOOLS,
            prefers_git_bash=True,
            http=HttpHooks(
                # Its SessionStart runs only commands.
                {"UserPromptSubmit": "", "PostToolUse": _CLAUDE_TOOLS, "PreCompact": ""}
                | _CLAUDE_FAILURES,
                root_variable="CLAUDE_PROJECT_DIR",
            ),
        ),
        rule_format=formats.CLAUDE,
        export_name="claude",
        also_loads=("**/CLAUDE.md", "**/AGENTS.md"),
        hidden_by={"**/AGENTS.md": ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")},
        loads_on_write=True,
        next_step="Approve the teamlore server if it asks. A project's hooks load only when it "
        "starts at the root.",
    ),
    Client(
        "claude-desktop",
        "Claude Desktop",
        install_paths=("<apps>/Claude", _CLAUDE_STORE),
        servers=Servers(
            Place(
                user="<apps>/Claude/claude_desktop_config.json",
                other_builds=(f"{_CLAUDE_STORE}/claude_desktop_config.json",),
            ),
            allows_comments=False,
        ),
        next_step="Restart it. Its one config file serves every project.",
    ),
    Client(
        "cursor",
        "Cursor",
        programs=("cursor", "cursor-agent"),
        install_paths=("~/.cursor",),
        servers=Servers(
            Place(".cursor/mcp.json", "~/.cursor/mcp.json"),
            http={"url": "{url}", **_EDITOR_EXPANDED},
        ),
        hooks=Hooks(
            Place(".cursor/hooks.json", "~/.cursor/hooks.json"),
            {"sessionStart": "", "postToolUse": "Read|Write|Shell|Grep", "preCompact": ""},
            end_of_turn="stop",
            go_on_key="followup_message",
            earlier_matcher="Read|Write|Shell",
            handler={"timeout": 5},
            grouped=False,
            header={"version": 1},
            nested_reply=False,
            reply_key="additional_context",
        ),
        rule=Rule(Place(".cursor/rules/teamlore.mdc"), "description:\nglobs:\nalwaysApply: true"),
        rule_format=formats.CURSOR,
        also_loads=("AGENTS.md",),
    ),
    Client(
        "vscode",
        "VS Code",
        programs=("code",),
        install_paths=("<apps>/Code/User",),
        servers=Servers(
            Place(".vscode/mcp.json", "<apps>/Code/User/mcp.json"),
            key="servers",
            stdio={"type": "stdio"},
            http={"type": "http", "url": "{url}", **_EDITOR_EXPANDED},
            starts_in_project=True,
        ),
        hooks=_COPILOT_HOOKS,
        rule=Rule(
            Place(
                ".github/instructions/teamlore.instructions.md",
                f"{COPILOT_HOME}/instructions/teamlore.instructions.md",
            ),
            front_matter='applyTo: "**"',
            user_front_matter='applyTo: "**"',
        ),
        rule_format=formats.COPILOT,
        export_name="copilot",
        also_loads=("AGENTS.md",),
    ),
    Client(
        "windsurf",
        "Windsurf (Devin Desktop)",
        programs=("windsurf", "devin"),
        install_paths=("<config>/devin", "~/.codeium/windsurf"),
        servers=Servers(
            Place(
                ".devin/mcp_config.json",
                "<config>/devin/mcp_config.json",
                other_builds=("~/.codeium/windsurf/mcp_config.json",),
            ),
            http={"url": "{url}", **_PASTED},
        ),
        hooks=Hooks(
            Place(".devin/hooks.v1.json"),
            {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": ""},
            path=(),
        ),
        rule=Rule(
            Place(
                ".devin/rules/teamlore.md",
                other_builds=("~/.codeium/windsurf/memories/global_rules.md",),
            ),
            _ALWAYS_ON,
        ),
        rule_format=formats.WINDSURF,
        also_loads=("AGENTS.md",),
        reads_at_most=formats.WINDSURF.limit,
        next_step="A build that is still named Windsurf reads only what --global writes.",
    ),
    Client(
        "codex",
        "Codex",
        programs=("codex",),
        install_paths=(CODEX_HOME,),
        servers=Servers(
            Place(".codex/config.toml", f"{CODEX_HOME}/config.toml"),
            key="mcp_servers",
            # It starts servers with a bare environment.
            stdio={"env_vars": ["TEAMLORE_TOKEN", "TEAMLORE_DATABASE_URL", "XDG_CONFIG_HOME"]},
            http={"url": "{url}", "bearer_token_env_var": "TEAMLORE_TOKEN"},
            only_for_http=(
                *("url", "bearer_token", "bearer_token_env_var", "auth", "oauth", "oauth_resource"),
                *("http_headers", "env_http_headers", "http_headers_helper"),
            ),
            starts_in_project=True,
        ),
        hooks=Hooks(
            Place(".codex/hooks.json", f"{CODEX_HOME}/hooks.json"),
            {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "Bash|apply_patch"},
            end_of_turn="Stop",
        ),
        also_loads=("AGENTS.md", "AGENTS.override.md"),
        hidden_by={"AGENTS.md": ("AGENTS.override.md",)},
        reads_at_most=formats.AGENTS.limit,
        next_step="Trust the project, then the new hooks in /hooks. Until then it skips them.",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        programs=("gemini",),
        install_paths=(f"{GEMINI_HOME}/settings.json",),
        servers=Servers(
            _GEMINI_SETTINGS, http={"httpUrl": "{url}", **_EXPANDED}, starts_in_project=True
        ),
        hooks=Hooks(
            _GEMINI_SETTINGS,
            {
                "SessionStart": "",
                "BeforeAgent": "",
                "AfterTool": "read_file|read_many_files|write_file|replace|run_shell_command",
            },
            end_of_turn="AfterAgent",
            handler={"type": "command", "timeout": 5000},
            # Its PreCompress event fires on every turn, whether or not it then compresses.
            compaction_mark=b'"gemini","content":[{"text":"Got it. Thanks for the additional',
        ),
        rule_format=formats.GEMINI,
        also_loads=("**/GEMINI.md",),
        ignores=("**/.gemini/",),
        loads_on_write=True,
        next_step="Trust the folder if it asks.",
    ),
    Client(
        "copilot",
        "Copilot CLI",
        programs=("copilot",),
        install_paths=(f"{COPILOT_HOME}/config.json",),
        servers=Servers(
            Place(".github/mcp.json", f"{COPILOT_HOME}/mcp-config.json"),
            stdio={"type": "stdio", "tools": ["*"]},
            http={"type": "http", "url": "{url}", **_EXPANDED, "tools": ["*"]},
            starts_in_project=True,
        ),
        hooks=_COPILOT_HOOKS._replace(http=HttpHooks(_COPILOT_EVENTS)),
        rule_format=formats.COPILOT,
        also_loads=("**/AGENTS.md", "**/CLAUDE.md", "**/GEMINI.md"),
        ignores=("**/.claude/", "**/.gemini/"),
        next_step="Trust the folder if it asks.",
    ),
    Client(
        "antigravity",
        "Antigravity",
        programs=("antigravity", "agy"),
        install_paths=("~/.gemini/antigravity", "~/.gemini/config"),
        servers=Servers(
            Place(
                ".agents/mcp_config.json",
                "~/.gemini/config/mcp_config.json",
                other_builds=("~/.gemini/antigravity/mcp_config.json",),
            ),
            http={"serverUrl": "{url}", **_PASTED},
        ),
        rule=Rule(Place(".agents/rules/teamlore.md", "~/.gemini/GEMINI.md"), _ALWAYS_ON),
    ),
    Client(
        "zed",
        "Zed",
        programs=("zed", "zeditor"),
        install_paths=("<config>/zed",),
        servers=Servers(
            Place(".zed/settings.json", "<config>/zed/settings.json"),
            key="context_servers",
            http={"url": "{url}", **_PASTED},
        ),
        rule=Rule(
            Place(
                "AGENTS.md",
                "<config>/zed/AGENTS.md",
                first_of=(
                    *(".rules", ".cursorrules", ".windsurfrules", ".clinerules"),
                    *(".github/copilot-instructions.md", "AGENT.md", "AGENTS.md"),
                    *("CLAUDE.md", "GEMINI.md"),
                ),
            )
        ),
    ),
    Client("cline", "Cline", rule_format=formats.CLINE),
)
# Those that `setup` can attach.
CLIENTS = {client.name: client for client in _ALL if client.servers.place.user}
# By the name that `export_rules` documents, and remembers in AGENTS.md.
RULE_FORMATS = {c.export_name or c.name: c.rule_format for c in _ALL if c.rule_format}


def export_name(name: str) -> str:
    """`export_rules` takes the names that `setup` does, too."""
    return CLIENTS[name].export_name or name if name in CLIENTS else name
