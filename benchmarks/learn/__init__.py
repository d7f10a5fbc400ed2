"""Measures `teamlore learn` with any model, through files."""
