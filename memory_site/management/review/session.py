"""Go through a queue with the review page's keys."""

import textwrap
from collections import deque
from collections.abc import Callable
from functools import partial

import click

from contexts.checks.plain_form import check_line
from contexts.content import clean_verbatim, parse_content, redaction_notice
from contexts.errors import UserError
from contexts.values import CONTENT_FIELDS, Names
from mcp_bridge.tools.arguments import listed
from memory_site.management.review.card import Card, screen_width
from memory_site.management.review.keyboard import ENTER, ESCAPE, read_key, read_line
from memory_site.management.review.queues import Queue, TeamQueue

# What each key is labelled, and what it does.
Keys = dict[str, tuple[str, Callable[[], object]]]

_EDITABLE = {
    "s": ("summary", "summary"),
    "w": ("why", "why"),
    "p": ("scope_paths", "paths"),
    "y": ("scope_symbols", "symbols"),
    "l": ("scope_callers", "callers"),
    "k": ("kind", "kind"),
    "t": ("scope_tags", "tags"),
    "n": ("end_condition", "ends"),
    "c": ("checks", "checks"),
}
_APPROVALS = {"recheck": "confirm", "retire": "retire"}


class Session:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.waiting: deque[int] = deque()
        self.card: Card | None = None
        # Each card that was left, and when it was decided; None if it was only skipped.
        self.steps: list[tuple[Card, str | None]] = []

    def run(self) -> None:
        self._fetch()
        while True:
            self._show()
            if not (keys := self._keys()):
                return
            labels = (f"{key.upper()} {label}" for key, (label, _) in keys.items() if label)
            try:
                if (key := _choose([*labels, "Q quit"], {*keys, "q"})) == "q":
                    return
                keys[key][1]()
            except EOFError:
                return
            except UserError as error:
                _say(str(error), "red")
                if getattr(error, "status", error.http_status) in (404, 409):
                    self._read_again()

    def _fetch(self) -> None:
        """Rule files come last, as on the page."""
        rows = sorted(self.queue.pending(), key=lambda row: bool(row["group"]))
        if not self.queue.may_review:
            mine = (row for row in rows if row["proposed_by"] == self.queue.user)
            rows = [row for row in mine if row["action"] == "add"]
        self.waiting = deque(row["id"] for row in rows)

    def _show(self) -> None:
        while self.card is None and self.waiting:
            self.card = self._open(self.waiting.popleft())
        if self.card:
            click.echo("\n".join(self.card.lines(len(self.waiting) + 1)))
        elif not self.queue.may_review:
            _say("Nothing more of yours is waiting. Deciding proposals takes the right to review.")
            if isinstance(self.queue, TeamQueue):
                _say("If you have it, set TEAMLORE_TOKEN to a token with the scope `review`.")
        elif skipped := sum(not decided for _, decided in self.steps):
            _say(f"You skipped {skipped}, and nothing else is left to review.")
        else:
            _say(f"Nothing left to review in {self.queue.name}.")

    def _open(self, proposal_id: int) -> Card | None:
        """None if someone has decided or erased it meanwhile."""
        try:
            details = self.queue.details(proposal_id)
        except UserError as error:
            if getattr(error, "status", error.http_status) != 404:
                raise
            return None
        is_in_service = not details["target"] or details["target"]["status"] == "active"
        is_open = details["proposal"]["status"] in ("pending", "backlog")
        return Card(details) if is_open and is_in_service else None

    def _read_again(self) -> None:
        if (stale := self.card) and (card := self._open(stale.proposal["id"])):
            shown = {each["context"]["id"] for each in card.details["resembles"]}
            self.card = Card(card.details, stale.edits, stale.supersedes & shown)
        else:
            self.card = None

    def _keys(self) -> Keys:
        """Each key that does something now, with its label."""
        card, queue = self.card, self.queue
        undo: Keys = {"u": ("undo", self._undo)} if self.steps else {}
        if card is None:
            return {"m": ("show more", self._more), **undo} if queue.may_review else {}
        if not queue.may_review:
            return {
                "s": ("leave it with the reviewers", lambda: self._leave(card, decided=False)),
                "r": ("drop it", lambda: self._drop(card)),
            }
        action = card.proposal["action"]
        keys: Keys = {"a": (_APPROVALS.get(action, "approve"), lambda: self._approve(card))}
        if action != "retire":
            keys["e"] = ("edit", lambda: _edit(card))
            for number, each in enumerate(card.details["resembles"], 1):
                keys[str(number)] = ("", partial(_tick, card, each["context"]["id"]))
            if card.details["scopes"][1:]:
                keys["+"] = ("wider", lambda: _step_scope(card, 1))
                keys["-"] = ("narrower", lambda: _step_scope(card, -1))
        if action == "recheck":
            keys["x"] = ("retire", lambda: self._approve(card, retire=True))
        keys["r"] = ("reject" if action == "add" else "dismiss", lambda: self._reject(card, ""))
        keys["w"] = ("with a reason", lambda: self._reject(card, read_line("Reason: ")))
        keys["s"] = ("skip", lambda: self._leave(card, decided=False))
        return keys | undo

    def _leave(self, card: Card, *, decided: bool) -> None:
        self.card = None
        self.steps.append((card, self.queue.decided_at(card.proposal["id"]) if decided else None))

    def _approve(self, card: Card, *, retire: bool = False) -> None:
        context = self.queue.approve(
            card.proposal["id"],
            {} if retire else card.edits,
            version=card.proposal["version"],
            supersedes=[] if retire else sorted(card.supersedes),
            retire=retire,
        )
        _say(f"Context {context['id']} is {context['status']}.", "green")
        self._leave(card, decided=True)

    def _reject(self, card: Card, reason: str | None) -> None:
        if reason is not None:
            self.queue.reject(card.proposal["id"], reason, card.proposal["version"])
            _say(f"Rejected proposal {card.proposal['id']}. {redaction_notice(reason)}", "green")
            self._leave(card, decided=True)

    def _drop(self, card: Card) -> None:
        self.queue.withdraw(card.proposal["id"])
        _say(f"Dropped proposal {card.proposal['id']}.", "green")
        self.card = None

    def _undo(self) -> None:
        card, decided_at = self.steps.pop()
        if decided_at:
            self.queue.undo(card.proposal["id"], decided_at)
            _say(f"Proposal {card.proposal['id']} is pending again.", "green")
        if self.card:
            self.waiting.appendleft(self.card.proposal["id"])
        self.card = card
        self._read_again()

    def _more(self) -> None:
        """What was skipped, and as much of the backlog as there are places for."""
        self.queue.refill()
        self.steps = [step for step in self.steps if step[1]]
        self._fetch()


