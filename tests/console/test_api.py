"""What the API reads from the records and the line."""

import io
import itertools
import json
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from edge_inspector.console.access import Access
from edge_inspector.console.app import create_app
from edge_inspector.console.backend import Backend
from edge_inspector.console.camera_aid import measure_picture
from edge_inspector.console.recordings import Recordings
from edge_inspector.detection.bundle import MAX_BUNDLE_BYTES
from edge_inspector.line.api import Fault
from edge_inspector.line.client import LineClient
from edge_inspector.simulation.stills import still_frame
from tests.console.stand_in import StandInLine, calls_to, record, settings_for
from tests.reports.made_records import making, snapshot_png


@pytest.fixture
def line(tmp_path):
    return StandInLine(tmp_path)


@pytest.fixture
def client(tmp_path, line):
    with making(tmp_path) as made:
        roll = made.roll('卷/"1"')
        made.defect(roll, 10_000, score=1.1)
        made.defect(roll, 20_000, score=1.2, called_false=1, pictured=True)
        made.defect(roll, 30_000, length_mm=2500, score=3)
        made.candidate(roll, 40_000, 0.9)
        made.candidate(roll, 50_000, 0.75)
    ticking = LineClient(calls_to(line), calls_to(line), clock_s=itertools.count().__next__)
    return create_app(
        Backend(settings_for(tmp_path), ticking), Access(None, tmp_path), None, MAX_BUNDLE_BYTES
    ).test_client()


def metrics(client):
    samples = (
        sample for family in text_string_to_metric_families(client.get("/metrics").text) for sample in family.samples
    )
    return {
        " ".join([name.removeprefix("fabric_inspector_"), *labels.values()]): value
        for name, labels, value, *_ in samples
    }


@pytest.mark.parametrize(("level", "expected"), [(1, (2, 0, 1, 13)), (0.8, (2, 1, 1, 13)), (1.5, (1, 0, 0, 12))])
def test_what_another_sensitivity_would_have_done(client, level, expected):
    outcome = client.get(f"/api/rolls/1/what-if?level={level}").json["at_level"]
    assert (
        *(outcome[f"{which}_count"] for which in ("defect", "doubtful", "false")),
        outcome["grade"]["points"],
    ) == expected


def test_a_change_to_a_defect_shows_in_the_very_next_grade(client, tmp_path):
    assert client.get("/api/rolls/1").json["grade"]["points"] == 13
    with making(tmp_path) as made:
        made.call_false(3)
    assert client.get("/api/rolls/1").json["grade"]["points"] == 1


def test_defects_come_in_pages_from_any_place(client):
    def ids(query):
        return [defect["id"] for defect in client.get(f"/api/rolls/1/defects?{query}").json["defects"]]

    assert (ids("limit=2"), ids("offset=2"), ids("near_mm=21000")) == ([3, 2], [1], [2, 1])
    assert (ids("from=2"), ids("only=false"), ids("only=false&ids=1,2")) == ([2, 1], [2], [2, 1])


def test_rolls_come_in_pages_and_searches_are_plain_text(client, tmp_path):
    with making(tmp_path) as made:
        for name in ("100% wool", "b", "c"):
            made.roll(name)
    first = client.get("/api/rolls?limit=3").json
    second = client.get(f"/api/rolls?limit=3&before={first['next_before']}").json
    assert ([roll["id"] for roll in first["rolls"] + second["rolls"]], second["next_before"]) == ([4, 3, 2, 1], None)
    assert [roll["name"] for roll in client.get("/api/rolls?search=%25").json["rolls"]] == ["100% wool"]


def test_an_exact_name_comes_first_and_pages_miss_nothing(client, tmp_path):
    with making(tmp_path) as made:
        for name in ("R10", "r1", "R11", "R12"):
            made.roll(name)
    names, query = [], ""
    while query is not None:
        page = client.get(f"/api/rolls?search=R1&limit=1{query}").json
        names += [roll["name"] for roll in page["rolls"]]
        query = page["next_before"] and f"&before={page['next_before']}"
    assert names == ["r1", "R12", "R11", "R10"]


def test_the_map_puts_marks_where_the_defects_are(client):
    svg = ElementTree.fromstring(client.get("/api/rolls/1/map.svg?width_px=1016").data)
    (marks,) = (path.get("d") for path in svg if path.get("fill") == "#b3261e")
    assert marks == "M108 20h0.1v1h-0.1zM308 20h25v1h-25z"


def test_a_report_is_named_after_its_roll(client):
    header = client.get("/api/rolls/1/report.csv").headers["Content-Disposition"]
    assert header == "attachment; filename=report-___1_.csv; filename*=UTF-8''report-%E5%8D%B7__1_.csv"


def test_false_calls_are_downloaded_for_teaching_as_the_camera_saw_them(client, tmp_path):
    assert client.get("/api/teaching.zip?style=twill").status_code == 404
    record(tmp_path, "twill", 1)
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/teaching.zip?style=twill").data))
    assert json.loads(archive.read("recording.json")) == {"mm_per_px": 0.125, "warp_axis": "y", "style": "twill"}
    assert [archive.read(name) for name in archive.namelist() if name.startswith("vouched/")] == [snapshot_png()]


