"""Whether a context's end condition is met."""
