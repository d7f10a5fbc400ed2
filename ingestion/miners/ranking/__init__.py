"""How likely a reviewer is to approve a passage, and which of its sentences says the most."""
