"""From a passage to a summary and a why, in whole sentences of its author's."""
