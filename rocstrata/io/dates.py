"""Read periods and dates as people and spreadsheets write them."""

import re
from typing import NamedTuple

import pandas as pd

_TIME = r"(?:T|,?\s+)\d{1,2}:\d\d.*$"
_DAY_OR_MONTH_FIRST = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d\d)$"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# Spellings that pandas would misread or refuse, and what it reads instead.
_RESPELLED = (
    (rf"^({_MONTH})[-/ ']+(\d\d)$", r"\1 20\2"),
    (r"^(q[1-4])[-/ ]*(\d{4})$", r"\2\1"),
    (r"^(\d{4})[-/ ]*(q[1-4])$", r"\1\2"),
    (r"^(\d{1,2})[-/.](\d{4})$", r"\2-\1"),
    (r"^(\d{4})[m./](\d{1,2})$", r"\1-\2"),
)
# pandas fills in what is left out, so it would also take "3" or "March" for a date.
_HAS_YEAR = rf"(?:19|20)\d\d|^\d{{1,2}}[-/. ](?:\d{{1,2}}|{_MONTH})[-/. ]\d\d$"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


class Dates(NamedTuple):
    """NaT for what is no date. The two differ where 03/04/2026 may be March or April."""

    day_first: "pd.Series[pd.Timestamp]"
    month_first: "pd.Series[pd.Timestamp]"


def read_dates(labels: list[str]) -> Dates:
    text = pd.Series(labels, dtype="str").str.replace(_TIME, "", regex=True).str.lower()
    for pattern, spelling in _RESPELLED:
        text = text.str.replace(pattern, spelling, regex=True)
    text = text.where(text.str.contains(_HAS_YEAR))
    parts = text.str.extract(_DAY_OR_MONTH_FIRST)
    numeric, year = parts[0].notna(), parts[3].str.replace(r"^(\d\d)$", r"20\1", regex=True)

    def dates(day: int, month: int) -> "pd.Series[pd.Timestamp]":
        iso = year + "-" + parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2)
        spelled = pd.to_datetime(text.mask(numeric), format="mixed", errors="coerce", utc=True)
        numbered = pd.to_datetime(iso, format="%Y-%m-%d", errors="coerce")
        return numbered.where(numeric, spelled.dt.tz_localize(None))

    day_first, month_first = dates(0, 2), dates(2, 0)
    if (parts[1] == ".").any() or day_first.count() > month_first.count():
        return Dates(day_first, day_first)
    if month_first.count() > day_first.count():
        return Dates(month_first, month_first)
    return Dates(day_first, month_first)


def calendar_keys(labels: list[str]) -> list[tuple[int, ...]] | None:
    """Keys that sort names which are no dates, such as `Week 3, 2026` or `March`."""
    if all(re.fullmatch(_MONTH, label, re.IGNORECASE) for label in labels):
        months = [_MONTHS.index(label[:3].lower()) for label in labels]
        # Without a year, Nov, Dec, Jan is in order already.
        turned = [(month - months[0]) % 12 for month in months]
        return [(month,) for month in (turned if turned == sorted(turned) else months)]
    if len({re.sub(r"\d+", "0", label).casefold() for label in labels}) > 1:
        return None
    numbers = [re.findall(r"\d+", label) for label in labels]
    if all(re.fullmatch(r"(19|20)\d\d", parts[-1]) for parts in numbers if parts):
        numbers = [parts[-1:] + parts[:-1] for parts in numbers]  # the year comes first
    return [tuple(map(int, parts)) for parts in numbers]
