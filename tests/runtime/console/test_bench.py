import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rightseat.agents.errors import InputError
from rightseat.agents.task import limits
from rightseat.agents.task.loader import from_xml
from rightseat.runtime.console.bench import drafts
from tests.console import AWKWARD, check_accessible
from tests.journey import journey
from tests.school import FAST, SLOW, TEXT, drive

SERVED = """<task id="t"><source type="json" listen="127.0.0.1:9"/>
<variable name="Speed" unit="km/h"/>
<explorer world="crossing"><do action="go" controller="1">Go.</do></explorer>
</task>"""
XINCLUDE = '<i:include xmlns:i="http://www.w3.org/2001/XInclude" href="{file}"/>'


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("<task", '<!DOCTYPE task [<!ENTITY x SYSTEM "{file}">]><task', 1, "no DOCTYPE"),
        ("</task>", '<include name="{file}"/></task>', 4, "the library has no"),
        ("</task>", XINCLUDE + "</task>", 4, "unknown element"),
        (":9", ":10", 1, "address to open"),
        ('<source type="json" listen="127.0.0.1:9"/>', "", 1, "source is missing"),
        ('"crossing"', '"gym:module:World"', 3, "code to run"),
        ('"1"', '"module:function"', 3, "code to run"),
        ("</task>", '<codelet id="c"><say id="s">Hello.</say></codelet></task>', 4, "code to run"),
        ("km/h", "mph", 2, "simulators send Speed"),
        ("</task>", '<variable name="Gap"/></task>', 4, "no simulator sends Gap"),
        ('id="t"', 'id="u"', 1, "id stays the same"),
    ],
)  # fmt: skip
def test_a_draft_cannot_reach_beyond_the_rules(tmp_path, old, new, line, words):
    (file := tmp_path / "private.xml").write_text("<private>kept out</private>")
    with pytest.raises(InputError) as refusal:
        drafts.read(SERVED.replace(old, new.format(file=file)), from_xml(SERVED))
    mistake = drafts.Mistake.of(refusal.value)
    assert mistake.line == line and words in mistake.message and "kept out" not in mistake.message


def test_a_draft_may_change_the_rest_whatever_encoding_it_declares():
    text = SERVED.replace("Go.", "Fahr zügig.").replace('"km/h"', '"km/h" range="0 250"')
    task = drafts.read(f'<?xml version="1.0" encoding="latin-1"?>\n{text}', from_xml(SERVED))
    assert task.coaching.guide.actions == {"go": "Fahr zügig."}


def test_a_draft_may_be_as_large_as_any_task(served):
    def mistake(size):
        text = TEXT.replace("A remark.", '"' * (size - len(TEXT.encode()) + len("A remark.")))
        return served.api.post("/api/bench/check?task=pace", json={"text": text}).json()["mistake"]

    assert mistake(limits.FILE_BYTES) is None
    assert "at most" in mistake(limits.FILE_BYTES + 1)["message"]


def test_an_edit_is_checked_tried_saved_and_undone_by_keyboard(served, page):
    assert drive(served, AWKWARD, FAST, "bench")["passed"] is False
    drive(served, "steady", SLOW, "bench")
    served.visit(page, "/bench?task=bench")
    text = page.get_by_label("The task's XML")
    expect(page.locator("#verdict")).to_contain_text("3 rules on 3 constructs")
    written = text.input_value()
    assert "A remark" in written

    text.fill(written.replace("Speed above 50", "Sped above 65").replace("≤ 50", "≤ 65"))
    expect(page.locator(".wrong mark")).to_have_text("Sped")
    expect(page.locator(".callout")).to_contain_text("Did you mean 'Speed'?")
    page.get_by_role("button", name="Line 8").press("Enter")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("e")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#trial")).to_contain_text("Of 2 attempts, 1 would change grade.")
    for words in (f"{AWKWARD}Fail → Pass", "speeding: 1 → 0 major · Safety: 50% → 100%"):
        expect(page.locator("#trial li")).to_contain_text(words)

    page.keyboard.press("Control+s")
    page.get_by_label("What changed").fill(AWKWARD)
    page.keyboard.press("Enter")
    expect(page.locator("#origin")).to_have_text("Revision 1")
    expect(page.locator("#revisions")).to_contain_text(AWKWARD)
    assert drive(served, "later", FAST, "bench")["passed"]
    late = served.api.post("/api/bench/revisions?task=bench", json={"text": written, "after": 0})
    assert late.status_code == 400 and "while you were editing" in late.text

    page.get_by_label("Go back to the served file").press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Go back").press("Enter")
    expect(text).to_have_value(written)
    assert drive(served, "last", FAST, "bench")["passed"] is False
    page.get_by_label("Open Revision 1").press("Enter")
    expect(page.locator("#origin")).to_contain_text("Not saved")
    page.reload()
    expect(page.locator("#lines")).to_contain_text("Speed above 65")
    check_accessible(page)


def test_a_newcomer_drives_is_coached_rated_and_overruled_and_what_is_learned_grades(served, page):
    page.set_viewport_size({"width": 640, "height": 480})  # a large scene is slow without a GPU
    assert list(journey(page, served.link))[-1] == "approved"
    expect(page.locator("#model tbody tr").first).to_contain_text("-> Safety = ")
    [own] = served.api.get("/api/attempts", params={"trainee": "instructor"}).json()["attempts"]
    assert own["faults"]["minor"] == own["original"]["faults"]["minor"] - 1
    try:
        in_force = served.api.get("/api/bench/models?task=crossing").json()["in_force"]
        assert drive(served, "during", SLOW, "crossing")["model"] == in_force
        text = served.api.get("/api/bench/task?task=crossing").json()["text"]
        unfit = {"text": text.replace("Safety", "Care"), "after": 0}
        refused = served.api.post("/api/bench/revisions?task=crossing", json=unfit)
        assert "Roll that model back" in refused.text
    finally:
        page.get_by_role("button", name="Roll back…").press("Enter")
        page.get_by_role("dialog").get_by_role("button", name="Roll back").press("Enter")
        expect(page.locator("#grading")).to_contain_text("None is in force")
    assert drive(served, "after", SLOW, "crossing")["model"] is None
    check_accessible(page)


def test_the_causes_and_the_machines_are_shown(served, page):
    drive(served, "hasty", FAST, "bench")
    sample = Path(__file__).parents[2] / "samples/1/data/explorer"
    shutil.copytree(sample, served.data / "explorer", dirs_exist_ok=True)
    served.visit(page, "/bench/machines?task=bench")
    page.get_by_text("As a diagram").press("Enter")
    page.locator("img.machine").evaluate("image => image.decode()")
    expect(page.get_by_role("heading", name="gym-FrozenLake-v1@1")).to_be_visible()
    page.get_by_role("link", name="Causes").press("Enter")
    expect(page.get_by_role("row", name="Hurrying")).to_contain_text("No evidence")
    check_accessible(page)
