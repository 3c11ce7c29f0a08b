"""What the first release stored, which every later one must open whole.

`samples/1` was written by that release and is never regenerated. Its trainees are scripted.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import Server, graded, json_lines, rightseat

SAMPLE = Path(__file__).with_name("samples") / "1"
EXPECTED = json.loads((SAMPLE / "expected.json").read_text("utf-8"))


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(SAMPLE / "data", tmp_path / "data")


def holds(result, expected):
    """A later release may add to a result."""
    return {key: graded(result)[key] for key in expected} == expected


def test_the_index_lists_its_attempts_and_their_recordings_replay(data):
    results = json_lines("results", "--data", data)
    assert len(results) == len(EXPECTED["results"])
    assert all(map(holds, results, EXPECTED["results"]))
    for result in (results[0], results[-1]):
        assert json_lines("replay", result["recording"], "--check")[0]["events"] == result["events"]


def test_the_tutors_memory_opens(data):
    assert [found["situation"] for found in json_lines("causes", data)] == EXPECTED["situations"]


def test_the_task_and_its_approved_model_open(data):
    [model] = data.glob("models/*/*.model")
    assert [rule["text"] for rule in json_lines("rules", model)] == EXPECTED["rules"]
    listed = rightseat("models", "--task", SAMPLE / "task.xml", "--data", data).stdout
    assert model.stem in listed and "in force" in listed


def test_an_attempt_left_in_the_journal_by_a_crash_is_finished(data):
    with Server(data) as server:
        pass
    [result] = server.results
    assert holds(result, EXPECTED["crashed"])


def test_the_explorers_machine_is_borrowed_and_its_run_goes_on(data):
    explore = ("explore", "gym:FrozenLake-v1", "--data", data)
    resumed = rightseat(*explore, "--steps", 1000, "--json")
    assert "Resuming from step" in resumed.stderr and json.loads(resumed.stdout)["states"] > 1
    [other] = json_lines(*explore, "--steps", 500, "--seed", 1, "--borrow", "gym-FrozenLake-v1@1")
    assert other["borrowed"]
