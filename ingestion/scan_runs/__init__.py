"""The bottom of a scan: when one is due, and what each of its steps is given."""
