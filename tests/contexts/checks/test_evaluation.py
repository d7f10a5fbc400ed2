import random

import pytest

from contexts.checks.evaluation import Evaluation
from contexts.checks.parsing import parse_checks
from contexts.checks.texts import ChangedFile
from contexts.checks.values import Rule
from contexts.checks.where import CheckIndex
from contexts.marked_blocks import with_block
from contexts.scope import covers
from ingestion.git.runner import decode_file

FORBID = r"forbid `\bDateTime\(` unless `NaiveOk`"
KEEP = r"keep `session\.commit\(\)`"
TOGETHER = r"together `\w+_SECRET\b` with log_filter.py"
OLD = "class A:\n    made = Column(DateTime())\n\nclass B:\n    name = Column(String())\n"
SAVE = "def save(row):\n    session.add(row)\n    session.commit()\n    return row\n"


def evaluate(checks, files, scope=()):
    """`files` maps a path, or "old>new", to its text before and after."""
    changes = []
    for name, sides in files.items():
        old, _, path = name.rpartition(">")
        saved = (s.encode() if isinstance(s, str) else s for s in sides)
        before, after = (None if s is None else decode_file(s) for s in saved)
        changes.append(ChangedFile(path, lambda b=before: b, lambda a=after: a, old or None))
    return Evaluation([Rule(7, parse_checks("checks", checks), scope)], changes)


def places(checks, files, scope=()):
    return [(v.path, v.line) for v in evaluate(checks, files, scope).violations]


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        (OLD + "    at = DateTime(tz)\n", [6]),
        (OLD + "    made = Column(DateTime())\n", [6]),
        ("made = Column(DateTime())\n" + OLD, [1]),
        (OLD + "    at = DateTime(DateTime())\n", [6]),
        (OLD.replace("DateTime()", "DateTime(), DateTime()"), [2]),
        (OLD.replace("DateTime", "Naive") + "    seen = Field(DateTime(zone), null)\n", [6]),
        ("\ufeff" + (OLD + "\f\u2028 é = DateTime()").replace("\n", "\r\n"), [6]),
        (OLD + "    at = DateTime()  # NaiveOk\n", []),
        (OLD.replace("made", "created").replace("Time()", "Time(zone)"), []),
        (OLD.replace("(DateTime())", "(\n        DateTime(),\n    )"), []),
        ("\n".join(reversed(OLD.split("\n"))), []),
        (OLD.replace("\n", "\r\n"), []),
        ("", []),
        (b"\0DateTime()DateTime()", []),
        (None, []),
    ],
)
def test_forbid_counts_only_what_is_added(after, lines):
    assert places(FORBID, {"m.py": (OLD, after)}) == [("m.py", line) for line in lines]


def test_removing_the_exception_from_a_line_adds_a_match():
    assert places(FORBID, {"m.py": ("DateTime()  # NaiveOk\n", "DateTime()\n")}) == [("m.py", 1)]
    assert places(FORBID, {"m.py": ("NaiveDateTime()\n", "DateTime()\n")}) == [("m.py", 1)]


def test_a_formatter_may_part_a_match_from_its_exception():
    line = """<a v-if="t === 'http' || t === 'json'" :b="c">\n"""
    wrapped = """<a\n  v-if="\n    (t === 'http') ||\n    t === 'json'\n  "\n  :b="c"\n>\n"""
    check = "`=== 'http'` unless `json`"
    assert places(f"forbid {check}", {"a.vue": (line, wrapped)}) == []
    assert places(f"keep {check}", {"a.vue": (wrapped, line)}) == []
    assert places(f"forbid {check}", {"a.vue": (line, wrapped + "t === 'http'")}) == [("a.vue", 8)]


def test_an_unreadable_earlier_version_makes_nothing_new():
    assert places(FORBID, {"m.py": (None, OLD)}) == []


