"""Workarounds that know when to end."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from contexts.end_conditions import IssueClosed
from contexts.retrieval import Query, retrieve
from contexts.services import edit_context
from ingestion.freshness.endings.issues import awaited_issues, record_closed_issues
from ingestion.freshness.endings.manifests import lowest_allowed, read_declared
from proposals.review import approve_proposal, reject_proposal

TOML_LOCK = '[[package]]\nname = "Lib"\nversion = "2.4.1"\n'
LOCKED = {
    "uv.lock": TOML_LOCK,
    "poetry.lock": TOML_LOCK,
    "Cargo.lock": TOML_LOCK,
    "pylock.toml": TOML_LOCK.replace("package", "packages"),
    "requirements/prod.txt": "-r a.txt\n# lib==9\nLib[x]==2.4.1 ; os_name>'a' \\\n --hash=a:b\n",
    "Pipfile.lock": '{"default": {"lib": {"version": "==2.4.1"}}}',
    "package-lock.json": json.dumps(
        {
            "packages": {
                "node_modules/lib": {"version": "2.4.1"},
                "node_modules/a/node_modules/lib": {"version": "1.0.0"},
            }
        }
    ),
    "yarn.lock": '# yarn lockfile v1\n\n"lib@^2.0.0", lib@^2.1:\n  version "2.4.1"\n',
    "berry/yarn.lock": '__metadata:\n  version: 8\n\n"lib@npm:^2.0.0":\n  version: 2.4.1\n',
    "pnpm-lock.yaml": "packages:\n\n  lib@2.4.1:\n    engines: {node: '>=18'}\n",
    "v5/pnpm-lock.yaml": "packages:\n  /lib/2.4.1_react@18.0.0:\n    dev: false\n",
    "bun.lock": '{\n  "packages": {\n    "lib": ["lib@2.4.1", "", {}],\n  }\n}',
    "go.mod": "module a\nrequire (\n\tlib v2.4.1 // indirect\n)\nexclude (\n\tlib v1.0.0\n)\n",
}
FLOORS = {
    "pyproject.toml": '[project]\ndependencies = ["lib>=2.4.1,<3"]',
    "poetry/pyproject.toml": '[tool.poetry.dependencies]\nlib = {version = "^2.4.1"}',
    "setup.cfg": "[options]\ninstall_requires =\n    lib ~= 2.4.1\n",
    "setup.py": "setup(install_requires=['lib>=2.4.1'])",
    "Pipfile": '[packages]\nlib = ">=2.4.1"',
    "package.json": '{"dependencies": {"lib": "^2.4.1 || ^3", "a": "workspace:*"}}',
    "Cargo.toml": '[dependencies]\nalias = {package = "lib", version = "2.4.1"}',
}


@pytest.mark.parametrize("path", LOCKED | FLOORS)
@pytest.mark.parametrize("line_end", ["\n", " \r\n", "\r"])
def test_each_format_is_read(path, line_end):
    declared = read_declared(path, (LOCKED | FLOORS)[path].replace("\n", line_end))
    found = {(d.name.lower(), d.version.numbers) for d in declared if d.locked == (path in LOCKED)}
    assert found == {("lib", (2, 4, 1, 0))}


@given(st.lists(st.sampled_from([*"<>=!~^*|, .-vx0129", "rc", " - "])).map("".join))
def test_any_constraint_has_a_floor_or_none(constraint):
    floor = lowest_allowed(constraint)
    assert floor is None or str(floor.numbers[0]) in constraint


def workaround(project, condition, path="pay/client.py", **fields):
    return project.approve(path, kind="workaround", end_condition=condition, **fields)


def is_met(context):
    context.refresh_from_db()
    return context.end_condition_met


@pytest.mark.parametrize(
    ("condition", "path", "template", "before", "after"),
    [
        ("urllib3 >= 2.4", "requirements.txt", "urllib3==%s", "2.4.0rc1", "2.10"),
        (
            "minimum python > 3.8",
            "pyproject.toml",
            "project.requires-python='>=%s'",
            "3.8.1",
            "3.10",
        ),
        (
            "minimum node >= 20",
            "package.json",
            '{"engines": {"node": "%s"}}',
            "^18 || >=20",
            ">=20",
        ),
        ("minimum go >= 1.21", "go.mod", "module a\n\ngo %s\n", "1.9", "1.21.0"),
        ("minimum rust >= 1.65", "Cargo.toml", "package.rust-version = '%s'", "1.64", "1.65"),
        ("cobra >= 2.1", "go.mod", "require github.com/spf13/cobra/v2 v%s\n", "2.0.9", "2.1.0"),
        ("upstream >= 2.4", "requirements.txt", "six==9.0\nurllib3==%s", "2.3", "2.4"),
    ],
)
def test_a_version_ends_a_workaround(shop, condition, path, template, before, after):
    context = workaround(shop, condition, "pay/", why="A bug in urllib3.")
    shop.commit({path: template % before})
    assert not is_met(context)
    shop.commit({path: "\ufeff" + (template % after).replace("\n", "\r\n")})
    [recheck] = shop.rechecks(context)
    assert f"This workaround can go: its end condition is met ({path} " in recheck.note
    assert "can go" in retrieve(shop.owner, shop.repository, Query(paths=["pay"])).text.lower()
    shop.commit({path: template % before})
    assert (is_met(context), shop.rechecks(context)) == (False, [])


def test_a_lock_file_says_nothing_of_the_minimum_supported_version(shop):
    locked, supported = workaround(shop, "lib >= 2.4"), workaround(shop, "minimum lib >= 2.4")
    shop.commit({"uv.lock": TOML_LOCK, "pyproject.toml": "project.dependencies = ['lib>=1']"})
    assert (is_met(locked), is_met(supported)) == (True, False)


def test_in_a_monorepo_the_nearest_files_of_its_language_count(project_with):
    files = {
        "a/x.py": "",
        "b/x.py": "",
        "a/requirements.txt": "redis==5",
        "requirements.txt": "redis==3",
    }
    project = project_with(files | {"b/package.json": '{"dependencies": {"redis": "5"}}'})
    contexts = [workaround(project, "redis >= 4", path) for path in ("a/x.py", "b/x.py")]
    project.scan()
    assert list(map(is_met, contexts)) == [True, False]


def test_a_requirements_file_written_by_powershell_is_read(shop):
    context = workaround(shop, "lib >= 2.4")
    shop.commit({"requirements.txt": "lib==2.4.0\r\n".encode("utf-16")})
    assert is_met(context)


def test_a_broken_lock_file_is_reported_and_changes_nothing(shop):
    context = workaround(shop, "lib >= 2.4")
    shop.commit({"uv.lock": TOML_LOCK + "#" * 2**21})
    shop.git.commit({"uv.lock": "<<<<<<< HEAD\n"})
    assert any("uv.lock could not be read" in notice for notice in shop.scan().notices)
    assert is_met(context)


@pytest.mark.parametrize("decide", [approve_proposal, reject_proposal])
def test_a_date_ends_it_in_an_unchanged_repository_and_is_asked_once(shop, monkeypatch, decide):
    tomorrow = timezone.now() + timedelta(days=1)
    context = workaround(shop, tomorrow.date().isoformat())
    shop.scan()
    assert not is_met(context)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    shop.scan()
    decide(shop.owner, shop.rechecks(context)[0].pk)
    shop.commit({"README.md": "Later"})
    assert (is_met(context), shop.rechecks(context)) == (True, [])


def test_a_reviewers_new_condition_is_checked_at_the_next_scan(shop):
    context = workaround(shop, "2020-01-01")
    shop.commit({"uv.lock": TOML_LOCK})
    for condition, met in (("lib >= 3", False), ("lib >= 2", True)):
        edit_context(shop.owner, context.pk, replace(context.content, end_condition=condition))
        shop.scan()
        assert (is_met(context), len(shop.rechecks(context))) == (met, met)


def test_a_mined_workaround_ends_when_its_comment_said_it_would(project_with):
    comment = "# Workaround: Python 3.8 has no str.removeprefix, so we slice by hand.\n"
    comment += "# Remove this once we drop Python 3.8.\n"
    manifest = "[project]\nrequires-python = '>=%s'\n"
    code = f"{comment}def strip(text, prefix):\n    return text[len(prefix):]\n"
    project = project_with({"compat.py": code, "pyproject.toml": manifest % "3.8"})
    context = approve_proposal(project.owner, project.repository.proposals.get().pk)
    project.scan()
    assert not is_met(context)
    project.commit({"pyproject.toml": manifest % "3.9"})
    assert "requires at least python 3.9" in project.rechecks(context)[0].note


def test_a_closed_issue_ends_it(shop):
    closed, still_open = workaround(shop, "psf/requests#12 closed"), workaround(shop, "#3 closed")
    assert awaited_issues(shop.repository) == {IssueClosed("psf/requests", 12), IssueClosed("", 3)}
    record_closed_issues(shop.repository, {IssueClosed("psf/requests", 12)})
    shop.commit({"pay/client.py": "x = 1\n"})
    assert (is_met(closed), is_met(still_open)) == (True, False)
    assert "psf/requests#12 is closed" in shop.rechecks(closed)[0].note
    assert awaited_issues(shop.repository) == {IssueClosed("", 3)}
