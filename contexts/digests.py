"""A short name for some values, which does not show them."""

import hashlib


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
