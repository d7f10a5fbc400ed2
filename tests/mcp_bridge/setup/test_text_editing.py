import json
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contexts.errors import UserError
from mcp_bridge.setup import json_text, toml_text
from mcp_bridge.setup.files import read_exactly, write_exactly

ENTRY = {"command": "/my home (é)/teamlore", "args": ["run_mcp"], "env": {"A": 'b "\\'}}

gaps = st.lists(
    st.sampled_from([" ", "\t", "\n", "\n  ", '// a "b, ] \n', "/* { , */", "/*\n//*/"]), max_size=2
).map("".join)
scalars = st.sampled_from(["1", "null", '"http://x/*"', '",]"', '"\\"//"', '"é"'])


def container(brackets, items):
    @st.composite
    def build(draw):
        parts = [draw(gaps) + item + draw(gaps) for item in draw(items)]
        trailing = "," if parts and draw(st.booleans()) else ""
        return brackets[0] + ",".join(parts) + trailing + draw(gaps) + brackets[1]

    return build()


def objects(**members):
    chosen = st.fixed_dictionaries({}, optional=members)
    return container("{}", chosen.map(lambda found: [f'"{k}": {v}' for k, v in found.items()]))


lists = container("[]", st.lists(scalars, max_size=3))
documents = st.builds(
    lambda bom, before, root, after, newline: (bom + before + root + after).replace("\n", newline),
    st.sampled_from(["", "\ufeff"]),
    gaps,
    objects(a=scalars, servers=objects(b=scalars, c=lists), hooks=lists, z=scalars) | st.just(""),
    gaps,
    st.sampled_from(["\n", "\r\n"]),
)


@given(documents)
def test_json_gains_only_the_value_and_removal_restores_every_byte(text):
    before = json_text.load(text)
    hooks = before.get("hooks", [])

    edited = json_text.put(text, ["servers", "teamlore"], ENTRY)
    edited = json_text.put(edited, ["hooks", len(hooks)], ENTRY)

    servers = before.get("servers", {}) | {"teamlore": ENTRY}
    assert json_text.load(edited) == before | {"servers": servers, "hooks": [*hooks, ENTRY]}
    assert "\r" not in text or "\n" not in edited.replace("\r\n", "")
    without_hook = json_text.remove(edited, ["hooks", len(hooks)])
    assert json_text.remove(without_hook, ["servers", "teamlore"]) == text
    without_server = json_text.remove(edited, ["servers", "teamlore"])
    assert json_text.remove(without_server, ["hooks", len(hooks)]) == text


@given(documents, st.sampled_from(["a", "servers", "hooks", "z"]))
def test_removing_a_hand_written_member_keeps_the_others(text, key):
    wanted = {name: value for name, value in json_text.load(text).items() if name != key}
    assert json_text.load(json_text.remove(text, [key])) == wanted


def test_json_follows_the_files_own_layout():
    text = '{\n\t"servers": {\n\t\t"a": 1 // mine\n\t}\n}\n'
    assert json_text.put(text, ["servers", "b"], {"c": 2}) == (
        '{\n\t"servers": {\n\t\t"a": 1, // mine\n\t\t"b": {\n\t\t\t"c": 2\n\t\t}\n\t}\n}\n'
    )


def test_standard_json_stays_standard():
    assert json.loads(json_text.put('{"a":{"b":1}}', ["a", "c"], 2)) == {"a": {"b": 1, "c": 2}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": }', "line 2"),
        ('{"a": 1 /* open', "not valid JSON"),
        ('{"a": [,]}', "not valid JSON"),
        ("[]", "JSON object"),
        ('{"servers": []}', '"servers" is not an object'),
        ('{"a":' + "[" * 100_000, "nesting"),
    ],
    ids=range(6),
)
def test_unusable_json_names_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        json_text.put(text, ["servers", "teamlore"], ENTRY)


@pytest.mark.parametrize("piece", ["/* ", '"\\', ", ", "[ "])
def test_long_broken_json_is_refused_without_rescanning(piece):
    with pytest.raises(UserError):
        json_text.load(piece * 200_000)


