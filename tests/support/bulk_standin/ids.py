"""Record Ids and their case suffix."""

import re

SUFFIX_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"


def long_id(text):
    """The 18-character form. Raises ValueError for a malformed Id."""
    if not re.fullmatch("[A-Za-z0-9]{15}([A-Z0-5]{3})?", text):
        raise ValueError(text)
    capitals = sum(1 << place for place, letter in enumerate(text[:15]) if letter.isupper())
    full = text[:15] + "".join(SUFFIX_LETTERS[capitals >> shift & 31] for shift in (0, 5, 10))
    if not full.startswith(text):
        raise ValueError(text)
    return full


def new_id(prefix, serial):
    return long_id(f"{prefix}Sx{serial:010}")
