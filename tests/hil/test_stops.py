"""A stop can always be understood and cleared, and a command that was not stored says so."""

import pytest

from edge_inspector.line.api import Refused
from edge_inspector.line.outputs import CURED_BY_RUNNING, RUN_ON_MM
from edge_inspector.records.writer import NotStored
from edge_inspector.roll.kinds import Response
from edge_inspector.simulation.defects import plant
from edge_inspector.simulation.optics import Speck
from tests.hil.harness import simulated_line
from tests.hil.test_fail_safe import FAILURES, SPEED

HOLE = plant("hole", 100, 20)


def refuse_writes(hil, broken=True, monkeypatch=None):
    hil.line._writer.store.connection.execute(f"PRAGMA query_only = {broken}")


def soil_the_lens(hil, broken, monkeypatch):
    hil.rig.optics[0].specks = [Speck(90, 200)] * broken


def take_the_cloth_away(hil, broken, monkeypatch):
    optics = hil.rig.optics[0]
    expose = optics.expose
    if broken:
        monkeypatch.setattr(optics, "expose", lambda *view: expose(*view) % 2 + 120)
    else:
        monkeypatch.undo()


KINDS = {kind: inject for inject, kind in reversed(FAILURES.values())}
KINDS |= {"dirt": soil_the_lens, "storage": refuse_writes, "no_cloth": take_the_cloth_away}


@pytest.mark.parametrize("kind", KINDS)
def test_stop_cure_acknowledge_run(tmp_path, bundle_path, monkeypatch, kind):
    with simulated_line(tmp_path, bundle_path, stop={"on_faults": [kind]}) as hil:
        hil.run_to(80, SPEED)
        KINDS[kind](hil, True, monkeypatch)
        hil.run_until(lambda: hil.status.stop)
        hil.run_for(0.5)
        if hil.status.held_by:
            with pytest.raises(Refused, match=r"stays stopped, because .+\. .+") as refusal:
                hil.line.acknowledge()
            assert refusal.value.figures["kind"] == kind and hil.rig.outputs["stop"]
        assert bool(hil.status.held_by) == (kind not in (*CURED_BY_RUNNING, "behind"))
        KINDS[kind](hil, False, monkeypatch)
        hil.run_for(7)
        assert hil.rig.outputs["stop"]
        hil.line.acknowledge()
        hil.run_mm(RUN_ON_MM + 50)
        assert (hil.status.stop, hil.faults) == (None, set())
        hil.stop()
        assert [(stop.cause, stop.kind, bool(stop.ended_at)) for stop in hil.graded().stops] == [("fault", kind, True)]


def test_a_mark_that_was_missed_stops_the_loom_once(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE], stop={"on_faults": ["marker"]}) as hil:
        hil.run_to(150, SPEED)
        hil.rig.wheel.is_stuck = True
        hil.run_until(lambda: hil.status.stop)
        hil.rig.wheel.is_stuck = False
        hil.line.acknowledge()
        hil.run_mm(200)
        assert hil.status.stop is None


def test_a_wheel_that_is_still_stuck_stops_the_loom_again(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, stop={"on_faults": ["travel"]}) as hil:
        hil.rig.wheel.is_stuck = True
        hil.rig.loom.drive(SPEED)
        hil.run_until(lambda: hil.status.stop)
        hil.line.acknowledge()
        assert hil.run_until(lambda: hil.status.stop) == pytest.approx(RUN_ON_MM / SPEED, abs=0.5)


def test_a_loom_that_stops_for_want_of_a_style_runs_while_one_is_recorded(tmp_path):
    with simulated_line(tmp_path, None, stop={"on_faults": ["no_style"]}) as hil:
        hil.run_until(lambda: hil.status.stop)
        hil.line.start_recording(tmp_path / "good", 30)
        hil.line.acknowledge()
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.status.stop)
        assert (hil.status.recording.ended, hil.status.counters.stops) == ("done", 2)


def test_acknowledge_never_releases_a_stop_that_it_does_not_name(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE, plant("hole", 200, 20)], stop={"defects": 2}) as hil:
        hil.run_to(150)
        (seen,) = hil.status.alarms
        hil.run_until(lambda: hil.status.stop)
        hil.line.acknowledge(seen.id)
        hil.press("acknowledge")  # too soon after the stop to be meant for it
        assert hil.rig.outputs["stop"] and [alarm.cause for alarm in hil.status.alarms] == ["too_many"]
        hil.line.acknowledge(hil.status.alarms[-1].id)
        assert not hil.rig.outputs["stop"] and hil.status.alarm is None


def test_a_kind_stops_the_loom_where_the_style_says_so_through_a_restart(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE]) as hil:
        for kind in hil.status.style.responses:
            hil.line.set_response(kind, Response("stop"))
        hil.stop()
        hil.start()
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.rig.outputs["stop"], 2)
        assert hil.status.stop.startswith("defect 1 at")


def test_a_trials_stop_never_drives_the_relay_afterwards(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE], trial=True, stop={"defects": 1}) as hil:
        hil.run_to(150)
        hil.halt(3)
        assert hil.status.stop
        hil.stop()
        hil.settings = hil.settings.model_copy(update={"trial": False})
        hil.start()
        hil.run_for(1)
        assert hil.status.stop is None and "stop" not in {name for _, name, _ in hil.rig.switchings}


def test_no_press_is_lost_just_before_a_mark(tmp_path, bundle_path):
    holes = [plant("hole", 100 + 41 * number, 10 + 20 * (number % 2)) for number in range(12)]
    with simulated_line(tmp_path, bundle_path, holes) as hil:
        for number, hole in enumerate(holes):
            hil.run_to(hole.along_mm + 250 - 26 + number)
            hil.rig.closed_contacts.add("new_roll")
            hil.run_for(0.08)
            hil.rig.closed_contacts.clear()
        hil.run_for(0.2)
        assert hil.status.roll_id == 13


def test_a_command_that_cannot_be_stored_says_so_and_lost_rows_end_in_an_error(tmp_path, bundle_path):
    with simulated_line(tmp_path, bundle_path, [HOLE], stop={"defects": 1}) as hil:
        hil.rig.loom.drive(200)
        hil.run_until(lambda: hil.status.stop)
        refuse_writes(hil)
        line = hil.line
        for command in (line.new_roll, lambda: line.set_sensitivity(2), lambda: line.edit_defect(1, {"mended": True})):
            with pytest.raises(NotStored, match="Nothing was changed"):
                command()
        assert (hil.status.roll_id, hil.status.style.record_level) == (1, 1)
        with pytest.raises(NotStored, match="a restart would undo it"):
            line.acknowledge()
        assert not hil.rig.outputs["stop"]
        with pytest.raises(NotStored, match=r"\d+ rows of the records are lost"):
            hil.stop()


@pytest.mark.parametrize("part", ["records", "marker output"])
def test_the_watchdog_hears_of_a_thread_that_has_hung(tmp_path, bundle_path, monkeypatch, part):
    with simulated_line(tmp_path, None, camera={"frames_per_s": 6}) as hil:
        owners = [hil.line._loop.logbook, *hil.line._switches]
        (worker,) = (owner.worker for owner in owners if owner.worker.name == part)
        monkeypatch.setattr(worker, "_job", lambda: hil.clock.sleep(26) or 1)
        worker.wake()
        hil.run_until(hil.line.hung_part)
        assert hil.line.hung_part() == part
        monkeypatch.undo()
