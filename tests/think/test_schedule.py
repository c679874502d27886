from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicegw.errors import InputError
from voicegw.think.schedule import Repeat, parse_time

LONDON = ZoneInfo("Europe/London")
NOW = datetime(2027, 1, 2, tzinfo=LONDON).timestamp()


def following(repeat, first, count):
    start = parse_time(first, LONDON, NOW)
    moment, found = start.timestamp(), []
    for _ in range(count):
        moment = Repeat.parse(repeat).next_after(moment, start)
        found.append(f"{datetime.fromtimestamp(moment, LONDON):%Y-%m-%d %H:%M}")
    return found


@pytest.mark.parametrize(
    ("repeat", "first", "expected"),
    [
        ("daily", "2027-03-27T08:00", ["2027-03-28 08:00", "2027-03-29 08:00"]),
        ("daily", "2027-03-27T01:30", ["2027-03-28 02:30", "2027-03-29 01:30"]),  # 01:30 does not exist on the 28th
        ("daily", "2027-10-30T01:30", ["2027-10-31 01:30", "2027-11-01 01:30"]),  # and comes twice on the 31st
        ("every 8 hours", "2027-03-27T22:00", ["2027-03-28 07:00", "2027-03-28 15:00"]),
        ("Weekdays", "2027-01-07T09:00", ["2027-01-08 09:00", "2027-01-11 09:00"]),
        ("every 2 weeks", "2027-10-20T09:00", ["2027-11-03 09:00"]),
        ("monthly", "2027-12-31T09:00", ["2028-01-31 09:00", "2028-02-29 09:00", "2028-03-31 09:00"]),
        ("every 2 years", "2028-02-29T09:00", ["2030-02-28 09:00", "2032-02-29 09:00"]),
    ],
)
def test_repeats_across_clock_changes_and_month_ends(repeat, first, expected):
    assert following(repeat, first, len(expected)) == expected


@given(
    st.sampled_from(["every 7 hours", "daily", "weekdays", "every 3 weeks", "monthly", "yearly"]),
    st.datetimes(datetime.fromisoformat("2027-01-01"), datetime.fromisoformat("2029-01-01"), timezones=st.just(LONDON)),
    st.integers(0, 400 * 86_400),
)
def test_jumping_ahead_skips_no_occurrence(text, first, later_s):
    repeat, first = Repeat.parse(text), first.replace(microsecond=0)
    stepped = repeat.next_after(first.timestamp() - 1, first)
    while stepped <= first.timestamp() + later_s:
        stepped = repeat.next_after(stepped, first)
    assert repeat.next_after(first.timestamp() + later_s, first) == stepped
    assert Repeat.parse(str(repeat)) == repeat


@pytest.mark.parametrize("text", ["sometimes", "every 0 days", "every minute", "every 2 weekdays", "every 99 years"])
def test_an_unusable_repeat_is_refused(text):
    with pytest.raises(InputError):
        Repeat.parse(text)


@pytest.mark.parametrize(
    "text",
    ["2027-07-01T09:00", "2027-07-01 09:00:00", "2027-07-01t08:00:00.000z", "2027-07-01T13:30+05:30", "20270701T0900"],
)
def test_spellings_of_one_time_agree(text):
    assert parse_time(text, LONDON, NOW).isoformat() == "2027-07-01T09:00:00+01:00"


@pytest.mark.parametrize("text", ["tomorrow", "2027-07-01", "09:00", "2027-02-30T09:00", "9999-12-31T23:59-12:00"])
def test_a_time_that_is_not_a_near_day_and_hour_is_refused(text):
    with pytest.raises(InputError):
        parse_time(text, LONDON, NOW)
