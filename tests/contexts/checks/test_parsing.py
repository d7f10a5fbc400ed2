import json
import random

import pytest

from contexts.checks.parsing import parse_checks
from contexts.checks.plain_form import HELP, checks_text
from contexts.checks.values import Check, CheckType
from contexts.errors import Invalid

AS_JSON = [
    {"type": "forbid", "pattern": r"\bDateTime\(", "unless": "Naive", "paths": ["db/models/"]},
    {"type": "together", "pattern": r"_SECRET\b", "with": ["app/log_filter.py", "docs/a b.md"]},
    {"type": "keep", "pattern": r"session\.commit\(\)"},
    {"type": "forbid", "paths": ["vendor/", "src/*.ts", "src/*.tsx"]},
]
PLAIN = r"""
Forbid: `\bDateTime\(` in ./db/models/ unless `Naive`
together `_SECRET\b` WITH app/log_filter.py, `docs/a b.md`

keep `session\.commit\(\)`
forbid in vendor/ , src/*.{ts,tsx}
"""


@pytest.mark.parametrize(
    "given",
    [AS_JSON, json.dumps(AS_JSON), PLAIN, "\ufeff" + PLAIN.replace("\n", "\r\n"), AS_JSON * 2],
)
def test_every_form_gives_the_same_checks(given):
    checks = parse_checks("checks", given)
    assert [check.json() for check in checks] == AS_JSON
    assert tuple(map(Check.from_json, AS_JSON)) == checks


def test_the_examples_in_the_help_are_valid():
    examples = HELP.partition(": ")[2].split(" · ")
    assert [check.type for check in parse_checks("checks", examples)] == list(CheckType)


@pytest.mark.parametrize(
    "pattern",
    [r"password\s*=\s*['\"]\w+", r"sk_live_[0-9a-zA-Z]{24}", r"api_key=\S+", "(?i)token: .+", "é"],
)
def test_a_pattern_for_the_shape_of_a_secret_is_kept(pattern):
    assert parse_checks("checks", {"type": "forbid", "pattern": pattern})[0].pattern == pattern


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("forbid `foo(`", "missing )"),
        ("forbid `a(?!b)`", "use `unless`"),
        ("forbid `(?<=a)b`", "lookbehind"),
        (r"forbid `(a)\1`", "backreferences"),
        ("forbid `(a{1000}){1000}`", "repetition"),
        ("forbid `a*`", "matches empty text"),
        ("forbid `a` unless `b|`", "matches empty text"),
        (r"forbid print\(", "in backticks"),
        ("forbid `a` `b`", "one check a line"),
        ("forbid `a", "not closed"),
        ("forbid `a` in My Docs/", "commas between paths"),
        ("forbid `a` in", "nothing follows 'in'"),
        ("forbid `a` in x in y", "twice"),
        ("forbid `a` in ../x", "relative to the repository root"),
        ("ban `a`", "not one of forbid, together, keep"),
        ("keep in a.py", "keep needs a pattern"),
        ("forbid unless `a`", "unless needs a pattern"),
        ("together `a`", "needs `with`"),
        ("forbid `a` with b", "only together"),
        ("forbid `ghp_" + "a1B2" * 9 + "`", "secret"),
        ('[{"type": "forbid", "pattern": "\\bx"}]', "word boundary"),
        ("[" * 50_000, "not valid JSON"),
        ({"type": "forbid", "path": ["a"]}, "'path' is not one of"),
        ({"type": "forbid", "pattern": "a\u202e"}, r"\x{202e}"),
        ({"type": "forbid", "pattern": "a\ud800"}, "hidden"),
        ({"type": "forbid", "pattern": 3}, "must be text"),
        ({"type": "forbid", "pattern": "a" * 1001}, "the limit is 1,000"),
        ({"type": "forbid", "paths": [1]}, "list of paths"),
        ([{"type": "forbid"}] * 21, "the limit is 20"),
        ([None], "must be an object"),
        (7, "must be a list"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_check_is_refused_with_its_cause(given, cause):
    with pytest.raises(Invalid) as refusal:
        parse_checks("checks", given)
    assert refusal.value.field == "checks" and cause in refusal.value.problem
    assert "a1B2a1B2" not in refusal.value.problem


def test_the_plain_form_gives_back_any_check():
    chance = random.Random(1)

    def pattern():
        parts = ["`", "``", " ", " in ", "with", ",", r"\(", "[a-z]+", '"', "é"]
        pieces = [*chance.choices(parts, k=chance.randrange(5)), "x"]
        return "".join(chance.sample(pieces, len(pieces)))

    for _ in range(500):
        paths = tuple(chance.sample(["in", "a b/", "src/**/*.py", "x.py", "[id].vue"], 2))
        check = Check(CheckType.TOGETHER, pattern(), pattern(), paths, paths[::-1])
        assert parse_checks("checks", checks_text([check])) == (check,)
