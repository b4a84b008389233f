# The loom that `make demo` leaves ready for the console:
#   .venv/bin/edge-inspector run --config examples/demo.yaml
# It weaves good cloth for most of a minute, and then a defect every minute and a half.
name: Demo loom

simulation: {enabled: true, style: twill, speed_m_per_min: 4, fault_every_mm: 6000}
cloth: {width_mm: 96, top_speed_m_per_min: 10}
cameras:
  - {driver: picamera2, width_px: 768, height_px: 576, frames_per_s: 10, exposure_us: 250, mm_per_px: 0.125}
travel: {source: encoder, pin_a: 5, pin_b: 6, mm_per_count: 0.5}

outputs:
  lamp: {pin: 17}
  buzzer: {pin: 27}
  marker: {pin: 22, distance_mm: 300, delay_s: 0.03}
  stop: {pin: 23}

detection: {bundle: ../demo/twill.bundle}
grading: {points_limit: 900, shortest_piece: 2}  # the usual 47.8 is for a web 19 times as wide as this strip
records: {folder: ../demo/console-records}
