"""Trains the weights in `ingestion/miners/ranking/weights.json`. See README.md in this folder."""
