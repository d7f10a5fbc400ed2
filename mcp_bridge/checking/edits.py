"""One session's edits to one checkout: what they violate, and what it has been told."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypedDict

from contexts.checks.evaluation import Evaluation, Violation
from contexts.checks.texts import without_layout
from contexts.checks.values import Check, CheckType
from contexts.checks.where import CheckIndex
from contexts.digests import digest
from mcp_bridge.checking.baseline import UNKNOWN, Baseline, Checkout
from mcp_bridge.checking.wording import AFTER_EDIT, END_OF_TURN, violations_text
from mcp_bridge.hooks.tool_calls import MAX_WRITTEN


class State(TypedDict):
    # When the session began, and when its latest turn did.
    start: Baseline
    turn: Baseline
    # What git's logs held when it began: the size of HEAD's, and the stashes.
    reflog_size: int
    stashes: list[str]
    # For each file that it edited: the version before the first edit.
    edited: dict[str, str]
    # For those of them that were moved: the name that checks still know them by.
    old_names: dict[str, str]
    # The keys of violations that it was told after an edit, and at the end of a turn.
    told: list[str]
    handed_back: list[str]
    # The keys of those that a person added to its files.
    foreign: list[str]
    # How many violations it knows of and has not mended: by file, then by "context check".
    open: dict[str, dict[str, int]]
    # Not reported yet: how many were "caught" and "mended", by context id.
    counts: dict[str, dict[str, int]]


class Edits:
    def __init__(
        self, index: CheckIndex, checkout: Checkout, state: State | None, edited: Iterable[str]
    ) -> None:
        self._index, self._checkout, self._is_new = index, checkout, state is None
        if state is None:
            start = checkout.baseline(self._is_watched, edited)
            state = State(
                start=start,
                turn=start,
                reflog_size=checkout.reflog_size(),
                stashes=checkout.stashes(),
                edited={},
                old_names={},
                told=[],
                handed_back=[],
                foreign=[],
                open={},
                counts={},
            )
        state["start"], state["turn"] = Baseline(*state["start"]), Baseline(*state["turn"])
        self.state = state

    def begin_turn(self) -> None:
        """What a person wrote between two turns is not the agent's doing."""
        if self._is_new:
            return
        state = self.state
        state["turn"] = self._checkout.baseline(self._is_watched, state["edited"])
        found = self._violations(state["edited"])
        self._forget_mended(found)
        state["foreign"] += [
            key
            for key, violation in found.items()
            if key not in state["told"] and violation.check.type != CheckType.TOGETHER
        ]

    def after_edit(self, paths: Sequence[str], written: str) -> str:
        """`together` waits for the end of the turn, since the other file may be next."""
        state, checkout = self.state, self._checkout
        paths = [file for path in paths for file in checkout.files_meant(path, state["turn"])]
        for path in paths:
            state["edited"].setdefault(path, state["turn"].version_of(path))
        state["old_names"] |= checkout.old_names(paths)
        watched = list(filter(self._is_checked, paths))
        found = self._violations(watched, ask_git=False)
        suspect = {v.path for key, v in found.items() if _is_new_after_edit(key, v, state)}
        # Only git knows whether a file that is gone has moved, or one that is new is ignored.
        if not all(map(checkout.exists, suspect)):
            found = self._violations(watched)
        ignored = checkout.ignored([p for p in suspect if not checkout.read(state["edited"][p])])
        found = {key: v for key, v in found.items() if v.path not in ignored}
        # With no copy from before this edit, only its whole text tells it from earlier work.
        if found and self._is_new and len(paths) == 1 and len(written) < MAX_WRITTEN:
            lines = checkout.lines_holding(paths[0], written)
            earlier = (key for key, v in found.items() if v.line and v.line not in lines)
            state["foreign"] += earlier if lines else ()
            found = {key: v for key, v in found.items() if key not in state["foreign"]}
        new = {key: v for key, v in found.items() if _is_new_after_edit(key, v, state)}
        state["told"] += new
        self._count(watched, found, together=False)
        return violations_text(AFTER_EDIT, list(new.values()))

    def end_of_turn(self, hand_back: bool) -> str:
        state = self.state
        found = self._violations(state["edited"])
        self._forget_mended(found)
        new = {
            key: violation
            for key, violation in found.items()
            if hand_back and not violation.excused and key not in state["handed_back"]
        }
        state["handed_back"] += new
        state["told"] += [key for key in new if key not in state["told"]]
        self._count(state["edited"], found, together=True)
        return violations_text(END_OF_TURN, list(new.values()))

    def _forget_mended(self, found: Mapping[str, Violation]) -> None:
        """One that comes back is new. One whose line was only reworded has been handed back."""
        state = self.state
        gone = Counter(key.split()[0] for key in state["handed_back"] if key not in found)
        state["handed_back"] = [key for key in state["handed_back"] if key in found]
        for key in found:
            if key not in state["handed_back"] and gone[place := key.split()[0]]:
                gone[place] -= 1
                state["handed_back"].append(key)
        state["told"] = [key for key in state["told"] if key in found]

    def _is_checked(self, path: str) -> bool:
        return any(map(self._index.covering, (path, self.state["old_names"].get(path, path))))

    def _is_watched(self, path: str) -> bool:
        return bool(self._index.covering(path)) or self._index.any_change_counts(path)

    def _violations(self, paths: Collection[str], ask_git: bool = True) -> dict[str, Violation]:
        """Those in `paths`, given all that has changed: code may have moved from another file."""
        if not any(map(self._is_checked, paths)):
            return {}
        state, start = self.state, self.state["start"]
        changed = set(state["edited"])
        if ask_git:
            changed &= state["turn"].uncommitted.keys()
            changed |= self._checkout.paths_changed_since(start.commit) | start.uncommitted.keys()
        versions = {path: state["edited"].get(path) or start.version_of(path) for path in changed}
        found = self._evaluate(versions, paths)
        # What it was told after its own edit stays its own, as through a rebase.
        doubted = {key: v for key, v in found.items() if key not in state["told"]}
        others = (
            self._checkout.brought_in(state["reflog_size"], state["stashes"]) if doubted else ()
        )
        for commit in others:
            theirs = {v.path: f"{commit}:{v.path}" for v in doubted.values()}
            places = {v.identity for v in self._evaluate(theirs, paths).values()}
            found = {k: v for k, v in found.items() if k not in doubted or v.identity in places}
        return found

    def _evaluate(
        self, versions: Mapping[str, str], paths: Collection[str]
    ) -> dict[str, Violation]:
        """By a key that outlives edits elsewhere in the file."""
        checkout, edited = self._checkout, self.state["edited"]
        old_names = {
            path: old
            for path, old in self.state["old_names"].items()
            if path in versions and checkout.exists(path) and not checkout.exists(old)
        }
        versions = {path: v for path, v in versions.items() if path not in old_names.values()}
        for path, old in old_names.items():
            if checkout.read(versions[path]) == "":
                versions[path] = edited.get(old) or self.state["turn"].version_of(old)
        # A file that was put back, or only saved again, must not pass as changed.
        changes = (
            checkout.change(path, version, old_names.get(path))
            for path, version in versions.items()
            if not self._index.any_change_counts(path)
            or path in old_names
            or (version == UNKNOWN and path in edited)
            or checkout.differs(path, version)
        )
        found, repeats = {}, Counter[str]()
        for violation in Evaluation(self._index, changes, paths).all_violations:
            place = digest(_key_of(violation), violation.path)
            key = f"{place} {digest(without_layout(violation.text.encode()))}"
            repeats[key] += 1
            found[f"{key} {repeats[key]}"] = violation
        return {key: v for key, v in found.items() if key not in self.state["foreign"]}

    def _count(self, paths: Iterable[str], found: Mapping[str, Violation], together: bool) -> None:
        """An excuse mends nothing, and neither does retiring the check."""
        state, told = self.state, set(self.state["told"])
        for path in paths:
            here = {key: v for key, v in found.items() if v.path == path}
            present = Counter(map(_key_of, here.values()))
            known = Counter(_key_of(v) for key, v in here.items() if key in told)
            before = state["open"].pop(path, {})
            for check in before.keys() | known.keys():
                was, context_id = before.get(check, 0), check.split()[0]
                now = max(known[check], min(was, present[check]))
                if CheckType.TOGETHER in check and not together:
                    now = was
                if now > was or (now < was and self._is_in_force(check)):
                    counts = state["counts"].setdefault("caught" if now > was else "mended", {})
                    counts[context_id] = counts.get(context_id, 0) + abs(now - was)
                if now:
                    state["open"].setdefault(path, {})[check] = now

    def _is_in_force(self, key: str) -> bool:
        entries = ((r, check) for r, check in self._index.entries if key.startswith(f"{r.id} "))
        return any(check_key(rule.id, check) == key for rule, check in entries)


def _is_new_after_edit(key: str, violation: Violation, state: State) -> bool:
    is_due = violation.check.type != CheckType.TOGETHER
    return is_due and not violation.excused and key not in state["told"]


def _key_of(violation: Violation) -> str:
    return check_key(violation.rule.id, violation.check)


def check_key(context_id: int, check: Check) -> str:
    return f"{context_id} {check.type} {digest(check.pattern, check.unless)}"
