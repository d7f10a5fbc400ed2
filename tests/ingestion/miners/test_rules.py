import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.scope import covers
from ingestion.git import Snapshot
from ingestion.miners.code import Code
from ingestion.miners.written import is_written_on_purpose
from ingestion.miners.written.document import read_document
from ingestion.miners.written.records import read_records
from ingestion.miners.written.rules import mine_rules
from ingestion.miners.written.splitting import split_rules
from ingestion.rulefiles.exclusions import without
from proposals.spread import QUEUE_FLOOR
from tests.gitrepo import GitRepo

RULE = "- Never log a card number.\n"


@pytest.fixture
def mine(tmp_path):
    repo = GitRepo(tmp_path / "shop")

    def mine(files):
        repo.commit(files)
        with Snapshot.open(repo.path) as snapshot:
            return mine_rules(Code(snapshot))

    return mine


def split(text):
    return list(split_rules(read_document("AGENTS.md", text).nodes))


@pytest.mark.parametrize(
    ("path", "front_matter", "scope"),
    [
        ("AGENTS.md", "", ()),
        ("pay/AGENTS.md", "", ("pay/",)),
        ("pay/.claude/CLAUDE.md", "", ("pay/",)),
        ("GEMINI.md", "", ()),
        (".cursorrules", "", ()),
        (".clinerules", "", ()),
        (".github/copilot-instructions.md", "", ()),
        (".claude/rules/a/b.md", "paths:\n  - 'a/*.{c,h}' # C\n  - b/", ("a/*.c", "a/*.h", "b/")),
        (".claude/rules/a.md", 'paths: [\n  "a/**",\n  "b/**"\n]', ("a/**", "b/**")),
        (".cursor/rules/a.mdc", "globs: *.{c,h},src/**", ("**/*.c", "**/*.h", "src/**")),
        (".cursor/rules/a.mdc", 'Globs: ["a/**"]\nalwaysApply: false', ("a/**",)),
        (".cursor/rules/a.mdc", "globs: a/**\nalwaysApply: True", ()),
        (".cursor/rules/a.mdc", "description: Pay\nglobs:\nalwaysApply: false", ()),
        ("web/.cursor/rules/a.mdc", "globs: src/**, web/b.js", ("web/src/**", "web/b.js")),
        (".github/instructions/a.instructions.md", 'applyTo: "a/**,b/**"', ("a/**", "b/**")),
        (".github/instructions/a.instructions.md", "applyTo: '**'", ()),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: a/**", ("a/**",)),
        (".devin/rules/a.md", "trigger: always_on\nglobs: a/**", ()),
        (".ruler/AGENTS.md", "", ()),
        ("web/.ruler/style.md", "", ("web/",)),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'a/**'", ("a/**",)),
        (".clinerules/a.md", "paths:\n- a/**", ("a/**",)),
    ],
)
def test_each_format_gives_its_scope(mine, path, front_matter, scope):
    text = f"---\n{front_matter}\n---\n{RULE}" if front_matter else RULE
    [found] = mine({path: "\ufeff" + text.replace("\n", "\r\n")})
    [evidence] = found.content.evidence
    assert (found.content.summary, found.content.scope_paths) == (RULE[2:-1], scope)
    assert (found.group, evidence.source, evidence.start) == (path, "rule", text.count("\n"))


TREE = ["a/x.ts", "a/y.css", "a/old/x.ts", "a/new/x.ts", "a/new/x.test.ts", "a/ui/deep/x.ts", "b/x"]


@pytest.mark.parametrize(
    ("globs", "scope"),
    [
        ("a/**, !a/old/**", {"a/*", "a/new/**", "a/ui/**"}),
        ("a/**/*.ts, b/**, !a/old/", {"a/*.ts", "a/new/**/*.ts", "a/ui/**/*.ts", "b/**"}),
        ("a/new/**, !*.test.ts", {"a/new/x.ts"}),
        ("a/!(old|ui)/**", {"a/*", "a/new/**"}),
        ("!a/**", {".cursor/**", "b/**"}),
        ("a/**, !a/absent/**", {"a/**"}),
    ],
)
def test_excluded_files_are_left_out_of_the_scope_and_named(mine, globs, scope):
    rules = {".cursor/rules/a.mdc": f"---\nglobs: {globs}\n---\n{RULE}"}
    [found] = mine(rules | dict.fromkeys(TREE, "x\n"))
    assert {*found.content.scope_paths} == scope
    assert found.content.summary.startswith("Except in `")


paths = st.lists(st.sampled_from(["a", "b", "x.ts", "y.py"]), min_size=1, max_size=4).map("/".join)
globs = st.sampled_from(["a/**", "**/*.ts", "a/*", "a/b", "*/b/**", "**/x.ts", "b/**/*.py", "**"])


@given(st.sets(paths, max_size=12), globs, globs)
def test_what_remains_of_a_scope_covers_exactly_the_files_that_are_not_excluded(files, scope, out):
    files = {f for f in files if not any(other.startswith(f"{f}/") for other in files)}
    wanted = {path for path in files if covers(scope, path) and not covers(out, path)}
    remains = without((scope,), [out], files)
    assert not wanted or wanted == {p for p in files if any(covers(s, p) for s in remains)}


def test_a_page_about_agents_is_no_rule_file():
    paths = ["docs/agents.md", "rules/a.md", "CLAUDE.local.md", ".clinerules/workflows/release.md"]
    assert not any(is_written_on_purpose(path, RULE) for path in paths)


@pytest.mark.parametrize(
    ("text", "summaries"),
    [
        ("## Migrations\n- Keep them reversible", ["Migrations: Keep them reversible"]),
        ("## Don't\n- Use floats for money", ["Don't: Use floats for money"]),
        ("# Älä koskaan\n## Maksut\n- Yritä uudelleen", ["Älä koskaan > Maksut: Yritä uudelleen"]),
        ("# CLAUDE.md\n## ❌\n- Use raw SQL", ["❌: Use raw SQL"]),
        ("- ✅ Use the ORM\n- ❌ Use raw SQL", ["✅ Use the ORM", "❌ Use raw SQL"]),
        (
            "**Never:**\n- Commit secrets\n- Push to main",
            ["Never: Commit secrets", "Never: Push to main"],
        ),
        (
            "**Verboten**\n\nZahlungen einfach wiederholen.",
            ["Verboten: Zahlungen einfach wiederholen."],
        ),
        (
            "Never:\n\nEach caused an outage.\n\n- Retry a charge",
            ["Never: Each caused an outage.", "Never: Each caused an outage: Retry a charge"],
        ),
        ("**Don't**\n\nFor example:\n\n- Retry a charge", ["Don't: For example: Retry a charge"]),
        ("Use tabs\n\nNever:\n\n- Retry a charge", ["Use tabs", "Never: Retry a charge"]),
        ("- Yapma:\n  - Ödemeyi yeniden dene", ["Yapma: Ödemeyi yeniden dene"]),
        (
            "These are all off limits.\n- Retry a failed charge",
            ["These are all off limits.", "These are all off limits: Retry a failed charge"],
        ),
        (
            "| Don't | Do instead |\n|-|-|\n| Store floats | Use cents |",
            ["Don't: Store floats; Do instead: Use cents"],
        ),
        (
            "Never:\n- Retry a charge\n```\nretry()\n```\n- Log a card",
            ["Never: Retry a charge", "Never: Log a card"],
        ),
        ("<never>\n- Retry a charge\n</never>\n- Log it", ["never: Retry a charge", "Log it"]),
        ("<details>\n<summary>Avoid</summary>\n\n- Raw SQL\n</details>", ["Avoid: Raw SQL"]),
        ("<h2>Don't</h2>\n<ul>\n<li>Retry a charge</li>\n</ul>", ["Don't: Retry a charge"]),
        (
            "<table><tr><th>Don't</th><th>Do</th></tr>\n<tr><td>Retry</td><td>Ask</td></tr></table>",
            ["Don't | Do; Retry | Ask"],
        ),
        (
            "## Pay\nNever do these:\n### Cards\n- Log a number\n## Logs\n- Use JSON",
            ["Pay > Never do these > Cards: Log a number", "Logs: Use JSON"],
        ),
        ("DON'T:\nRetry a charge\nLog a card", ["DON'T: Retry a charge", "DON'T: Log a card"]),
        ("【禁止事項】\n・失敗した決済を再試行する", ["【禁止事項】: 失敗した決済を再試行する"]),
        ("Supported:\n- Linux\n- Mac OS", ["Supported: Linux; Mac OS"]),
        ("To release:\n1. Bump the version\n2. Tag it", ["To release: Bump the version; Tag it"]),
        ("Run the tests with:\n```sh\nmake test\n```", ["Run the tests with: `make test`"]),
        ("Use tabs to indent\nNever use var", ["Use tabs to indent", "Never use var"]),
        (
            "Never send orders to\nRedis from a request.",
            ["Never send orders to Redis from a request."],
        ),
        ("<rules>\n• Use **uv**, see [it](x.md)\n</rules>", ["Use uv, see it"]),
        ("- Keep `__init__.py` and **/*.ts empty", ["Keep `__init__.py` and **/*.ts empty"]),
        (
            "- 禁止直接修改订单表\n- Логи хранятся неделю",
            ["禁止直接修改订单表", "Логи хранятся неделю"],
        ),
        ("```\n- Never do this\n```\n<!-- Never do that -->", []),
    ],
)
def test_rules_stand_alone(text, summaries):
    assert [rule.summary for rule in split(text)] == summaries


def test_descriptions_are_offered_below_the_floor(mine):
    text = "You are an expert.\n\n## Layout\n- `pay/` - payments\n## SQL\n- Tables are plural"
    found = mine({"AGENTS.md": text})
    assert [candidate.score >= QUEUE_FLOOR for candidate in found] == [False, False, True]


def test_long_headings_are_all_kept():
    heading = "Payments, refunds and everything else that touches the bank " * 2
    [rule] = split(f"# Never\n## {heading}\n### {heading}\n- Retry a failed charge")
    assert rule.summary.startswith("Never: Pay") and rule.summary.endswith("Retry a failed charge")
    assert heading.strip() in rule.why


def test_the_same_words_under_opposite_headings_are_two_rules(mine):
    found = mine(
        {"AGENTS.md": "## In Go\n- Indent with tabs\n## Never in YAML\n- Indent with tabs"}
    )
    assert len(found) == 2 and not {*found[0].fingerprints} & {*found[1].fingerprints}


@pytest.mark.parametrize(
    ("link", "target", "file"),
    [
        ("CLAUDE.md", "docs/AGENT.md", "docs/AGENT.md"),
        ("AGENTS.md", ".ai/instructions.md", ".ai/instructions.md"),
        (".claude/rules", "../shared", "shared/logs.md"),
    ],
)
def test_a_linked_file_has_the_scope_of_the_link(mine, tmp_path, link, target, file):
    (tmp_path / "shop" / link).parent.mkdir(exist_ok=True)
    (tmp_path / "shop" / link).symlink_to(target)
    GitRepo(tmp_path / "shop").git("add", link)
    [found] = mine({file: RULE})
    assert (found.content.scope_paths, [e.path for e in found.content.evidence]) == ((), [file])


def test_what_does_not_fit_in_the_summary_is_kept():
    [rule] = split(f"- Never retry. {'It bills twice, ' * 20}unless keyed.\n  - Ask the pay team")
    assert rule.summary == "Never retry."
    assert "unless keyed." in rule.why and "- Ask the pay team" in rule.why


def test_a_rule_in_several_files_is_one_candidate(mine):
    [found] = mine({"pay/AGENTS.md": RULE, "pay/CLAUDE.md": RULE, "web/AGENTS.md": RULE.upper()})
    assert (found.content.scope_paths, len(found.content.evidence)) == (("pay/", "web/"), 3)


def test_a_rule_is_known_after_it_is_moved_renumbered_or_put_under_a_new_heading(mine):
    [before] = mine({"AGENTS.md": "## Pay\n1. Never log a card\n   number."})
    after = mine({"AGENTS.md": None, "CLAUDE.md": f"## Logs\n- Use JSON lines.\n{RULE}"})
    assert after[1].fingerprints[0] == before.fingerprints[0]


def test_imported_files_share_the_scope_of_their_importer(mine):
    found = mine(
        {
            "pay/CLAUDE.md": "@docs/a.md\n@README.md\n@../../x.md\n\n`@docs/b.md`",
            "pay/docs/a.md": f"@a.md\n\n{RULE}",
            "pay/docs/b.md": "- Never import me.",
            "pay/README.md": "- Always star us.",
        }
    )
    imported = [(c.group, c.content.scope_paths) for c in found if c.group != "pay/CLAUDE.md"]
    assert imported == [("pay/docs/a.md", ("pay/",))]


def test_an_imported_file_keeps_the_heading_that_it_is_imported_under(mine):
    [found] = mine({"CLAUDE.md": "# Shop\n## Never\n@bad.md", "bad.md": "- Retry a charge"})
    assert found.content.summary == "Never: Retry a charge"


PIECES = ["# ", "## Decision", "## Status", "- ", "  - ", "1. ", "\n", "\n\n", ":", "```", "---"]
PIECES += [
    "Never use it",
    "Status: ",
    "|a|b|\n|-|-|\n",
    "> ",
    "**",
    "❌",
    ".",
    "    ",
    "\r",
    "====",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["md", "rst", "adoc"]))
def test_any_text_is_read_and_cited_within_its_lines(text, suffix):
    spans = [(rule.start, rule.end) for rule in split(text)]
    records = read_records(f"adr/1.{suffix}", text)
    spans += [(node.start, node.end) for record in records for node in record.decision]
    assert all(1 <= start <= end <= text.count("\n") + 1 for start, end in spans)
