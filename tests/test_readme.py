import re
import subprocess
import sys
from pathlib import Path

from tests.support import Server, json_lines

ROOT = Path(__file__).parents[1]


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]


def test_the_first_grade_works_from_a_file_and_live(tmp_path):
    (task := tmp_path / "urban.xml").write_text(example("xml"))
    (table := tmp_path / "drive.csv").write_text("Time,Speed\n0,40\n1,45\n")
    assert json_lines("assess", table, "--task", task)[0]["passed"]
    with Server(tmp_path / "data", task) as server:
        code = example("python").replace("tcp://127.0.0.1:7400", server.endpoint)
        printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert re.search(r"False \S+\.mcap", printed.stdout), printed.stderr


def test_every_link_in_the_manual_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"]\(([\w./]+\.\w+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
