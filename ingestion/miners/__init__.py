"""Plain functions from a snapshot to candidates. `pipeline.mine` runs them all."""
