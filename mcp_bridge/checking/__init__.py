"""Run checks on the agent's own machine: after an edit, at the end of a turn, and as a tool.

`watch` is what hooks call. Its checks come from `local` or `remote`. `posted` stands in for it
where a client posts its edits to a server. Only that, `local` and `diff` import Django.
"""