def _say(text: str, colour: str | None = None) -> None:
    click.secho(clean_verbatim(text).strip(), fg=colour)


def _choose(labels: list[str], keys: set[str]) -> str:
    # No-break spaces keep each key with its label.
    legend = " · ".join(label.replace(" ", "\xa0") for label in labels)
    click.secho(textwrap.fill(legend, screen_width()).replace("\xa0", " "), bold=True)
    return read_key(keys)


def _edit(card: Card) -> None:
    labels = [f"{key.upper()} {label}" for key, (_, label) in _EDITABLE.items()]
    key = _choose([f"Edit: {labels[0]}", *labels[1:], "Esc"], {*_EDITABLE, ENTER, ESCAPE})
    if key == ESCAPE:
        return
    name, label = _EDITABLE.get(key, _EDITABLE["s"])
    value, is_list = getattr(card.content, name), CONTENT_FIELDS[name].type == Names
    if name == "scope_callers":
        card.edits[name] = not value
        return
    if name == "checks":
        value = "\n".join(map(check_line, value))
    shown = text = ", ".join(value) if is_list else str(value)
    while (typed := read_line(f"{label.capitalize()}: ", text)) not in (None, shown):
        edit = {name: listed(typed) if is_list else typed}
        try:
            parse_content(edit, card.content)
        except UserError as error:
            _say(str(error), "red")
            text = typed or ""
        else:
            card.edits |= edit
            if notice := redaction_notice(edit):
                _say(notice, "yellow")
            return


def _tick(card: Card, context_id: int) -> None:
    card.supersedes ^= {context_id}


def _step_scope(card: Card, step: int) -> None:
    scopes, content = card.details["scopes"], card.content
    shown = (content.scope_paths, content.scope_callers)
    places = [n for n, s in enumerate(scopes) if (tuple(s["paths"]), s["callers"]) == shown]
    places += [n for n, scope in enumerate(scopes) if scope["is_current"]]
    scope = scopes[min(max(places[0] + step, 0), len(scopes) - 1)]
    card.edits |= {"scope_paths": list(scope["paths"]), "scope_callers": scope["callers"]}
    if scope["paths"] or scope["is_current"]:
        card.edits.pop("scope_symbols", None)
    else:
        card.edits["scope_symbols"] = []
    _say(scope["label"], "cyan")
