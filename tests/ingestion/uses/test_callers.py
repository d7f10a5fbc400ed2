"""Contexts with `scope_callers`, in scanned repositories."""

from dataclasses import replace

import pytest

from contexts import services
from contexts.models import Repository
from contexts.retrieval import Query, answer_json, find_matches
from ingestion.repositories.locate import Located
from ingestion.uses.callers import reach_in
from mcp_bridge.answers import answer_query
from tests.ingestion.freshness.conftest import Project

NIGHTLY = "from paylib import Gateway\n\ndef run():\n    Gateway().charge(5)\n"
PAYLIB = {
    "pyproject.toml": '[project]\nname = "Pay.Lib"\n',
    "src/paylib/__init__.py": "from .client import Client as Gateway\n",
    "src/paylib/client.py": "class Client:\n    def charge(self, cents): ...\n",
    "src/paylib/gifts.py": "class Card:\n    def charge(self): ...\n",
    "jobs/nightly.py": NIGHTLY,
    "jobs/cards.py": "from paylib.gifts import Card\n\nCard().charge()\n",
}


@pytest.fixture
def paylib(owner, tmp_path):
    return Project(owner, tmp_path / "paylib", PAYLIB, "acme/paylib")


@pytest.fixture
def rule(paylib):
    return paylib.approve("src/paylib/client.py", symbols=("Client.charge",), scope_callers=True)


def ask(actor, project, *paths, on_disk=False, **query):
    located = Located(project.repository, project.git.path if on_disk else None)
    return answer_query(actor, located, Query(paths=paths, **query), None)


@pytest.mark.parametrize("on_disk", [True, False])
def test_it_reaches_callers_labelled_and_no_lookalike(owner, paylib, rule, on_disk):
    paylib.approve("src/paylib/client.py", symbols=("Client.charge",), summary="For this file")
    for path in ("jobs/nightly.py", "jobs"):
        answer = ask(owner, paylib, path, on_disk=on_disk)
        assert answer.ids == [rule.pk]
        assert "\n  Applies here: jobs/nightly.py uses Client.charge\n" in answer.text
    assert answer_json(answer)["contexts"][0]["applies_because"].endswith("uses Client.charge")
    assert ask(owner, paylib, "jobs/cards.py", on_disk=on_disk).ids == []
    assert ask(owner, paylib, "jobs/nightly.py", intent="paint it", on_disk=on_disk).ids == [
        rule.pk
    ]
    services.retire_context(owner, rule.pk, "No longer so")
    assert ask(owner, paylib, "jobs/nightly.py", on_disk=on_disk).ids == []


def test_the_disk_counts_at_once_and_the_index_after_a_scan(owner, paylib, rule):
    change = {"new.py": NIGHTLY, "jobs/nightly.py": "print('gone')\n"}
    paylib.git.write(change)

    def reached(**options):
        return [path for path in change if ask(owner, paylib, path, **options).ids]

    assert (reached(on_disk=True), reached()) == (["new.py"], ["jobs/nightly.py"])
    paylib.commit(change)
    assert reached() == ["new.py"]
    paylib.git.remove("new.py")
    paylib.scan()
    assert reached() == []


@pytest.mark.parametrize(
    ("manifest", "depends"),
    [
        ({"requirements.txt": "\ufeffPAY_LIB\r\n"}, True),
        ({"requirements.txt": "-e git+https://example.com/pay.git#egg=pay-lib\n"}, True),
        ({"pyproject.toml": "[tool.poetry.dependencies]\npay-lib = { path = '..' }\n"}, True),
        ({"requirements.txt": "requests\n# pay-lib\n"}, False),
        ({"package.json": '{"dependencies": {"pay-lib": "1"}}', "pyproject.toml": "[["}, False),
    ],
)
def test_it_reaches_a_repository_whose_manifest_depends_on_it(
    owner, rule, tmp_path, manifest, depends
):
    shop = Project(owner, tmp_path / "shop", manifest | {"a.py": NIGHTLY})
    shop.git.write({"b.py": PAYLIB["jobs/cards.py"]})
    for on_disk in (True, False):
        text = ask(owner, shop, "a.py", on_disk=on_disk).text
        assert ("a.py uses Client.charge from the repository acme/paylib" in text) == depends
    assert ask(owner, shop, symbols=["Client.charge"]).ids == [rule.pk] * depends
    assert ask(owner, shop, "b.py", on_disk=True).ids == ask(owner, shop).ids == []


