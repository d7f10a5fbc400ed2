"""Two organizations with something of every kind, and everyone who might ask for it."""

from dataclasses import dataclass, field, replace

from contexts.access import Actor, Right
from contexts.members import invite
from contexts.models import AuditEvent, Invitation, Membership, Repository, Writer
from contexts.tokens import create_token, revoke_token, scopes_of
from contexts.values import Evidence, Source, fingerprint
from ingestion.models import GitHubAccount
from ingestion.repositories.connect import connect_repository
from ingestion.repositories.encryption import encrypt
from ingestion.repositories.registry import configure_repository
from ingestion.scanning.scanner import scan_now
from notebooks.registry import Whereabouts, register_project
from notebooks.sections import save_sections
from proposals.candidate import Candidate, Excerpt
from proposals.intake import submit_candidates
from proposals.models import Proposal
from proposals.review import approve_proposal, reject_proposal
from tests.factories import candidate, content, make_context, make_proposal
from tests.gitrepo import GitRepo

# Every text of a place carries its mark, which no reply to an outsider may hold.
ORGANIZATION, OPEN, RESTRICTED = "zorg", "zopen", "zvault"
# The organization's rules that both repositories state. It is seen as the organization is.
SHARED = "shared"


@dataclass
class Caller:
    name: str
    # None if nothing that it sends is valid.
    right: Right | None = None
    sees: tuple[str, ...] = ()
    # How it signs in: one or the other.
    session: Actor | None = None
    token: str = ""
    # What its agent would send to /mcp.
    agent_token: str = ""
    bound: bool = False


@dataclass
class World:
    # For each place, the values of the placeholders in `expectations`.
    places: dict[str, dict] = field(default_factory=dict)
    callers: list[Caller] = field(default_factory=list)


def _repository(owner, folder, mark):
    repo = GitRepo(folder / mark, remote=f"https://github.com/{ORGANIZATION}/{mark}.git")
    repo.commit({"app.py": "x = 1\n"}, f"fix: keep {mark} working")
    repository = connect_repository(replace(owner, is_operator=True), str(repo)).repository
    scan_now(repository)
    repository.refresh_from_db()
    submit_candidates(repository, [candidate(f"Grouped {mark}", group=f"docs/{mark}")])
    submit_candidates(repository, [candidate(f"Weak {mark}", score=0.001)])
    return repository


def _contents(owner, repository, mark):
    decided = make_proposal(owner, repository, f"Decided {mark}")
    reject_proposal(owner, decided.pk)
    return {
        "context": make_context(owner, repository, f"Rule {mark}", "app.py", why=mark).pk,
        "proposal": make_proposal(owner, repository, f"Idea {mark}", "app.py").pk,
        "decided": decided.pk,
        "event": AuditEvent.objects.latest("pk").pk,
    }


def _shared_rule(text, mark):
    evidence = Evidence(Source.RULE, f"{mark}.md", 2, 2, quote=text)
    found = content(f"{mark}: {text}", kind="convention", evidence=(evidence,))
    excerpt = Excerpt(f"{mark}.md", 1, f"Only {mark} has this line\n{text}")
    return Candidate(found, (fingerprint(text),), 0.9, excerpt, group=f"{mark}.md")


def _restrict_afterwards(owner, member, shared, restricted):
    """While everyone saw it, it shared two rules with the organization and got a token."""
    rules = ("Commits are signed off", "Branches are rebased daily")
    for repository, mark in ((restricted, RESTRICTED), (shared, OPEN)):
        submit_candidates(repository, [_shared_rule(rule, mark) for rule in rules])
    pending, approved = Proposal.objects.filter(repository=None).order_by("pk")
    context = approve_proposal(owner, approved.pk, edits={"summary": rules[1]})
    create_token(member, "bound", "read", restricted)
    configure_repository(
        owner, restricted, name="", branch="", interval=None, members=Membership.objects.none()
    )
    return {"proposal": pending.pk, "decided": approved.pk, "context": context.pk}


def build_world(folder, owner, reviewer, member, stranger):
    owner.organization.name = ORGANIZATION
    owner.organization.save()
    world = World()
    for mark in (OPEN, RESTRICTED):
        repository = _repository(owner, folder, mark)
        world.places[mark] = _contents(owner, repository, mark) | {
            "repo": repository.pk,
            "name": repository.name,
            "history": repository.history.pk,
            "grouped": repository.proposals.exclude(group="").get().pk,
        }
    world.places[SHARED] = _restrict_afterwards(owner, member, *Repository.objects.order_by("pk"))
    # A notebook is personal, so the owner's is seen by the same callers as what is restricted.
    remote = f"github.com/{ORGANIZATION}/{RESTRICTED}"
    notebook = register_project(owner, Whereabouts(f"/{RESTRICTED}", (remote,)))
    for text in (f"First {RESTRICTED}", f"Second {RESTRICTED}"):
        save_sections(owner, notebook, {"overview": text}, Writer.AGENT)
    world.places[RESTRICTED]["project"] = notebook.project_id
    invite(owner, f"{ORGANIZATION}@invited.test", "member")
    github = GitHubAccount.objects.create(
        organization=owner.organization,
        web_url="https://github.com",
        login=ORGANIZATION,
        encrypted_secret=encrypt("token"),
        encrypted_webhook_secret=encrypt(ORGANIZATION),
    )
    world.places[ORGANIZATION] = _contents(owner, None, ORGANIZATION) | {
        "organization": owner.organization.pk,
        "member": Membership.objects.get(user=member.user).pk,
        "invitation": Invitation.objects.get().pk,
        "github": github.pk,
        "webhook": github.webhook_id,
        "owners_token": create_token(owner, ORGANIZATION)[0].pk,
    }

    def person(name, actor, sees):
        agent_token = create_token(actor, "agent", scopes_of(actor)[-1])[1]
        return Caller(name, actor.right, sees, session=actor, agent_token=agent_token)

    def token(name, actor, scope, sees, repository=None):
        secret = create_token(actor, "walk", scope, repository)[1]
        right, bound = Right[scope.upper()], repository is not None
        return Caller(name, right, sees, token=secret, agent_token=secret, bound=bound)

    revoked, secret = create_token(owner, "revoked", "manage")
    revoke_token(owner, revoked.pk)
    shared, everything = (ORGANIZATION, SHARED, OPEN), (ORGANIZATION, SHARED, OPEN, RESTRICTED)
    open_repository = Repository.objects.get(pk=world.places[OPEN]["repo"])
    world.callers = [
        Caller("anonymous"),
        Caller("a revoked token", token=secret, agent_token=secret),
        person("a stranger", stranger, ()),
        token("a stranger's token", stranger, "manage", ()),
        person("a member", member, shared),
        person("a reviewer", reviewer, shared),
        person("an owner", owner, everything),
        *(token(f"a {scope} token", owner, scope, everything) for scope in scopes_of(owner)),
        token("a reviewer's token", reviewer, "review", shared),
        token("a bound token", owner, "manage", shared, open_repository),
    ]
    return world
