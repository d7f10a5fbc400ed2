"""The review queue at a terminal."""
