"""The examples, command lines and links of the README and of the pages under docs/."""

import ast
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
import typer

from rightseat.agents.task import loader
from rightseat.agents.task.document import Document
from rightseat.runtime.cli.main import COMMANDS
from tests.manual import PAGES, ROOT, examples
from tests.support import Server, json_lines

RATED = """
from rightseat.bus import connect
attempt = connect("tcp://127.0.0.1:7400", trainee="ann", task="urban")
attempt.send(13.0, {})
"""
BEFORE = {"learning.md": RATED}
PRINTS = {
    "README.md": r"False \S+\.mcap",
    "causes.md": r"no mirror.*near miss",
    "live.md": r"\[1, 1\]\nFalse \{'minor': 1, 'major': 0\}",
}
THE_READERS_OWN = {"world", "log"}  # names without which only an example's imports can run
every_page = pytest.mark.parametrize("page", PAGES)


@pytest.fixture(scope="module")
def urban(tmp_path_factory):
    task = tmp_path_factory.mktemp("manual") / "urban.xml"
    task.write_text(examples("README.md", "xml")[0])
    return task


@pytest.fixture(scope="module")
def server(urban):
    with Server(urban.with_name("data"), urban) as server:
        yield server


def test_the_first_grade_works_from_a_file(urban):
    (table := urban.with_name("drive.csv")).write_text("Time,Speed\n0,40\n1,45\n")
    assert json_lines("assess", table, "--task", urban)[0]["passed"]


@every_page
def test_whole_tasks_load_and_parts_fit_the_schema(page):
    for xml in examples(page, "xml"):
        if xml.startswith("<task"):
            assert loader.from_xml(xml).id
        else:
            assert Document(f'<task id="t">{xml}</task>'.encode(), page).root[0] is not None


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")])
def test_python_examples_run(page, server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for xml in examples(page, "xml"):
        if xml.startswith("<task"):
            Path(f"{loader.from_xml(xml).id}.xml").write_text(xml, "utf-8")
    names = {"__name__": "example"}
    for code in (BEFORE.get(page, ""), *examples(page, "python")):
        tree = ast.parse(code.replace("tcp://127.0.0.1:7400", server.endpoint))
        if any(getattr(node, "id", None) in THE_READERS_OWN for node in ast.walk(tree)):
            tree.body = [line for line in tree.body if isinstance(line, ast.ImportFrom)]
        exec(compile(tree, page, "exec"), names)
    assert re.search(PRINTS.get(page, r"\A\Z"), capsys.readouterr().out)


def options_of(name):
    assert name in COMMANDS
    app = typer.Typer(add_completion=False)
    app.command()(getattr(import_module(f"rightseat.runtime.cli.{name}"), name))
    return {option for each in typer.main.get_command(app).params for option in each.opts}


@every_page
def test_command_lines_name_real_commands_and_options(page):
    blocks = "".join(examples(page, r"(?:sh|console|)"))
    blocks = re.sub(r"\\\n|\n +(?=\[)", " ", blocks)
    lines = re.findall(r"(?m)(?:^|\s)rightseat (.*?)(?: \| [a-z].*)?$", blocks)
    lines += re.findall(r"`rightseat ([^`]*)`", PAGES[page].read_text("utf-8"))
    for line in lines:
        for command in line.split(" -- "):  # `service` is followed by another
            name, *words = shlex.split(command, comments=True)
            if name != "--help":
                named = set(re.findall(r"(?<![\w-])--[\w-]+", " ".join(words)))
                assert named <= options_of(name) | {"--help"}, line


@every_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(PAGES[page])):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists() and target.resolve().is_relative_to(ROOT.resolve()), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def prose(path):
    """Without code blocks, and without code that looks like a link, as `std[20s](RPM)` does."""
    text = re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8"))
    return re.sub(r"`[^`]*`", lambda code: code[0].replace("](", ""), text)
