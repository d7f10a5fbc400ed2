import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.content import parse_content
from contexts.errors import Invalid
from contexts.values import Content, Kind, content_json, fingerprint, stored_content

GOOD = {"kind": "plan", "summary": "Move to v2"}


def test_typed_forms_are_tidied():
    content = parse_content(
        {
            "kind": " Plan ",
            "summary": " Move\r\nto\x00 v2\u202e ",
            "scope_paths": ["./pay\\client.py", "/docs/", "", "pay/client.py"],
            "scope_tags": "Payments",
        }
    )
    assert (content.kind, content.summary) == ("plan", "Move to v2")
    assert content.scope_paths == ("pay/client.py", "docs/")
    assert content.scope_tags == ("payments",)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "idea"}, "kind: 'idea' is not one of decision, constraint"),
        ({"kind": None}, "kind: is required"),
        ({"summary": "  "}, "summary: is required"),
        ({"summary": "x" * 201}, "summary: has 201 characters; the limit is 200"),
        ({"why": 3}, "why: must be text"),
        ({"scope_paths": ["../x"]}, "scope_paths: '../x' must be relative"),
        ({"scope_paths": ["/home/a/shop/x.py"]}, "scope_paths: '/home/a/shop/x.py' must be rel"),
        ({"scope_paths": ["https://a.test/x.py"]}, "scope_paths: 'https://a.test/x.py' must be"),
        ({"scope_paths": ["!src/gen/"]}, "scope_paths: '!src/gen/' excludes files"),
        ({"scope_symbols": ["x"] * 201}, "scope_symbols: has 201 entries"),
        ({"evidence": [{"start": 0}]}, "evidence.start: must be a line number"),
        ({"evidence": [{"url": "javascript:alert(1)"}]}, "evidence.url"),
    ],
)
def test_mistakes_name_their_field(change, message):
    with pytest.raises(Invalid) as raised:
        parse_content(GOOD | change)
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("src/*.{ts,tsx}", ("src/*.ts", "src/*.tsx")),
        ("src/a.ts:3", ("src/a.ts",)),
        ("src/a.ts, lib/", ("src/a.ts", "lib/")),
        ("`src/a.ts`", ("src/a.ts",)),
        ("app/[id]/page.tsx", ("app/[id]/page.tsx",)),
    ],
)
def test_scopes_are_stored_in_a_form_that_matches(typed, stored):
    assert parse_content(GOOD | {"scope_paths": [typed]}).scope_paths == stored


def test_an_edit_keeps_a_stored_name_that_looks_like_two():
    base = Content(Kind.PLAN, "Move", scope_paths=("a.css,b.css",))
    assert parse_content(content_json(base), base) == base


def test_content_stored_before_a_field_existed_reads():
    assert stored_content({"kind": "plan", "summary": "Move"}) == Content(Kind.PLAN, "Move")


def test_every_field_is_redacted():
    key = "AKIA" + "IOSFODNN7EXAMPLE"
    lists = dict.fromkeys(("scope_paths", "scope_symbols", "scope_tags"), (key,))
    evidence = [{"path": key, "quote": key, "url": f"https://a.test/{key}"}]
    content = parse_content(GOOD | lists | {"summary": key, "why": key, "evidence": evidence})
    assert key.lower() not in repr(content).lower()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["path", "start", "end", "quote", "source"]), inner)
    ),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["why", "scope_symbols", "scope_tags", "evidence"]), JSON))
def test_any_json_is_refused_or_survives_a_round_trip(fields):
    try:
        content = parse_content(GOOD | fields)
    except Invalid as error:
        assert error.field.partition(".")[0] in fields
    else:
        assert parse_content(content_json(content)) == content


def test_fingerprints_ignore_form_but_not_meaning():
    assert fingerprint("# Café is\n# closed.") == fingerprint("cafe\u0301 is closed")
    texts = [
        "Retry on timeout",
        "Never retry on timeout",
        "禁止直接修改订单表",
        "Логи хранятся неделю",
    ]
    assert len(set(map(fingerprint, [*texts, "x < 3", "x > 3"]))) == 6


def test_terminal_colours_go_whole_and_old_line_ends_still_part_words():
    content = parse_content(GOOD | {"summary": "\x1b[1;32mMove\x1b[0m\rto v2", "why": "a\rb\r\nc"})
    assert (content.summary, content.why) == ("Move to v2", "a\nb\nc")


@pytest.mark.parametrize(("one", "other"), [("✅ Use var", "❌ Use var"), ("दिन", "दान")])
def test_a_sign_or_vowel_mark_tells_passages_apart(one, other):
    assert fingerprint(one) != fingerprint(other)
