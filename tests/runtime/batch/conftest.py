import pytest

from rightseat.agents.recorder.archive import Archive
from rightseat.runtime.processes.loop import Loop
from rightseat.scenarios.crossing.trainees import HABITS
from tests.support import CROSSING, block, drive, write_table


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "cache")


@pytest.fixture(scope="session")
def school(tmp_path_factory):
    """A data folder with each scripted trainee's drive, and the same drives in `tables`."""
    folder = tmp_path_factory.mktemp("school")
    (folder / "tables").mkdir()
    loop = Loop(Archive(folder))
    for name, habits in HABITS.items():
        write_table(folder / "tables" / f"{name}.csv", ticks := drive(habits, 2))
        loop.assess(CROSSING, name, "test", [block(CROSSING, ticks)])
    return folder
