"""Lists and names, as they are written in notes and read from options."""

import re
from collections.abc import Iterable


def some(names: Iterable[str], limit: int = 4) -> str:
    """A list short enough for a note."""
    names = list(names)
    if len(names) > limit:
        names[limit:] = [f"and {len(names) - limit} more"]
    return "; ".join(names)


def count(number: int, noun: str) -> str:
    """As in ``1 dataset`` and ``3 datasets``."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def capitalised(text: str) -> str:
    """`text` as the start of a sentence. Unlike `str.capitalize`, it leaves ROC AUC alone."""
    return text[:1].upper() + text[1:]


def natural(name: str) -> list[str | int]:
    """A sort key that puts k=3 before k=10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]


def split_list(text: str) -> list[str]:
    """Split at the commas that are outside all brackets, so ``ola (k=3, v=2)`` stays whole."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]


def file_stem(name: str, taken: Iterable[str] = ()) -> str:
    """`name` in the characters that any file system and LaTeX label allow, and unlike `taken`."""
    stem = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60] or "x"
    used = set(taken)
    while stem in used:
        stem += "_"
    return stem
