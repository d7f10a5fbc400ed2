import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_bridge.hooks.shell import read_command
from mcp_bridge.hooks.shell_programs import ROOT

PATCH = """*** Begin Patch
*** Update File: pay/client.py
*** Move to: pay/new client.py
@@
-*** Add File: not/this.py
+cat nor/this.py
*** Delete File: old.py\r
*** End Patch"""


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("cat a.py b.py", ["a.py", "b.py"]),
        ("sed -n '1,20p' pay/client.py", ["pay/client.py"]),
        ("sed -n -e 1p -e 5p a.py", ["a.py"]),
        ("nl -ba a.py | sed -n 1,9p", ["a.py"]),
        ("head -n 5 'my file.py' && tail -5 my\\ other.py", ["my file.py", "my other.py"]),
        ("cd pay && cat client.py /etc/x 2>/dev/null", ["pay/client.py", "/etc/x"]),
        ("LC_ALL=C /bin/cat -- -n.py # cat not.py", ["-n.py"]),
        ('bash -lc "cat app/\\[id\\].tsx"', ["app/[id].tsx"]),
        ("Get-Content -TotalCount 5 -Path pay\\client.py", ["pay\\client.py"]),
        ("Select-String -Path a.py -Pattern x", ["a.py"]),
        ("cat < a.py 2>&1", ["a.py"]),
        ("cat \\\n  a.py", ["a.py"]),
        ("python - <<'EOF'\ncat a.py\nEOF\ncat b.py", ["b.py"]),
        ("bash <<EOF\ncd pay\ncat a.py\nEOF\ncat b.py", ["pay/a.py", "b.py"]),
        ("pytest tests/test_a.py; echo cat a.py", []),
        ("(cd web && cat a.js); cat b.py", ["web/a.js", "b.py"]),
        ("pushd web; cat a.js; popd; cd pay; cd -; cat b.py", ["web/a.js", "b.py"]),
        ('cat "$PWD/a.py" ${PWD}/b.py $(pwd)/c.py $UNKNOWN/d.py', ["a.py", "b.py", "c.py"]),
        ('f=pay/a.py; cat "$f"', ["pay/a.py"]),
        ("for f in a b; do cat pay/$f.py; done", ["pay/a.py", "pay/b.py"]),
        ("x=$(cat a.py); diff <(sort x) b.py", ["a.py", "x", "b.py"]),
        ('echo "it is $(cat "my file.py" | wc -l) `head b.py`"', ["my file.py", "b.py"]),
        ("echo '$(cat a.py)' \"\\$(cat b.py)\"", []),
        ("git commit -m \"$(cat <<'E'\nDon't \"; cat a.py (now)\nE\n)\"; cat b.py", ["b.py"]),
        ("echo a.py b.py | xargs -n 1 cat", ["a.py", "b.py"]),
        ("ls pay/*.py | sort | xargs -I % sh -c 'echo %; head %'", ["pay/*.py"]),
        ("find pay -type f -name '*.py' -exec cat {} \\;", ["pay/**/*.py"]),
        ("find . -name a.py -exec sh -c 'cat \"$1\"' _ {} +", ["**/a.py"]),
        ("git ls-files '*.go' | while read -r f; do cat $f; done", ["**/*.go"]),
        ("cat $(find . -name a.py)", ["**/a.py"]),
        ("grep -rl x . | xargs cat; find . -mtime 1 -exec cat {} +; cat $(which x)", ["."]),
        ("find . -name '*.py' | xargs grep x", []),
        ("cat pay/{a,b}.py", ["pay/a.py", "pay/b.py"]),
        ("D=$(pwd); cd web; cat $D/a.py $PWD/b.py $OLDPWD/c.py", ["a.py", "web/b.py", "c.py"]),
        ("timeout -k 1 5s cat a.py; local f=b.py; env -i cut -d : -f1 $f", ["a.py", "b.py"]),
        ("grep -n '' a.py; grep --regexp=x b.py", ["a.py", "b.py"]),
        ("$f = 'a.py'; Get-Content $f -totalcount 5", ["a.py"]),
        ("bash -c 'cat a.py' name; eval 'cat b.py'", ["a.py", "b.py"]),
        ("git show HEAD:Makefile", [f"{ROOT}/Makefile"]),
        ("""python3 -c "print(open('pay/a.py').read())" """, ["pay/a.py"]),
        ("""python3 -c "print('a.py')" """, []),
        ("if grep -q x a.py; then git -C pay grep -n x -- b.py; fi", ["a.py", "pay/b.py"]),
        ("git show origin/main:pay/a.py; git diff v1.2..main b.py", [f"{ROOT}/pay/a.py", "b.py"]),
    ],
)
def test_what_a_command_reads(command, read):
    use = read_command(command)
    assert (use.read, use.edited) == (read, [])


@pytest.mark.parametrize(
    ("command", "edited", "written"),
    [
        ("rg -n -C 3 'a|b; cat c' d.py > out.txt", ["out.txt"], None),
        ("echo x >> a.py; printf y>b.py", ["a.py", "b.py"], "x\ny"),
        ("cd pay; cat > a.py <<'E'\nrm b.py\nE\ntouch c.py", ["pay/a.py", "pay/c.py"], "rm b.py\n"),
        ("cat <<-E | tee -a a.py >/dev/null\n\tx\n\tE", ["a.py"], "\tx\n"),
        ("sed -i '' s/a/b/ a.py; sed -i.bak -e s/a/b/ b.py", ["a.py", "b.py"], None),
        ("perl -pi -e s/a/b/ a.py", ["a.py"], None),
        ("git mv a.py b.py; cp c.py pay/", ["a.py", "b.py", "pay/", "pay/c.py"], ""),
        ("Set-Content -Path a.py -Value x; ls > $null", ["a.py"], None),
        ("Set-Content -value x -path a.py", ["a.py"], None),
        ("git checkout main; git checkout -- a.py; git restore b.py", ["a.py", "b.py"], ""),
        ("git apply <<E\n--- a/a.py\n+++ b/a.py\n@@\n-x\n+y\nE", ["a.py"], "y"),
        ("python - <<E\nPath('a.py').write_text(x)\nE", ["a.py"], None),
        (PATCH, ["pay/client.py", "pay/new client.py", "old.py"], "cat nor/this.py"),
        (
            f"cd x && apply_patch <<'EOF'\n{PATCH}\nEOF",
            ["x/pay/client.py", "x/pay/new client.py", "x/old.py"],
            "cat nor/this.py",
        ),
    ],
)
def test_what_a_command_writes(command, edited, written):
    use = read_command(command)
    assert use.edited == edited
    assert written in (None, "\n".join(use.written))


@pytest.mark.parametrize("command", ["x=$(cat a.py)", "(cat a.py) | wc", "cat a.py > /dev/null"])
def test_a_file_that_is_not_printed_does_not_count_as_shown(command):
    assert not read_command(command).shows_all


PIECES = [*"'\"\\ \n;&|<>()#=-$", "a", "cat", "cd", "sh"]
SYNTAX = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(SYNTAX)
def test_whatever_follows_a_read_does_not_hide_it(rest):
    assert read_command(f"cat a.py; {rest}").read[0] == "a.py"


@given(SYNTAX)
def test_quoted_text_and_here_documents_are_never_taken_for_commands(text):
    use = read_command(f"echo {shlex.quote(text)}; python <<'END'\n{text}\nEND\ncat a.py")
    assert (use.read, use.edited) == (["a.py"], [])
