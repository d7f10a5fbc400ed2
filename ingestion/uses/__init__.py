"""Which files use a symbol. Only `callers` and `store` need Django."""
