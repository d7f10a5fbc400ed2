"""Proposing, superseding and moving a context, and pages on a small screen."""

from playwright.sync_api import expect

from contexts.members import invite
from contexts.models import Context, Repository, Status, Writer
from contexts.tokens import create_token
from ingestion.models import FileTree
from notebooks.registry import Whereabouts, register_project
from notebooks.sections import save_sections
from proposals.intake import submit_candidates
from proposals.models import Proposal
from proposals.review import reject_proposal
from tests.factories import candidate, make_context, make_proposal

CONTEXTS = "/admin/contexts/context/"
# Each word, or name with one slash or @, that a narrow box has broken across lines.
BROKEN_WORDS = """() => {
    const content = document.querySelector("#content");
    const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
    const broken = [], range = document.createRange();
    const words = /(?<!\\S)[A-Za-z]{3,12}(?:[/@][a-z.]{3,9})?(?!\\S)/g;
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(words)) {
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            const lines = new Set([...range.getClientRects()].map((box) => box.top));
            if (lines.size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


def test_a_member_proposes_and_finds_the_outcome(visit, owner, member, repository):
    make_proposal(owner, repository, "Someone else's")
    page = visit(member, "/admin/")
    page.get_by_role("link", name="Propose").first.click()
    page.get_by_label("Summary").fill("Call `charge` once")
    page.get_by_label("Paths").fill("../pay")
    page.get_by_role("button", name="Propose").press("Enter")
    expect(page.get_by_text("must be relative")).to_be_visible()
    page.get_by_label("Paths").fill("pay/*.{py,ts}")
    page.get_by_role("button", name="Propose").press("Enter")
    expect(page.get_by_text("Proposed. Agents get it once")).to_be_visible()
    proposal = Proposal.objects.get(proposer=member.user)
    assert (proposal.repository, proposal.scope_paths) == (repository, ["pay/*.py", "pay/*.ts"])

    reject_proposal(owner, proposal.pk, "The code says so")
    page.reload()
    expect(page.locator("#result_list .field-state")).to_have_text(["Rejected"])
    page.get_by_role("link", name="Call charge once").click()
    expect(page.get_by_text("The code says so")).to_be_visible()


def test_a_new_context_warns_of_its_rival_and_supersedes_it(visit, owner, repository):
    Repository.objects.create(organization=owner.organization, name="acme/blog")
    old = make_context(owner, repository, "Docs are reStructuredText", "docs/")
    page = visit(owner, f"{CONTEXTS}?repo={repository.pk}")
    page.locator("a[href*='/add/']").first.click()
    page.get_by_label("Summary").fill("Docs are Markdown")
    page.get_by_label("Paths").fill("docs/")
    page.get_by_role("button", name="Save").press("Enter")
    page.get_by_role("button", name=f"Supersede context {old.pk}").press("Enter")
    expect(page.get_by_text("Agents no longer get: Docs are reStructuredText")).to_be_visible()
    new = Context.objects.get(status=Status.ACTIVE)
    assert (new.summary, new.repository) == ("Docs are Markdown", repository)


def test_a_typed_number_is_shown_before_it_is_superseded(visit, owner, repository):
    old, new = (make_context(owner, repository, each) for each in ("Use `pip`", "Lock with uv"))
    page = visit(owner, f"{CONTEXTS}{new.pk}/change/")
    for typed, shown in ((new.pk, "No other active context"), (old.pk, "Would replace")):
        page.get_by_label("It replaces").fill(f"#{typed}")
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    assert Context.objects.filter(status=Status.ACTIVE).count() == 2
    page.get_by_role("button", name=f"Supersede context {old.pk}").press("Enter")
    expect(page.get_by_text("Agents no longer get: Use pip")).to_be_visible()


def test_a_path_that_matches_no_file_is_pointed_out(visit, owner, repository):
    FileTree.objects.create(repository=repository, paths=["pay/client.py"])
    page = visit(owner, f"{CONTEXTS}add/")
    page.get_by_label("Summary").fill("Charge once")
    page.get_by_label("Paths").fill("pay/\npya/*.py")
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_text("Is it mistyped?")).to_contain_text("matches pya/*.py")


def test_following_a_scan_keeps_the_keyboards_place(visit, owner, repository):
    Repository.objects.update(source="/work/shop")
    page = visit(owner, f"/admin/repositories/{repository.pk}/")
    page.get_by_role("link", name="Health").focus()
    make_context(owner, repository, "New")
    expect(page.get_by_role("link", name="1 active context")).to_be_visible()
    expect(page.get_by_role("link", name="Health")).to_be_focused()


def test_a_member_withdraws_their_own_proposal(visit, member, repository):
    proposal = make_proposal(member, repository, "A slip")
    page = visit(member, f"/admin/review/{proposal.pk}/")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Withdraw").press("Enter")
    expect(page.get_by_text("No reviewer is asked")).to_be_visible()
    assert Proposal.objects.get().status == "withdrawn"


def test_pages_fit_a_phone_and_a_laptop(visit, owner, reviewer, repository):
    path = "services/payments/infrastructure/persistence/migrations/versions/"
    summary = "Migrations must use `batch_alter_table`, because SQLite cannot alter a column"
    context = make_context(owner, repository, summary, path, why=summary)
    make_proposal(reviewer, repository, f"Never: {summary}", path)
    submit_candidates(repository, [candidate("Reviewers decide about everything", path, group="A")])
    create_token(reviewer, "continuous integration", repository=repository, days=30)
    invite(owner, "alexandra.konstantinopoulos@engineering.acme.test", "reviewer")
    group = Proposal.objects.get(group="A").pk
    notebook = register_project(owner, Whereabouts("/work/shop", ()))
    save_sections(owner, notebook, {"decisions": summary}, Writer.AGENT)
    page = visit(owner, "/admin/")
    for route in (
        *("contexts/auditevent/", f"notebooks/{notebook.project_id}/sections/decisions/"),
        *("members/", "settings/", "review/", f"review/group/{group}/", "propose/"),
        *("proposals/proposal/", "contexts/context/", f"contexts/context/{context.pk}/change/"),
    ):
        page.goto(f"/admin/{route}")
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate(BROKEN_WORDS) == [], (route, width)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, route
            for table in page.locator("#content table").all():
                box = table.bounding_box()
                assert box["x"] + box["width"] <= width, (route, width)


def test_filters_and_the_account_menu_open_by_keyboard(visit, owner, repository):
    page = visit(owner, "/admin/proposals/proposal/")
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#content").get_by_role("link", name="Propose", exact=True)).to_be_focused()
    page.get_by_role("button", name="owner@acme.test").press("Enter")
    expect(page.get_by_role("link", name="Switch organization")).to_be_visible()
    page.get_by_role("button", name="Filters").press("Enter")
    page.get_by_role("link", name="Rejected").press("Enter")
    page.wait_for_url("**/?status=rejected")