@pytest.mark.parametrize(
    ("provider", "symbol", "user"),
    [
        (
            {
                "package.json": '{"name": "@acme/pay", "main": "dist/index.js"}',
                "src/index.ts": "export * from './charge'",
                "src/charge.ts": "export function charge() {}",
            },
            "charge",
            {
                "package.json": '{"dependencies": {"@acme/pay": "workspace:*"}}',
                "a.ts": "import { charge as c } from '@acme/pay'\nc()",
            },
        ),
        (
            {
                "go.mod": "module example.com/pay\n",
                "src/a.go": "package src\ntype C struct{}\nfunc New() *C {}\n"
                "func (c *C) Charge() {}",
            },
            "C.Charge",
            {
                "go.mod": "module shop\nrequire example.com/pay v1.0.0\n",
                "a.go": 'package a\nimport "example.com/pay/src"\nfunc f() { src.New().Charge() }',
            },
        ),
        (
            {"Cargo.toml": '[package]\nname = "pay"', "src/lib.rs": "pub fn charge_card() {}"},
            "charge_card",
            {"Cargo.toml": '[dependencies]\npay = "1"', "a.rs": "fn f() { pay::charge_card(); }"},
        ),
    ],
)
def test_dependents_in_other_languages(owner, tmp_path, provider, symbol, user):
    pay = Project(owner, tmp_path / "pay", provider, "acme/pay")
    rule = pay.approve("src/", symbols=(symbol,), scope_callers=True)
    assert ask(owner, Project(owner, tmp_path / "shop", user), [*user][1]).ids == [rule.pk]


def test_only_who_sees_its_repository_gets_it_elsewhere(
    owner, member, stranger, paylib, rule, tmp_path
):
    shop = Project(owner, tmp_path / "shop", {"requirements.txt": "pay-lib>=1", "a.py": NIGHTLY})

    def answers(actor):
        queries = ({"paths": ["a.py"]}, {"ids": [rule.pk]}, {"also": {rule.pk: "forged"}})
        located = Located(shop.repository)
        return [answer_query(actor, located, Query(**query), None).ids for query in queries]

    assert answers(member) == [[rule.pk]] * 3
    label = ask(member, shop, also={rule.pk: "a\n# b" + "c" * 999}).matches[0].label
    assert label.startswith("a # bc")
    assert len(label) < 250
    outsider = Located(Repository.objects.create(organization=stranger.organization, name="a/b"))
    assert answer_query(stranger, outsider, Query(also={rule.pk: "forged"}), None).ids == []
    assert answers(replace(owner, repository_id=shop.repository.pk)) == [[]] * 3
    Repository.objects.filter(pk=paylib.repository.pk).update(restricted=True)
    assert answers(member) == [[]] * 3
    assert reach_in(shop.repository, member) is None
    # What is written into a repository or its pull requests is asked for with no actor.
    assert reach_in(shop.repository, None) is None
    assert find_matches(owner, shop.repository, Query(paths=["a.py"])) == []


@pytest.mark.parametrize(
    ("suffix", "symbol", "definition", "call"),
    [
        (
            "java",
            "Bank.wireFunds",
            "class Bank {\n  void wireFunds(int n) {}\n}",
            "b.wireFunds(1);",
        ),
        ("c", "flush_all", "char *flush_all(int fd)\n{\n}", "if (flush_all(1)) {}"),
        ("cs", "Bank.WireFunds", "public int WireFunds(int n) => n;", "b.WireFunds(1);"),
        ("sh", "drop_all", "drop_all() {\n}", "drop_all now"),
        ("rb", "Bank#purge_all!", "class Bank\n  def purge_all!\n  end\nend", "bank.purge_all!"),
    ],
)
def test_other_languages_go_by_a_name_that_is_defined_once(
    owner, tmp_path, suffix, symbol, definition, call
):
    project = Project(owner, tmp_path / "bank", {f"a.{suffix}": definition, f"job.{suffix}": call})
    rule = project.approve(f"a.{suffix}", symbols=(symbol,), scope_callers=True)
    assert ask(owner, project, f"job.{suffix}").ids == [rule.pk]
    project.commit({f"other.{suffix}": definition})
    assert ask(owner, project, f"job.{suffix}").ids == []


def test_a_quoted_annotation_may_be_a_union_or_a_dotted_name(owner, paylib, rule):
    for annotation in ("Gateway | None", "Optional[Gateway]", "paylib.Gateway"):
        imports = "import paylib\nfrom paylib import Gateway\n"
        paylib.git.write({"new.py": f'{imports}def run(g: "{annotation}"):\n    g.charge(1)\n'})
        assert ask(owner, paylib, "new.py", on_disk=True).ids == [rule.pk], annotation


def test_bundles_are_not_indexed_but_generated_code_and_a_banner_of_the_teams_are(owner, tmp_path):
    banner, call = "/*! shop v1.2.3 */\n", "import { pay } from './api.js';\npay();\n"
    files = {
        "pay.js": f"{banner}export function pay() {{}}\n",
        "api.js": "// Code generated by make. DO NOT EDIT.\nexport { pay } from './pay.js';\n",
        "cart.js": banner + call,
        "packed.js": call + "f();" * 2_000,
        "library.js": banner + call + "f();\n" * 25_000,
    }
    shop = Project(owner, tmp_path / "shop", files, "acme/shop")
    shop.approve("pay.js", symbols=("pay",), scope_callers=True)
    callers = ("cart.js", "packed.js", "library.js")
    assert [path for path in callers if ask(owner, shop, path).ids] == ["cart.js"]