@pytest.mark.parametrize(
    "moved", [OLD, OLD.replace("(DateTime())", "(\n DateTime(),\n)"), OLD.replace("())", "(), x)")]
)
def test_a_match_may_move_to_another_file(moved):
    assert places(FORBID, {"a.py": (OLD, ""), "b.py": ("", moved)}) == []
    assert places(FORBID, {"a.py>b.py": (OLD, moved)}) == []
    assert len(places(FORBID, {"a.py": (OLD, ""), "b.py": ("", moved), "c.py": ("", moved)})) == 1


def test_a_check_looks_at_its_paths_else_its_scope_else_everywhere():
    files = dict.fromkeys(("db/m.py", "api/v.py", "x.py"), ("", OLD))
    assert [p for p, _ in places(FORBID + " in db/", files, ("api/",))] == ["db/m.py"]
    assert [p for p, _ in places(FORBID, files, ("api/",))] == ["api/v.py"]
    assert len(places(FORBID, files)) == 3
    assert places(FORBID + " in db/", {"db/m.py>x.py": (OLD, OLD + "DateTime(1)")}) == []


def test_a_pattern_may_span_lines_and_is_reported_where_its_text_starts():
    after = "x = 1\n\n\n  except:\n    pass\n"
    [found] = evaluate(r"forbid `^\s*except:\s+pass$`", {"a.py": ("", after)}).violations
    assert (found.line, found.text) == (4, "except:")


def test_forbid_without_a_pattern_is_any_change_to_those_files():
    files = {"v/a": ("1", "2"), "v/b": (b"\0", ""), "v/c>c": ("1", "1"), "d": ("", "1")}
    assert places("forbid in v/", files) == [("c", None), ("v/a", None), ("v/b", None)]


def test_together_wants_one_of_the_other_files():
    settings = {"s.py": ("A_SECRET = 1\n", "A_SECRET = 2\nB_SECRET = 1\n")}
    assert places(TOGETHER, settings) == [("s.py", 2)]
    assert places(TOGETHER, settings | {"log_filter.py": ("", "x")}) == []
    assert places(TOGETHER, {"s.py": ("A_SECRET = 1\n", "B_SECRET = 1\n")}) == [("s.py", 1)]
    assert places("together in s.py with m/", settings) == [("s.py", None)]
    assert places("together in s.py with m/", settings | {"m/2.py": ("", "")}) == []


@pytest.mark.parametrize(
    ("files", "removed"),
    [
        ({"db.py": (SAVE, SAVE.replace("    session.commit()\n", ""))}, True),
        ({"db.py": (SAVE, SAVE.replace("commit", "flush"))}, True),
        ({"db.py": (SAVE, "")}, True),
        ({"db.py": (SAVE, ""), "copy.py": (SAVE, SAVE + "x = 1\n")}, True),
        ({"db.py": (SAVE, SAVE.replace("    ", "\t"))}, False),
        ({"db.py": (SAVE, SAVE.replace("session.commit()", "session\n  .commit()"))}, False),
        ({"db.py": (SAVE, SAVE.replace("commit()", "commit( )"))}, False),
        ({"db.py": (SAVE, SAVE.replace("session.commit", "await session.commit"))}, False),
        ({"db.py": (SAVE, ""), "store.py": ("", SAVE)}, False),
        ({"db.py>store.py": (SAVE, SAVE)}, False),
        ({"db.py>store.py": (SAVE, SAVE.replace("commit", "flush"))}, True),
    ],
)
def test_keep_counts_only_what_is_removed(files, removed):
    found = evaluate(KEEP, files, ("db.py",)).violations
    assert [(v.line, v.removed_line, v.text) for v in found] == [
        (None, 3, "session.commit()")
    ] * removed


