"""Dates as people write them. Whether day or month comes first is settled for a column as a whole."""

import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache

import polars as pl

from ...schemas.errors import ExportError
from .distinct import encoded

FIRST_YEAR, LAST_YEAR = 1970, 2069
_EXCEL_EPOCH = date(1899, 12, 30)
_MONTH_NAMES = (
    "january januar januari janner janvier enero janeiro gennaio",
    "february februar februari fevrier febrero fevereiro febbraio",
    "march marts mars marz maerz mrz maart mrt marzo marco",
    "april avril abril aprile",
    "may maj mai mei mayo maio maggio",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august augusti augustus aout agosto",
    "september septembre septiembre setiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
_WEEKDAY = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\w+(?:tag|dag|di)|mittwoch|sonnabend|dimanche"
    r"|lunes|martes|miercoles|jueves|viernes|sabado|domingo|mo|di|mi|do|fr|sa|so)\b"
)
_FILLERS = r"(?<=\d)(?:st|nd|rd|th|er|o)\b|\b(?:of|del?|den|le|el|d(?=\.))\b|^'"
_TIME = (
    r"(?i)(?:[T\s,]+(?:(?:at|à|kl\.?)\s)?|:)\d{1,2}(?:[:h]\d\d(?::\d\d(?:[.,:]\d+)?)?)"
    r"(?:\s*[ap]\.?\s?m\.?)?(?:\s*[a-z]{1,4}\b)?(?:\s*[+-]\d\d(?::?\d\d)?)?(?:\s[a-z/_]+)?"
)
_OTHER_TIMES = (
    r"(?i)^(\d{5})[.,]\d+$|^(\d{8})(?:T?\d{6}Z?|\.0)$|^(\S{6,})\s\d{1,2}\.\d\d(?:\.\d+){0,2}(?:\s?[ap]m)?$"
)
_SHORT_YEAR = re.compile(r"(\d\d(?=\W\w+\W)|[A-Za-z]{3})(?:\W(?:\d\d|[A-Za-z]{3}))?\W(\d\d)")
_LONGEST_DATE = 48

Readings = tuple[date | None, date | None]
"""What a text means if the day comes first, and if the month does."""


def is_date(texts: pl.Series) -> pl.Series:
    """Whether each text is a date in either order."""
    days, codes = _days(texts)
    return pl.Series(texts.name, [any(_readings(day)) for day in days], pl.Boolean)[codes].fill_null(False)


def parse_dates(texts: pl.Series, day_first: bool | None = None) -> pl.Series:
    """Each text's date, or null. Messages call the column by the name of the series."""
    days, codes = _days(texts)
    readings = {day: _readings(day) for day in days}
    _refuse_day_as_year(texts.name, days)
    _refuse_six_digits(texts.name, days)
    _refuse_half_swapped(texts.name, readings)
    choice = 0 if _day_comes_first(texts.name, readings, day_first) else 1
    return pl.Series(texts.name, [pair[choice] for pair in readings.values()], pl.Date)[codes]


def shown_orders(texts: pl.Series) -> set[bool]:
    """The values of `day_first` that some text shows to be right."""
    return {bool(day) for day, month in map(_readings, _days(texts)[0]) if bool(day) != bool(month)}


def _days(texts: pl.Series) -> tuple[list[str], pl.Series]:
    """The distinct texts without their time of day, and each cell's position among them."""
    moments, moment_codes = encoded(texts)
    days, day_codes = encoded(moments.str.replace(_TIME, "").str.replace(_OTHER_TIMES, "${1}${2}${3}"))
    return days.to_list(), day_codes[moment_codes]


def _day_comes_first(header: str, readings: dict[str, Readings], setting: bool | None) -> bool:
    only_day = next((text for text, (day, month) in readings.items() if day and not month), None)
    only_month = next((text for text, (day, month) in readings.items() if month and not day), None)
    if only_day and only_month:
        raise ExportError(
            f"{header!r} mixes day-first dates ({only_day!r}) with month-first ones ({only_month!r}), "
            "which `day_first` cannot settle. Export it again with one order, ideally as 2024-01-31."
        )
    if only_day or only_month:
        return bool(only_day)
    doubtful = next((text for text, (day, month) in readings.items() if day != month), None)
    if doubtful and setting is None:
        day, month = readings[doubtful]
        raise ExportError(
            f"the dates in {header!r} are ambiguous: {doubtful!r} may be {day:%d %B %Y} or {month:%d %B %Y}. "
            "Set `day_first = true` or `false` for this source."
        )
    return bool(setting)


