"""Measuring the category model on a pair of labelled files."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from intake.assistant.engine.embedder import Embedder
from intake.assistant.engine.training import Category, train


class Measurement(NamedTuple):
    top1: float  # the share of test rows whose category came first
    top3: float
    categories: int
    unknown: int  # test rows whose category is not in the training rows; they count as wrong


def measure(
    train_rows: Sequence[tuple[str, str]],
    test_rows: Sequence[tuple[str, str]],
    per_category: int | None = None,
    seed: int = 0,
    *,
    embedder: Embedder | None = None,
    starters: bool = True,
) -> Measurement:
    """Rows are (text, category name). `per_category` trains on a random sample of at most that many of each."""
    if not train_rows or not test_rows:
        raise ValueError(f"There are no {'test' if train_rows else 'training'} rows to measure with")
    if per_category is not None and per_category < 0:
        raise ValueError(f"The number of examples a category cannot be negative ({per_category})")
    texts = defaultdict(list)
    for text, name in train_rows:
        texts[name].append(text)
    names = sorted(texts)
    if per_category is not None:
        sample = random.Random(seed).sample
        train_rows = [(t, name) for name in names for t in sample(texts[name], min(per_category, len(texts[name])))]

    model = train([Category(name, name) for name in names], train_rows, embedder=embedder, starters=starters)
    top1 = top3 = 0
    for text, name in test_rows:
        best = model.rank(text, embedder)[:3]
        top1 += name == best[0]
        top3 += name in best
    return Measurement(
        top1=top1 / len(test_rows),
        top3=top3 / len(test_rows),
        categories=len(names),
        unknown=sum(name not in texts for _, name in test_rows),
    )