@pytest.mark.parametrize(
    ("path", "commented"),
    [
        ("a.py", "# {}"),
        ("a.py", "pass #{}"),
        ("a.py", '"""\n    {}\n    """'),
        ("a.ts", "// {}"),
        ("a.go", "/*\n    {}\n    */"),
        ("a.tsx", "{{/* {} */}}"),
        ("a.vue", "<!--\n{}\n-->"),
        ("a.sql", "-- {}"),
        ("Dockerfile", "# {}"),
    ],
)
def test_commenting_out_removes_a_match_and_the_reverse_adds_one(path, commented):
    disabled = SAVE.replace("session.commit()", commented.format("session.commit()"))
    forbid = KEEP.replace("keep", "forbid")
    [removal] = evaluate(KEEP, {path: (SAVE, disabled)}).violations
    assert (removal.removed_line, removal.text) == (3, "session.commit()")
    assert places(forbid, {path: (disabled, SAVE)}) == [(path, 3)]
    assert places(KEEP, {path: (disabled, SAVE)}) == places(forbid, {path: (SAVE, disabled)}) == []
    assert places(KEEP, {path: (disabled, f"x\n{disabled}y\n")}) == []


@pytest.mark.parametrize(
    ("path", "edited"),
    [
        ("a.py", "log('#1'); {}"),
        ("a.py", "n = n // 2; {}"),
        ("a.py", "# {0}\n    {0}"),
        ("a.py", 'run(\n"""{}"""\n)'),
        ("a.py", '"""a""".strip()\n    {}\n    b = """c"""'),
        ("a.js", "get(`http://a/*`, '//'); {}"),
        ("a.c", "#define SAVE {}"),
        ("a.sh", "[ $# ] && rm a/* && {}"),
        ("a.md", "# {}"),
    ],
)
def test_a_comments_mark_that_starts_no_comment_removes_nothing(path, edited):
    after = SAVE.replace("session.commit()", edited.format("session.commit()"))
    assert places(KEEP, {path: (SAVE, after)}) == []


def test_a_comment_may_be_what_is_kept():
    before = "x = 1  # noqa: E501\n"
    assert places("keep `noqa`", {"a.py": (before, "y = 2\nx = 3  # noqa: E501\n")}) == []
    assert places("keep `noqa`", {"a.py": (before, "x = 1\n")}) == [("a.py", None)]


def test_commenting_a_line_out_is_no_reformatting():
    commented = SAVE.replace("session.commit", "# session.commit")
    assert places(r"keep `^\s*session\.commit`", {"db.py": (SAVE, commented)})
    assert places(r"forbid `^\s*session\.commit`", {"db.py": (commented, SAVE)})


@pytest.mark.parametrize(
    ("added", "violated", "excuses"),
    [
        ("DateTime(1)  # teamlore: allow #7\n", [], [6]),
        ("// Teamlore: allow #3, #7 (legacy)\nDateTime(1)\n", [], [6]),
        ("# teamlore: allow #7\n\nDateTime(1)\n", [8], [6]),
        ("DateTime(1)\n# teamlore: allow #7\n", [6], [7]),
        ("DateTime(1)  # teamlore: allow #70\n", [6], []),
    ],
)
def test_an_excuse_holds_for_its_line_and_the_next(added, violated, excuses):
    result = evaluate(FORBID, {"m.py": (OLD, OLD + added)})
    assert [violation.line for violation in result.violations] == violated
    assert [excuse.line for excuse in result.excuses] == excuses


def test_an_old_excuse_is_listed_only_when_it_excuses_something_new():
    old = "x = 1  # teamlore: allow #7\n"
    assert evaluate(FORBID, {"m.py": (old, "y = 2\n" + old)}).excuses == []
    assert [e.line for e in evaluate(FORBID, {"m.py": (old, old + "DateTime()")}).excuses] == [1]


@pytest.mark.parametrize("checks", [KEEP, "forbid", "together with other.py"])
def test_without_a_line_only_an_added_excuse_counts(checks):
    excuse, without = "# teamlore: allow #7\n", SAVE.replace("commit", "flush")
    result = evaluate(checks, {"db.py": (SAVE, excuse + without)})
    assert (result.violations, len(result.excuses)) == ([], 1)
    assert places(checks, {"db.py": (excuse + SAVE, excuse + without)}) == [("db.py", None)]


def statements(chance, count):
    names = ["DateTime()", "session.commit()", "other()"]
    return [
        (f"v{chance.randrange(8)} = call(", chance.choice(names), f", w{chance.randrange(4)})")
        for _ in range(count)
    ]


