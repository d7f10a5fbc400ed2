"""Words by which a sentence leans on its code or on other sentences."""

import re

_POINTS = re.compile(
    r"(?:[^\s`]+ ){0,4}?(?:this|these|those|they|them|their|"
    r"its?(?!(?:'s| is| was) (?!used)\w+ (?:to|that)\b))\b",
    re.IGNORECASE,
)
# One line of code cannot be "these".
POINTS_AT_SEVERAL = re.compile(r"(?:\S+ ){0,4}?th[eo]se\b", re.IGNORECASE)
# It opens with its verb: "Must run first", "Needed for Safari", "Sent by the hook".
_NO_SUBJECT = re.compile(
    r"(?:must|should|needs|has to|needed|required|used)\b"
    r"|(?:[a-z]+[^e]ed|sent|kept) (?:by|on|in|to|for|as|so|here|because|when)\b",
    re.IGNORECASE,
)
# "Disabled because…" and "Changed the signature" tell what was done, and not always to what.
PARTICIPLE = re.compile(
    r"(?!Needed|Required|Used)[A-Z][a-z]+[^e]ed "
    r"(?:by|on|in|to|for|as|at|so|with|here|because|the|upstream)\b"
)
# "Prevents overflow" and "Clients reconnect" look alike; naming the code harms neither.
MAY_LACK_SUBJECT = re.compile(r"[A-Z][a-z]+[^isu]s (?!(?:are|have|can|must|do|will|of)\b)")
_CONTINUES = re.compile(
    r"[—–,;)]|(?:that|otherwise|so|but|and|or|also|then|instead(?! of)|however|therefore|thus"
    r"|hence|which|else|if (?:so|not)|for (?:example|instance)|e\.g|i\.e|such|both"
    r"|in (?:that|particular|other)|as (?:such|a result)|similarly|additionally|same"
    r"|because(?!.*,)|(?:\S+ ){0,4}the (?:above|former|latter|other|problem|issue|fix)"
    r"|.*\b(?:th(?:at|is) (?:issue|case|way)|doing so)|\w+ that \w+ (?:in|for|to|instead))\b",
    re.IGNORECASE,
)
OF_DEFINITION = re.compile(r"(?:This|It) (?:must|should|function|method|class)\b")
REFERS_ON = re.compile(
    r"\b(?:the following|as follows|below|above|like (?:so|this)|originally|previously)\b"
    r"|\?(?: |$)|^@\w+ |\s\[\d\]",
    re.IGNORECASE,
)


def needs_subject(sentence: str) -> bool:
    return bool(_POINTS.match(sentence) or _NO_SUBJECT.match(sentence))


def refers_back(sentence: str) -> bool:
    return needs_subject(sentence) or bool(_CONTINUES.match(sentence))
