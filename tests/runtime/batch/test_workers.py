import os
import subprocess
import sys
from functools import partial
from itertools import islice

import psutil
import pytest

from rightseat.agents.errors import InputError
from rightseat.runtime.batch import Workers, memo
from tests.runtime.batch import jobs
from tests.support import until


@pytest.fixture
def files(tmp_path):
    for name in "abcd":
        (tmp_path / name).write_text(name)
    return [tmp_path / name for name in "abcd"]


def test_helpers_share_the_work_and_the_order_is_kept(tmp_path):
    seen, job = [], partial(jobs.shared, tmp_path, os.getpid())
    workers = Workers(3, progress=lambda *counts: seen.append(counts))
    numbers, pids = zip(*workers.map(job, range(3000), seconds=1), strict=True)
    assert numbers == tuple(range(3000))
    assert seen == [(done, 3000) for done in range(1, 3001)]
    assert (helpers := set(pids) - {os.getpid()})
    assert not any(map(psutil.pid_exists, helpers))


def test_a_small_job_starts_no_process(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *args, **_: started.append(args))
    assert list(Workers(8).map(abs, range(-50, 0))) == list(range(50, 0, -1))
    assert list(Workers(8).map(abs, [])) == started == []


def test_a_job_that_turns_out_long_gets_a_helper(tmp_path):
    pids = {
        pid for _, pid in Workers(2).map(partial(jobs.shared, tmp_path, os.getpid()), range(3000))
    }
    assert len(pids) == 2


def test_a_dead_helpers_work_is_done_by_the_caller(tmp_path):
    job = partial(jobs.fatal, tmp_path, os.getpid())
    assert list(Workers(2).map(job, range(3000), seconds=1)) == list(range(3000))
    assert any(tmp_path.iterdir())


def test_a_script_needs_no_guard_and_leaves_no_helper_when_killed(tmp_path):
    (pids := tmp_path / "pids").mkdir()
    (script := tmp_path / "script.py").write_text(f"""
import functools, os, pathlib, sys
sys.path[:] = {sys.path!r}
from rightseat.runtime.batch import Workers
from tests.runtime.batch import jobs
print("once", file=sys.stderr, flush=True)
job = functools.partial(jobs.shared, pathlib.Path({str(pids)!r}), os.getpid())
for _, pid in Workers(2).map(job, range(3000), seconds=1):
    if pid != os.getpid():
        os._exit(9)
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("once")) == (9, 1)
    [pid] = (int(path.name) for path in pids.iterdir())
    until(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


def test_an_error_comes_in_its_turn(files, tmp_path):
    files[1].write_text("bad")
    job = partial(jobs.shout, tmp_path / "log", "")
    results = Workers().map(job, files)
    assert next(results) == {"text": "A"}
    with pytest.raises(InputError, match="b: is bad"):
        next(results)
    assert [type(o) for o in Workers().outcomes(job, files)] == [dict, InputError, dict, dict]
    with pytest.raises(TypeError):
        list(Workers().outcomes(abs, ["a fault of the program is no bad input"]))


@pytest.mark.parametrize(
    ("change", "redone"),
    [(None, "cd"), ("file", "bcd"), ("function", "abcd"), ("code", "abcd"), ("cache", "abcd")],
)
def test_a_job_resumes_but_serves_nothing_stale(files, tmp_path, monkeypatch, change, redone):
    log, ending = tmp_path / "log", "?" if change == "function" else "!"
    first = Workers(1).map(partial(jobs.shout, log, "!"), files, resume=True)
    assert len(list(islice(first, 2))) == 2
    first.close()
    log.unlink()
    if change == "file":
        times = files[1].stat()
        files[1].write_text("x")
        os.utime(files[1], ns=(times.st_atime_ns, times.st_mtime_ns))
    elif change == "code":
        monkeypatch.setattr(memo, "fingerprint", lambda: "another")
    elif change == "cache":
        next(tmp_path.rglob("*.msgpack")).write_bytes(b"\x82torn")
    results = list(Workers(1).map(partial(jobs.shout, log, ending), files, resume=True))
    assert results == [{"text": file.read_text().upper() + ending} for file in files]
    assert "".join(log.read_text().split()) == redone
    assert len(list(tmp_path.rglob("*.msgpack"))) == (change in ("function", "code"))