def test_a_false_call_from_a_sideways_camera_is_turned_like_the_recorded_frames(client, tmp_path):
    (first,) = settings_for(tmp_path).cameras
    camera = client.get("/api/rolls/1/defects").json["defects"][0]["camera"]
    cameras = [first.model_copy(update=changes) for changes in ({"name": "-"}, {"name": camera, "cloth_moves": "left"})]
    teaching = Recordings(settings_for(tmp_path).model_copy(update={"cameras": cameras}))
    archive = zipfile.ZipFile(io.BytesIO(b"".join(teaching.zip_stream("twill"))))
    taught, seen = (
        np.array(Image.open(io.BytesIO(png))) for png in (archive.read(archive.namelist()[1]), snapshot_png())
    )
    assert np.array_equal(taught, np.rot90(seen))


@pytest.mark.parametrize(("mm_per_px", "frames"), [(0.126, 5), (0.25, 2)])
def test_recordings_stay_listed_when_the_scale_changes(client, tmp_path, mm_per_px, frames):
    record(tmp_path, "Twill", 3, mm_per_px)
    record(tmp_path, "twill", 2)
    (style,) = client.get("/api/teaching").json["styles"]
    assert (style["frames"], len(style["recordings"]), style["called_false"]) == (frames, 2, 1)
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/teaching.zip?style=TWILL").data))
    assert sum(name.startswith("recording-") for name in archive.namelist()) == frames
    client.delete("/api/teaching?style=twill")
    assert not list((tmp_path / "teaching").rglob("*.png"))


def test_health_and_metrics_follow_the_line(client, line):
    expected = {"line_up": 1, "state running": 1, "defects_total": 3, "roll_defects": 2, "roll_points_per_100": 13}
    assert expected.items() <= metrics(client).items()
    line.change(state="alarm")
    assert client.get("/healthz").status_code == 200
    line.change(state="fault", faults=(Fault("light", "too dark", "Check the lamp."),))
    assert (client.get("/healthz").status_code, metrics(client)["fault light"]) == (503, 1)


def test_a_hung_loop_is_not_reported_as_running(client, line):
    line.is_hung = True
    assert [client.get("/api/status").status_code for _ in range(5)][-1] == 503
    assert (client.get("/healthz").status_code, metrics(client)) == (503, {"line_up": 0})


@pytest.mark.parametrize(
    ("request_line", "body", "code", "cause"),
    [
        (f"GET /api/rolls/{10**30}", None, 404, "no roll"),
        ("GET /api/defects/1/snapshot.jpg", None, 404, "No picture"),
        ("GET /api/cameras/5/picture.jpg", None, 404, "no picture"),
        ("GET /api/rolls/1/cut-plan?shortest_piece=nan", None, 400, "shortest_piece"),
        ("GET /api/teaching.zip?style=..", None, 404, "No good cloth"),
        ("PATCH /api/defects/9", {"called_false": True}, 404, "no defect"),
        ("PATCH /api/defects/1", {"points": 5}, 400, "points: The number must be 4 or less."),
        ("GET /api/rolls/1/defects?ids=1,x", None, 400, "ids"),
        ("GET /api/rolls?since=yesterday", None, 400, "since"),
        ("PATCH /api/defects/1", [], 400, "body"),
        ("POST /api/rolls/2/end", {}, 409, "not on the loom"),
        ("POST /api/rolls/1/end", {"next_name": "a\nb"}, 400, "line break"),
        ("POST /api/rolls/1/end", {"next_name": "a" * 81}, 400, "80 characters"),
        ("POST /api/recording", {"style": " "}, 400, "Name the style"),
        ("PUT /api/style", {"id": "../records"}, 404, "not here"),
    ],
)
def test_a_bad_request_gets_its_cause(client, request_line, body, code, cause):
    method, path = request_line.split()
    response = client.open(path, method=method, json=body)
    assert response.status_code == code and cause in response.json["error"]


def test_the_aid_follows_focus_and_light():
    frame, _ = still_frame()
    noise = np.random.default_rng(0).normal(0, 3, frame.shape)

    def seen(blur_px=0.01, light=1):
        return measure_picture(np.uint8(np.clip(cv2.GaussianBlur(frame, (0, 0), blur_px) * light + noise, 0, 255)))

    assert seen().exposure == "good" and seen(1.5).sharpness < 0.3 * seen().sharpness
    assert [seen(light=light).sharpness for light in (0.5, 0.1)] == pytest.approx([seen().sharpness] * 2, rel=0.03)
    assert (seen().blurred, seen(6).blurred) == (False, True)
    assert measure_picture(frame // 5).exposure == "too dark"
    assert measure_picture(np.clip(frame * 2.0, 0, 255).astype(np.uint8)).exposure == "too bright"
