# The full width of a 1.9 m loom: a Raspberry Pi 5 and four GigE Vision area cameras on one switch. Parts and wiring
# are in docs/rig.md, and every key is in docs/config.md. `edge-inspector calibrate` saves those that say "calibrated".
name: loom-1
trial: true               # records everything and drives nothing; set to false once the records can be trusted

cloth:
  width_mm: 1900
  top_speed_m_per_min: 1

# All at the same height, since one bundle serves them. Their views overlap by 36 mm.
cameras:
  - name: camera-1
    driver: genicam
    address: 192.168.10.11
    width_px: 4096
    height_px: 768        # the middle rows of the sensor
    frames_per_s: 3
    exposure_us: 1000     # short enough to freeze the loom's vibration
    gain: 0               # in the camera's own unit, usually dB
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: -20        # calibrated: from the left selvedge to the left edge of the view
  - name: camera-2
    driver: genicam
    address: 192.168.10.12
    width_px: 4096
    height_px: 768
    frames_per_s: 3
    exposure_us: 1000
    gain: 0
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: 456        # calibrated
  - name: camera-3
    driver: genicam
    address: 192.168.10.13
    width_px: 4096
    height_px: 768
    frames_per_s: 3
    exposure_us: 1000
    gain: 0
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: 932        # calibrated
  - name: camera-4
    driver: genicam
    address: 192.168.10.14
    width_px: 4096
    height_px: 768
    frames_per_s: 3
    exposure_us: 1000
    gain: 0
    mm_per_px: 0.125      # calibrated
    cloth_moves: up       # calibrated
    across_mm: 1408       # calibrated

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
    distance_mm: 250      # calibrated: downstream of the first camera's centre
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
