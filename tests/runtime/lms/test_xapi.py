import json
import os
import random
import subprocess
import sys
from contextlib import closing

import pytest

from rightseat.agents.errors import InputError
from rightseat.runtime.lms import courier
from rightseat.runtime.lms.outbox import Outbox
from tests.console import AWKWARD
from tests.school import BUILD, FAST, SLOW, Store, excuse, holders, marker, record, store  # noqa: F401

PLATFORM = "https://school.example"


def connect(data, store, earlier=True):
    with closing(Outbox(data)) as outbox:
        outbox.connect(store.endpoint, store.USER, store.PASSWORD, PLATFORM, earlier=earlier)


def carry(data, rounds=3):
    """Each round opens the outbox afresh, as a restart would."""
    for _ in range(rounds):
        with closing(Outbox(data)) as outbox:
            outbox.collect()
            courier.deliver(outbox)
            progress = outbox.progress()
    return progress


def test_an_attempt_is_told_with_each_assessed_construct_under_the_same_ids(tmp_path, store):
    record(tmp_path, "earlier", SLOW)
    connect(tmp_path, store, earlier=False)
    record(tmp_path, AWKWARD, FAST)
    assert carry(tmp_path) == {"waiting": 0, "sent": 3, "refused": 0, "trouble": None}
    whole, safety, calm = store.statements
    assert store.verbs() == ["failed", "scored", "scored"]
    assert whole["actor"]["account"] == {"homePage": PLATFORM, "name": AWKWARD}
    told = {"score": {"scaled": 0.75}, "success": False, "completion": True, "duration": "PT2.00S"}
    assert whole["result"] == told
    assert safety["result"] == {"score": {"scaled": 0.5}, "success": False}
    assert calm["result"]["success"] and calm["object"]["id"].endswith("/Ruhe_%C3%BC")

    (tmp_path / "outbox.sqlite").unlink()
    connect(tmp_path, store)
    carry(tmp_path)
    assert store.statements[-3:] == store.statements[:3]


@pytest.mark.parametrize("readable", [True, False])
def test_each_arrives_exactly_once_through_outages_and_lost_answers(
    tmp_path, store, readable, monkeypatch
):
    monkeypatch.setattr(courier, "BATCH", 4)
    connect(tmp_path, store)
    rng, store.readable, met = random.Random(1), readable, set()
    for number in range(8):
        record(tmp_path, f"t{number}", SLOW)
        for _ in range(2):
            store.fault = rng.choice(["down", "mute", "mute", 503, 429, None])
            met.add(carry(tmp_path, 1)["trouble"])
    store.fault = None
    assert carry(tmp_path, 7) == {"waiting": 0, "sent": 24, "refused": 0, "trouble": None}
    assert len({s["id"] for s in store.statements}) == len(store.statements) == 24
    assert [s["actor"]["account"]["name"] for s in store.statements[::3]] == [
        f"t{number}" for number in range(8)
    ]
    assert len(met) > 2 and store.PASSWORD not in str(met)


def test_an_overrule_voids_and_resends_and_so_does_its_withdrawal(tmp_path, store):
    connect(tmp_path, store)
    result = record(tmp_path, "ann", FAST)
    store.fault = "mute"
    carry(tmp_path, 1)
    store.fault, mark = None, excuse(tmp_path, result)
    carry(tmp_path)
    assert store.verbs()[::3] == ["failed", "voided", "passed"]
    excuse(tmp_path, result, "Another reason for the same grade.")
    assert carry(tmp_path)["sent"] == 9
    marker(tmp_path, result).withdraw(mark.number + 1)
    carry(tmp_path)
    assert store.verbs()[::3] == ["failed", "voided", "passed", "voided", "failed"]
    ids = [statement["id"] for statement in store.statements]
    voided = [s["object"]["id"] for s in store.statements if "voided" in s["verb"]["id"]]
    assert len(set(ids)) == 15 and voided == ids[:3] + ids[6:9]


def test_a_refused_statement_holds_up_no_other_and_can_be_tried_again(tmp_path, store):
    connect(tmp_path, store)
    record(tmp_path, "ann", SLOW)
    store.unfit = lambda statement: "passed" in statement["verb"]["id"]
    assert carry(tmp_path)["refused"] == 1 and store.verbs() == ["scored", "scored"]
    store.unfit = lambda _: False
    Outbox(tmp_path).retry()
    assert carry(tmp_path)["refused"] == 0 and store.verbs() == ["scored", "scored", "passed"]


def test_the_password_goes_nowhere_but_to_its_own_store(tmp_path, store):
    connect(tmp_path, store)
    record(tmp_path, "ann", SLOW)
    outbox = Outbox(tmp_path)
    with Store().running() as other:
        store.fault, store.location = 307, f"{other.endpoint}/statements"
        assert "redirects" in carry(tmp_path)["trouble"]
        with pytest.raises(InputError, match="Give the password again"):
            outbox.connect(other.endpoint, store.USER, "", PLATFORM)
        assert other.requests == 0
    outbox.connect(f"{store.endpoint}/statements/", store.USER, "", PLATFORM)
    store.fault = None
    assert carry(tmp_path)["sent"] == 3 and store.PASSWORD not in repr(outbox.store())
    assert holders(tmp_path, store.PASSWORD)
    outbox.disconnect()
    assert not holders(tmp_path, store.PASSWORD)


@pytest.mark.parametrize(
    "address",
    [
        "http://lrs.example",
        "https://a:s3cret@lrs.example",
        "file:///x",
        "https://a:b",
        "https://:1",
    ],
)
def test_an_unsafe_address_is_refused_and_not_repeated(tmp_path, address):
    with pytest.raises(InputError) as refusal:
        Outbox(tmp_path).connect(address, "", "", PLATFORM)
    assert "s3cret" not in str(refusal.value) and Outbox(tmp_path).store() is None


@pytest.mark.skipif(
    not (BUILD / "ralph").is_dir(), reason="needs: pip install --target build/ralph ralph-malph"
)
def test_every_kind_of_statement_passes_ralphs_validator(tmp_path, store):
    connect(tmp_path, store)
    failed = record(tmp_path, AWKWARD, FAST)
    record(tmp_path, "bo", SLOW, ending="aborted")
    carry(tmp_path)
    excuse(tmp_path, failed)
    carry(tmp_path)
    assert set(store.verbs()) == {"passed", "failed", "terminated", "scored", "voided"}
    script = """if True:
        import json, sys
        from ralph.models.xapi.base.statements import BaseXapiStatement
        print(len([BaseXapiStatement(**statement) for statement in json.load(sys.stdin)]))"""
    settings = os.environ | {"PYTHONPATH": str(BUILD / "ralph"), "RALPH_APP_DIR": str(tmp_path)}
    given = {"input": json.dumps(store.statements), "env": settings, "text": True}
    assert subprocess.check_output([sys.executable, "-c", script], **given) == "12\n"
