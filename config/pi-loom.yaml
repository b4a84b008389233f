# A Raspberry Pi with one global-shutter camera, on a loom. Wiring and commissioning are in docs/rig.md, and every key
# is in docs/config.md. `edge-inspector calibrate` measures and saves the figures that say "calibrated".
name: loom-1
trial: true               # records everything and drives nothing; set to false once the records can be trusted

cloth:
  width_mm: 1800          # selvedge to selvedge; the records say which part of it was seen
  top_speed_m_per_min: 1

cameras:
  - driver: picamera2
    number: 0
    width_px: 1456
    height_px: 1088
    frames_per_s: 5
    exposure_us: 1000     # short enough to freeze the loom's vibration
    gain: 1
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: 800        # calibrated: from the left selvedge to the left edge of the view

travel:
  source: encoder         # or image, with no encoder
  pin_a: 5
  pin_b: 6
  mm_per_count: 0.2       # calibrated

detection:
  # bundle: /var/lib/edge-inspector/twill.bundle   # or upload one at the console
  false_marks_per_100_m2: 1

gpio:
  driver: gpiozero

# GPIO numbers, not header positions. Each output is off while the inspector is not running.
outputs:
  lamp:
    pin: 17
  buzzer:
    pin: 27
    longest_on_s: 30
  marker:
    pin: 22
    distance_mm: 250      # calibrated: downstream of the camera's centre
    delay_s: 0.03         # calibrated
    on_s: 0.05
  stop:
    pin: 23
    active_high: true     # false for a relay board that switches on a low level
    safe_on: false        # true keeps the loom stopped whenever the inspector is not running
  healthy:
    pin: 24

# Contacts to ground.
inputs:
  acknowledge:
    pin: 16
  new_roll:
    pin: 20
  loom_running:
    pin: 21

stop:
  running_length_mm: 100  # a fault that runs on for this long
  defects: 5              # or this many ...
  within_mm: 1000         # ... within this length
  on_faults: []           # faults of the inspector that stop the loom too, such as [camera, travel, light]

records:
  folder: /var/lib/edge-inspector
  snapshots_mb: 1000
