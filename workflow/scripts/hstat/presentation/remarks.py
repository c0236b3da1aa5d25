"""The lines of preparation.parquet that a user should not miss, for the terminal."""

import pandas as pd

from hstat.errors import listed
from hstat.presentation.language import Messages

_ASKED_FOR = ("excluded", "not chosen")
_COUNTED = ("note rows skipped", "units row skipped", "total row skipped", "duplicate rows")
_BY_COLUMN = ("missing kept", "unit", "regression", "classification")


def remarks(preparation: pd.DataFrame, language: str = "en") -> list[str]:
    """What was decided without being asked for, and the cautions."""
    say, lines = Messages("preparation", language), []
    for (step, decision), rows in preparation.groupby(["step", "decision"], sort=False):
        if step == "left out":
            rows = rows[~rows["detail"].isin(_ASKED_FOR) & (decision not in _ASKED_FOR)]
        if rows.empty:
            continue
        meaning, columns = say(str(decision)), listed(rows["column"].unique())
        count, detail = rows["count"].iloc[0], rows["detail"].iloc[0]
        if step == "left out":
            lines.append(say("remark.left_out", meaning=meaning, columns=columns))
        elif step == "caution":
            details = [text[:40] for text in rows["detail"].unique() if text][:3]
            details = [] if decision == "determines the target" else details
            shown = f"{columns} ({'; '.join(details)})" if details else columns
            lines.append(say("remark.caution", meaning=meaning, columns=shown))
        elif decision == "encoding" and not detail.startswith("utf"):
            lines.append(say("remark.encoding", encoding=detail))
        elif decision in _COUNTED or (decision == "dropped" and count):
            shown = f"{count:,} ({detail[:80]!r})" if detail else f"{count:,}"
            lines.append(say("remark.fact", meaning=meaning, value=shown))
        elif decision in _BY_COLUMN:
            lines.append(say("remark.fact", meaning=meaning, value=columns))
    return lines