TABLE = ["mcp_servers", "teamlore"]
toml_lines = st.lists(
    st.sampled_from(["", "# mine", "[mcp_servers.other]\nargs = [\n  'a', # b\n]", "[tui]  # x"]),
    unique=True,
)


@given(toml_lines, st.sampled_from(["", "\n"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_toml_gains_only_the_table_and_removal_restores_every_byte(lines, end, newline, bom):
    text = "\ufeff" * bom + ("\n".join(lines) + end).replace("\n", newline)
    edited = toml_text.put(toml_text.put(text, TABLE, {"command": "old"}), TABLE, ENTRY)
    assert edited.startswith(text)
    assert toml_text.load(edited)["mcp_servers"]["teamlore"] == ENTRY
    assert toml_text.remove(edited, TABLE) == text


COMMENTED = {
    json_text: """{"mcp_servers": {"teamlore": { // one
  "command": "old", // two
  /* three */ "args": [
    "run_mcp", // four
    "--repo", "a" // five
  ],
  "env": {"A": "old", /* six */ "B": "old"},
  "url": "x" // seven
}}}
""",
    toml_text: """[mcp_servers.teamlore] # one
command = "old" # two
# three
args = [
  "run_mcp", # four
  "--repo", "a",
]
url = "x"

# five
[tui]
[mcp_servers.teamlore.env] # six
A = "old" # seven
B = "old"
""",
}
entries = st.fixed_dictionaries(
    {"command": st.sampled_from(["old", "new"]), "env": st.just({"A": "new"})},
    optional={"timeout": st.just(5), "url": st.just("x"), "tools": st.just({"a": [1]})},
)


@pytest.mark.parametrize("editor", COMMENTED)
@given(entries, st.lists(st.sampled_from(["--repo", "a"]), max_size=4), st.booleans())
def test_comments_inside_our_entry_survive_its_update(editor, entry, arguments, crlf):
    entry = entry | {"args": ["run_mcp", *arguments]}
    text = COMMENTED[editor].replace("\n", "\r\n" if crlf else "\n")
    edited = editor.put(text, TABLE, entry)
    assert editor.load(edited)["mcp_servers"] == {"teamlore": entry}
    for comment in ("one", "two", "three", "four", "five", "six", "seven"):
        assert f" {comment}" in edited
    assert edited.count("\r\n") == edited.count("\n") * crlf


def test_mixed_line_ends_survive():
    text = "a = 1\r\nb = 2\n"
    assert toml_text.remove(toml_text.put(text, TABLE, ENTRY), TABLE) == text


def test_toml_keeps_what_was_written_after_our_table():
    later = '\n# About my project\n[projects."/x"]\ntrust_level = "trusted"\n'
    edited = toml_text.put("a = 1\n", TABLE, ENTRY) + later
    assert toml_text.remove(edited, TABLE) == "a = 1\n" + later


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } } # mine\n',
        '[mcp_servers] # mine\nother.command = "x"\nteamlore = { command = "old" }\n',
        'note = """\n[mcp_servers.teamlore]\n""" # mine\n[mcp_servers.other]\ncommand = "x"\n',
    ],
)
def test_toml_in_other_spellings(text):
    edited = toml_text.put(text, TABLE, ENTRY)
    other = {"other": {"command": "x"}}
    assert toml_text.load(edited) == toml_text.load(text) | {
        "mcp_servers": other | {"teamlore": ENTRY}
    }
    removed = toml_text.remove(edited, TABLE)
    assert toml_text.load(removed)["mcp_servers"] == other
    assert "# mine" in removed


def test_a_link_its_mode_and_stray_bytes_survive(tmp_path):
    target, link = tmp_path / "dotfiles.json", tmp_path / "link.json"
    target.write_bytes(b"// caf\xe9\r\n")
    target.chmod(0o660)
    link.symlink_to(target)
    write_exactly(link, read_exactly(link) + "{}")
    assert link.is_symlink()
    assert target.read_bytes() == b"// caf\xe9\r\n{}"
    assert stat.S_IMODE(target.stat().st_mode) == 0o660
    assert sorted(tmp_path.iterdir()) == [target, link]
