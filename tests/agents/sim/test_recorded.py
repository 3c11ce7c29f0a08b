"""Tables in other formats and layouts, and clocks that are written as dates."""

import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from rightseat.agents.errors import InputError
from tests.sources import read
from tests.support import make_task

V = '<variable name="v" unit="km/h"/>'
TASK = make_task(f'<time from="t"/>{V}<variable name="On" type="bool"/>')
START = datetime(2024, 1, 31, 23, 59, 59, 500_000)
STAMPS = [START + timedelta(seconds=s) for s in (0, 0.5, 2)]
NAN = np.nan


def write(tmp_path, text, name="f.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def refused(*args):
    with pytest.raises(InputError) as caught:
        read(*args)
    return str(caught.value)


def parquet(path):
    pl.DataFrame({"t": STAMPS, "v": [1.234, None, 3], "On": [True, False, None]}).write_parquet(
        path
    )


def workbook(path):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm:ss.0"}) as book:
        book.add_worksheet("About").write("A1", "A drive")
        sheet = book.add_worksheet("Log")
        rows = [["Title"], [], ["t", "v", "On"], [None, "km/h"]]
        rows += zip(STAMPS, [1.234, None, 3], [True, False, None], strict=True)
        for number, row in enumerate(rows):
            sheet.write_row(number, 1, row)


def json_lines(path):
    rows = [{"v": 1.234, "On": True}, {"On": False, "pose": {"x": [1]}}, {"v": 3, "On": None}]
    lines = [json.dumps({"t": t.isoformat()} | row) for t, row in zip(STAMPS, rows, strict=True)]
    path.write_text("\n\n".join(lines) + '\n{"t": "2024')


@pytest.mark.parametrize(
    ("save", "notes"), [(parquet, []), (workbook, ["guessed sheet"]), (json_lines, ["truncated"])]
)
def test_every_format_gives_the_same_ticks(tmp_path, save, notes):
    save(path := tmp_path / "drive.log")
    [attempt] = read([path], TASK)
    assert (attempt.trainee, attempt.times, list(attempt.notes)) == ("drive", [0, 0.5, 2], notes)
    np.testing.assert_equal(attempt.rows, [[1.234, 1], [NAN, 0], [3, NAN]])
    path.write_bytes(path.read_bytes()[:30] + b"\n")
    assert str(path) in refused([path], TASK)


@pytest.mark.parametrize(
    "format",
    [
        *("%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S.%f+01:00", "%d/%m/%Y %H:%M:%S.%f"),
        *("%m/%d/%Y %I:%M:%S.%f %p", "%d.%m.%Y %H:%M:%S,%f", "%d %b %Y %H:%M:%S.%f"),
        *("%H:%M:%S.%f", "%I:%M:%S.%f %p"),
    ],
)
def test_dates_and_times_of_day_run_past_midnight(tmp_path, format):
    path = write(tmp_path, "t;v;On\n" + "".join(f"{t:{format}};1;1\n" for t in STAMPS))
    assert read([path], TASK)[0].times == [0, 0.5, 2]


@pytest.mark.parametrize(
    ("cells", "message", "mend", "seconds"),
    [
        (["01/02/2024 23:59:59", "02/02/2024 00:00:01"], ":3: ", 'format="%d/%m/%Y %H:%M:%S"', 2),
        (["10:00", "10:02"], "could be minutes or hours", 'format="%M:%S"', 2),
        (["45366.5", "45366.500023148148"], "day numbers", 'unit="d"', 2),
    ],
)
def test_a_clock_that_could_be_read_two_ways_needs_a_ruling(
    tmp_path, cells, message, mend, seconds
):
    path = write(tmp_path, "t,v,On\n" + "".join(f"{cell},1,1\n" for cell in cells))
    assert message in refused([path], TASK)
    [attempt] = read([path], make_task(f'<time from="t" {mend}/>{V}'))
    assert attempt.times == [0, seconds]


def test_several_trainees_in_one_file_each_have_their_own_clock(tmp_path):
    task = make_task(f'<time from="t"/><trainee from="who"/>{V}')
    path = write(tmp_path, "who,t,v\nAnn,5,1\nBo,0,2\n,1,3\nann ,7,4\n")
    found = [(a.trainee, a.times, a.rows[:, 0].tolist()) for a in read([path], task)]
    assert found == [("Ann", [0, 2], [1, 4]), ("Bo", [0, 1], [2, 3])]
    path = write(tmp_path, "who,t,v\nAnn,5,1\nBo,0,2\nAnn,4,4\n")
    assert "f.csv:4: column 't': the clock runs backwards" in refused([path], task)


def test_one_row_for_each_signal(tmp_path):
    task = make_task(
        f"""<time from="t"/><source type="table" signal="PID" unit="units"/>{V}
        <variable name="On" type="bool"/>"""
    )
    text = "t;PID;value;units\n1;v;10;m/s\n3;v;1,5;m/s\n2;other;x;\n0,5;On;yes;\n3;On;no;\n"
    [attempt] = read([write(tmp_path, text)], task)
    assert attempt.times == [0, 0.5, 2.5] and attempt.notes == {"rows of other signals": 1}
    np.testing.assert_allclose(attempt.rows, [[NAN, 1], [36, NAN], [5.4, 0]])
    assert "f.csv:3: column 'value'" in refused([write(tmp_path, text.replace("1,5", "x"))], task)
    assert "no signal 'On'" in refused([write(tmp_path, text.replace("On", "Off"))], task)


def test_a_signal_serves_two_variables_and_its_thousands_are_doubted_on_their_own(tmp_path):
    task = make_task(
        """<time from="t"/><source type="table" signal="n"/><variable name="a" unit="m"/>
        <variable name="b"/><variable name="far" from="a" unit="km"/>"""
    )
    text = "t,n,value\n0,a (m),500\n1,b,1.234\n2,a (m),750.5\n"
    [attempt] = read([write(tmp_path, text)], task)
    np.testing.assert_allclose(
        attempt.rows, [[500, NAN, 0.5], [NAN, 1.234, NAN], [750.5, NAN, 0.7505]]
    )
    assert "f.csv:5: " in refused([write(tmp_path, text + "3,a (m),1.234\n")], task)


def test_files_at_different_rates_join_into_one_attempt(tmp_path):
    body = f'<time from="t"/><source type="table" join="true"/>{V}<variable name="On" type="bool"/>'
    task = make_task(f'{body}<trainee file="{{trainee}}_*.csv"/>')
    for name in ("ann", "bo"):
        write(tmp_path, "t (ms),v\n1000,1\n1500,2\n2000,3\n", f"{name}_can.csv")
        write(tmp_path, "t,On\n0.9,1\n2,0\n", f"{name}_lamp.csv")
    ann, bo = read([tmp_path], task)
    assert (ann.trainee, bo.trainee, ann.times) == ("ann", "bo", [0, 0.1, 0.6, 1.1])
    np.testing.assert_equal(ann.rows, [[NAN, 1], [1, NAN], [2, NAN], [3, 0]])
    assert "both hold 'v'" in refused([tmp_path], make_task(body))
    write(tmp_path, "t,On\n1700000000,1\n", "bo_lamp.csv")
    assert "hours apart" in refused([tmp_path], task)


def test_what_is_skipped_or_guessed_is_noted(tmp_path):
    task = make_task('<time from="t"/><variable name="v" unit="km/h" guessed="true"/>')
    [attempt] = read([write(tmp_path, "t,v (clicks),w\n0,1,1\n,,\n1,22,1\n2,2")], task)
    assert attempt.times == [0, 1] and attempt.notes == {
        "skipped rows": 1,
        "truncated": "the last row is cut short, and was skipped",
        "unknown unit of v": "'clicks', taken as km/h",
        "guessed units": "v in km/h",
    }
