"""Includes, procedures, places and the functions of motion."""

import math

import numpy as np
import pymap3d
import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.task.loader import from_xml
from tests.support import assess, make_task, series

SIGNALS = """<variable name="Speed" unit="km/h"/><variable name="Gap" unit="m"/>
    <variable name="LateralAcceleration" unit="g"/><variable name="LaneOffset" unit="m"/>
    <variable name="Turning" type="bool"/><variable name="Indicator" type="bool"/>
    <variable name="Distance" unit="m"/><variable name="RPM" unit="rpm"/>
    <variable name="Traffic" values="none right"/><variable name="Light" values="green red"/>"""
CALM = {"Speed": 40, "Gap": 50, "LateralAcceleration": 0.1, "LaneOffset": 0, "Turning": 0}
CALM |= {"Indicator": 0, "Distance": 99, "RPM": 2000, "Traffic": "none", "Light": "green"}
OVER_THE_LINE = [20, 9, 4, -3, -9]


def faults(task, ticks):
    return [event["rule"] for event in assess(task, ticks)[0]["events"] if event["fault"]]


def column(trace, name):
    return np.array([float(row[name] or "nan") for row in trace])


@pytest.mark.parametrize(
    ("name", "signals"),
    [
        ("speed-limit", {"Speed": [40, 55, 55, 55, 40]}),
        ("following-distance", {"Gap": [50, 9, 9, 9, 50]}),
        ("harsh-braking", {"Speed": [45, 45, 30, 15, 15]}),
        ("cornering", {"LateralAcceleration": [0, -0.5, -0.5, 0, 0]}),
        ("lane-keeping", {"LaneOffset": [0, 1, 1, 1, 0]}),
        ("signalling", {"Turning": "00011", "Indicator": "00111"}),
        ("giving-way", {"Distance": OVER_THE_LINE, "Traffic": ["right"] * 5}),
        ("red-light", {"Distance": OVER_THE_LINE, "Light": ["red"] * 5}),
        ("economy", {"RPM": [2000, *[4000] * 4]}),
    ],
)
def test_each_driving_rule_marks_its_fault_and_spares_a_calm_drive(name, signals):
    task = make_task(f'{SIGNALS}<include name="{name}" severity="major"/>')
    assert "<include" not in task.xml and from_xml(task.xml).rules == task.rules
    assert faults(task, [(t, CALM | row) for t, row in series(**signals)]) == [name]
    assert faults(task, [(t, CALM) for t in range(5)]) == []


def test_an_include_is_tuned_and_takes_the_tasks_own_construct_and_hint():
    task = make_task(
        """<variable name="v" unit="m/s"/><construct name="Pace" values="too-fast fine"/>
        <include name="speed-limit" id="school" speed="v" limit="20 mph" construct="Pace"/>
        <hint rule="school">Children!</hint>"""
    )
    result = assess(task, series(v=[8.9] * 4 + [9.0] * 4))[0]
    assert [(e["value"], e["start"]) for e in result["events"] if e["fault"]] == [("too-fast", 6)]
    assert task.coaching.hints["school"].text == "Children!"


@pytest.mark.parametrize("hertz", [1, 10, 50])
def test_one_jump_in_speed_is_not_braking(hertz):
    task = make_task('<variable name="Speed" unit="km/h"/><include name="harsh-braking"/>')
    assert faults(task, series(1 / hertz, Speed=[107] * 3 * hertz + [0] * 3 * hertz)) == []


def test_motion_and_headway_from_positions():
    task = make_task(
        """<variable name="X" unit="km"/><variable name="Y"/><variable name="Lead"/>
        <place name="Position" x="X" y="Y"/><place name="Ahead" x="Lead" y="0" radius="4"/>
        <include name="motion"/><variable name="Gap">distance(Position, Ahead)</variable>
        <include name="headway"/>"""
    )
    t = np.arange(60) / 10
    trace = assess(task, series(0.1, X=list(t**3 / 1000), Y=[0] * 60, Lead=[504] * 60))[1]
    assert math.isnan(column(trace, "Speed")[9])
    assert column(trace, "Speed")[50] == pytest.approx((125 - 64) * 3.6)
    assert column(trace, "Acceleration")[50] == pytest.approx(125 - 2 * 64 + 27)
    np.testing.assert_allclose(column(trace, "Jerk")[30:], 6)
    assert column(trace, "Headway")[50] == pytest.approx(375 / 61)
    assert column(trace, "TimeToCollision")[50] == pytest.approx(375 / (125 - 4.5**3) / 2)


