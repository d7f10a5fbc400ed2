"""Checks: the part of a context that can tell whether a change breaks it. No Django here."""
