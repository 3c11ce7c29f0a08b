import os
import re
import shutil
import subprocess

import pytest

from tests.support import CROSSING, refusal, rightseat

AWKWARD = "a \"b\" 'c' 100% $HOME ; \\ é\nExecStartPost=x.xml"


def settings(unit):
    return dict(re.findall(r"^(\w+)=(.*)$", unit, re.M))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_reads_back_what_was_given(tmp_path):
    (folder := tmp_path / "my 50% $school").mkdir()
    (folder / AWKWARD).write_text(CROSSING.xml)
    done = rightseat("service", "--", "serve", "--task", AWKWARD, "--data", "da ta", cwd=folder)
    (path := tmp_path / "school.service").write_text(done.stdout)
    verify = ["systemd-analyze", "verify", path]
    quiet = subprocess.run(verify, capture_output=True, text=True)
    assert (quiet.returncode, quiet.stderr) == (0, "")
    loud = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    read = subprocess.run(verify, capture_output=True, text=True, env=loud).stdout
    assert f"WorkingDirectory: {folder}\n" in read and f"ReadWritePaths: {folder}/da ta\n" in read
    # It shows the arguments as a shell would quote them, and halves `$$` only as it runs them.
    shown = re.sub(r'["$\\]', r"\\\g<0>", AWKWARD.replace("$", "$$")).replace("\n", "\\n")
    assert f' serve --task "{shown}" --data "da ta" --link-file /run/school/link\n' in read


def test_another_account_gets_a_state_folder_and_only_the_rights_it_needs():
    command = "service", "--user", "tutor", "--", "serve", "--task", "crossing"
    plain = settings(rightseat(*command, "--no-console").stdout)
    assert plain["ExecStart"].endswith("rightseat serve --task crossing --no-console --data %S/%N")
    assert (plain["User"], plain["StateDirectory"], plain["AmbientCapabilities"]) == (
        "tutor",
        "%N",
        "",
    )
    secure = settings(rightseat(*command, "--console", "https://school.example").stdout)
    assert secure["AmbientCapabilities"] == "CAP_NET_BIND_SERVICE"


def test_a_mistake_shows_at_once():
    assert "only `serve` and `node`" in refusal("service", "demo")
    assert "--tusk" in refusal("service", "--", "serve", "--tusk", "crossing")
    assert "'crossing'" in refusal("service", "--", "serve", "--task", "crosing")
    assert "account" in refusal("service", "--user", "a\nb", "--", "serve", "--task", "crossing")
