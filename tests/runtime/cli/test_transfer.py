import json
from xml.etree import ElementTree

import pytest

from rightseat.agents.errors import InputError
from rightseat.runtime.cli.transfer import transfer


def test_restrained_helps_with_mobile(tmp_path, capfd):
    options = {"replications": 2, "jobs": 1, "data": tmp_path}
    transfer("restrained", "mobile", **options, as_json=True)
    result = json.loads(capfd.readouterr().out)
    assert result["ratio"] > 1.5
    assert 0 < result["p"] <= 1
    assert len(result["alone"]["time"]) == 10

    transfer("restrained", "mobile", **options, out=tmp_path / "curves.svg")
    assert f"{result['ratio']:.2f}" in capfd.readouterr().out
    assert "restrained → mobile" in ElementTree.parse(tmp_path / "curves.svg").getroot().itertext()


def test_bad_input_is_refused_before_the_run(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'mobile'"):
        transfer("restrained", "mobil")
    with pytest.raises(InputError, match=r"ending in \.svg"):
        transfer("restrained", "mobile", out=tmp_path / "curves.png")
    with pytest.raises(InputError, match="no folder"):
        transfer("restrained", "mobile", out=tmp_path / "absent" / "curves.svg")