def test_distance_to_an_outline_that_is_not_convex():
    task = make_task(
        """<variable name="X"/><variable name="Y"/><place name="Car" x="X" y="Y"/>
        <place name="Yard" outline="0,0 10,0 10,4 4,4 4,10 0,10"/>
        <variable name="d">distance(Car, Yard)</variable>
        <variable name="r">hypot(X, Y)</variable>"""
    )
    trace = assess(task, series(X=[2, 8, 7, 13, -3, 2], Y=[8, 2, 9, 8, 4, 4]))[1]
    np.testing.assert_allclose(column(trace, "d"), [0, 0, 3, 5, 3, 0])
    assert column(trace, "r")[4] == 5


@pytest.mark.parametrize(("lat", "lon"), [(44.3, 11.7), (-67, 179.99)])
def test_distances_in_latitude_and_longitude_agree_with_pymap3d(lat, lon):
    task = make_task(
        f"""<variable name="a"/><variable name="o"/><place name="Car" lat="a" lon="o"/>
        <place name="Gate" lat="{lat}" lon="{lon}"/>
        <variable name="d">distance(Car, Gate)</variable>
        <variable name="v" unit="m/s">speed(Car)</variable>"""
    )
    a, o, _ = pymap3d.enu2geodetic(np.array([3000, 3030]), np.array([4000, 4040]), 0, lat, lon, 0)
    trace = assess(task, series(a=list(a), o=list(o)))[1]
    np.testing.assert_allclose(column(trace, "d"), [5000, 5050], rtol=1e-5)
    assert column(trace, "v")[1] == pytest.approx(50, rel=1e-5)


PROCEDURE = """<variable name="Did" values="_ a b c r"/><construct name="C" values="bad good"/>
    <procedure id="start" construct="C" finish="required" reset="Did = r">
      <step id="a">Did = a</step><step id="b">Did = b</step><step id="c">Did = c</step>
    </procedure>"""


@pytest.mark.parametrize(
    ("done", "reported"),
    [
        ("abc", []),
        ("aab_abc", []),
        ("abrabc", []),
        ("_ac", ["b.skipped"]),
        ("c", ["a.skipped", "b.skipped"]),
        ("acb", ["b.skipped", "b.out-of-order"]),
        ("abcrbc", ["a.skipped"]),
        ("acrac", ["b.skipped", "b.skipped"]),
        ("___", []),
        ("abr_", []),
        ("ab_", ["c.skipped"]),
        ("abcrb", ["c.skipped", "a.skipped"]),
    ],
)
def test_a_procedure_reports_skipped_and_out_of_order_steps(done, reported):
    events = assess(make_task(PROCEDURE), series(0.1, Did=list(done)))[0]["events"]
    bad = [event for event in events if event["value"] == "bad"]
    assert [event["rule"].removeprefix("start.") for event in bad] == reported
    assert [bool(event["fault"]) for event in bad] == ["skipped" in rule for rule in reported]


def test_a_last_step_is_not_owed_if_it_is_optional_or_the_attempt_was_cut_short():
    optional = make_task(PROCEDURE.replace('finish="required"', ""))
    ticks = series(0.1, Did=list("ab_"))
    assert not faults(optional, ticks)
    assert not assess(make_task(PROCEDURE), ticks, ending="aborted")[0]["faults"]["minor"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('\n<include name="speed-limt"/>', "task:2:16: the library has no 'speed-limt'. Did you"),
        ('<include name="economy" limt="1"/>', "no setting 'limt'. Did you mean 'limit'"),
        ('\n<include name="economy"/>', "task:2:1: in the library's economy: unknown name 'RPM'"),
        (f'{SIGNALS}<include name="economy" severity="x"/>', "severity cannot be 'x'"),
        (PROCEDURE.replace("Did = b", "Dud = b"), "task:3:47: unknown name 'Dud'"),
        (PROCEDURE.replace("Did = r", "Did = q"), "task:2:72: 'q' is not a value"),
        ('<place name="P" x="1"/>', "a place has x and y"),
        ('<place name="P" outline="1,2 3"/>', "list from 3 to 100 corners"),
        ('<place name="P" x="1" y="2"/><belief name="b">P above 1</belief>', "P is a place"),
        ('<variable name="d">speed(Car)</variable>', "unknown place 'Car'"),
    ],
)
def test_a_mistake_is_placed_where_it_was_written(body, message):
    with pytest.raises(InputError) as caught:
        make_task(body)
    assert message in str(caught.value)
