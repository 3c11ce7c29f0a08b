import json
from xml.etree import ElementTree

import pytest

from rightseat.agents.errors import InputError
from rightseat.runtime.cli.explore import explore
from rightseat.scenarios.pursuit.firing import Firing


def test_json_and_nothing_written(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    explore("firing", steps=1500, as_json=True)
    result = json.loads(capfd.readouterr().out)
    assert (result["steps"], result["states"]) == (1500, 2)
    assert result["mean_return"] == pytest.approx(0.5, abs=0.12)
    assert result["first_split"] == {"sensor": "distance", "threshold": pytest.approx(200, 0.05)}
    assert not list(tmp_path.iterdir())


def test_a_single_step_is_enough_to_answer(capfd):
    explore("gym:CartPole-v1", steps=1)
    assert "1 state" in capfd.readouterr().out


def test_names_stay_text_in_the_drawing(tmp_path, monkeypatch, capfd):
    monkeypatch.setitem(Firing.metadata, "actions", ("hold", "<script>\x00[red]"))
    explore("firing", steps=600, out=tmp_path / "machine.svg")
    texts = list(ElementTree.parse(tmp_path / "machine.svg").getroot().itertext())
    assert "<script> [red] → end 100%" in texts
    assert any(text.startswith("S1: distance < ") for text in texts)
    assert "<script> [red] → end 100%" in capfd.readouterr().out


def test_a_stored_machine_is_borrowed_and_tested(tmp_path, capfd):
    explore("firing", steps=800, data=tmp_path)
    assert "Stored as firing@1." in capfd.readouterr().out
    explore("noise", steps=800, data=tmp_path, borrow=["firing"], as_json=True)
    assert json.loads(capfd.readouterr().out)["borrowed"]["firing@1"]["refuted"] >= 1
    with pytest.raises(InputError, match=r"firing@1.*does not fit"):
        explore("mobile", data=tmp_path, borrow=["firing"])


@pytest.mark.parametrize(
    ("world", "options", "message"),
    [
        ("mobil", {}, "Did you mean 'mobile'"),
        ("CartPole-v1", {}, "gym:CartPole-v1"),
        ("gym:Nothing-v0", {}, "cannot make"),
        ("gym:Pendulum-v1", {}, "action space is Box"),
        ("mobile", {"borrow": ["close"]}, "--data"),
        ("firing", {"steps": 1_000_000}, "Keep --steps"),
    ],
)
def test_bad_input(world, options, message):
    with pytest.raises(InputError, match=message):
        explore(world, **options)
