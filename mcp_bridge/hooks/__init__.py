"""Hand an agent what applies, without its asking.

`teamlore hook` passes its input over `channel` to a `listener` in `run_mcp`, or else runs the
`call` itself. `payloads` turns the input into events. `answering` places each in its checkout, and
gets what `delivery` has to say: by way of `local`, or of `remote` and `served` on a team server.
"""

# Begins any text that makes an agent go on, which some clients record as the user's own words.
MARKER = "[teamlore]"
