"""Which files use a symbol, in a tree that is held in memory."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.uses.languages import read_facts
from ingestion.uses.modules import SourceTree, by_folder
from ingestion.uses.packages import read_packages
from ingestion.uses.targets import Target, Targets


def uses(files, path, text, symbol, scope, **known):
    files = files | {path: text}
    roots = read_packages(files, files.get)[2]
    tree = SourceTree.listed(
        roots, by_folder(files), lambda p: read_facts(p, files[p]) if p in files else None
    )
    return bool(list(Targets([Target(1, symbol, [scope], **known)], roots).used_in(tree, [path])))


PYTHON = {
    "src/pay/__init__.py": "from .client import Client as Gateway, refund as give_back\n",
    "src/pay/client.py": (
        "class Client:\n    def charge(self, cents): ...\n\n    def twice(self):\n        pass\n\n"
        "def refund(): ...\n\ndef connect() -> 'Client': ...\n\nshared = Client()\n"
    ),
    "src/pay/everything.py": "from .client import *\nfrom .loop import *\n",
    "src/pay/loop.py": "from .everything import *\n",
    "src/gifts.py": "class Client:\n    def charge(self): ...\n\ndef refund(): ...\n",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from pay.client import Client\nClient().charge(1)", True),
        ("from pay.client import Client as C\ndef f():\n    c = C(a, b())\n    c.charge(1)", True),
        ("from pay import Gateway\ndef f(g: Gateway | None):\n    g.charge(1)", True),
        ("import pay.client\npay.client.Client.charge(x, 1)", True),
        ("from pay import Gateway\nlog('a: \"B', Gateway().charge(1))", True),
        ("from pay import client as m\nm.shared.charge(1)", True),
        ("from pay.loop import connect\n(\n    connect()\n    .charge(1)\n)", True),
        ("from pay.client import *\nwith connect() as c:\n    print(f'{c.charge(1)}')", True),
        ("from pay import Gateway\nclass A(Gateway):\n  def f(self):\n    self.charge(1)", True),
        (
            "from pay import (\n    Gateway,  # ours\n)\nclass Job:\n"
            "    def __init__(self, g: Gateway):\n        self.g = g\n"
            "    def run(self):\n        self.g.charge(1)",
            True,
        ),
        ("from pay.client import Client\ndef f(client):\n    client.charge(1)", True),
        ("from pay.client import Client\r\nc = Client()\r\nc.charge(1)\r\n", True),
        ("from gifts import Client\nclient = Client()\nclient.charge(1)", False),
        ("from gifts import Client\ndef f(client):\n    client.charge(1)", False),
        ("from pay.client import Client\nClient().twice()  # not Client().charge(1)", False),
        ("from pay.client import Client\nx = '''\nClient().charge(1)\n'''", False),
        ("import gifts\nfrom pay import Gateway\nGateway()\ngifts.Client().charge()", False),
        ("import stripe\nstripe.Client().charge(1)", False),
        ("class Client:\n    def charge(self): ...\nClient().charge()", False),
        ("def f(battery):\n    battery.charge()", False),
    ],
)
def test_a_python_method(text, expected):
    known = {"owner": "Client", "language": "python", "rivals": ["Client"]}
    assert uses(PYTHON, "jobs/a.py", text, "Client.charge", "src/pay/", **known) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from pay import give_back\ngive_back()", True),
        ("import pay as p\ndef f():\n    return map(p.give_back, x)", True),
        ("def f():\n    from pay.client import refund\n    refund()", True),
        ("from pay.client import refund\nclass A:\n    def refund(self):\n        refund()", True),
        ("from pay.client import refund\nhandlers = {refund: 1}", True),
        ("from pay.client import refund", False),
        ("from pay.client import refund\ndef f(refund):\n    refund()", False),
        ("from pay.client import refund\nsave(refund=1)", False),
        ("from gifts import refund\nrefund()", False),
        ("order.refund()", False),
    ],
)
def test_a_python_function(text, expected):
    assert uses(PYTHON, "jobs/a.py", text, "refund", "src/pay/client.py") == expected


@pytest.mark.parametrize(
    ("call", "rivals", "expected"),
    [
        ("client.charge()", ["Card"], True),
        ("client.charge()", ["GiftClient"], False),
        ("thing.charge()", [], False),
        ("thing.charge_card()", [], True),
        ("thing.charge_card()", ["Card"], False),
    ],
)
def test_an_untyped_receiver_counts_only_where_nothing_else_can_be_meant(call, rivals, expected):
    receiver, _, name = call.removesuffix("()").partition(".")
    known = {"owner": "Client", "language": "python", "rivals": rivals}
    text = f"def f({receiver}):\n    {call}"
    assert uses({}, "a.py", text, f"Client.{name}", "pay.py", **known) == expected


SCRIPTS = {
    "pay/package.json": '{"name": "@acme/pay", "main": "dist/index.js"}',
    "pay/src/index.ts": "export * from './client.js';\nexport { default as undo } from './refund'",
    "pay/src/client.ts": (
        "export class Client { async charge(cents: number) {} }\n"
        "export const shared = new Client();\n"
    ),
    "pay/src/refund.ts": "export default async function refund() {}",
    "pay/src/old.cjs": "const refund = require('./refund');\nmodule.exports = { back: refund };",
    "web/tsconfig.json": '{// ours\n"compilerOptions": {"paths": {"#p/*": ["../pay/src/*"],}}}',
    "web/gifts.ts": "export class Client {\n  charge() {}\n}\nexport function refund() {}",
}


@pytest.mark.parametrize(
    ("symbol", "text", "expected"),
    [
        ("Client.charge", "import { Client as C } from '@acme/pay';\nnew C().charge(1)", True),
        ("Client.charge", "import * as pay from '#p/client'\nawait pay.shared?.charge(1)", True),
        (
            "Client.charge",
            "import type { Client } from '../pay/src';\nexport class Job {\n"
            "  constructor(private readonly c: Client) {}\n"
            "  run() {\n    this.c.charge(1);\n  }\n}",
            True,
        ),
        (
            "Client.charge",
            "import { shared } from '@acme/pay'\nfunction f() {\n  const { charge } = shared;\n"
            "  return `${charge(1)}`;\n}",
            True,
        ),
        ("Client.charge", "import { Client } from './gifts';\nnew Client().charge()", False),
        ("Client.charge", "import { shared } from '@acme/pay'\n// shared.charge()\n", False),
        ("refund", "import giveBack from '../pay/src/refund';\ngiveBack()", True),
        ("refund", "import { undo } from '@acme/pay';\nconst a = <B on={undo} />", True),
        ("refund", "const { back } = require('../pay/src/old.cjs');\nif (back) {\n}", True),
        ("refund", "const { undo: u } = await import('@acme/pay');\nu()", True),
        ("refund", "import { undo } from '@acme/pay';\nconst f = (undo) => undo();", False),
        ("refund", "import { refund } from './gifts';\nrefund()", False),
        ("refund", "import { refund } from 'stripe';\nrefund()", False),
    ],
)
def test_scripts(symbol, text, expected):
    assert uses(SCRIPTS, "web/a.tsx", text, symbol, "pay/src/") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("user = User.objects.get(pk=1)\n    user.ban()", True),
        ("user = cache.pop(1)\n    user.ban()", True),
        ("User.objects.filter(a=1).ban()", False),
        ("ip = cache.pop(1)\n    ip.ban()", False),
        ("user = orm.User.objects.get()\n    user.ban()", False),
    ],
)
def test_a_variables_name_counts_where_its_value_has_no_known_type(body, expected):
    files = {"m.py": "import orm\ncache = {}\nclass User(orm.Model):\n    def ban(self): ...\n"}
    text = f"import orm\nfrom m import User, cache\ndef f():\n    {body}"
    assert (
        uses(files, "a.py", text, "User.ban", "m.py", owner="User", language="python") == expected
    )


def test_a_list_of_requires_and_a_second_result_are_followed():
    text = "const os = require('os'),\n  flags = require('./flags');\nf(flags.OEM);"
    assert uses({"flags.js": "module.exports.OEM = 1;\n"}, "a.js", text, "OEM", "flags.js")
    store = "package p\ntype DB struct {}\nfunc (d *DB) Drop() {}\nfunc New() (*Conf, *DB) {}\n"
    text = "package p\nfunc f() {\n\t_, x := New()\n\tx.Drop()\n}\n"
    assert uses({"db.go": store}, "a.go", text, "DB.Drop", "db.go")


@pytest.mark.parametrize("indent", ["  ", "    ", "\t"])
def test_the_kind_of_indent_changes_nothing(indent):
    job = (
        "import { Client } from '@acme/pay';\nclass Job\n>extends Client\n>implements Runs {\n"
        ">run() {\n>>this.charge(1);\n>}\n}"
    )
    assert uses(SCRIPTS, "web/a.ts", job.replace(">", indent), "Client.charge", "pay/src/")
    store = {"db.go": "package p\ntype DB struct {}\nfunc (d *DB) Drop() {}\n"}
    text = f"package p\nfunc f() {{\n{indent}var x DB\n{indent}x.Drop()\n}}\n"
    assert uses(store, "a.go", text, "DB.Drop", "db.go")


def test_a_components_markup_counts():
    text = "<template><a @click=\"undo()\">it's</a></template>\n<script>\nimport { undo } from '@acme/pay'\n</script>"  # noqa: E501
    assert uses(SCRIPTS, "web/a.vue", text, "refund", "pay/src/")


GO = {
    "go.mod": "module example.com/shop/v2\n",
    "pay/client.go": (
        "package pay\n\ntype Client struct{}\n\nfunc New() (*Client, error) { return nil, nil }\n\n"
        "func (c *Client) Charge(cents int) error { return nil }\n\nconst (\n\tLimit = 3\n)\n"
    ),
    "gifts/client.go": "package gifts\n\ntype Client struct{}\n\nfunc (c Client) Charge() {}\n",
}
IMPORTS = 'package a\n\nimport (\n\tp "example.com/shop/v2/pay"\n\t"example.com/shop/v2/gifts"\n)\n'


@pytest.mark.parametrize(
    ("symbol", "path", "text", "expected"),
    [
        ("Client.Charge", "a/a.go", "func f() {\n\tc, err := p.New()\n\tc.Charge(1)\n}", True),
        ("Client.Charge", "a/a.go", "func f(n int, c *p.Client) { c.Charge(1) }", True),
        (
            "(*Client).Charge",
            "a/a.go",
            "type J struct {\n\tn int\n\tc *p.Client\n}\nfunc (j J) f() { j.c.Charge(1) }",
            True,
        ),
        (
            "Client.Charge",
            "a/a.go",
            "type J struct {\n\tn int\n\t*p.Client\n}\nfunc (j *J) f() { j.Charge(1) }",
            True,
        ),
        ("Client.Charge", "pay/more.go", "func (c *Client) twice() { c.Charge(1) }", True),
        ("Client.Charge", "a/a.go", "func f(c gifts.Client, d p.Client) { c.Charge() }", False),
        ("Client.Charge", "a/a.go", "func f() {\n\tp, _ := p.New()\n\tp.Charge(1)\n}", True),
        ("pay.Limit", "a/a.go", "var n = p.Limit", True),
        ("Limit", "pay/more.go", "func f() int { return Limit }", True),
        ("Limit", "a/a.go", "const Limit = 1\nfunc f() int { return Limit }", False),
    ],
)
def test_go(symbol, path, text, expected):
    assert uses(GO, path, IMPORTS + text, symbol, "pay/client.go") == expected


@pytest.mark.parametrize(
    ("text", "is_unique", "expected"),
    [
        ("class Job { void f(Client c) { c.charge(1); } }", True, True),
        ("class Job { void f(Client c) { c.charge(1); } }", False, False),
        ("class Job { void f(Battery b) { b.charge(1); } }", True, False),
        ('class Job { Client c; /* c.charge(1) */ String s = "charge"; }', True, False),
    ],
)
def test_elsewhere_a_name_must_be_defined_once(text, is_unique, expected):
    known = {"owner": "Client", "language": "jvm", "rivals": [] if is_unique else ["Card"]}
    assert uses({}, "Job.java", text, "Client.charge", "Client.java", **known) == expected


_WORDS = "import |from |class |def |func |const |export |type |var |require(|self.| := | = |\n  "
_PIECES = st.sampled_from([*"(){}[].,:;='\"`/*#\\\n\t <>$aBé", *_WORDS.split("|")])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(_PIECES, max_size=30).map("".join), st.sampled_from(["py", "ts", "go", "vue", "c"]))
def test_any_text_can_be_read_and_a_comment_changes_nothing(text, suffix):
    comment = "# a.B()\n" if suffix == "py" else "// a.B()\n"
    assert read_facts(f"a.{suffix}", comment + text) == read_facts(f"a.{suffix}", "\n" + text)
    assert not uses({}, f"a.{suffix}", text, "charge", "pay/")


def test_a_manifest_that_cannot_be_read_is_named_and_the_others_still_count():
    files = {"package.json": '{"name": "a",}', "go.mod": "module b\n", "tsconfig.json": "\n"}
    notices = []
    assert read_packages(files, files.get, notices.append)[0] == ["go:b"]
    assert len(notices) == 1 and "package.json" in notices[0] and "line 1" in notices[0]
