"""Which edits of the lines under a comment change what they do."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingestion.freshness.commented_code import changes_under_comment
from ingestion.freshness.parsed_file import ParsedFile

NO_RETRY = "We must not retry a charge: the gateway may have taken the money."
COMMIT = "Commit first, or the worker cannot see the order."
CHARGE = "return gateway.charge(card, amount)"
SAVE = "session.commit()\nqueue.send(order.id)"
LOOP = f"for attempt in range(3):\n    try:\n        {CHARGE}\n    except Timeout:\n        pass"

CHANGED = {
    "put in a retry loop": (NO_RETRY, CHARGE, LOOP),
    "wrapped in what it forbids": (NO_RETRY, CHARGE, "return retry(gateway.charge, card, amount)"),
    "given a forbidden argument": (NO_RETRY, CHARGE, CHARGE.replace(")", ", retries=3)")),
    "named argument dropped": (NO_RETRY, CHARGE.replace(")", ", retries=0)"), CHARGE),
    "deleted": (COMMIT, SAVE, "queue.send(order.id)"),
    "deleted, leaving nothing": ("The worker reads this row.", "session.commit()", ""),
    "named call deleted": (COMMIT, f"db.add(order)\n{SAVE}", "db.add(order)\nqueue.send(order.id)"),
    "next step deleted": ("The worker reads it.", "db.add(order)\ndb.commit()", "db.add(order)"),
    "another call": ("The worker reads this row.", SAVE, SAVE.replace("commit", "flush")),
    "reordered": (COMMIT, SAVE, "queue.send(order.id)\nsession.commit()"),
    "made conditional": (COMMIT, SAVE, f"if order.urgent:\n    {SAVE}"),
    "error swallowed": (COMMIT, SAVE, "try:\n    session.commit()\nexcept Error:\n    pass"),
    "lock removed": ("Two workers race here.", "with lock:\n    count += 1", "count += 1"),
    "negated": ("Guests cannot pay.", "if guest:\n    return", "if not guest:\n    return"),
    "comparison": ("The limit is inclusive.", "ok = size <= limit", "ok = size < limit"),
    "value": ("The proxy cuts at 30 s.", "get(url, timeout=25)", "get(url, timeout=90)"),
    "switch further on": (
        "Their certificate is broken.",
        "url = base + path\nget(url, verify=False)",
        "url = base + path\nget(url, verify=True)",
    ),
    "replaced": ("Timing must not leak.", "return hmac.compare_digest(a, b)", "return a == b"),
}
HARMLESS = {
    "variable renamed": (NO_RETRY, CHARGE, CHARGE.replace("card", "method")),
    "reformatted": (NO_RETRY, CHARGE, "return gateway.charge(\n    card,\n    amount,\n)"),
    "argument added": (NO_RETRY, CHARGE, CHARGE.replace(")", ", currency)")),
    "logged first": (NO_RETRY, CHARGE, f"log.info('charging')\n{CHARGE}"),
    "result named": (NO_RETRY, CHARGE, "receipt = gateway.charge(card, amount)\nreturn receipt"),
    "callee renamed": (NO_RETRY, CHARGE, CHARGE.replace("charge", "charge_card")),
    "made asynchronous": (COMMIT, SAVE, f"await {SAVE}"),
    "logging dropped": (COMMIT, f"{SAVE}\nlog.info(order)", SAVE),
    "quotes": ("They only take this.", "send('eur')", 'send("eur")'),
    "message": ("They only take this.", "fail('Bad currency')", "fail('Use euros here')"),
    "constant named": ("The proxy cuts at 30 s.", "get(url, timeout=25)", "get(url, timeout=WAIT)"),
    "annotated": ("The proxy cuts at 30 s.", "wait = 25", "wait: int = 25"),
    "setting passed in": (
        "Mail once.",
        "if app.config().mail_on.get():\n    a",
        "if mail_on:\n    a",
    ),
    "selector refined": (
        "The canvas is mounted late.",
        'return page.root.find("canvas")',
        'return page.root.find("canvas.static")',
    ),
    "loop counter": (
        "These are pairs.",
        "found = []\nfor i in range(0, size):\n    take(i)",
        "found = []\nfor i in range(1, size):\n    take(i - 1)",
    ),
    "condition spelt out": (COMMIT, "late and notify(order)", "if late:\n    notify(order)"),
    "other library": ("They run in this order.", "sort.Strings(names)", "slices.Sort(names)"),
    "path object": ("The caller moves it.", "to = os.path.join(a, b)", "to = Path(a) / b"),
    "import dropped": (
        "Django finds these.",
        "from a import b\nfrom c import d",
        "from c import d",
    ),
    "host in a URL": ("Works use it too.", 'return f"https://{HOST}/b"', 'return f"{BASE}/b"'),
    "error handled": (
        "Loads remote users.",
        "load(name)",
        "try:\n    load(name)\nexcept E:\n    fail()",
    ),
    "assertion dropped": (COMMIT, f"{SAVE}\nassert saved(order)", SAVE),
    "test renamed": (
        "Browsers send it.",
        "if env.is_browser():\n    a",
        "if env.has_browser:\n    a",
    ),
    "next paragraph": (COMMIT, f"{SAVE}\n\nwait(0)", f"{SAVE}\n\nwait(5)"),
}


def changes(path, *texts):
    old, new = (ParsedFile(path, "", text) for text in texts)
    return changes_under_comment(old, old.outline.comments[0], new, new.outline.comments[0])


def in_function(comment, *bodies):
    texts = (f"def pay():\n    start()\n    # {comment}\n{indented(body)}\n" for body in bodies)
    return changes("pay.py", *texts)


def indented(code):
    return textwrap.indent(code, "    ")


@pytest.mark.parametrize("edit", CHANGED)
def test_a_change_in_what_the_lines_do_counts(edit):
    assert in_function(*CHANGED[edit])


@pytest.mark.parametrize("edit", HARMLESS)
def test_a_change_in_how_they_are_written_does_not(edit):
    assert in_function(*HARMLESS[edit]) == []


@pytest.mark.parametrize("head", [f"# {NO_RETRY}\ndef pay():", f'def pay():\n    """{NO_RETRY}"""'])
def test_a_comment_on_a_short_function_is_about_its_body(head):
    assert changes("pay.py", *(f"{head}\n{indented(body)}\n" for body in (CHARGE, LOOP)))


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        (
            "a.ts",
            "function f() {\n  // Once only.\n  return api.charge(card);\n}\n",
            "return api.charge(card);",
            "while (true) {\n    return api.charge(card);\n  }",
        ),
        (
            "a.go",
            "package a\nfunc f() {\n\t// Or it leaks.\n\tdefer body.Close()\n\tread(body)\n}\n",
            "\tdefer body.Close()\n",
            "",
        ),
        ("a.rb", "def f\n  # Once.\n  send(a)\nend\n", "send(a)", "3.times do\n    send(a)\n  end"),
        ("a.js", "// Once.\nbill(a);\n", "bill(a);", "tries.forEach(() => {\n  bill(a);\n});"),
        ("a.yml", "# Not safe in parallel.\nworkers: 1\n", "1", "8"),
        ("a.py", "get(url, verify=True)  # Auditors require this.\n", "True", "False"),
    ],
)
def test_other_languages_and_trailing_comments(path, text, old, new):
    assert changes(path, text, text.replace(old, new))
    assert changes(path, text, f"\n\n{text}".replace("  ", "\t")) == []


@pytest.mark.parametrize(
    ("comment", "counts"),
    [("Size is the default page size.", False), ("Size must fit in one packet.", True)],
)
def test_documentation_outlives_a_new_value_unless_it_demands_something(comment, counts):
    texts = (f"package a\n// {comment}\nconst Size = {size}\n" for size in (10, 50))
    assert bool(changes("a.go", *texts)) == counts


def test_a_step_that_is_deleted_under_a_docstring_counts():
    bodies = (SAVE, "queue.send(order.id)")
    assert changes("a.py", *(f'def f():\n    """{COMMIT}"""\n{indented(b)}\n' for b in bodies))


@pytest.mark.parametrize(("head", "counts"), [("async def", True), ("def", False)])
def test_a_lost_await_counts_unless_the_function_became_synchronous(head, counts):
    old = f"async def pay():\n    # {COMMIT}\n    await session.commit()\n"
    new = f"{head} pay():\n    # {COMMIT}\n    session.commit()\n"
    assert bool(changes("pay.py", old, new)) == counts


@pytest.mark.parametrize(("comment", "counts"), [(NO_RETRY, True), ("Amounts are cents.", False)])
def test_a_loop_around_a_prohibition_counts(comment, counts):
    lines = f"# {comment}\n{CHARGE}"
    bodies = (lines, f"while True:\n{indented(lines)}")
    assert bool(changes("a.py", *(f"def pay():\n{indented(b)}\n" for b in bodies))) == counts


@pytest.mark.parametrize(
    "new",
    [
        "def pay():\n    if missing(user):\n        # Say nothing.\n        return\n",
        "def pay():\n    check(user)\ndef missing(user):\n    # Say nothing.\n    return\n",
    ],
)
def test_a_comment_may_move_into_what_its_statement_opens_or_calls(new):
    old = "def pay():\n    # Say nothing.\n    if missing(user):\n        return\n"
    assert changes("a.py", old, new) == []


def test_a_comment_may_slide_below_its_statement():
    old, new = "# Twice.\nurl = parse(a)\nclean(url)\n", "url = parse(a)\n# Twice.\nclean(url)\n"
    assert changes("a.py", *(f"def f():\n{indented(text)}" for text in (old, new))) == []


@given(*[st.text("ab1(){}[],=!'\"#@. \n", max_size=40)] * 2)
def test_any_text_can_be_compared_and_equals_itself(one, other):
    old, new = (f"# Never call a\nx{text}" for text in (one, other))
    assert all(changes("a.yml", old, new))
    assert changes("a.yml", old, old) == []


def test_a_call_too_long_for_one_statement_is_read():
    options = "".join(f"    {{\n      a{number}: 1\n    }},\n" for number in range(300))
    text = f"function f() {{\n  run([\n{options}  ]);\n  // Never twice.\n  send(1);\n}}\n"
    assert changes("a.ts", text, text.replace("send(1)", "send(2)")) == ["2 for 1"]


def test_the_context_gets_one_recheck_until_the_lines_are_back(project_with):
    text = f"def pay(card, amount):\n    # {NO_RETRY}\n    {CHARGE}\n"
    project = project_with({"pay.py": text})
    context = project.approve("pay.py", symbols=("pay",), quote=NO_RETRY)
    project.commit({"pay.py": text.replace(f"    {CHARGE}", indented(LOOP))})
    [recheck] = project.rechecks(context)
    assert project.state(context)[0] == "changed"
    assert recheck.note == "The code under its source comment in pay.py has changed."
    assert "+    for attempt in range(3):" in recheck.diff
    project.commit({"pay.py": text})
    assert (project.state(context)[0], project.rechecks(context)) == ("fresh", [])