def _refuse_day_as_year(header: str, texts: list[str]) -> None:
    """24-01-15, 24-01-16, 24-01-17... and Jan-15, Jan-16, Jan-17... are days of one year, not many years."""
    short = [parts for text in texts if (parts := _SHORT_YEAR.fullmatch(text))]
    if len({parts[2] for parts in short}) > 2 * len({parts[1] for parts in short}) + 1:
        raise ExportError(
            f"the dates in {header!r}, such as {short[0][0]!r}, may end with the day or the year. "
            "Export it again with four-digit years."
        )


def _refuse_six_digits(header: str, texts: list[str]) -> None:
    """Beside 150124, 50124 has lost its leading zero, and is no Excel serial."""
    digits = [text for text in texts if re.fullmatch(r"[0-9]{5,6}", text)]
    fit = (any(_readings(f"{text[:-4]}/{text[-4:-2]}/{text[-2:]}")) for text in digits)
    if len({*map(len, digits)}) == 2 and all(fit):
        raise ExportError(
            f"the dates in {header!r}, such as {max(digits, key=len)!r}, seem to have two digits each for day, "
            "month and year. Export it again with four-digit years."
        )


def _refuse_half_swapped(header: str, readings: dict[str, Readings]) -> None:
    """Excel in another locale turns 04/03/2024 into the wrong date, and leaves 14/03/2024 as text."""
    converted = [day for day, month in readings.values() if day and day == month]
    left = [(text, day or month) for text, (day, month) in readings.items() if day != month]
    if (
        not left
        or not converted
        or any(day.day > 12 for day in converted)
        or any(all(readings[t]) for t, _ in left)
    ):
        return
    sure = [day for _, day in left if day]
    swapped = [day.replace(month=day.day, day=day.month) for day in converted]
    stated, mended = (max(days) - min(days) for days in (sure + converted, sure + swapped))
    if mended < stated:
        raise ExportError(
            f"a spreadsheet seems to have swapped day and month in part of {header!r}: it has dates such as "
            f"{max(converted):%d %B %Y} beside text such as {left[0][0]!r}. Use the file as it was exported."
        )


@lru_cache(maxsize=1 << 14)
def _readings(text: str) -> Readings:
    if len(text) > _LONGEST_DATE:
        return None, None
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    plain = re.sub(f"{_WEEKDAY}|{_FILLERS}", " ", plain)
    if not re.fullmatch(r"[a-z0-9][a-z0-9\s,./'-]*", plain.strip(" ,.")):
        return None, None
    parts = re.findall(r"[0-9]+|[a-z]+", plain)
    if len(parts) == 3 and all(part.isdigit() for part in parts) and len(parts[0]) <= 2:
        first, second, year = parts
        return _date(year, second, first), _date(year, first, second)
    if len(parts) == 1 and re.fullmatch(r"\d{8}", parts[0]) and not _unambiguous(parts, plain):
        return _readings(f"{parts[0][:2]}/{parts[0][2:4]}/{parts[0][4:]}")
    return (day := _unambiguous(parts, plain)), day


def _unambiguous(parts: list[str], text: str) -> date | None:
    match parts:
        case [serial] if serial.isdigit() and len(serial) == 5:
            day = _EXCEL_EPOCH + timedelta(int(serial))
            return day if FIRST_YEAR <= day.year <= LAST_YEAR else None
        case [digits] if len(digits) == 8:
            return _date(digits[:4], digits[4:6], digits[6:])
        case [year, month] if year.isdigit() and len(year) == 4 and "," not in text:
            return _date(year, month, "1")
        case [month, year] if len(year) == 4 or (month.isalpha() and re.search("[-/']", text)):
            return _date(year, month, "1")
        case [year, month, day] if year.isdigit() and len(year) == 4:
            return _date(year, month, day)
        case [month, day, year] if month.isalpha():
            return _date(year, month, day)
        case [day, month, year]:
            return _date(year, month, day)
    return None


def _date(year: str, month: str, day: str) -> date | None:
    if not (year.isdigit() and len(year) in (2, 4) and day.isdigit() and len(day) <= 2):
        return None
    full_year = int(year) if len(year) == 4 else FIRST_YEAR + (int(year) - FIRST_YEAR) % 100
    try:
        found = date(full_year, int(month[:3]) if month.isdigit() else month_number(month), int(day))
    except ValueError:
        return None
    return found if FIRST_YEAR <= full_year <= LAST_YEAR else None


def month_number(word: str) -> int:
    """The one month that `word` names or abbreviates, or 0."""
    months = [number for number, names in enumerate(_MONTH_NAMES, 1) if f" {word}" in f" {names}"]
    return months[0] if len(word) >= 3 and len(months) == 1 else 0
