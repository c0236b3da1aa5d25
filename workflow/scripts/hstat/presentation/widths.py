"""The room that a text takes in a column."""

import unicodedata


def text_width(text: str) -> int:
    """In digits' widths. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
