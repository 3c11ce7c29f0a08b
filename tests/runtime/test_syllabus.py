import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.task.loader import from_xml
from rightseat.runtime.syllabus import Syllabus


def limit(speed):
    return f"""<task id="t"><!-- a remark --><variable name="Speed"/>
        <construct name="Safety" values="bad good"/>
        <rule id="fast">Speed above {speed} -> Safety = bad</rule></task>"""


SERVED = from_xml(limit(50))


def test_another_process_notices_each_revision_and_none_is_lost(tmp_path):
    bench, sim = Syllabus(tmp_path, [SERVED]), Syllabus(tmp_path, [SERVED])
    assert dict(sim) == {"t": SERVED} and "u" not in sim and sim.get("u") is None
    for number, speed in enumerate((40, 30)):
        bench.save("t", limit(speed), "teacher", "", after=number)
        assert f"above {speed}" in sim["t"].xml
    bench.save("t", None, "teacher", "back", after=2)
    assert sim["t"] is SERVED
    assert [sim.revision("t", n).text for n in (1, 2, 3)] == [limit(40), limit(30), None]


def test_a_revision_gives_way_to_an_edit_of_the_served_file(tmp_path):
    Syllabus(tmp_path, [SERVED]).save("t", limit(40), "teacher", "", after=0)
    assert "above 40" in Syllabus(tmp_path, [from_xml(SERVED.xml)])["t"].xml
    edited = Syllabus(tmp_path, [from_xml(limit(60))])
    assert "above 60" in edited["t"].xml and not edited.fits("t", edited.revision("t", 1))


@pytest.mark.parametrize(
    ("text", "after", "message"),
    [
        (limit(30), 0, "revision 1 was saved while you were editing"),
        (limit(30).replace('id="t"', 'id="u"'), 1, "keeps its task's id"),
        (limit("x"), 1, "task:3:"),
    ],
)
def test_a_refused_revision_changes_nothing(tmp_path, text, after, message):
    syllabus = Syllabus(tmp_path, [SERVED])
    syllabus.save("t", limit(40), "teacher", "", after=0)
    with pytest.raises(InputError, match=message):
        syllabus.save("t", text, "teacher", "", after)
    assert syllabus.latest("t") == 1 and "above 40" in syllabus["t"].xml


def test_a_damaged_revision_is_not_passed_over(tmp_path):
    Syllabus(tmp_path, [SERVED]).save("t", limit(40), "teacher", "", after=0)
    (tmp_path / "revisions/task-t/1.json").write_text("{")
    with pytest.raises(InputError, match=r"1\.json: cannot be read"):
        Syllabus(tmp_path, [SERVED])
