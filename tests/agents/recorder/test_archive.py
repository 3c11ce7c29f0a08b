import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rightseat.agents.recorder import archive as archives
from rightseat.agents.recorder.archive import Archive, connect, enter
from rightseat.agents.recorder.listing import Filter, Trainee
from rightseat.agents.recorder.rebuilding import rebuild
from rightseat.bus import messages as m
from rightseat.runtime.processes.loop import Loop
from rightseat.runtime.tutoring.memory import Memory
from tests.support import block, make_task, series

TASK = make_task("""
    <variable name="Near" type="bool"/><variable name="Hit" type="bool"/>
    <construct name="Care" values="bad good"/>
    <rule id="hit" penalty="hard" severity="major">Hit -> Care = bad</rule>
    <situation id="near" when="Near" mistakes="hit"/><pass major="0"/>
""")
NAMES = ["Zoë Quux", "ann", "Bob", "Zoë Quux", "ann", "ann"]


@pytest.fixture
def archive(tmp_path):
    """Six attempts that overlap, and end in the opposite order to their starts. Odd ones fail."""
    archive = Archive(tmp_path)
    loop = Loop(archive)
    for number, name in enumerate(NAMES):
        loop.publish(m.Joined(number, f"id{number}", name, TASK.xml, 100.0 + number, "test"))
    for number in reversed(range(len(NAMES))):
        times, values = block(TASK, series(Near="0110001100", Hit=f"00{number % 2}0000000"))
        loop.publish(m.Frame([number], [10], [10], bytearray(times), bytearray(values)))
        loop.publish(m.Finished(number, "normal"))
    return archive


def contents(archive):
    return list(archive.results()), archive.moments("t", 99), archive.moments("t", 3, "ann")


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        (Filter(), "543210"),
        (Filter(trainee="ann"), "541"),
        (Filter(trainee=""), ""),
        (Filter(search="ZOE\u0308"), "30"),
        (Filter(search="%"), ""),
        (Filter(task="other"), ""),
        (Filter(task="t", since=101, before=104), "321"),
        (Filter(grade="failed"), "531"),
        (Filter(grade="failed", amended={"id3": True, "id0": False}), "510"),
        (Filter(grade="ungraded", amended={"id3": None}), "3"),
    ],
)
def test_lists_are_filtered_and_paged(archive, which, expected):
    ids = [f"id{number}" for number in expected]
    assert [row.id for row in archive.lists.attempts(which)] == ids
    assert [row.id for row in archive.lists.attempts(which, 1, 2)] == ids[1:3]
    assert archive.lists.ids(which) == ids[::-1] and archive.lists.count(which) == len(ids)


def test_trainees_are_counted_by_their_grades_as_they_stand(archive):
    assert archive.lists.trainees(Filter(amended={"id1": True}), 0, 2) == [
        Trainee("ann", 3, 2, 1, 105.0),
        Trainee("Bob", 1, 1, 0, 102.0),
    ]
    assert archive.lists.count_trainees(Filter()) == 3


def test_trainees_are_sorted_by_the_numbers_in_their_names(tmp_path):
    names = ["seat 2", "Seat 10", "seat 10\0b"]
    with connect(tmp_path) as index:
        for number, name in enumerate(reversed(names)):
            enter(index, str(number), 0, {"trainee": name, "task": "t", "passed": None}, [])
    assert [row.name for row in Archive(tmp_path).lists.trainees(Filter())] == names


def test_a_removed_trainee_leaves_no_trace_and_no_lesson(archive, tmp_path):
    Memory(archive).consolidate(TASK)
    other, (upto, lessons) = Archive(tmp_path), archive.lessons("t")  # as a server keeps it open
    kept = [pair for pair in archive.moments("t", 99) if pair[0] != "ann"]
    assert archive.remove_trainee("ann") == ["id1", "id4", "id5"]
    assert archive.moments("t", 99) == kept
    other.keep_lessons("t", upto, lessons)  # that were being drawn meanwhile
    assert archive.lessons("t") == (0, None)
    Memory(archive).consolidate(TASK)
    assert archive.lessons("t")[1]

    assert archive.remove(["id0", "id3", "../index"]) == 2
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path.name for path in files if path.suffix == ".mcap"] == ["id2.mcap"]
    assert not any(b"Quux" in path.read_bytes() for path in files)


@pytest.mark.parametrize("harm", ["none", "deleted", "garbage", "page"])
def test_a_rebuilt_index_is_the_same(archive, tmp_path, harm):
    before, index = contents(archive), tmp_path / "index.sqlite"
    assert len(before[1]) == 12
    archive.close()
    whole = index.read_bytes()
    damage = {"garbage": b"x" * 9000, "page": whole[:4096] + b"x" * 8192 + whole[12288:]}
    index.unlink() if harm == "deleted" else index.write_bytes(damage.get(harm, whole))
    assert rebuild(tmp_path) == (6, [])
    assert contents(Archive(tmp_path)) == before


def test_a_rebuild_names_what_it_cannot_read_and_keeps_what_arrives_meanwhile(archive, tmp_path):
    recordings = tmp_path / "recordings"
    (recordings / "id0.mcap").write_bytes(b"cut")
    (recordings / "id1.mcap").rename(recordings / "copy.mcap")

    def arrive(path):
        if path.stem == "id5":
            Loop(archive).assess(TASK, "new", "test", [block(TASK, series(Near="1", Hit="1"))])

    count, (renamed, cut) = rebuild(tmp_path, arrive)
    assert "Rename it id1.mcap" in renamed and "id0.mcap: not a whole" in cut
    names = [result["trainee"] for result in archive.results()]
    assert count == 6 and names == [NAMES[0], *NAMES[2:], "new"]


def test_the_released_index_is_migrated_whole(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "samples/1/data", tmp_path, dirs_exist_ok=True)
    queries = "SELECT * FROM attempts ORDER BY id", "SELECT * FROM moments ORDER BY number"
    with closing(sqlite3.connect(tmp_path / "index.sqlite")) as old:
        before = [old.execute(query).fetchall() for query in queries]
    with closing(archives.connect(tmp_path)) as new:
        assert [new.execute(query).fetchall() for query in queries] == before
    archive = Archive(tmp_path)
    known = list(archive.results()), archive.moments("crossing", 99)
    assert rebuild(tmp_path) == (7, []) and known[1]
    assert (list(archive.results()), archive.moments("crossing", 99)) == known
