"""What boards and cables can carry. A valid config may still describe a rig that nobody can build."""

from collections.abc import Iterator

from edge_inspector.settings.camera import PIXEL_FORMATS, CameraSettings
from edge_inspector.settings.schema import Settings

# Estimates of what the default detector inspects, in megapixels a second of plain cloth; see docs/performance.md.
BOARDS = {"Raspberry Pi 5": 30.0, "Jetson Orin Nano": 25.0, "x86 box with four cores": 120.0}
PATTERNED_SHARE = 1 / 3  # of that, on prints and checks
BUSY_SHARE = 0.7  # of the detector's time; defects, second looks and a hot board need the rest
MB_PER_S_PER_GBPS = 110.0  # after the packets' headers, with room to send some again
PI_CONNECTORS = 2
_JETSON_CONNECTORS = 6  # an AGX Orin's; an Orin Nano's developer kit has two
_USB3_MB_PER_S = 380.0
_USB3_CONTROLLERS = 2
_PI_MB_PER_S = 400.0  # its PCIe lane
_MOST_CALLBACKS_PER_S = 5000
_MOST_EDGES_PER_S = 50_000
_ESTIMATES_SLACK = 2.0
_V4L2_BYTES = {"GREY": 1.0, "MJPG": 0.3, "H264": 0.1, "NV12": 1.5, "RGB3": 3.0, "BGR3": 3.0}


def data_rate_mb_per_s(settings: Settings, camera: CameraSettings) -> float:
    """On the camera's cable, at top speed."""
    size = _V4L2_BYTES.get(camera.fourcc, 2.0) if camera.driver == "v4l2" else PIXEL_FORMATS[camera.pixel_format]
    if scan := camera.line_scan:
        lines_per_s = scan.lines_per_s or settings.cloth.top_speed_mm_per_s / settings.line_pitch_mm(camera)
    else:
        lines_per_s = camera.frames_per_s * camera.height_px
    return lines_per_s * camera.width_px * size / 1e6


def detector_load_mp_per_s(settings: Settings) -> float:
    """What `bench` must report for the line to keep up at top speed."""
    speed = settings.cloth.top_speed_mm_per_s
    pixels = sum(one.width_px * one.height_px * settings.inspections_per_s(one, speed) for one in settings.cameras)
    return pixels / 1e6 / BUSY_SHARE


def edges_per_s(settings: Settings) -> float:
    mm_per_count = settings.travel.mm_per_count if settings.travel.has_encoder else None
    return 4 * settings.cloth.top_speed_mm_per_s / abs(mm_per_count) if mm_per_count else 0.0


def seen_width_mm(settings: Settings) -> float:
    seen_mm = reached_mm = 0.0
    for camera in sorted(settings.cameras, key=lambda camera: camera.across_mm):
        right_mm = min(camera.across_mm + camera.view_width_mm, settings.cloth.width_mm)
        seen_mm += max(right_mm - max(camera.across_mm, reached_mm), 0)
        reached_mm = max(reached_mm, right_mm)
    return seen_mm


def obstacles(settings: Settings, on_the_board: bool = False) -> Iterator[str]:
    """Why the rig cannot be built. `on_the_board` leaves the board's speed to be measured, not estimated."""
    cameras = [camera for camera in settings.cameras if camera.driver != "replay"]
    pi_cameras = sum(camera.driver == "picamera2" for camera in cameras)
    jetson_cameras = sum(camera.driver == "gstreamer" and camera.source is None for camera in cameras)
    uses_gpiozero = settings.gpio.driver == "gpiozero" and bool(settings.pins())
    is_pi = bool(pi_cameras) or uses_gpiozero
    if pi_cameras > PI_CONNECTORS:
        yield f"it has {pi_cameras} Pi cameras, and a Pi has {PI_CONNECTORS} camera connectors at most"
    if jetson_cameras > _JETSON_CONNECTORS:
        yield f"it has {jetson_cameras} CSI cameras, and a Jetson takes {_JETSON_CONNECTORS} at most"
    if jetson_cameras and is_pi:
        yield f"a Jetson's camera and a Pi's {'camera' if pi_cameras else 'gpio.driver'} need two different boards"
    yield from _overloaded_cables(settings, cameras, is_pi)
    is_by_callback = uses_gpiozero and settings.travel.source == "encoder"
    if (edges := edges_per_s(settings)) > (_MOST_CALLBACKS_PER_S if is_by_callback else _MOST_EDGES_PER_S):
        cure = "use travel.source: kernel_encoder, or " * is_by_callback + "fit a coarser one"
        yield f"the encoder gives {edges:,.0f} edges a second, too many to count: {cure}"
    board = "Raspberry Pi 5" if is_pi else "Jetson Orin Nano" if jetson_cameras else None
    load = detector_load_mp_per_s(settings)
    if board and cameras and not on_the_board and load > _ESTIMATES_SLACK * BOARDS[board]:
        yield f"the detector must manage {load:.0f} MP/s, and a {board} manages about {BOARDS[board]:.0f} (an estimate)"


def _overloaded_cables(settings: Settings, cameras: list[CameraSettings], is_pi: bool) -> Iterator[str]:
    usb_mb_per_s = network_mb_per_s = 0.0
    for camera in cameras:
        rate = data_rate_mb_per_s(settings, camera)
        if camera.address:
            network_mb_per_s, most = network_mb_per_s + rate, camera.link_gbps * MB_PER_S_PER_GBPS
        elif camera.usb_id or camera.driver == "v4l2":
            usb_mb_per_s, most = usb_mb_per_s + rate, _USB3_MB_PER_S
        else:
            continue
        if rate > most:
            yield f"camera {camera.name} sends {rate:.0f} MB/s, and its cable carries {most:.0f}"
    if usb_mb_per_s > _USB3_CONTROLLERS * _USB3_MB_PER_S:
        yield f"the USB cameras send {usb_mb_per_s:.0f} MB/s, more than two USB 3 controllers carry"
    if is_pi and network_mb_per_s > _PI_MB_PER_S:
        yield f"the GigE cameras send {network_mb_per_s:.0f} MB/s, and a Pi takes in {_PI_MB_PER_S:.0f} at most"
