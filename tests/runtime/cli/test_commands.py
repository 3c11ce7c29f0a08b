import csv
import os
import subprocess
import sys

import pytest

from rightseat.scenarios.crossing.trainees import HABITS
from tests.support import (
    CROSSING,
    DATA,
    drive,
    json_lines,
    needs_data,
    refusal,
    rightseat,
    write_table,
)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    table = write_table(folder / "[red]ann.csv", drive(HABITS["speeder"], 10))
    [result] = json_lines("assess", table, "--task", "crossing", "--data", folder / "data")
    return table, result


def test_the_demo_grades_its_class(tmp_path):
    results = json_lines("demo", "--headless", "--data", tmp_path)
    assert [r["trainee"] for r in results] == list(HABITS)
    assert [r["trainee"] for r in results if not r["passed"]] == ["barger", "impatient"]
    assert rightseat("replay", results[-1]["recording"], "--check").returncode == 0


def test_check_answers_without_numba():
    code = "import sys; from rightseat.runtime.cli.check import check; check('crossing')"
    done = subprocess.run([sys.executable, "-c", f"{code}; sys.exit('numba' in sys.modules)"])
    assert done.returncode == 0
    assert "Did you mean 'crossing'" in refusal("check", "crosing")


def test_the_first_run_says_that_it_is_compiling(recorded, tmp_path):
    command = ("assess", recorded[0], "--task", "crossing")
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert [rightseat(*command, env=fresh).stderr.count("compiling") for _ in "12"] == [1, 0]


def test_the_table_of_results_shows_names_as_text(recorded):
    table = rightseat("assess", recorded[0], "--task", "crossing").stdout
    assert "[red]ann" in table and "speeding: " in table and "Safety " in table


def test_a_trace_has_a_row_a_tick_and_keeps_names_from_running_as_formulas(recorded, tmp_path):
    table, result = recorded
    (tmp_path / "=1+1.csv").write_bytes(table.read_bytes())
    json_lines(
        "assess", table, tmp_path / "=1+1.csv", "--task", "crossing", "--trace", tmp_path / "t"
    )
    rows = list(csv.DictReader((tmp_path / "t").read_text().splitlines()))
    assert len(rows) == 2 * result["ticks"] and rows[-1]["trainee"] == "'=1+1"
    [row, _] = [row for row in rows if float(row["time"]) == result["interventions"][0]["time"]]
    assert (row["speeding"], row["steady"], row["Safety"], row["give-way"]) == ("1", "0", "bad", "")


def test_bad_input_loses_nothing(recorded, tmp_path):
    table, before = recorded[0], recorded[0].read_bytes()
    assert "overwrite" in refusal("assess", table, "--task", "crossing", "--trace", table)
    (tmp_path / "old.csv").write_text("kept")
    files = (table, tmp_path / "absent.csv")
    done = rightseat("assess", *files, "--task", "crossing", "--trace", tmp_path / "old.csv")
    assert done.returncode == 2 and "absent.csv" in done.stderr and "ann" in done.stdout
    assert table.read_bytes() == before and (tmp_path / "old.csv").read_text() == "kept"
    assert [path.name for path in tmp_path.iterdir()] == ["old.csv"]


def test_regrading_converts_units_and_values_and_check_names_the_difference(recorded, tmp_path):
    result, task = recorded[1], tmp_path / "task.xml"
    task.write_text(CROSSING.xml.replace("none left right", "right none left"), "utf-8")
    assert json_lines("replay", result["recording"], "--task", task, "--check")
    lenient = CROSSING.xml.replace('"Limit" unit="km/h"', '"Limit" unit="m/s"')
    task.write_text(lenient, "utf-8")
    assert json_lines("replay", result["recording"], "--task", task)[0]["faults"]["minor"] > 0
    task.write_text(lenient.replace("Limit + 3", "Limit + 4"), "utf-8")
    assert json_lines("replay", result["recording"], "--task", task)[0]["faults"]["minor"] == 0
    done = rightseat("replay", result["recording"], "--task", task, "--check")
    assert done.returncode == 1
    assert f"verdicts differ from tick {result['interventions'][0]['tick']}" in done.stderr
    assert "no variable 'RPM'" in refusal("replay", result["recording"], "--task", "obd")


def test_replay_at_a_speed_shows_the_hints(recorded):
    done = rightseat("replay", recorded[1]["recording"], "--speed", "1000", "--check")
    assert done.returncode == 0 and "Slow down" in done.stderr


@needs_data
def test_the_real_drives_are_assessed_and_a_splice_is_not_braking():
    results = json_lines("assess", *sorted((DATA / "obd").glob("*.csv")), "--task", "obd")
    assert [result["ticks"] for result in results] == [7392, 4328, 8614, 4623]
    assert all(0.5 < c["score"] <= 1 for r in results for c in r["constructs"].values())
    braking = [e["start"] for e in results[2]["events"] if e["rule"] == "harsh-braking"]
    assert braking and not any(2345 <= start <= 2355 for start in braking)
