import pytest

from ingestion.owners.codeowners import OwnerRules, find_file

RULES = """\
* @all

[Docs][2] @writers @acme/docs/editors
docs/
README.md @ada not-an-owner
!docs/generated/

^[Database] @@maintainer
model/db/
/config/db.yml @dba # and @oncall
/scripts

[DOCS]
/guides/*.md @guides
\\#notes.md @notes
"""


@pytest.mark.parametrize(
    ("scope", "owners"),
    [
        ("app.py", ""),
        ("docs/deep/a.md", "@writers @acme/docs/editors"),
        ("docs", "@writers @acme/docs/editors"),
        ("docs/README.md", "@ada"),
        ("docs/generated/README.md", ""),
        ("src/model/db/README.md", "@ada @@maintainer"),
        ("config/db.yml", "@dba @oncall"),
        ("src/config/db.yml", ""),
        ("scripts/run.sh", ""),
        ("guides/a.md", "@guides"),
        ("guides/deep/a.md", ""),
        ("#notes.md", "@notes"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_last_match_of_each_section_counts(scope, owners, line_end):
    rules = OwnerRules(RULES.replace("\n", line_end))
    assert rules.owners_of(scope) == ("@all", *owners.split())


def test_a_file_without_sections_is_read_as_its_forge_reads_it():
    text = "app/models/ @data\n"
    assert OwnerRules(text, gitlab=True).owners_of("ee/app/models/a.rb") == ("@data",)
    assert OwnerRules(text).owners_of("ee/app/models/a.rb") == ()


@pytest.mark.parametrize(
    ("host", "more", "expected"),
    [
        ("gitlab.acme.test", [], ("CODEOWNERS", True)),
        ("git.acme.test", [".gitlab-ci.yml"], ("CODEOWNERS", True)),
        ("github.com", [".gitlab-ci.yml"], (".github/CODEOWNERS", False)),
    ],
)
def test_each_forge_has_its_own_places(host, more, expected):
    assert find_file([".github/CODEOWNERS", "CODEOWNERS", *more], [host]) == expected
