from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from contexts.scope import covers
from contexts.scope_choices import scope_choices
from contexts.values import Content, Evidence, Kind, Source

FILES = ["db/migrate/1.py", "db/migrate/2.py", "db/migrate/README", "db/a.py", "b.py", "c.js"]
FACT = Content(
    Kind.CONSTRAINT,
    "Alter tables in batches",
    scope_paths=("db/migrate/*.py",),
    scope_symbols=("upgrade",),
    evidence=(Evidence(Source.COMMENT, "db/migrate/1.py"),),
)


def test_choices_run_from_the_stating_file_to_the_repository():
    assert [(choice.label, choice.is_current) for choice in scope_choices(FACT, FILES)] == [
        ("db/migrate/1.py (1 file)", False),
        ("db/migrate/1.py (1 file), and callers", False),
        ("db/migrate/*.py (2 files)", True),
        ("db/migrate/ (3 files)", False),
        ("**/*.py (4 files)", False),
        ("db/ (4 files)", False),
        ("The whole repository (6 files)", False),
    ]


def test_widening_keeps_the_callers():
    fact = replace(FACT, scope_paths=("db/migrate/1.py",), scope_callers=True)
    narrower, current, *wider, everywhere = scope_choices(fact, FILES)
    assert current.is_current and not narrower.callers and not everywhere.paths
    assert [choice.callers for choice in wider] == [True] * 4


@given(st.lists(st.sampled_from(["db", "**", "*", "migrate", "*.py", "?.py", "b.py"]), min_size=1))
def test_one_choice_is_current_and_every_count_is_right(parts):
    choices = scope_choices(replace(FACT, scope_paths=("/".join(parts),)), FILES)
    assert [choice.paths for choice in choices if choice.is_current] == [("/".join(parts),)]
    for paths, _, count, _ in choices:
        assert count == sum(any(covers(p, file) for p in paths or ["**"]) for file in FILES)
