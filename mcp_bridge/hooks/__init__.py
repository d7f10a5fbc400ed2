"""Hand an agent what applies, without its asking.

`payloads` turns a client's input into an `Event`. `delivery` answers it, in this process or, by
way of `remote`, on a team server. Only `delivery` and `ledger` import Django.
"""

# Begins any text that makes an agent go on, which some clients record as the user's own words.
MARKER = "[teamlore]"
