"""Personal, unreviewed notes on a project, which follow their user from one editor to another."""
