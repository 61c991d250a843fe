"""`now.*`: the date and the time, in the machine's time zone."""

import time
from typing import Literal, get_args

from cpo_plugin.language.values.registry import IN_MEMORY, value

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


@value("now.year", IN_MEMORY)
def year() -> int:
    """The year, in the machine's time zone, as all of `now` is."""
    return time.localtime().tm_year


@value("now.month", IN_MEMORY)
def month() -> int:
    """The month, from 1 to 12."""
    return time.localtime().tm_mon


@value("now.day", IN_MEMORY)
def day() -> int:
    """The day of the month."""
    return time.localtime().tm_mday


@value("now.weekday", IN_MEMORY)
def weekday() -> Weekday:
    """The day of the week, in English and in lower case."""
    name: Weekday = get_args(Weekday)[time.localtime().tm_wday]
    return name


@value("now.hour", IN_MEMORY)
def hour() -> int:
    """The hour, from 0 to 23."""
    return time.localtime().tm_hour


@value("now.minute", IN_MEMORY)
def minute() -> int:
    """The minute, from 0 to 59."""
    return time.localtime().tm_min


@value("now.date", IN_MEMORY)
def date() -> str:
    """The date, as in 2030-12-31."""
    return time.strftime("%Y-%m-%d")


@value("now.time", IN_MEMORY)
def time_of_day() -> str:
    """The time, as in 09:30."""
    return time.strftime("%H:%M")


@value("now.epoch", IN_MEMORY)
def epoch() -> int:
    """The seconds since 1970."""
    return int(time.time())
