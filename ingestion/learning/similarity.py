"""Group items that share rare words."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

MAX_GROUP = 6
_MIN_COSINE = 0.15
# A word that more items have says little, and would make the work quadratic.
_MAX_ITEMS = 30


def similar_groups(items: Sequence[set[str]]) -> Iterator[list[int]]:
    """Each item's index once. A group is the first item left, and those most like it."""
    holders = defaultdict(list)
    for index, words in enumerate(items):
        for word in words:
            holders[word].append(index)
    weight = {word: math.log(1 + len(items) / len(found)) ** 2 for word, found in holders.items()}
    lengths = [math.sqrt(math.fsum(weight[word] for word in words)) for words in items]
    left = set(range(len(items)))
    for first, words in enumerate(items):
        if first not in left:
            continue
        left.remove(first)
        likeness: dict[int, float] = defaultdict(float)
        for word in sorted(word for word in words if len(holders[word]) <= _MAX_ITEMS):
            for other in left.intersection(holders[word]):
                likeness[other] += weight[word] / (lengths[first] * lengths[other])
        nearest = sorted(likeness, key=lambda other: (-likeness[other], other))[: MAX_GROUP - 1]
        others = sorted(other for other in nearest if likeness[other] >= _MIN_COSINE)
        left.difference_update(others)
        yield [first, *others]
