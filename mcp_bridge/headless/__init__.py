"""Run the user's own coding agent as a plain model: no tools, an empty folder, no hooks."""
