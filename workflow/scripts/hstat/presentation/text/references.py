"""The works that a text cites."""

from hstat.presentation.language import catalog


def references(text: str, language: str) -> list[str]:
    """The entries, in alphabetical order, of the works whose citation stands in the text."""
    works = catalog("references").values()
    return sorted(work["entry"] for work in works if work[language] in text)
