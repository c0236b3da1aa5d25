"""How a pair's verdict looks and reads. Only a confirmed pair is drawn in colour."""

from typing import Any

import pandas as pd
from matplotlib.patches import Patch

from hstat.presentation.figures import panel, style
from hstat.presentation.figures.messages import say
from hstat.presentation.numbers import p_relation

_BARS: dict[str, dict[str, Any]] = {
    "confirmed": {"facecolor": style.BLUE, "linewidth": 0},
    "not_confirmed": {"facecolor": style.GREY, "linewidth": 0},
    "not_testable": {"facecolor": "white", "edgecolor": style.GREY, "linewidth": 0.8},
}
# Without a target there is no test, and so no verdict.
_UNTESTED = _BARS["confirmed"]
_WEAK_ALPHA = 0.4


def of(pairs: pd.DataFrame) -> list[str]:
    """Each pair's verdict, or "" if it has none."""
    return list(pairs["verdict"].fillna("")) if "verdict" in pairs else [""] * len(pairs)


def bar_look(verdict: str, weak: bool) -> dict[str, Any]:
    return _BARS.get(verdict, _UNTESTED) | ({"alpha": _WEAK_ALPHA} if weak else {})


def bar_legend(verdicts: list[str], weak: list[bool], language: str) -> panel.LegendEntries:
    entries: panel.LegendEntries = [
        (Patch(**look), say(language, f"verdict.{verdict}"))
        for verdict, look in _BARS.items()
        if verdict in verdicts
    ]
    if any(weak):
        entries.append((Patch(**bar_look(verdicts[weak.index(True)], True)), say(language, "weak")))
    return entries


def label(pair: pd.Series, language: str) -> str:
    """ "Confirmed (adj. p = 0.012)". Empty for a pair without a test."""
    verdict, p = pair.get("verdict"), pair.get("p_adjusted")
    words = say(language, f"verdict.{verdict}") if verdict else ""
    test = say(language, "p_adjusted", p=p_relation(p)) if pd.notna(p) else ""
    return say(language, "bracketed", main=words, aside=test) if words and test else words or test


def sentence(pair: pd.Series, language: str) -> str:
    """For the caption of a figure of one pair."""
    if not (verdict := pair.get("verdict")):
        return say(language, "note.not_tested")
    return say(language, f"note.pair_{verdict}", p=p_relation(pair["p_adjusted"]))


def count_note(pairs: pd.DataFrame, language: str) -> str:
    """For the caption of a figure of many pairs. `pairs` holds all of the run's."""
    verdicts = of(pairs)
    if not any(verdicts):
        return say(language, "note.not_tested")
    if set(verdicts) == {"not_testable"}:
        return say(language, "note.none_testable")
    count = verdicts.count("confirmed")
    key = "none" if not count else "all" if count == len(verdicts) else "some"
    return say(language, f"note.{key}_confirmed", count=count, total=len(verdicts))
