"""The top of a scan: the list of steps, and running them under a lock."""
