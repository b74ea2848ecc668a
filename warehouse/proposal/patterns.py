"""Globs that catch a group's files and next month's, and nobody else's."""

import glob
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

_MONTH = (
    r"jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch|ts)?|apr(?:il)?|ma[yji]|jun[ei]?|jul[yi]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?"
)
_PERIOD = rf"(?i)(?:\d+|(?<![a-z])(?:{_MONTH})(?![a-z]))(?:[\W_]*(?:\d+|(?:{_MONTH})(?![a-z])))*"


def patterns(names: Collection[str], others: Collection[str]) -> list[str]:
    """For each name, the widest pattern that matches none of `others`, even where case is ignored."""
    return list(dict.fromkeys(_widest(name, others) for name in names))


def _widest(name: str, others: Collection[str]) -> str:
    stem = re.sub(r"(\.[A-Za-z]+)+$", "", name)
    fixed = [glob.escape(part) for part in re.split(_PERIOD, stem)]
    body = "*".join(fixed).rstrip("*") if any(fixed) else "[0-9]"
    same_shape = re.sub(r"\d", "[0-9]", glob.escape(name))
    for pattern in (f"{body}*", f"{body}[!A-Za-z]*", f"{body}[0-9]*", f"{body}.*", same_shape):
        if fnmatchcase(name, pattern) and not any(fnmatchcase(o.lower(), pattern.lower()) for o in others):
            return pattern
    return glob.escape(name)
