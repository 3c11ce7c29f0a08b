import json
from pathlib import Path

import numpy as np
import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.explorer import formats
from rightseat.agents.explorer.learning import learn
from rightseat.agents.explorer.planning import END
from rightseat.agents.explorer.repository import Repository
from rightseat.agents.explorer.transfer import summarise
from tests.agents.explorer.examples import corridor

VERSION_1 = Path(__file__).with_name("machine-v1.json")


def knowledge(**options):
    signature, seen = corridor(0, **options)
    return summarise(learn(signature, seen), seen)


def test_versions_are_kept_and_come_back_whole(tmp_path):
    repository, first = Repository(tmp_path), knowledge()
    assert repository.store("gym:../Hall", first) == "gym----Hall@1"
    assert repository.store("gym:../Hall", first) == "gym----Hall@1"
    assert repository.store("gym:../Hall", knowledge(flipped=True)) == "gym----Hall@2"
    assert repository.load("gym:../Hall").machine.policy.tolist() == [0] * 5
    back = repository.load("gym----Hall@1")
    for ours, theirs in zip(
        (*first.machine.tree, *first.machine.dynamics, *first.examples),
        (*back.machine.tree, *back.machine.dynamics, *back.examples),
        strict=True,
    ):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert repository.fitting(first.machine.signature) == ["gym----Hall"]
    assert repository.fitting(first.machine.signature._replace(actions=("up",))) == []
    with pytest.raises(InputError, match="Choose from: 1, 2"):
        repository.load("gym----Hall@3")
    with pytest.raises(InputError, match="Did you mean"):
        repository.load("gym-Hall")


def test_version_1_opens():
    machine = formats.load_knowledge(VERSION_1).machine
    assert [machine.act(np.array([distance, 0.0])) for distance in (150, 250)] == [1, 0]
    assert machine.outcomes(0, 1) == {END: 1}


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 2, "Upgrade"),
        (["format"], "other", "not a rightseat-machine"),
        (["machine", "nodes", 0, 2], 0, "node 0"),
        (["machine", "nodes", 0, 0], 2, "node 0"),
        (["machine", "nodes", 1, 2], 9, "node 1"),
        (["machine", "policy", 0], 2, "policy"),
        (["machine", "edges", 0, 2], 2, "edges"),
        (["machine", "edges", 0, 3], 2**70, "damaged"),
        (["examples", "before", 0], [1], "damaged"),
        (["examples", "action", 0], -1, "actions"),
        (["examples"], None, "damaged"),
    ],
)
def test_damage_is_reported(tmp_path, path, value, message):
    place = document = json.loads(VERSION_1.read_text())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    (tmp_path / "1.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        formats.load_knowledge(tmp_path / "1.json")
