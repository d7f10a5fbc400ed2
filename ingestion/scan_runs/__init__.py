"""When a scan is due, and what each of its steps is given."""
