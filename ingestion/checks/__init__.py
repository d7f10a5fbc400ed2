"""What a change does to contexts: `check_diff`, trials of checks and merged violations."""