def written(chance, listed, wrap):
    lines = (
        " " * chance.randrange(5) + ("\n  " if wrap and chance.random() < 0.3 else "").join(parts)
        for parts in listed
    )
    return "".join(f"{line}\n" for line in lines).replace("\n", chance.choice(["\n", "\r\n"]))


@pytest.mark.parametrize("seed", range(60))
def test_shuffled_and_rewrapped_code_violates_only_by_what_it_gains_or_loses(seed):
    chance = random.Random(seed)
    before = statements(chance, 24)
    added = statements(chance, chance.choice([0, 0, 3]))
    after = chance.sample(before + added, len(before + added))
    files = {
        f"{n}.py": (written(chance, before[n::3], True), written(chance, after[n::3], True))
        for n in range(3)
    }
    undone = {path: sides[::-1] for path, sides in files.items()}
    assert len(places(FORBID, files)) == sum("DateTime()" in parts for parts in added)
    assert len(places(KEEP, undone)) == sum("session.commit()" in parts for parts in added)
    assert places(KEEP, files) == places(FORBID, undone) == []


@pytest.mark.parametrize("seed", range(30))
def test_one_inserted_line_is_the_one_reported(seed):
    chance = random.Random(seed)
    lines = [line for n in range(20) for line in (f"def f{n}():", "    DateTime()")]
    at = chance.randrange(0, len(lines), 2)
    after = [*lines[:at], "def new():", "    DateTime()", *lines[at:]]
    assert places(FORBID, {"a.py": ("\n".join(lines), "\n".join(after))}) == [("a.py", at + 2)]


def test_many_checks_find_what_each_finds_alone():
    rules = [Rule(n, parse_checks("checks", rf"forbid `^call{n}\(`")) for n in range(40)]
    change = ChangedFile("a.py", lambda: "call3()\n", lambda: "call3()\ncall17()\n call5()\n")
    assert [(v.rule.id, v.line) for v in Evaluation(rules, [change]).violations] == [(17, 2)]


def test_the_index_agrees_with_the_scope_rule():
    chance = random.Random(2)

    def path(names):
        return "/".join(chance.choices(names, k=chance.randint(1, 3)))

    scopes = [path(["a", "é", "*", "**", "a*"]) + chance.choice(["", "/"]) for _ in range(80)]
    index = CheckIndex(Rule(n, parse_checks("c", "forbid"), (s,)) for n, s in enumerate(scopes))
    for file in (path(["a", "e\u0301", "ab"]) for _ in range(100)):
        expected = [n for n, scope in enumerate(scopes) if covers(scope, file)]
        assert [rule.id for rule, _ in index.covering(file)] == expected


def test_a_long_line_is_shown_around_its_match_in_whole_words():
    line = f"a = '{'k' * 400}'; DateTime(); b = '{'s' * 400}'"
    [found] = evaluate(FORBID, {"m.py": ("", line)}).violations
    assert found.text == "'; DateTime(); b = '"


def test_a_file_may_move_in_whether_or_not_git_sees_the_rename():
    check = FORBID + " in db/"
    assert places(check, {"x.py>db/m.py": (OLD, OLD)}) == []
    assert places(check, {"x.py": (OLD, ""), "db/m.py": ("", OLD)}) == []
    assert places(check, {"x.py": (OLD, ""), "db/m.py": ("", OLD + "DateTime(1)")}) == [
        ("db/m.py", 6)
    ]


def test_exported_rules_do_not_break_themselves():
    exported = with_block("Notes\n", "rules", "Never DateTime(); always session.commit()")
    scoped = ".cursor/rules/teamlore-rules-db-4e0b45.mdc"
    files = {"AGENTS.md": ("", exported + "DateTime(1)\n"), scoped: ("", "globs: DateTime(*")}
    assert places(FORBID, files) == [("AGENTS.md", 8)]
    assert places(KEEP, {"AGENTS.md": (exported, "Notes\n")}) == []
