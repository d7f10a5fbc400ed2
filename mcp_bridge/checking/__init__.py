"""Run checks on the agent's own machine: after an edit, at the end of a turn, and as a tool.

`watch` is what hooks call. Its checks come from `local` or `remote`. Only `local` and `diff`
import Django.
"""
